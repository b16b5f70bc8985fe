#pragma once

#include <cstdint>
#include <tfdsl/tfdsl.hpp>

/// io/files/filter_weights.h has its weights.
struct Filter {
  tfdsl::nn::Gru<float, 1, 1> gru;
  tfdsl::State<tfdsl::Tensor<std::int64_t, tfdsl::Shape<>>> version;
  TFDSL_FIELDS(Filter, gru, version);
};
