#pragma once

// SIMD values on Eigen's packets: the only header that names `Eigen::internal`.

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/trigonometry.hpp"
#include "tfdsl/storage/errors.hpp"
#include "tfdsl/types/extents.hpp"

// Kernels sit in an inline namespace named for the instruction set, so that the linker never mixes
// those of two translation units built with different flags.
#if defined(TFDSL_BUILDING_KERNELS)
#define TFDSL_INSTRUCTION_SET precompiled
#elif defined(EIGEN_VECTORIZE_AVX512)
#define TFDSL_INSTRUCTION_SET avx512
#elif defined(EIGEN_VECTORIZE_AVX2) && defined(EIGEN_VECTORIZE_FMA)
#define TFDSL_INSTRUCTION_SET avx2
#elif defined(EIGEN_VECTORIZE_AVX)
#define TFDSL_INSTRUCTION_SET avx
#elif defined(EIGEN_VECTORIZE)
#define TFDSL_INSTRUCTION_SET simd128
#else
#define TFDSL_INSTRUCTION_SET portable
#endif

// Lets g++ vectorise the next loop at -O2, where it adds no run-time test for overlap as clang
// does.
#if defined(__GNUC__) && !defined(__clang__)
#define TFDSL_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define TFDSL_INDEPENDENT_ITERATIONS
#endif

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

namespace simd = Eigen::internal;

template <class T>
concept Vectorised = std::is_floating_point_v<T> && (simd::packet_traits<T>::size > 1);

#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

template <class T>
inline constexpr int lane_count = 1;
template <Vectorised T>
inline constexpr int lane_count<T> = simd::packet_traits<T>::size;

/// All bits set in the lanes where a condition holds.
template <class T>
struct Mask {
  typename simd::packet_traits<T>::type lanes;
};

template <class T>
struct Packet {
  using Native = typename simd::packet_traits<T>::type;
  Native lanes;

  friend Packet operator+(Packet a, Packet b) { return {simd::padd(a.lanes, b.lanes)}; }
  friend Packet operator-(Packet a, Packet b) { return {simd::psub(a.lanes, b.lanes)}; }
  friend Packet operator*(Packet a, Packet b) { return {simd::pmul(a.lanes, b.lanes)}; }
  friend Packet operator/(Packet a, Packet b) { return {simd::pdiv(a.lanes, b.lanes)}; }
  friend Mask<T> operator<(Packet a, Packet b) { return {simd::pcmp_lt(a.lanes, b.lanes)}; }
  friend Mask<T> operator==(Packet a, Packet b) { return {simd::pcmp_eq(a.lanes, b.lanes)}; }
};

/// As many `T` as one instruction works on: a packet, or one plain `T`.
template <class T>
using Lanes = std::conditional_t<Vectorised<T>, Packet<T>, T>;

template <class T>
Lanes<T> splat(const T& value) {
  if constexpr (Vectorised<T>) {
    return {simd::pset1<typename Packet<T>::Native>(value)};
  } else {
    return value;
  }
}

template <class T>
Lanes<T> load(const T* from) {
  if constexpr (Vectorised<T>) {
    return {simd::ploadu<typename Packet<T>::Native>(from)};
  } else {
    return *from;
  }
}

template <class T>
void store(T* to, const std::type_identity_t<T>& value) {
  *to = value;
}
template <class T>
void store(T* to, Packet<T> value) {
  simd::pstoreu(to, value.lanes);
}
template <class T>
void store(T* to, Mask<T> truth) {
  simd::pstoreu(to, simd::pand(truth.lanes, splat(T{1}).lanes));
}

/// Set in the first `count` lanes.
template <Vectorised T>
Mask<T> first_lanes(Index count) {
  return {simd::pcmp_lt(simd::plset<typename Packet<T>::Native>(T{0}),
                        splat(static_cast<T>(count)).lanes)};
}

