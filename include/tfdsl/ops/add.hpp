#pragma once

// Release 0.1 has these names at this path.

#include "tfdsl/ops/add_n.hpp"
