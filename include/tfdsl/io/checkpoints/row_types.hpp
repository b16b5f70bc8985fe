#pragma once

// The ways in which a file holds a matrix as one row of bytes for each channel: tfdsl's packed
// formats, and those of GGUF's that are converted when they are read.

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "tfdsl/storage/packed_rows.hpp"
#include "tfdsl/types/data_type.hpp"

namespace tfdsl::detail {

struct RowType {
  std::string_view name;
  /// The format that holds it: as it is, unless it has a `decode_block`.
  PackedFormat format;
  Index block;
  Index block_bytes = 0;
  void (*decode_block)(const std::byte* from, float* to) = nullptr;

  [[nodiscard]] bool is_quantized() const { return format >= PackedFormat::q8_0; }

  [[nodiscard]] Index bytes(Index depth) const {
    return decode_block != nullptr ? depth / block * block_bytes : row_bytes(format, depth);
  }

  void decode(const std::byte* row, Index depth, float* to) const {
    if (decode_block == nullptr) return decode_row(format, row, depth, to);
    for (Index k = 0; k < depth; k += block, row += block_bytes) decode_block(row, to + k);
  }
};

/// `count` bits of a byte, from the `first` up.
inline int bits_at(std::byte byte, int first, int count) {
  return std::to_integer<int>(byte >> first) & ((1 << count) - 1);
}

/// A scale, the fifth bits, and the low four as in Q4_0. An integer is stored plus 16.
inline void decode_q5_0(const std::byte* from, float* to) {
  const float scale = unaligned<float16>(from);
  for (int i = 0; i < 32; ++i) {
    const int stored =
        bits_at(from[6 + i % 16], i / 16 * 4, 4) + 16 * bits_at(from[2 + i / 8], i % 8, 1);
    to[i] = scale * static_cast<float>(stored - 16);
  }
}

/// Eight groups of 32, each with a scale and a minimum of 6 bits, which the two float16 at the
/// start multiply. Then come the fifth bits, if any, and the low four of two groups at a time.
template <bool HasFifthBits>
void decode_k(const std::byte* from, float* to) {
  const std::byte* const low = from + (HasFifthBits ? 48 : 16);
  for (int group = 0; group < 8; ++group) {
    const auto factor = [&](int which) {
      const std::byte own = from[4 + 4 * which + group % 4];
      const int little = group < 4
                             ? bits_at(own, 0, 6)
                             : bits_at(from[8 + group], 4 * which, 4) + 16 * bits_at(own, 6, 2);
      return static_cast<float>(unaligned<float16>(from + Index{2} * which)) *
             static_cast<float>(little);
    };
    const float scale = factor(0);
    const float minimum = factor(1);
    for (int i = 0; i < 32; ++i) {
      const int fifth = HasFifthBits ? bits_at(from[16 + i], group, 1) : 0;
      const int stored = bits_at(low[group / 2 * 32 + i], group % 2 * 4, 4) + 16 * fifth;
      *to++ = scale * static_cast<float>(stored) - minimum;
    }
  }
}

/// The low four bits, the high two, a signed scale for each 16, and a float16 that multiplies
/// those. An integer is stored plus 32.
inline void decode_q6_k(const std::byte* from, float* to) {
  const float scale = unaligned<float16>(from + 208);
  for (int i = 0; i < 256; ++i) {
    const int half = i / 128;
    const int stored = bits_at(from[64 * half + i % 64], i % 128 / 64 * 4, 4) +
                       16 * bits_at(from[128 + 32 * half + i % 32], i % 128 / 32 * 2, 2);
    to[i] = scale * static_cast<float>(static_cast<std::int8_t>(from[192 + i / 16])) *
            static_cast<float>(stored - 32);
  }
}

inline constexpr RowType row_types[] = {{"float32", PackedFormat::float32, 1},
                                        {"bfloat16", PackedFormat::bfloat16, 1},
                                        {"float16", PackedFormat::float16, 1},
                                        {"Q8_0", PackedFormat::q8_0, 32},
                                        {"Q4_0", PackedFormat::q4_0, 32},
                                        {"Int8", PackedFormat::int8, 1},
                                        {"Q5_0", PackedFormat::q8_0, 32, 22, decode_q5_0},
                                        {"Q4_K", PackedFormat::q8_0, 256, 144, decode_k<false>},
                                        {"Q5_K", PackedFormat::q8_0, 256, 176, decode_k<true>},
                                        {"Q6_K", PackedFormat::q8_0, 256, 210, decode_q6_k}};

/// Null if there is none.
inline const RowType* find_row_type(std::string_view name) {
  const auto* const found = std::ranges::find(row_types, name, &RowType::name);
  return found != std::end(row_types) ? found : nullptr;
}

/// That of a tensor with the same bytes as its rows.
constexpr DataType dtype_of_rows(PackedFormat format) {
  if (format == PackedFormat::float32) return DataType::float32;
  if (format == PackedFormat::bfloat16) return DataType::bfloat16;
  return format == PackedFormat::float16 ? DataType::float16 : DataType::uint8;
}

}  // namespace tfdsl::detail
