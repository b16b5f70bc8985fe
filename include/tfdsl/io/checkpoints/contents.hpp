#pragma once

// What a safetensors file holds, and what its header says of that.

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "tfdsl/io/checkpoints/small_floats.hpp"
#include "tfdsl/io/elements.hpp"

namespace tfdsl {

namespace io {

using Metadata = std::map<std::string, std::string, std::less<>>;

struct TensorFile {
  NamedTensors tensors;
  Metadata metadata;
};

}  // namespace io

namespace detail {

/// Its `dtype` is `invalid` if no tensor has the one that `dtype_name` gives.
struct StoredTensor : Declared {
  std::string dtype_name;
  /// Where its bytes begin and end in the file.
  Extents range;
  /// Null unless the dtype is one of these.
  const SmallFloat* small_float = nullptr;

  /// The dtype that its elements are read as.
  [[nodiscard]] DataType read_dtype() const {
    return small_float != nullptr ? DataType::float32 : dtype;
  }

  /// Only if it `is_possible`. An unknown dtype may have any size.
  [[nodiscard]] bool takes(Index size) const {
    if (small_float == nullptr) return dtype == DataType::invalid || std::cmp_equal(size, bytes());
    const std::size_t bits = count() * small_float->bits;
    return bits % 8 == 0 && std::cmp_equal(size, bits / 8);
  }
};

struct SafetensorsHeader {
  std::map<std::string, StoredTensor, std::less<>> tensors;
  io::Metadata metadata;
};

}  // namespace detail

}  // namespace tfdsl
