#pragma once

// Every header takes Eigen from here. g++ 12 takes the unused operand of an AVX-512 intrinsic for
// an unset variable (its bug 105593), and only the first inclusion can silence that.

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <Eigen/Core>

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
