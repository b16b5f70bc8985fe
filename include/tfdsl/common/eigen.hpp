#pragma once

// Every header takes Eigen from here. g++ 12 takes the unused operand of an AVX-512 intrinsic for
// an unset variable (its bug 105593), and only the first inclusion can silence that.

#include "tfdsl/platform/compiler.hpp"

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

// Eigen 3.4 takes clang for an old g++, and gives that some x86 assembly.
#ifdef __EMSCRIPTEN__
#pragma push_macro("__GNUC__")
#undef __GNUC__
#endif

#include <Eigen/Core>

#ifdef __EMSCRIPTEN__
#pragma pop_macro("__GNUC__")
#endif

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
