#pragma once

// Dtypes, constraints and shapes alone: no tensors, no Eigen, and quick to include.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/types/constraints.hpp"
#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/device.hpp"
#include "tfdsl/types/dtypes.hpp"
#include "tfdsl/types/list_of.hpp"
#include "tfdsl/types/reshape_rules.hpp"
#include "tfdsl/types/shape.hpp"
#include "tfdsl/types/shape_rules.hpp"
#include "tfdsl/types/type_list.hpp"
#include "tfdsl/types/version.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
