#pragma once

// Whether the compiler may rewrite arithmetic. For `-ffast-math -fno-finite-math-only`, the only
// sign that clang gives is that math functions set no `errno`, which on Linux they do by default.

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) ||                                                    \
    (defined(__clang__) && defined(__linux__) && defined(__NO_MATH_ERRNO__))
#define TFDSL_FAST_MATH 1
#else
#define TFDSL_FAST_MATH 0
#endif
