#pragma once

// How a packed weight lies in memory, which is the same on every processor.
//
// It has a row of `depth` numbers for each output channel. Sixteen channels make a panel, which is
// a header of scales and then steps of 64 bytes. A step holds the next 4 bytes of each channel, but
// for float16, where it holds one number of each channel and then the next.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail {

enum class PackedFormat : std::uint8_t { none, float32, bfloat16, float16, q8_0, q4_0, int8 };

struct FormatFacts {
  std::string_view name;
  /// The numbers of one channel in a step.
  Index per_step;
  /// The depth is padded with zeros to a multiple of this, which suits AMX's tiles too.
  Index padding;
  /// The depth is a multiple of this. If it is over 1, each block has a float16 scale.
  Index block = 1;
};

inline constexpr FormatFacts format_facts[] = {
    {"none", 1, 1},      {"float32", 1, 1},   {"bfloat16", 2, 32}, {"float16", 2, 2},
    {"Q8_0", 4, 32, 32}, {"Q4_0", 8, 32, 32}, {"Int8", 4, 64}};

constexpr const FormatFacts& facts_of(PackedFormat format) {
  return format_facts[static_cast<int>(format)];
}

inline constexpr Index panel_channels = 16;
inline constexpr Index step_bytes = 64;

namespace cpu {
template <class T>
struct Multiplication;
}  // namespace cpu

struct PackedMatrix;

/// The matrix stands for the job's `b`, with a column for each channel.
using PackedProduct = void (*)(const PackedMatrix&, const cpu::Multiplication<float>&);

struct PackedMatrix {
  PackedFormat format = PackedFormat::none;
  Index channels = 0;
  Index depth = 0;
  std::byte* data = nullptr;
  /// The kernel for this processor.
  PackedProduct multiply = nullptr;

  [[nodiscard]] constexpr Index steps() const {
    return round_up(depth, facts_of(format).padding) / facts_of(format).per_step;
  }

  /// It has a float16 for each block and channel, or for `int8` a float for each channel.
  [[nodiscard]] constexpr Index header_bytes() const {
    const Index block = facts_of(format).block;
    if (block > 1) return round_up(depth / block * panel_channels * 2, step_bytes);
    return format == PackedFormat::int8 ? step_bytes : 0;
  }

  [[nodiscard]] constexpr Index panel_bytes() const {
    return header_bytes() + steps() * step_bytes;
  }
  [[nodiscard]] constexpr Index panels() const { return divide_up(channels, panel_channels); }
  [[nodiscard]] constexpr Index bytes() const { return panels() * panel_bytes(); }

  [[nodiscard]] std::byte* panel_of(Index channel) const {
    return data + channel / panel_channels * panel_bytes();
  }
};

/// `to[i * row_stride + k * step]` becomes the `k`th number of the `i`th of some channels.
struct Widening {
  /// Null for the first `count`. On a GPU, one that is out of range gives zeros.
  const Index* channels;
  Index count;
  float* to;
  Index row_stride;
  Index step;
};

}  // namespace tfdsl::detail
