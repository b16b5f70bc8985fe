// Safetensors, PyTorch, GGUF, NumPy and IDX files, checkpoints, embedded weights, and files read in
// one piece.

#define TFDSL_COMPILING_FORMATS

#include "tfdsl/io/checkpoint.hpp"
#include "tfdsl/io/embedded.hpp"
#include "tfdsl/io/gguf.hpp"
#include "tfdsl/io/idx.hpp"
#include "tfdsl/io/json.hpp"
#include "tfdsl/io/npz.hpp"
#include "tfdsl/io/peft.hpp"
#include "tfdsl/io/pytorch.hpp"
#include "tfdsl/io/text.hpp"

// The definitions of their entry points.
#include "tfdsl/io/arrays/idx_file.hpp"
#include "tfdsl/io/arrays/npz_file.hpp"
#include "tfdsl/io/checkpoints/embedded_file.hpp"
#include "tfdsl/io/checkpoints/peft_folder.hpp"
#include "tfdsl/io/gguf/writer.hpp"
#include "tfdsl/io/json/json_file.hpp"
#include "tfdsl/io/loading.hpp"
#include "tfdsl/io/saving.hpp"
#include "tfdsl/io/streams/utf8.hpp"
#include "tfdsl/io/streams/whole_file.hpp"
