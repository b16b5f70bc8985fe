#pragma once

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/packet_math.hpp"
#include "tfdsl/backend/cpu/simd/packet_pow.hpp"
#include "tfdsl/backend/cpu/simd/packet_trigonometry.hpp"
#include "tfdsl/formula/evaluate.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// The machine whose values are `Lanes<C>`.
template <class C>
struct InLanes {
  static Lanes<C> constant(const auto& number) { return splat(convert<C>(number)); }

  template <class Function, class... Values>
  static auto apply(const Values&... values) {
    if constexpr (formula::Defined<Function, Values...>) {
      return formula::expand<Function>(InLanes{}, values...);
    } else {
      return compute(Function{}, values...);
    }
  }
};

/// `Function` of packets, or of single elements.
template <class C, class Function, class... Values>
auto apply_function(const Values&... values) {
  return InLanes<C>::template apply<Function>(values...);
}

/// `Function`, which holds no number, folded over the lanes of `x`.
template <class T, class Function>
T fold_lanes(const Lanes<T>& x) {
  T lanes[lane_count<T>];
  store(lanes, x);
#pragma GCC unroll 4
  for (int half = lane_count<T> / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
    for (int lane = 0; lane < half; ++lane) {
      lanes[lane] = apply_function<T, Function>(lanes[lane], lanes[lane + half]);
    }
  }
  return lanes[0];
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
