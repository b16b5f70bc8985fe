#pragma once

// From floats to a packed weight, and back. Nothing here depends on the instruction set.

#include <algorithm>
#include <optional>
#include <span>

#include "tfdsl/backend/api/any_device.hpp"
#include "tfdsl/backend/api/host.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/storage/packed_rows.hpp"

namespace tfdsl::detail {

inline PoolVector<std::byte> room_for_row(const PackedMatrix& matrix) {
  return PoolVector<std::byte>(static_cast<std::size_t>(row_bytes(matrix.format, matrix.depth)));
}

/// Sixteen channels at a time, so that a cache line is written once either way round.
inline void widen_channels(const PackedMatrix& matrix, const Widening& job) {
  const Index grain = round_up(cpu::grain_for(matrix.depth), panel_channels);
  cpu::parallel_for(job.count, grain, [&](Index begin, Index end) {
    PoolVector<std::byte> row = room_for_row(matrix);
    PoolVector<float> turned(
        static_cast<std::size_t>(job.step == 1 ? 0 : panel_channels * matrix.depth));
    for (; begin < end; begin += panel_channels) {
      const Index count = std::min(panel_channels, end - begin);
      float* const first = job.to + begin * job.row_stride;
      for (Index i = 0; i < count; ++i) {
        const Index channel = job.channels != nullptr ? job.channels[begin + i] : begin + i;
        take_row(matrix, channel, row.data());
        decode_row(matrix.format, row.data(), matrix.depth,
                   job.step == 1 ? first + i * job.row_stride : turned.data() + i * matrix.depth);
      }
      for (Index k = 0; job.step != 1 && k < matrix.depth; ++k) {
        for (Index i = 0; i < count; ++i)
          first[i * job.row_stride + k * job.step] = *(turned.data() + i * matrix.depth + k);
      }
    }
  });
}

/// How a tensor of these sizes is packed: a table's channels are its first axis, and a kernel's its
/// last.
inline PackedMatrix matrix_for(PackedFormat format, const Extents& extents, bool is_table) {
  const int last = extents.rank - 1;
  return {format, extents[is_table ? 0 : last],
          is_table ? extents.count(1, last + 1) : extents.count(0, last)};
}

/// On the CPU it is zeros, whose channels `put_row` fills. In the memory of `remote` it is unset.
inline Array make_packed(PackedFormat format, PackedProduct kernel, const Extents& extents,
                         bool is_table, const Remote* remote = nullptr) {
  PackedWeight pattern;
  pattern.matrix = matrix_for(format, extents, is_table);
  pattern.matrix.multiply = kernel;
  pattern.extents = extents;
  pattern.is_table = is_table;
  pattern.allocate = [](Index count) { return allocate<float>(On<Cpu>{}, count); };
  pattern.widen = widen_channels;
  pattern.make_dense = [](const Deferred& lazy) {
    return floats_of(static_cast<const PackedWeight&>(lazy));
  };
  if (remote != nullptr) return pattern.held_in(remote->allocate(pattern.floats()));
  Shared<Buffer> room = pattern.allocate(pattern.floats());
  std::fill_n(static_cast<std::byte*>(room->data), pattern.matrix.bytes(), std::byte{});
  return pattern.held_in(std::move(room));
}

/// Fills `count` channels from `first`, where `from[i * row_stride + k * step]` is the `k`th number
/// of the `i`th. It gives the first number that the format cannot hold, if any.
inline std::optional<float> pack_channels(const PackedMatrix& matrix, Index first, Index count,
                                          const float* from, Index row_stride, Index step) {
  PoolVector<std::byte> row = room_for_row(matrix);
  PoolVector<float> values(static_cast<std::size_t>(matrix.depth));
  for (Index i = 0; i < count; ++i) {
    for (Index k = 0; float& value : values) value = from[i * row_stride + step * k++];
    if (const float* bad = first_misfit(matrix.format, values.data(), matrix.depth)) return *bad;
    encode_row(matrix.format, values.data(), matrix.depth, row.data());
    put_row(matrix, first + i, row.data());
  }
  return std::nullopt;
}

/// All the channels of a weight on any device, each as its row of bytes.
inline void write_rows(const Array& weight, const auto& write) {
  const Array local = on_host(weight);
  const PackedMatrix& matrix = packed_weight(local)->matrix;
  PoolVector<std::byte> row = room_for_row(matrix);
  for (Index channel = 0; channel < matrix.channels; ++channel) {
    take_row(matrix, channel, row.data());
    write(std::span<const std::byte>(row));
  }
}

/// The end of a message that begins with a field's name. Empty if the weight can be packed.
inline std::string flaw_of_depth(const PackedMatrix& matrix) {
  const FormatFacts& facts = facts_of(matrix.format);
  if (matrix.depth % facts.block == 0) return {};
  return fmt::format("has {} numbers for each channel, which is no multiple of {}'s blocks of {}",
                     matrix.depth, facts.name, facts.block);
}

inline std::string flaw_of_value(PackedFormat format, float value) {
  return holds_finite(value)
             ? fmt::format("holds {}, which is too large for {}", value, facts_of(format).name)
             : fmt::format("holds {}, which cannot be packed", value);
}

}  // namespace tfdsl::detail
