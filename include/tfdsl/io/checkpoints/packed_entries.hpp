#pragma once

// A file holds a packed weight as a tensor with a row for each channel, of `uint8` unless its
// format is a dtype. The metadata "tfdsl.packed.NAME" names the format, followed by " table" if the
// channels are the weight's first axis and not its last.

#include <string>
#include <string_view>

#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/source.hpp"
#include "tfdsl/storage/packed_weight.hpp"

namespace tfdsl::detail {

inline constexpr std::string_view packed_key = "tfdsl.packed.";
inline constexpr std::string_view table_suffix = " table";

inline Declared rows_of(const PackedMatrix& matrix) {
  const DataType dtype = dtype_of_rows(matrix.format);
  return {dtype, extents_of(matrix.channels, row_bytes(matrix.format, matrix.depth) /
                                                 to_index(element_size(dtype)))};
}

inline std::string packed_note(std::string_view format, bool is_table) {
  return fmt::format("{}{}", format, is_table ? table_suffix : "");
}

/// Gives each tensor that the metadata calls packed its row type, and the sizes [channels, depth].
inline void mark_packed(TensorTable& table) {
  for (auto& [name, tensor] : table.tensors) {
    const auto note = table.metadata.find(std::string(packed_key) + name);
    if (note == table.metadata.end()) continue;
    std::string_view format = note->second;
    tensor.is_table = format.ends_with(table_suffix);
    format.remove_suffix(*tensor.is_table ? table_suffix.size() : 0);
    if (tensor.row_type != nullptr) continue;
    const RowType* const type = find_row_type(format);
    Index depth = 0;
    Index bytes = 0;
    if (type != nullptr && tensor.extents.rank == 2 &&
        tensor.dtype == dtype_of_rows(type->format)) {
      bytes = tensor.extents[1] * to_index(element_size(tensor.dtype));
      const Index fixed = type->bytes(0);
      depth = (bytes - fixed) / (type->bytes(type->block) - fixed) * type->block;
    }
    if (depth <= 0 || type->bytes(depth) != bytes ||
        tensor.strides != row_major(tensor.extents).strides) {
      tensor.file->refuse_at(tensor.first_byte(),
                             fmt::format("{:?} is {}, which are no rows of {:?}", excerpt(name),
                                         tensor.text(), excerpt(format)));
    }
    tensor.row_type = type;
    tensor.extents[1] = depth;
    tensor.dtype_name = format;
  }
}

}  // namespace tfdsl::detail
