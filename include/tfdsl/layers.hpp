#pragma once

// All of <tfdsl/array.hpp>, and more layers and losses.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/array.hpp"

#include "tfdsl/ops/upsample.hpp"
#include "tfdsl/ops/adaptive_pooling.hpp"
#include "tfdsl/ops/grid_sample.hpp"
#include "tfdsl/ops/rotary.hpp"
#include "tfdsl/ops/sample_tokens.hpp"
#include "tfdsl/nn/extra_functions.hpp"
#include "tfdsl/nn/instance_norm.hpp"
#include "tfdsl/nn/stacked_recurrent.hpp"
#include "tfdsl/nn/decoder_block.hpp"
#include "tfdsl/nn/grouped_attention.hpp"
#include "tfdsl/nn/gated.hpp"
#include "tfdsl/nn/lora.hpp"
#include "tfdsl/nn/losses/regression.hpp"
#include "tfdsl/nn/losses/probability.hpp"
#include "tfdsl/nn/losses/cosine.hpp"
#include "tfdsl/nn/losses/ctc.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
