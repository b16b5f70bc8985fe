#pragma once

// A program may be compiled with -ffast-math, which lets the compiler regroup sums, estimate
// quotients and assume that there is no NaN or infinity. The kernels rely on exact arithmetic, so
// in such a program each operation on packets hides its operands and its result from the compiler.

#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/types/fast_math.hpp"

namespace tfdsl::detail::cpu {

/// `lanes`, of which the compiler knows nothing from here on. It costs no instruction.
template <class Native>
[[gnu::always_inline]] inline Native pinned(Native lanes) {
#if defined(__AVX512F__)
  asm("" : "+v"(lanes));
#elif defined(TFDSL_X86)
  asm("" : "+x"(lanes));
#elif defined(__ARM_NEON)
  asm("" : "+w"(lanes));
#elif defined(TFDSL_GNU_EXTENSIONS) && !defined(__wasm__)
  asm("" : "+m"(lanes));
#else
  const volatile Native kept = lanes;
  lanes = kept;
#endif
  return lanes;
}

/// `pinned` under -ffast-math. Otherwise the compiler is left to fuse products with sums.
template <class Native>
[[gnu::always_inline]] inline Native opaque(Native lanes) {
#if TFDSL_FAST_MATH
  return pinned(lanes);
#else
  return lanes;
#endif
}

/// On x86, g++ estimates a quotient of floats even so, and gives NaN for `1 / inf`.
template <class Native>
[[gnu::always_inline]] inline Native exact_quotient(Native a, Native b) {
#if TFDSL_FAST_MATH && defined(TFDSL_X86)
  if constexpr (sizeof(a[0]) == sizeof(float)) {
#ifdef __AVX__
    asm("vdivps {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(a), "v"(b));
#else
    asm("divps {%1, %0|%0, %1}" : "+x"(a) : "x"(b));
#endif
    return a;
  }
#endif
  return opaque(a / opaque(b));
}

/// There, clang estimates a square root, and gives NaN for that of infinity.
#if TFDSL_FAST_MATH && defined(TFDSL_X86)
template <class Native>
[[gnu::always_inline]] inline Native exact_float_root(Native x) {
#ifdef __AVX__
  asm("vsqrtps %0, %0" : "+v"(x));
#else
  asm("sqrtps %0, %0" : "+x"(x));
#endif
  return x;
}
#endif

}  // namespace tfdsl::detail::cpu
