#pragma once

// Vectors of 32-bit lanes, for the kernels on narrow numbers. They are the compiler's own, since
// Eigen's packets have few operations on integers.

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "tfdsl/backend/cpu/simd/packet.hpp"
#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/storage/half.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

#if defined(__AVX512BW__) && defined(EIGEN_VECTORIZE_AVX512)
#define TFDSL_NARROW_BITS 512
#elif defined(__AVX2__) && defined(__FMA__) && defined(EIGEN_VECTORIZE)
#define TFDSL_NARROW_BITS 256
#else
#define TFDSL_NARROW_BITS 128
#endif

inline constexpr Index lanes = TFDSL_NARROW_BITS / 32;

template <class T>
struct VectorOf {
  using type [[gnu::vector_size(lanes * sizeof(T))]] = T;
};

/// `lanes` elements of any size.
template <class T>
using Vector = typename VectorOf<T>::type;
using Floats = Vector<float>;
using Ints = Vector<std::int32_t>;
using Words = Vector<std::uint32_t>;

template <class V>
[[gnu::always_inline]] inline V read(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
[[gnu::always_inline]] inline void write(void* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

/// The 4 bytes at `from` in each lane.
template <class V>
[[gnu::always_inline]] inline V repeated(const void* from) {
  return reinterpret_cast<V>(Words{} + read<std::uint32_t>(from));
}

/// `f(0)`, `f(1)` and so on, unrolled so that what they index stays in registers.
template <int Count, class F>
[[gnu::always_inline]] inline void unrolled(const F& f) {
#pragma GCC unroll 16
  for (Index i = 0; i < Count; ++i) f(i);
}

/// The lane `i` is the lane `Place(i)` of `a` and `b`, side by side.
template <auto Place, class V>
[[gnu::always_inline]] inline V shuffled(V a, V b) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) TFDSL_INLINE_LAMBDA {
    return __builtin_shufflevector(a, b, Place(Lane)...);
  }(std::make_integer_sequence<int, lanes>{});
}

template <int Half>
constexpr Index zipped_place(Index lane) {
  return Half * lanes / 2 + lane / 2 + lane % 2 * lanes;
}

/// One half of `a[0], b[0], a[1], b[1], ...`.
template <int Half, class V>
[[gnu::always_inline]] inline V zipped(V a, V b) {
  return shuffled<zipped_place<Half>>(a, b);
}

[[gnu::always_inline]] inline void transpose(Words (&square)[lanes]) {
  unrolled<std::bit_width(unsigned{lanes}) - 1>([&](Index /*round*/) TFDSL_INLINE_LAMBDA {
    Words next[lanes];
    unrolled<lanes / 2>([&](Index i) TFDSL_INLINE_LAMBDA {
      next[2 * i] = zipped<0>(square[i], square[i + lanes / 2]);
      next[2 * i + 1] = zipped<1>(square[i], square[i + lanes / 2]);
    });
    unrolled<lanes>([&](Index i) TFDSL_INLINE_LAMBDA { square[i] = next[i]; });
  });
}

template <int Distance>
constexpr int partner(int lane) {
  return lane ^ Distance;
}

/// All lanes combined, in every lane.
template <int Distance = lanes / 2, class F>
[[gnu::always_inline]] inline Ints across_lanes(Ints x, const F& combine) {
  x = combine(x, shuffled<partner<Distance>>(x, x));
  if constexpr (Distance > 1) return across_lanes<Distance / 2>(x, combine);
  return x;
}

[[gnu::always_inline]] inline Floats multiply_add(Floats a, Floats b, Floats c) {
#if TFDSL_NARROW_BITS == 512
  return _mm512_fmadd_ps(a, b, c);
#elif TFDSL_NARROW_BITS == 256
  return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__) && defined(EIGEN_VECTORIZE_NEON)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

/// 16 bits in the low half of each lane.
[[gnu::always_inline]] inline Words read_halves(const void* from) {
#if TFDSL_NARROW_BITS == 512
  return reinterpret_cast<Words>(_mm512_maskz_cvtepu16_epi32(0xFFFF, read<__m256i>(from)));
#elif TFDSL_NARROW_BITS == 256
  return reinterpret_cast<Words>(_mm256_cvtepu16_epi32(read<__m128i>(from)));
#else
  return __builtin_convertvector(read<Vector<std::uint16_t>>(from), Words);
#endif
}

[[gnu::always_inline]] inline Floats widened(const float* from) { return read<Floats>(from); }

[[gnu::always_inline]] inline Floats widened(const bfloat16* from) {
  return reinterpret_cast<Floats>(read_halves(from) << 16);
}

[[gnu::always_inline]] inline Floats widened(const float16* from) {
#if TFDSL_NARROW_BITS == 512
  return _mm512_maskz_cvtph_ps(0xFFFF, read<__m256i>(from));
#elif TFDSL_NARROW_BITS == 256 && defined(__F16C__)
  return _mm256_cvtph_ps(read<__m128i>(from));
#elif defined(__aarch64__) && defined(EIGEN_VECTORIZE_NEON)
  return vcvt_f32_f16(read<float16x4_t>(from));
#else
  // No subnormal float arises, which is slow or may be flushed.
  const Words bits = read_halves(from);
  const auto size = reinterpret_cast<Ints>(bits & 0x7FFF);
  const auto tiny = reinterpret_cast<Ints>(__builtin_convertvector(size, Floats) * 0x1p-24F);
  const Ints usual = (size << 13) + (112 << 23) + ((size >= 0x7C00) & (112 << 23));
  return reinterpret_cast<Floats>(reinterpret_cast<Words>(size < 0x400 ? tiny : usual) |
                                  (bits & 0x8000) << 16);
#endif
}

/// To the nearest bfloat16, in the low half of each lane.
[[gnu::always_inline]] inline Words rounded_bits(Floats x) {
  const auto bits = reinterpret_cast<Words>(x);
  const Words nearest = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  return reinterpret_cast<Ints>(bits & 0x7FFFFFFF) > 0x7F800000 ? Words{} + 0x7FC0 : nearest;
}

inline void write_rounded(bfloat16* to, Floats x) {
  write(to, __builtin_convertvector(rounded_bits(x), Vector<std::uint16_t>));
}

inline void write_rounded(float16* to, Floats x) {
#if TFDSL_NARROW_BITS == 512
  write(to, _mm512_maskz_cvtps_ph(0xFFFF, x, _MM_FROUND_TO_NEAREST_INT));
#elif TFDSL_NARROW_BITS == 256 && defined(__F16C__)
  write(to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#else
  for (Index i = 0; i < lanes; ++i) to[i] = x[i];
#endif
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