/// Reads only `count` elements, at least one and at most a packet. The other lanes are `rest`.
template <class T>
Lanes<T> load_first(const T* from, [[maybe_unused]] Index count, [[maybe_unused]] T rest = T{}) {
  if constexpr (!Vectorised<T>) {
    return *from;
  } else {
#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
    const auto mask = first_lanes<T>(count).lanes;
    if constexpr (std::is_same_v<T, float>) {
      return {_mm256_blendv_ps(splat(rest).lanes,
                               _mm256_maskload_ps(from, _mm256_castps_si256(mask)), mask)};
    } else {
      return {_mm256_blendv_pd(splat(rest).lanes,
                               _mm256_maskload_pd(from, _mm256_castpd_si256(mask)), mask)};
    }
#else
    T lanes[lane_count<T>];
    for (int lane = 0; lane < lane_count<T>; ++lane) lanes[lane] = lane < count ? from[lane] : rest;
    return load(lanes);
#endif
  }
}

/// Writes only the first `count` lanes.
template <class T>
void store_first(T* to, const std::type_identity_t<Lanes<T>>& value, Index count) {
  T lanes[lane_count<T>];
  store(lanes, value);
#pragma GCC unroll 16
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    if (lane < count) to[lane] = lanes[lane];
  }
}

template <class T>
T multiply_add(T a, T b, T c) {
  return formula::Add::scalar(formula::Multiply::scalar(a, b), c);
}
template <class T>
Packet<T> multiply_add(Packet<T> a, Packet<T> b, Packet<T> c) {
  return {simd::pmadd(a.lanes, b.lanes, c.lanes)};
}

/// For a `size` that is not negative.
template <class T>
Packet<T> with_sign_of(Packet<T> size, Packet<T> x) {
  return {simd::por(size.lanes, simd::pand(x.lanes, splat(-T{0}).lanes))};
}

/// Deduces the packet's type, whose attributes g++ warns about in a written template argument.
template <int Count, class Native>
simd::PacketBlock<Native, Count> block_of(Native packet);

/// Transposes a square of `lane_count<T>` rows.
template <class T>
void transpose_square(const T* from, [[maybe_unused]] Index from_stride, T* to,
                      [[maybe_unused]] Index to_stride) {
  if constexpr (Vectorised<T>) {
    decltype(block_of<lane_count<T>>(load(from).lanes)) square;
#pragma GCC unroll 16
    for (int row = 0; row < lane_count<T>; ++row) {
      square.packet[row] = load(from + row * from_stride).lanes;
    }
    simd::ptranspose(square);
#pragma GCC unroll 16
    for (int row = 0; row < lane_count<T>; ++row) {
      simd::pstoreu(to + row * to_stride, square.packet[row]);
    }
  } else {
    *to = *from;
  }
}

// `compute(Primitive{}, lanes...)` evaluates a primitive of the formula language.

template <class Primitive, class... Scalars>
auto compute(Primitive /*function*/, const Scalars&... x) {
  if constexpr (requires { Primitive::fault(x...); }) {
    if (const char* fault = Primitive::fault(x...)) fail<ValueError>("{}", fault);
  }
  return Primitive::scalar(x...);
}

template <class T>
T lane_of(const Packet<T>& x, int lane) {
  T lanes[lane_count<T>];
  store(lanes, x);
  return lanes[lane];
}

/// What has no packet form goes lane by lane.
template <class Primitive, class T, class... Rest>
Packet<T> compute(Primitive /*function*/, const Packet<T>& x, const Rest&... rest) {
  T lanes[lane_count<T>];
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    lanes[lane] = Primitive::scalar(lane_of(x, lane), lane_of(rest, lane)...);
  }
  return load(lanes);
}

