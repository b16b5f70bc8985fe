#pragma once

#include <cstdint>

namespace tfdsl::io {

/// Input that claims more is refused with a `FormatError`, before the memory is allocated. A
/// writer refuses, with a `ValueError`, what a reader with the same limits would.
struct Limits {
  /// The content of one IDX, .npy, .npz, text, JSON, CSV, image or protobuf file, after gzip's
  /// decompression, and the compressed storages of a PyTorch file. A 32-bit program allows less.
  std::uint64_t max_bytes = std::uint64_t{sizeof(void*) > 4 ? 8 : 1} << 30U;
  /// The header of a safetensors, GGUF, CSV or .npy file, the directory of a ZIP archive, an index
  /// of shards, and a pickle with all that it expands to. The default is the safetensors library's
  /// own.
  std::uint64_t max_header_bytes = 100'000'000;
  /// One record of a TFRecord file, and one row of a CSV file.
  std::uint64_t max_record_bytes = std::uint64_t{256} << 20U;
  /// All that the TensorProtos of one message leave to be filled in from their last values, and
  /// all that the tensors of a PyTorch file repeat of their storages.
  std::uint64_t max_fill_bytes = std::uint64_t{256} << 20U;
  /// The width of an image times its height.
  std::uint64_t max_image_pixels = std::uint64_t{1} << 28U;
};

/// How deeply protobuf messages, pickles and JSON, also that of a safetensors header, may nest.
inline constexpr int max_nesting = 32;

/// How many values a JSON file, such as an index of shards, may hold.
inline constexpr int max_json_values = 1 << 22;

}  // namespace tfdsl::io
