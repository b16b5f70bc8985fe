#pragma once

// The buffer of a `float` tensor that is held as a packed matrix. Products, gathers and
// convolutions read the matrix. Whatever else reads the tensor makes its floats, which are then
// kept.

#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/packed_matrix.hpp"

namespace tfdsl::detail {

struct PackedWeight : Deferred {
  PackedMatrix matrix;
  /// Holds the matrix, as `floats()` floats on the tensor's device.
  Shared<Buffer> room;
  /// The sizes that it was packed with.
  Extents extents;
  /// Whether the channels lie along the first axis, as in an embedding, and not along the last.
  bool is_table = false;
  /// These two are for the CPU.
  Shared<Buffer> (*allocate)(Index floats) = nullptr;
  void (*widen)(const PackedMatrix&, const Widening&) = nullptr;

  [[nodiscard]] Index floats() const { return matrix.bytes() / Index{sizeof(float)}; }

  /// Another like this one, whose matrix is in `other`.
  [[nodiscard]] Array held_in(Shared<Buffer> other) const {
    Array array{make_pooled<PackedWeight, Buffer>(), {}, extents};
    auto& made = static_cast<PackedWeight&>(*array.buffer);
    made.capacity = extents.count();
    made.dtype = DataType::float32;
    made.remote = other->remote;
    made.is_packed = true;
    made.make_dense = make_dense;
    made.matrix = matrix;
    made.matrix.data = static_cast<std::byte*>(other->data);
    made.room = std::move(other);
    made.extents = extents;
    made.is_table = is_table;
    made.allocate = allocate;
    made.widen = widen;
    return array;
  }
};

/// Null unless the tensor is packed, and has not been reshaped since.
inline const PackedWeight* packed_weight(const Array& array) {
  if (!array.buffer || !array.buffer->is_packed) [[likely]]
    return nullptr;
  const auto* weight = static_cast<const PackedWeight*>(array.buffer.get());
  return weight->extents == array.extents ? weight : nullptr;
}

}  // namespace tfdsl::detail
