#pragma once

// Release 0.1 has these names at this path.

#include "tfdsl/common/errors.hpp"
