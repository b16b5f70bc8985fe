#pragma once

// SIMD values on Eigen's packets: only this header and packet_ops.hpp use `Eigen::internal`.

// As in common/eigen.hpp.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tfdsl/common/eigen.hpp"
#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/platform/opaque.hpp"
#include "tfdsl/types/extents.hpp"

// Kernels sit in an inline namespace named for the instruction set, so that the linker never mixes
// those of two translation units built with different flags.
#if defined(EIGEN_VECTORIZE_AVX512)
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

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

namespace simd = Eigen::internal;

template <class T>
concept Vectorised =
    has_vector_types && std::is_floating_point_v<T> && (simd::packet_traits<T>::size > 1);

inline constexpr const char* simd_name =
#if defined(EIGEN_VECTORIZE_AVX512)
    "AVX-512";
#elif defined(EIGEN_VECTORIZE_AVX2) && defined(EIGEN_VECTORIZE_FMA)
    "AVX2 with FMA";
#elif defined(EIGEN_VECTORIZE_AVX)
    "AVX";
#elif defined(EIGEN_VECTORIZE_SSE)
    "SSE";
#elif defined(EIGEN_VECTORIZE_NEON)
    "NEON";
#elif defined(EIGEN_VECTORIZE)
    "128-bit SIMD";
#else
    "no SIMD";
#endif

#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

#ifdef EIGEN_VECTORIZE_AVX512
inline constexpr bool has_cheap_masks = true;
#else
inline constexpr bool has_cheap_masks = false;
#endif

template <class T>
inline constexpr int lane_count = 1;
template <Vectorised T>
inline constexpr int lane_count<T> = simd::packet_traits<T>::size;

/// All bits set in the lanes where a condition holds. It is the compiler's own vector of integers,
/// which can live in a mask register, as Eigen's cannot.
template <class T>
struct Mask {
  using Native = typename simd::packet_traits<T>::type;
  using Bits = decltype(Native{} < Native{});
  Bits lanes;
};

template <class T>
struct Packet {
  using Native = typename simd::packet_traits<T>::type;
  Native lanes;

  friend Packet operator+(Packet a, Packet b) { return {opaque(a.lanes + opaque(b.lanes))}; }
  friend Packet operator-(Packet a, Packet b) { return {opaque(a.lanes - opaque(b.lanes))}; }
  friend Packet operator*(Packet a, Packet b) { return {opaque(a.lanes * opaque(b.lanes))}; }
  friend Packet operator/(Packet a, Packet b) { return {exact_quotient(a.lanes, b.lanes)}; }
  friend Mask<T> operator<(Packet a, Packet b) { return {opaque(a.lanes < opaque(b.lanes))}; }
  friend Mask<T> operator<=(Packet a, Packet b) { return {opaque(a.lanes <= opaque(b.lanes))}; }
  friend Mask<T> operator==(Packet a, Packet b) { return {opaque(a.lanes == opaque(b.lanes))}; }
};

/// As many `T` as one instruction works on: a packet, or one plain `T`.
template <class T>
using Lanes = std::conditional_t<Vectorised<T>, Packet<T>, T>;

