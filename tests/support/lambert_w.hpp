#pragma once

#include <cmath>

#include "support/test.hpp"

// [gradients-custom-op]
/// Lambert's W, the w with w * exp(w) = x.
struct LambertW {
  static constexpr auto name = "lambert_w";

  static auto forward(TypedTensor auto x) {
    x.mutate([](auto values) {
      for (auto& value : values) {
        auto w = std::log1p(value);
        for (int i = 0; i < 8; ++i) w -= (w - value * std::exp(-w)) / (w + 1);
        value = w;
      }
    });
    return x;
  }

  static auto backward(const auto& gradient, const auto& w, const auto& x) {
    return gradient / (x + exp(w));
  }
};

auto lambert_w(const TypedTensor auto& x) { return custom_op(LambertW{}, x); }
// [/gradients-custom-op]
