#pragma once

// `compute(Primitive{}, lanes...)` evaluates a primitive of the formula language.

#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "tfdsl/backend/api/elements.hpp"
#include "tfdsl/backend/cpu/simd/packet.hpp"
#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/trigonometry.hpp"
#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/types/non_finite.hpp"

// As in common/eigen.hpp.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

template <class Primitive, class... Scalars>
auto compute(Primitive /*function*/, const Scalars&... x) {
  return checked_scalar<Primitive>(x...);
}

template <class T>
T lane_of(const Packet<T>& x, int lane) {
  T lanes[lane_count<T>];
  store(lanes, x);
  return lanes[lane];
}

template <class Primitive, class T, class... Rest>
Packet<T> by_lanes(const Packet<T>& x, const Rest&... rest) {
  T lanes[lane_count<T>];
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    lanes[lane] = Primitive::scalar(lane_of(x, lane), lane_of(rest, lane)...);
  }
  return load(lanes);
}

/// For what has no packet form.
template <class Primitive, class T, class... Rest>
Packet<T> compute(Primitive /*function*/, const Packet<T>& x, const Rest&... rest) {
  return by_lanes<Primitive>(x, rest...);
}

// clang-format off
template <class T> Packet<T> compute(formula::Add, Packet<T> a, Packet<T> b) { return a + b; }
template <class T> Packet<T> compute(formula::Subtract, Packet<T> a, Packet<T> b) { return a - b; }
template <class T> Packet<T> compute(formula::Multiply, Packet<T> a, Packet<T> b) { return a * b; }
template <class T> Packet<T> compute(formula::Divide, Packet<T> a, Packet<T> b) { return a / b; }
template <class T> Packet<T> compute(formula::Negate, Packet<T> x) { return {simd::pxor(x.lanes, sign_bit<T>().lanes)}; }
template <class T> Packet<T> compute(formula::Abs, Packet<T> x) { return {simd::pabs(x.lanes)}; }
template <class T> Packet<T> compute(formula::Floor, Packet<T> x) { return {simd::pfloor(x.lanes)}; }
template <class T> Packet<T> compute(formula::Round, Packet<T> x) { return {simd::print(x.lanes)}; }
template <class T> Packet<T> compute(formula::Where, Mask<T> test, Packet<T> a, Packet<T> b) { return {test.lanes ? a.lanes : b.lanes}; }
template <class T> Mask<T> compute(formula::Less, Packet<T> a, Packet<T> b) { return a < b; }
template <class T> Mask<T> compute(formula::LessEqual, Packet<T> a, Packet<T> b) { return a <= b; }
template <class T> Mask<T> compute(formula::Equal, Packet<T> a, Packet<T> b) { return a == b; }
template <class T> Mask<T> compute(formula::Truth, Packet<T> x) { return compute(formula::Less{}, splat(T{0}), x); }
template <class T> Mask<T> compute(formula::HasLogarithm, Packet<T> x) { return compute(formula::Less{}, splat(T{0}), x); }
template <class T> Mask<T> compute(formula::And, Mask<T> a, Mask<T> b) { return {a.lanes & b.lanes}; }
template <class T> Mask<T> compute(formula::Or, Mask<T> a, Mask<T> b) { return {a.lanes | b.lanes}; }
template <class T> Mask<T> compute(formula::Not, Mask<T> x) { return {~x.lanes}; }
template <class T> Mask<T> compute(formula::Equal, Mask<T> a, Mask<T> b) { return {~(a.lanes ^ b.lanes)}; }
template <class T> Mask<T> compute(formula::Where, Mask<T> test, Mask<T> a, Mask<T> b) { return {test.lanes ? a.lanes : b.lanes}; }
// clang-format on

/// Eigen's result `y` for `x`. Under -ffast-math it may be a number where `x` is NaN or beyond
/// `bound`.
template <class T>
Packet<T> within_domain(Packet<T> y, Packet<T> x, const T& bound) {
  if constexpr (TFDSL_FAST_MATH) {
    const Mask<T> is_valid = compute(formula::Abs{}, x) <= splat(bound);
    return compute(formula::Where{}, is_valid, y, splat(quiet_nan<T>));
  }
  return y;
}

// Eigen 3.4 has these for float alone. On 32-bit ARM they lose digits, for want of division and
// FMA.
#if !defined(EIGEN_VECTORIZE_NEON) || defined(__aarch64__)
// clang-format off
template <std::same_as<float> T> Packet<T> compute(formula::Tanh, Packet<T> x) { return within_domain({simd::ptanh(x.lanes)}, x, highest<T>); }
template <std::same_as<float> T> Packet<T> compute(formula::Sin, Packet<T> x) { return within_domain({simd::psin(x.lanes)}, x, std::numeric_limits<T>::max()); }
template <std::same_as<float> T> Packet<T> compute(formula::Cos, Packet<T> x) { return within_domain({simd::pcos(x.lanes)}, x, std::numeric_limits<T>::max()); }
// clang-format on
#endif

