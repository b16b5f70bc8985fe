#pragma once

#include <tfdsl/tfdsl.hpp>

struct Network {
  tfdsl::nn::Dense<float, 40, 40> first;
  tfdsl::nn::Dense<float, 40, 40> second;
  TFDSL_FIELDS(Network, first, second);
};

using Rows = tfdsl::Tensor<float, tfdsl::Shape<tfdsl::dynamic, 40>>;

/// What each shared library offers.
struct Trainer {
  tfdsl::BuildInfo (*info)();
  Rows (*forward)(const tfdsl::nn::Dense<float, 40, 40>& layer, const Rows& x);
  /// The first layer runs here, and the second in `other`.
  float (*step)(tfdsl::optim::Adam<float>& adam, Network& model, const Rows& x, const Rows& y,
                const Trainer& other);
};

[[gnu::visibility("default")]] const Trainer& plain_trainer();
[[gnu::visibility("default")]] const Trainer& native_trainer();
