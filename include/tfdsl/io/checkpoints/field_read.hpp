#pragma once

// Fills a new tensor from what a file holds for its field. A weight that is packed, or is to be,
// goes through some channels at a time, so its floats are never all in memory.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "tfdsl/backend/cpu/narrow/packing.hpp"
#include "tfdsl/io/checkpoints/joined_parts.hpp"
#include "tfdsl/io/checkpoints/stored_elements.hpp"

namespace tfdsl::detail {

struct FieldRead {
  std::string key;
  StoredField from;
  /// On any device.
  Array to;
  /// Whether the file has the axes of a kernel in PyTorch's order.
  bool is_turned = false;
  /// For a file of rows: whether they are the first axis of `to`, and not its last.
  bool is_table = false;

  /// Gives the problem, if a value does not fit.
  [[nodiscard]] std::string run() const {
    const Remote* const remote = to.buffer->remote;
    const PackedWeight* const packed = packed_weight(to);
    Array target = to;
    if (remote != nullptr) {
      target = packed == nullptr
                   ? Declared::of(to).make("load")
                   : make_packed(packed->matrix.format, nullptr, to.extents, packed->is_table);
    }
    std::string problem = read_into(target);
    if (remote != nullptr && packed != nullptr) {
      remote->upload(packed_weight(target)->matrix.data, packed->matrix.data,
                     packed->matrix.bytes());
    } else if (remote != nullptr) {
      remote->upload(target.bytes(), to.bytes(), std::ssize(elements_of(target)));
    }
    return problem;
  }

 private:
  static Index channels_at_once(Index depth) {
    return round_up(divide_up(Index{1} << 17U, std::max<Index>(depth, 1)), panel_channels);
  }

  [[nodiscard]] std::string flaw(PackedFormat format, std::optional<float> bad) const {
    return bad ? fmt::format("{:?} {}", key, flaw_of_value(format, *bad)) : "";
  }

  [[nodiscard]] std::string read_into(const Array& target) const {
    if (from.has_rows()) return read_rows(target);
    if (const PackedWeight* packed = packed_weight(target)) return read_and_pack(*packed);
    return read_elements(from, target, row_major(to.extents));
  }

  /// `layout` is where the elements go, by the tensor's own axes.
  [[nodiscard]] std::string read_elements(const StoredField& field, const Array& target,
                                          const Layout& layout) const {
    const Extents order = file_order(layout.extents.rank, is_turned);
    Layout part{{}, layout.strides.permuted(order)};
    for (const StoredTensor& piece : field.pieces) {
      part.extents = piece.extents;
      if (piece.file == nullptr) {
        const auto first = static_cast<std::size_t>(part.offset) * element_size(piece.dtype);
        std::ranges::fill(elements_of(target).subspan(first, piece.bytes()), std::byte{});
      } else if (const auto value = read_stored(piece, target, part)) {
        std::ranges::fill(elements_of(target), std::byte{});
        return fmt::format("{:?} holds {}, which does not fit in {}", key,
                           static_cast<double>(*value), to.buffer->dtype);
      }
      part.offset += piece.extents[field.axis] * part.strides[field.axis];
    }
    return {};
  }

  [[nodiscard]] std::string read_and_pack(const PackedWeight& weight) const {
    const PackedMatrix& matrix = weight.matrix;
    const int last = weight.extents.rank - 1;
    const int own_axis = weight.is_table ? 0 : last;
    const bool can_cut = std::ranges::all_of(
        from.pieces, [](const auto& each) { return each.element_bits() % 8 == 0; });
    const Index at_once =
        can_cut ? std::min(channels_at_once(matrix.depth), matrix.channels) : matrix.channels;
    const auto floats = Value<float, Cpu>::make("load", extents_of(at_once, matrix.depth));
    Layout layout = row_major(weight.extents.with(own_axis, 1));
    layout.strides[own_axis] = matrix.depth;
    std::string problem;
    for (Index first = 0; first < matrix.channels && problem.empty(); first += at_once) {
      const Index count = std::min(at_once, matrix.channels - first);
      problem = read_elements(from.slice(is_turned ? 0 : own_axis, first, count), floats, layout);
      if (problem.empty())
        problem = flaw(matrix.format,
                       pack_channels(matrix, first, count, floats.data(), matrix.depth, 1));
    }
    return problem;
  }

  [[nodiscard]] std::string read_rows(const Array& target) const {
    if (target.extents.count() == 0) return {};
    const Index depth = from.extents.back();
    const Index channels = from.extents.count(0, from.extents.rank - 1);
    const PackedWeight* const packed = packed_weight(target);
    const auto floats = Value<float, Cpu>::make("load", extents_of(depth));
    Index channel = 0;
    std::string problem;
    const auto take = [&](const RowType& type, const std::byte* row) {
      if (packed != nullptr && type.format == packed->matrix.format && type.decode_block == nullptr)
        return put_row(packed->matrix, channel, row);
      type.decode(row, depth, floats.writable());
      if (packed != nullptr) {
        problem = flaw(packed->matrix.format,
                       pack_channels(packed->matrix, channel, 1, floats.data(), 0, 1));
        return;
      }
      float* const first = static_cast<float*>(target.bytes()) + channel * (is_table ? depth : 1);
      for (Index k = 0; k < depth; ++k) first[k * (is_table ? 1 : channels)] = floats.data()[k];
    };
    for (const StoredTensor& piece : from.pieces) {
      const Index size = piece.row_type->bytes(depth);
      const Index rows = piece.extents.count(0, piece.extents.rank - 1);
      std::vector<std::byte> bytes;
      for (Index first = 0; first < rows && problem.empty(); first += channels_at_once(depth)) {
        const Index count = std::min(channels_at_once(depth), rows - first);
        bytes.resize(static_cast<std::size_t>(count * size));
        piece.file->read(piece.first_byte() + static_cast<std::uint64_t>(first * size), bytes,
                         "the data");
        for (Index i = 0; i < count && problem.empty(); ++i, ++channel)
          take(*piece.row_type, bytes.data() + i * size);
      }
    }
    return problem;
  }
};

}  // namespace tfdsl::detail
