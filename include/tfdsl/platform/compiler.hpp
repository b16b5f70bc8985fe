#pragma once

// The compiler's hints and built-in functions. Attributes are written `[[gnu::...]]` where they
// apply, since a compiler that lacks one ignores it.

#include <cstdint>
#include <limits>

#if defined(_MSC_VER) && !defined(__clang__)
#pragma warning(disable : 4068 5030)  // An unknown pragma, and an unknown attribute.
#endif

// Emscripten defines `__SSE2__` too, for intrinsics that it emulates.
#if defined(__SSE2__) && (defined(__x86_64__) || defined(__i386__))
#define TFDSL_X86
#endif

// Eigen 3.4 includes <mmintrin.h> with those, which is only for x86, and uses nothing of it.
#if defined(__EMSCRIPTEN__) && !defined(__MMINTRIN_H)
#define __MMINTRIN_H
#endif

// Lets g++ vectorise the next loop at -O2, where it adds no run-time test for overlap as clang
// does.
#if defined(__GNUC__) && !defined(__clang__)
#define TFDSL_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define TFDSL_INDEPENDENT_ITERATIONS
#endif

#if defined(__GNUC__) || defined(__clang__)
#define TFDSL_GNU_EXTENSIONS
#define TFDSL_INLINE_LAMBDA __attribute__((always_inline))
#define TFDSL_FUNCTION_SIGNATURE __PRETTY_FUNCTION__
#else
#define TFDSL_INLINE_LAMBDA
#define TFDSL_FUNCTION_SIGNATURE __FUNCSIG__
#endif

namespace tfdsl::detail {

/// Without these the kernels take one element at a time.
#ifdef TFDSL_GNU_EXTENSIONS
inline constexpr bool has_vector_types = true;
#else
inline constexpr bool has_vector_types = false;
#endif

enum class Expected { read, written, read_later };

/// Asks for a cache line, which need not be in any object.
template <Expected Use = Expected::read>
[[gnu::always_inline]] inline void prefetch_line([[maybe_unused]] const void* place) {
#ifdef TFDSL_GNU_EXTENSIONS
  __builtin_prefetch(place, Use == Expected::written ? 1 : 0, Use == Expected::read_later ? 2 : 3);
#endif
}

/// Whether the optimizer knows the value.
[[gnu::always_inline]] inline bool is_known([[maybe_unused]] std::int64_t value) {
#ifdef TFDSL_GNU_EXTENSIONS
  return __builtin_constant_p(value) != 0;
#else
  return false;
#endif
}

/// `product *= factor`, for positive numbers. It says whether the result fits.
inline bool multiply_within_range(std::int64_t& product, std::int64_t factor) {
#ifdef TFDSL_GNU_EXTENSIONS
  return !__builtin_mul_overflow(product, factor, &product);
#else
  return product <= std::numeric_limits<std::int64_t>::max() / factor && (product *= factor) > 0;
#endif
}

/// `a * b / 2^64`.
constexpr std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
#ifdef __SIZEOF_INT128__
  __extension__ using Product = unsigned __int128;
  return static_cast<std::uint64_t>(Product{a} * b >> 64U);
#else
  constexpr std::uint64_t low = std::numeric_limits<std::uint32_t>::max();
  const std::uint64_t first = (a >> 32U) * (b & low) + ((a & low) * (b & low) >> 32U);
  const std::uint64_t second = (a & low) * (b >> 32U) + (first & low);
  return (a >> 32U) * (b >> 32U) + (first >> 32U) + (second >> 32U);
#endif
}

}  // namespace tfdsl::detail
