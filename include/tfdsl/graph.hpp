#pragma once

// Transforms of functions.

#include "tfdsl/autodiff/recompute.hpp"
#include "tfdsl/tfdsl.hpp"
