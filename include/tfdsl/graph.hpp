#pragma once

// Transforms of functions.

#include "tfdsl/autodiff/recompute.hpp"
#include "tfdsl/autodiff/vmap.hpp"
#include "tfdsl/compile/compile.hpp"
#include "tfdsl/tfdsl.hpp"
