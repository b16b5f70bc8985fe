// The export of a function as an ONNX model.

#define TFDSL_COMPILING_FORMATS

#include "tfdsl/io/save_onnx.hpp"

// The definition of its entry point.
#include "tfdsl/io/onnx/save_model.hpp"
