#pragma once

// What the code that tfdsl-import writes stands on: the ops of <tfdsl/array.hpp>, and in
// `tfdsl::imported` the few that have ONNX's own rules.

#include <array>
#include <cstdint>
#include <tuple>

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/array.hpp"
#include "tfdsl/nn/norm_settings.hpp"
#include "tfdsl/ops/imported/arithmetic.hpp"
#include "tfdsl/ops/imported/boxes.hpp"
#include "tfdsl/ops/imported/control.hpp"
#include "tfdsl/ops/imported/indexing.hpp"
#include "tfdsl/ops/imported/resizing.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
