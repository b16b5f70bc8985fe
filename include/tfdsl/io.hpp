#pragma once

// All of tfdsl, input pipelines, and the file formats. Link `tfdsl::io`, which adds zlib, libpng,
// libjpeg, protozero and nlohmann-json. Each header below can also be included alone, which
// compiles faster.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/data.hpp"

#include "tfdsl/io/checkpoint.hpp"
#include "tfdsl/io/csv.hpp"
#include "tfdsl/io/eigen.hpp"
#include "tfdsl/io/embedded.hpp"
#include "tfdsl/io/export_graph.hpp"
#include "tfdsl/io/features.hpp"
#include "tfdsl/io/gguf.hpp"
#include "tfdsl/io/idx.hpp"
#include "tfdsl/io/image.hpp"
#include "tfdsl/io/npz.hpp"
#include "tfdsl/io/pytorch.hpp"
#include "tfdsl/io/save_onnx.hpp"
#include "tfdsl/io/tensorboard.hpp"
#include "tfdsl/io/text.hpp"
#include "tfdsl/io/tfrecord.hpp"

#if __has_include(<dlpack/dlpack.h>)
#include "tfdsl/io/dlpack.hpp"
#endif

#pragma pop_macro("max")
#pragma pop_macro("min")