// clang-format off
template <class T> Packet<T> compute(formula::Add, Packet<T> a, Packet<T> b) { return a + b; }
template <class T> Packet<T> compute(formula::Subtract, Packet<T> a, Packet<T> b) { return a - b; }
template <class T> Packet<T> compute(formula::Multiply, Packet<T> a, Packet<T> b) { return a * b; }
template <class T> Packet<T> compute(formula::Divide, Packet<T> a, Packet<T> b) { return a / b; }
template <class T> Packet<T> compute(formula::Negate, Packet<T> x) { return {simd::pxor(x.lanes, splat(-T{0}).lanes)}; }
template <class T> Packet<T> compute(formula::Abs, Packet<T> x) { return {simd::pabs(x.lanes)}; }
template <class T> Packet<T> compute(formula::Floor, Packet<T> x) { return {simd::pfloor(x.lanes)}; }
template <class T> Packet<T> compute(formula::Round, Packet<T> x) { return {simd::print(x.lanes)}; }
template <class T> Packet<T> compute(formula::Log, Packet<T> x) { return {simd::plog(x.lanes)}; }
template <class T> Packet<T> compute(formula::Where, Mask<T> test, Packet<T> a, Packet<T> b) { return {simd::pselect(test.lanes, a.lanes, b.lanes)}; }
template <class T> Mask<T> compute(formula::Less, Packet<T> a, Packet<T> b) { return a < b; }
template <class T> Mask<T> compute(formula::LessEqual, Packet<T> a, Packet<T> b) { return {simd::pcmp_le(a.lanes, b.lanes)}; }
template <class T> Mask<T> compute(formula::Equal, Packet<T> a, Packet<T> b) { return a == b; }
template <class T> Mask<T> compute(formula::Truth, Packet<T> x) { return compute(formula::Less{}, splat(T{0}), x); }
template <class T> Mask<T> compute(formula::HasLogarithm, Packet<T> x) { return compute(formula::Less{}, splat(T{0}), x); }
template <class T> Mask<T> compute(formula::And, Mask<T> a, Mask<T> b) { return {simd::pand(a.lanes, b.lanes)}; }
template <class T> Mask<T> compute(formula::Or, Mask<T> a, Mask<T> b) { return {simd::por(a.lanes, b.lanes)}; }
template <class T> Mask<T> compute(formula::Not, Mask<T> x) { return {simd::pxor(x.lanes, simd::ptrue(x.lanes))}; }
template <class T> Mask<T> compute(formula::Equal, Mask<T> a, Mask<T> b) { return compute(formula::Not{}, Mask<T>{simd::pxor(a.lanes, b.lanes)}); }
template <class T> Mask<T> compute(formula::Where, Mask<T> test, Mask<T> a, Mask<T> b) { return {simd::pselect(test.lanes, a.lanes, b.lanes)}; }

// Eigen 3.4 has these for float alone.
template <std::same_as<float> T> Packet<T> compute(formula::Tanh, Packet<T> x) { return {simd::ptanh(x.lanes)}; }
template <std::same_as<float> T> Packet<T> compute(formula::Sin, Packet<T> x) { return {simd::psin(x.lanes)}; }
template <std::same_as<float> T> Packet<T> compute(formula::Cos, Packet<T> x) { return {simd::pcos(x.lanes)}; }
// clang-format on

/// Eigen gives a subnormal for -inf. Here all that would be subnormal is 0, as in TensorFlow.
template <class T>
Packet<T> compute(formula::Exp, Packet<T> x) {
  constexpr T lowest =
      std::is_same_v<T, float> ? static_cast<T>(-87.3365) : static_cast<T>(-708.396);
  const auto vanishes = simd::pcmp_lt(x.lanes, splat(lowest).lanes);
  return {simd::pandnot(simd::pexp(simd::pandnot(x.lanes, vanishes)), vanishes)};
}

/// On x86, Eigen refines an estimate that differs between processors. The instruction is exact.
template <class T>
Packet<T> compute(formula::Sqrt, Packet<T> x) {
  if constexpr (std::is_same_v<T, float>) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return {_mm512_sqrt_ps(x.lanes)};
#elif defined(EIGEN_VECTORIZE_AVX)
    return {_mm256_sqrt_ps(x.lanes)};
#elif defined(EIGEN_VECTORIZE_SSE2)
    return {_mm_sqrt_ps(x.lanes)};
#endif
  }
  return {simd::psqrt(x.lanes)};
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