template <class T>
Packet<T> compute(formula::Log, Packet<T> x) {
  const auto y = simd::plog(x.lanes);
  if constexpr (TFDSL_FAST_MATH) {
    // The compiler may have dropped Eigen's own cases for these.
    const Packet<T> nil = splat(T{});
    const auto otherwise = (x == nil).lanes ? splat(lowest<T>).lanes : splat(quiet_nan<T>).lanes;
    const auto if_positive = (x < splat(highest<T>)).lanes ? y : x.lanes;
    return {(nil < x).lanes ? if_positive : otherwise};
  }
  return {y};
}

// Eigen's `exp` gives a subnormal for -inf. Here all that would be subnormal is 0, as in
// TensorFlow.
template <std::same_as<double> T>
Packet<T> compute(formula::Exp, Packet<T> x) {
  const auto vanishes = (x < splat(-708.396)).lanes;
  const auto nil = splat(T{}).lanes;
  if constexpr (TFDSL_FAST_MATH) {
    // The compiler would regroup Eigen's split of `x` into `n ln 2 + r`, so this makes its own.
    using Native = typename Packet<T>::Native;
    using Bits [[gnu::vector_size(sizeof(Native))]] = std::uint64_t;
    const Packet<T> shifter = splat(0x1.8p52);
    const Packet<T> shifted = multiply_add(x, splat(std::numbers::log2e), shifter);
    const Packet<T> n = shifted - shifter;
    constexpr T short_ln2 = 2'977'044'471 / 0x1p32;  // Its product with `n` is exact.
    const Packet<T> r = x - n * splat(short_ln2) - n * splat(0x1.a39ef35793c76p-33);
    const auto y = reinterpret_cast<Native>(reinterpret_cast<Bits>(simd::pexp(r.lanes)) +
                                            (reinterpret_cast<Bits>(shifted.lanes) << 52U));
    const Native bounded = (x < splat(709.7827)).lanes ? y : (x * splat(highest<T>)).lanes;
    return {vanishes ? nil : bounded};
  }
  return {vanishes ? nil : simd::pexp(vanishes ? nil : x.lanes)};
}

/// `2^n exp(r)`, where `x = n ln 2 + r`. Adding `shifter` rounds `n` into the lowest bits, from
/// where it is added to the exponent. The polynomial is a minimax fit.
template <std::same_as<float> T>
Packet<T> compute(formula::Exp, Packet<T> x) {
  using Native = typename Packet<T>::Native;
  using Bits [[gnu::vector_size(sizeof(Native))]] = unsigned;
  const Packet<T> shifter = splat(0x1.8p23F);
  // Pinned in every build: clang has no macro that tells of -fassociative-math.
  const Packet<T> shifted{pinned(multiply_add(x, splat(std::numbers::log2e_v<T>), shifter).lanes)};
  const Packet<T> n = shifted - shifter;
  constexpr T short_ln2 = T{355} / 512;  // Its product with `n` is exact.
  const Packet<T> coarse{pinned(multiply_add(n, splat(-short_ln2), x).lanes)};
  const Packet<T> r = multiply_add(n, splat(static_cast<T>(short_ln2 - std::numbers::ln2)), coarse);
  Packet<T> p = splat(1.3814602e-3F);
#pragma GCC unroll 6
  for (const T term : {8.368716e-3F, 4.166839e-2F, 0.16666521F, 0.49999994F, 1.0F, 1.0F}) {
    p = multiply_add(p, r, splat(term));
  }
  const auto y = reinterpret_cast<Native>(reinterpret_cast<Bits>(p.lanes) +
                                          (reinterpret_cast<Bits>(shifted.lanes) << 23U));
  const Native bounded = (x < splat(88.72284F)).lanes ? y : (x * splat(highest<T>)).lanes;
  return {(x < splat(-87.3365F)).lanes ? splat(T{}).lanes : bounded};
}

/// On x86, Eigen refines an estimate that differs between processors. The instruction is exact.
template <class T>
Packet<T> compute(formula::Sqrt, Packet<T> x) {
#if TFDSL_FAST_MATH && defined(TFDSL_X86)
  if constexpr (std::is_same_v<T, float>) return {exact_float_root(x.lanes)};
#endif
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (std::is_same_v<T, double>) return {_mm512_sqrt_pd(x.lanes)};
  if constexpr (std::is_same_v<T, float>) return {_mm512_sqrt_ps(x.lanes)};
#elif defined(EIGEN_VECTORIZE_AVX)
  if constexpr (std::is_same_v<T, float>) return {_mm256_sqrt_ps(x.lanes)};
#elif defined(EIGEN_VECTORIZE_SSE2)
  if constexpr (std::is_same_v<T, float>) return {_mm_sqrt_ps(x.lanes)};
#elif defined(EIGEN_VECTORIZE_NEON) && !defined(__aarch64__)
  // 32-bit ARM has no such instruction for packets.
  return by_lanes<formula::Sqrt>(x);
#endif
  return {simd::psqrt(x.lanes)};
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