template <class T>
Lanes<T> splat(const T& value) {
  if constexpr (Vectorised<T>) {
    return {opaque(simd::pset1<typename Packet<T>::Native>(value))};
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
  simd::pstoreu(to, truth.lanes ? splat(T{1}).lanes : splat(T{0}).lanes);
}

/// Set in the first `count` lanes.
template <Vectorised T>
Mask<T> first_lanes(Index count) {
  return Packet<T>{simd::plset<typename Packet<T>::Native>(T{0})} < splat(static_cast<T>(count));
}

/// Reads only `count` elements, at least one and at most a packet. The other lanes are `rest`.
template <class T>
Lanes<T> load_first(const T* from, [[maybe_unused]] Index count, [[maybe_unused]] T rest = T{}) {
  if constexpr (!Vectorised<T>) {
    return *from;
  } else {
#if defined(EIGEN_VECTORIZE_AVX512)
    if constexpr (std::is_same_v<T, float>) {
      return {
          _mm512_mask_loadu_ps(splat(rest).lanes, static_cast<__mmask16>((1 << count) - 1), from)};
    } else {
      return {
          _mm512_mask_loadu_pd(splat(rest).lanes, static_cast<__mmask8>((1 << count) - 1), from)};
    }
#elif defined(EIGEN_VECTORIZE_AVX)
    const auto mask = first_lanes<T>(count).lanes;
    if constexpr (std::is_same_v<T, float>) {
      return {mask ? _mm256_maskload_ps(from, reinterpret_cast<__m256i>(mask)) : splat(rest).lanes};
    } else {
      return {mask ? _mm256_maskload_pd(from, reinterpret_cast<__m256i>(mask)) : splat(rest).lanes};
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
  if constexpr (!Vectorised<T>) {
    if (count > 0) *to = value;
#if defined(EIGEN_VECTORIZE_AVX512)
  } else if constexpr (std::is_same_v<T, float>) {
    _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1 << count) - 1), value.lanes);
  } else {
    _mm512_mask_storeu_pd(to, static_cast<__mmask8>((1 << count) - 1), value.lanes);
#elif defined(EIGEN_VECTORIZE_AVX)
  } else if constexpr (std::is_same_v<T, float>) {
    _mm256_maskstore_ps(to, reinterpret_cast<__m256i>(first_lanes<T>(count).lanes), value.lanes);
  } else {
    _mm256_maskstore_pd(to, reinterpret_cast<__m256i>(first_lanes<T>(count).lanes), value.lanes);
#else
  } else {
    T lanes[lane_count<T>];
    store(lanes, value);
#pragma GCC unroll 4
    for (int lane = 0; lane < lane_count<T>; ++lane) {
      if (lane < count) to[lane] = lanes[lane];
    }
#endif
  }
}

template <class T>
T sum_of_lanes(T x) {
  return x;
}
template <class T>
T sum_of_lanes(Packet<T> x) {
  return simd::predux(x.lanes);
}

// These two may drop a NaN.
template <class T>
T largest_lane(T x) {
  return x;
}
template <class T>
T largest_lane(Packet<T> x) {
  return simd::predux_max(x.lanes);
}
template <class T>
T larger(T a, T b) {
  return std::max(a, b);
}
template <class T>
Packet<T> larger(Packet<T> a, Packet<T> b) {
  return {simd::pmax(a.lanes, b.lanes)};
}

template <class T>
T multiply_add(T a, T b, T c) {
  return formula::Add::scalar(formula::Multiply::scalar(a, b), c);
}
template <class T>
Packet<T> multiply_add(Packet<T> a, Packet<T> b, Packet<T> c) {
  return {opaque(simd::pmadd(a.lanes, b.lanes, c.lanes))};
}

/// The sign bit alone. Under -ffast-math, `-0.0` may be taken for `0.0`.
template <class T>
Packet<T> sign_bit() {
  using Bits = typename Mask<T>::Bits;
  using Bit = std::remove_cvref_t<decltype(Bits{}[0])>;
  return {reinterpret_cast<typename Packet<T>::Native>(
      opaque(Bits{} + std::numeric_limits<Bit>::lowest()))};
}

/// For a `size` that is not negative.
template <class T>
Packet<T> with_sign_of(Packet<T> size, Packet<T> x) {
  return {simd::por(size.lanes, simd::pand(x.lanes, sign_bit<T>().lanes))};
}

/// Deduces the packet's type, whose attributes g++ warns about in a written template argument.
template <int Count, class Native>
simd::PacketBlock<Native, Count> block_of(Native packet);

/// Transposes `rows` by `columns` elements, at most `lane_count<T>` each, into whole packets whose
/// other lanes are zero.
template <class T>
void transpose_corner(const T* from, [[maybe_unused]] Index from_stride,
                      [[maybe_unused]] Index rows, [[maybe_unused]] Index columns, T* to,
                      [[maybe_unused]] Index to_stride) {
  if constexpr (Vectorised<T>) {
    decltype(block_of<lane_count<T>>(load(from).lanes)) square;
#pragma GCC unroll 16
    for (int row = 0; row < lane_count<T>; ++row) {
      const T* line = from + (row < rows ? row : 0) * from_stride;
      const Lanes<T> values = columns < lane_count<T> ? load_first(line, columns) : load(line);
      square.packet[row] = (row < rows ? values : splat(T{})).lanes;
    }
    simd::ptranspose(square);
#pragma GCC unroll 16
    for (int row = 0; row < lane_count<T>; ++row) {
      if (row < columns) simd::pstoreu(to + row * to_stride, square.packet[row]);
    }
  } else {
    *to = *from;
  }
}

template <class T>
void transpose_square(const T* from, Index from_stride, T* to, Index to_stride) {
  transpose_corner(from, from_stride, lane_count<T>, lane_count<T>, to, to_stride);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
