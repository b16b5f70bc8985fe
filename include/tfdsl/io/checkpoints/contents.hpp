#pragma once

// What a file of weights holds, and where it says that each tensor lies.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "tfdsl/io/checkpoints/row_types.hpp"
#include "tfdsl/io/checkpoints/small_floats.hpp"
#include "tfdsl/io/elements.hpp"

namespace tfdsl {

namespace io {

/// The text keys and values that a file of weights holds beside its tensors.
using Metadata = std::map<std::string, std::string, std::less<>>;

/// The whole content of a file of weights, from `load_safetensors` or `load_pytorch`.
struct TensorFile {
  /// Every tensor, under its name in the file.
  NamedTensors tensors;
  /// The `__metadata__` of a safetensors file, or a PyTorch file's numbers and strings as text.
  Metadata metadata;
};

}  // namespace io

namespace detail {

class SourceFile;

/// Its `dtype` is `invalid` if no tensor has the one that `dtype_name` gives.
struct StoredTensor : Declared {
  std::string dtype_name;
  const SourceFile* file = nullptr;
  /// Where its first element lies in the file, and an end that none passes.
  Extents range;
  /// In elements. None is negative.
  Extents strides;
  bool is_big_endian = false;
  /// Null unless the dtype is one of these.
  const SmallFloat* small_float = nullptr;
  /// Null unless its last axis is stored as such rows, one after another.
  const RowType* row_type = nullptr;
  /// Whether those are the weight's first axis and not its last, if the file says.
  std::optional<bool> is_table;

  /// Keeps `count` positions of an axis. Rows can be cut only along the first.
  void cut(int axis, Index first, Index count) {
    range[0] += row_type != nullptr
                    ? first * extents.count(1, extents.rank - 1) * row_type->bytes(extents.back())
                    : first * strides[axis] * to_index(element_bits() / 8);
    extents[axis] = count;
  }

  [[nodiscard]] std::uint64_t first_byte() const { return static_cast<std::uint64_t>(range[0]); }
  [[nodiscard]] std::uint64_t end_byte() const { return static_cast<std::uint64_t>(range[1]); }

  [[nodiscard]] std::size_t element_bits() const {
    return small_float != nullptr ? small_float->bits : 8 * element_size(dtype);
  }

  /// Equal for tensors of the very same elements, such as tied weights.
  [[nodiscard]] std::string identity() const {
    return fmt::format("{} {} {} {} {}", fmt::ptr(file), range[0], dtype_name, Sizes{extents},
                       Sizes{strides});
  }

  /// The dtype that its elements are read as.
  [[nodiscard]] DataType read_dtype() const {
    return small_float != nullptr ? DataType::float32 : dtype;
  }

  /// Only if it `is_possible`. An unknown dtype may have any size.
  [[nodiscard]] bool takes(Index size) const {
    if (small_float == nullptr) return dtype == DataType::invalid || std::cmp_equal(size, bytes());
    const std::uint64_t bits = count() * small_float->bits;
    return bits % 8 == 0 && std::cmp_equal(size, bits / 8);
  }
};

/// The tensors of a safetensors, PyTorch or GGUF file, or of its shards.
struct TensorTable {
  std::map<std::string, StoredTensor, std::less<>> tensors;
  io::Metadata metadata;
  /// Whether its kernels are sure to have PyTorch's layout.
  bool is_from_pytorch = false;
};

}  // namespace detail

}  // namespace tfdsl
