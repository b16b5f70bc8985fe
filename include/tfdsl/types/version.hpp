#pragma once

// CMake reads the version from here.
#define TFDSL_VERSION_MAJOR 0
#define TFDSL_VERSION_MINOR 2
#define TFDSL_VERSION_PATCH 0
