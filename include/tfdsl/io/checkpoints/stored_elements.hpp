#pragma once

// Reads the elements of a stored tensor, wherever they lie in their file.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tfdsl/io/arrays/element_reader.hpp"
#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/source.hpp"

namespace tfdsl::detail {

/// The bytes of a view of a file's elements, in the view's row-major order.
class StridedBytes {
 public:
  StridedBytes(const StoredTensor& stored, const Layout& view)
      : stored_(stored), view_(collapse(view)), cursor_(view_, 0) {}

  void read(std::span<std::byte> to) {
    if (is_in_order(view_)) {
      stored_.file->read(stored_.first_byte() + done_, to, "the data");
      done_ += to.size();
      return;
    }
    const std::size_t width = stored_.element_bits() / 8;
    while (!to.empty()) {
      const Index run = view_.strides.back() == 1 ? cursor_.run(to_index(to.size() / width)) : 1;
      const auto bytes = to.first(static_cast<std::size_t>(run) * width);
      read_at(stored_.first_byte() + static_cast<std::uint64_t>(cursor_.offset()) * width, bytes);
      to = to.subspan(bytes.size());
      cursor_.advance(run);
    }
  }

 private:
  /// Short runs that lie near each other take one system call.
  void read_at(std::uint64_t offset, std::span<std::byte> to) {
    constexpr std::size_t window_size = 4096;
    if (to.size() >= window_size) return stored_.file->read(offset, to, "the data");
    if (offset < window_start_ || offset + to.size() > window_start_ + window_.size()) {
      window_start_ = offset;
      window_.resize(std::min<std::uint64_t>(window_size, stored_.end_byte() - offset));
      stored_.file->read(offset, window_, "the data");
    }
    copy_bytes(Bytes(window_).subspan(offset - window_start_, to.size()), to.data());
  }

  const StoredTensor& stored_;
  Layout view_;
  Cursor cursor_;
  std::uint64_t done_ = 0;
  std::vector<std::byte> window_;
  std::uint64_t window_start_ = 0;
};

/// The axes from the longest stride to the shortest, in which a file is read from front to back.
inline Extents by_falling_stride(const Extents& strides) {
  Extents order;
  for (int axis = 0; axis < strides.rank; ++axis) {
    const auto* const place = std::ranges::find_if(
        order, [&](Index other) { return strides[static_cast<int>(other)] < strides[axis]; });
    const auto position = static_cast<int>(place - order.begin());
    order = order.splice(position, position, extents_of(axis));
  }
  return order;
}

/// Reads `stored` into `view` of the new tensor `to`. Returns a value that does not fit, if any.
inline std::optional<Exact> read_stored(const StoredTensor& stored, const Array& to,
                                        const Layout& view) {
  const Extents order = by_falling_stride(stored.strides);
  const Extents sizes = stored.extents.permuted(order);
  StridedBytes bytes(stored, {sizes, stored.strides.permuted(order)});
  const auto read = [&](std::span<std::byte> room) { bytes.read(room); };
  const auto read_elements = [&](std::span<std::byte> room) {
    stored.small_float != nullptr ? stored.small_float->widen(read, room) : read(room);
  };
  const bool is_swapped = stored.is_big_endian && stored.small_float == nullptr;
  return ElementReader{read_elements, stored.read_dtype(), is_swapped}.read_into(
      to, {sizes, view.strides.permuted(order), view.offset});
}

/// All the tensors of a table. Names for the very same elements share one tensor.
inline io::TensorFile read_all(const TensorTable& table, bool cast_dtypes) {
  io::TensorFile content{{}, table.metadata};
  std::map<std::string, Array> by_place;
  for (const auto& [name, stored] : table.tensors) {
    const Declared declared{cast_dtypes ? stored.read_dtype() : stored.dtype, stored.extents};
    if (declared.dtype == DataType::invalid) {
      stored.file->refuse_at(
          stored.first_byte(),
          fmt::format(
              "no tensor has the dtype of {:?}, {:?}{}", excerpt(name), excerpt(stored.dtype_name),
              stored.small_float != nullptr ? "; .cast_dtypes would give it as float32" : ""));
    }
    Array& array = by_place[stored.identity()];
    if (!array.buffer) {
      array = declared.make(stored.file->op());
      read_stored(stored, array, row_major(array.extents));
    }
    content.tensors.emplace(name, any_tensor(array));
  }
  return content;
}

}  // namespace tfdsl::detail
