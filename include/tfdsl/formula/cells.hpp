#pragma once

// The equations of LSTM and GRU, as in PyTorch. The CPU evaluates them on packets, the GPU prints
// them as formulas, and an outer tape records them as ops. `Math` has `tanh` and `one` for each of
// those kinds of value.

#include <tuple>

#include "tfdsl/formula/trigonometry.hpp"

namespace tfdsl::detail::formula {

struct OnFormulas {
  static auto tanh(auto x) { return call<Tanh>(x); }
  static One one() { return {}; }
};

/// The gates `i`, `f`, `o`, `r` and `z` have been through a sigmoid, and `g` through `tanh`. A
/// slope is that of a gate's sum, before its function.
template <class Math>
struct Cells {
  /// Gives the next `h` and `c`.
  static auto lstm(auto i, auto f, auto g, auto o, auto c) {
    const auto next = f * c + i * g;
    return std::tuple(o * Math::tanh(next), next);
  }

  /// From the gradients of the next `h` and `c`: the slopes of the four gates, and that of `c`.
  static auto lstm_slopes(auto i, auto f, auto g, auto o, auto c, auto dh, auto next_dc) {
    const auto squashed = Math::tanh(f * c + i * g);
    const auto dc = next_dc + dh * o * tanh_slope(squashed);
    return std::tuple(dc * g * sigmoid_slope(i), dc * c * sigmoid_slope(f), dc * i * tanh_slope(g),
                      dh * squashed * sigmoid_slope(o), dc * f);
  }

  /// `given` and `recalled` are the input's and the state's shares of the last gate. It gives the
  /// next `h`, and that gate.
  static auto gru(auto r, auto z, auto given, auto recalled, auto h) {
    const auto fresh = Math::tanh(given + r * recalled);
    return std::tuple(fresh + z * (h - fresh), fresh);
  }

  /// From the gradient of the next `h`: the slopes of `r`, `z`, `given`, `recalled` and `h`.
  static auto gru_slopes(auto r, auto z, auto fresh, auto recalled, auto h, auto dh) {
    const auto dn = dh * (Math::one() - z) * tanh_slope(fresh);
    return std::tuple(dn * recalled * sigmoid_slope(r), dh * (h - fresh) * sigmoid_slope(z), dn,
                      dn * r, dh * z);
  }

 private:
  static auto sigmoid_slope(auto y) { return y * (Math::one() - y); }
  static auto tanh_slope(auto y) { return Math::one() - y * y; }
};

}  // namespace tfdsl::detail::formula
