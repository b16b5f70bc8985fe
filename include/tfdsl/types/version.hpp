#pragma once

// CMake reads the version from here.
// NOLINTBEGIN(modernize-macro-to-enum): they are for #if
#define TFDSL_VERSION_MAJOR 0
#define TFDSL_VERSION_MINOR 1
#define TFDSL_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
