// The only source that needs libpng and libjpeg, so that a program without images needs neither.

#define TFDSL_COMPILING_FORMATS

#include "tfdsl/io/image.hpp"
#include "tfdsl/io/image_summary.hpp"

// The definitions of their entry points.
#include "tfdsl/io/image/image_file.hpp"
#include "tfdsl/io/image/png_encoder.hpp"
