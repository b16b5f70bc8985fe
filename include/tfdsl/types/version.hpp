#pragma once

// CMake reads the version from here.

/// The first number of tfdsl's version, "major.minor.patch", as an integer for `#if`.
#define TFDSL_VERSION_MAJOR 0
/// The second number of tfdsl's version, "major.minor.patch", as an integer for `#if`.
#define TFDSL_VERSION_MINOR 2
/// The third number of tfdsl's version, "major.minor.patch", as an integer for `#if`.
#define TFDSL_VERSION_PATCH 0
