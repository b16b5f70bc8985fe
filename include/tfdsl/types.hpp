#pragma once

// Dtypes, constraints and shapes alone: no tensors, no Eigen, and quick to include.

#include "tfdsl/types/constraints.hpp"
#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/device.hpp"
#include "tfdsl/types/dtypes.hpp"
#include "tfdsl/types/list_of.hpp"
#include "tfdsl/types/reshape_rules.hpp"
#include "tfdsl/types/shape.hpp"
#include "tfdsl/types/shape_rules.hpp"
#include "tfdsl/types/type_list.hpp"
