#pragma once

// One channel of a packed weight as a row of bytes, which is how files hold it.
//
// Q8_0 and Q4_0 are GGUF's: blocks of a float16 scale and 32 integers. A byte of Q4_0 has the `i`th
// integer in its low half and the `i + 16`th in its high half, each plus 8. A row of Int8 is a
// float scale and then its integers.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "tfdsl/storage/half.hpp"
#include "tfdsl/storage/packed_matrix.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::detail {

template <class X>
X unaligned(const std::byte* from) {
  X value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <class X>
void put_unaligned(std::byte* to, const X& value) {
  std::memcpy(to, &value, sizeof value);
}

constexpr Index row_bytes(PackedFormat format, Index depth) {
  const FormatFacts& facts = facts_of(format);
  const Index scales = facts.block > 1 ? depth / facts.block * 2 : 0;
  return depth * 4 / facts.per_step + (format == PackedFormat::int8 ? 4 : scales);
}

/// The one that is furthest from 0.
inline float extreme_of(const float* values, Index count) {
  float extreme = 0;
  for (Index i = 0; i < count; ++i)
    extreme = std::abs(values[i]) > std::abs(extreme) ? values[i] : extreme;
  return extreme;
}

/// The nearest multiples of `scale`, as integers in [least, most]. The product of two floats is
/// exact in a double, so every processor finds the same.
inline void round_to_steps(const float* values, Index count, float scale, int least, int most,
                           std::int8_t* to) {
  const double inverse = std::abs(scale) > 0x1p-126F ? 1 / scale : 0;
  for (Index i = 0; i < count; ++i) {
    const int steps = static_cast<int>(values[i] * inverse + 256.5) - 256;
    to[i] = static_cast<std::int8_t>(std::clamp(steps, least, most));
  }
}

/// The largest size of a number that the format holds.
constexpr float largest_in(PackedFormat format) {
  constexpr float of_float16 = 65504;
  if (format == PackedFormat::float16) return of_float16;
  if (format == PackedFormat::q8_0) return 127 * of_float16;
  if (format == PackedFormat::q4_0) return 8 * of_float16;
  return format == PackedFormat::float32 ? 0x1.FFFFFEp127F : 0x1.FEp127F;
}

/// The first that the format cannot hold, such as NaN; or null.
inline const float* first_misfit(PackedFormat format, const float* values, Index count) {
  const auto size = [](float x) { return std::bit_cast<std::uint32_t>(x) << 1U; };
  const float* found =
      std::find_if(values, values + count,
                   [&, most = size(largest_in(format))](float x) { return size(x) > most; });
  return found != values + count ? found : nullptr;
}

/// All of `values` fit.
inline void encode_row(PackedFormat format, const float* values, Index depth, std::byte* row) {
  const auto integers = [&](Index at) { return reinterpret_cast<std::int8_t*>(row + at); };
  switch (format) {
    case PackedFormat::bfloat16:
      for (Index k = 0; k < depth; ++k) {
        const auto bits = std::bit_cast<std::uint32_t>(values[k]);
        put_unaligned(row + 2 * k,
                      static_cast<std::uint16_t>((bits + 0x7FFF + (bits >> 16U & 1U)) >> 16U));
      }
      return;
    case PackedFormat::float16:
      for (Index k = 0; k < depth; ++k) put_unaligned(row + 2 * k, float16(values[k]));
      return;
    case PackedFormat::q8_0:
      for (Index k = 0; k < depth; k += 32, row += 34) {
        const float scale = std::abs(extreme_of(values + k, 32)) / 127;
        put_unaligned(row, float16(scale));
        round_to_steps(values + k, 32, scale, -127, 127, integers(2));
      }
      return;
    case PackedFormat::q4_0:
      for (Index k = 0; k < depth; k += 32, row += 18) {
        const float scale = extreme_of(values + k, 32) / -8;
        put_unaligned(row, float16(scale));
        std::int8_t steps[32];
        round_to_steps(values + k, 32, scale, -8, 7, steps);
        for (int i = 0; i < 16; ++i)
          row[2 + i] = static_cast<std::byte>(steps[i] + 8 + 16 * (steps[i + 16] + 8));
      }
      return;
    case PackedFormat::int8: {
      const float scale = std::abs(extreme_of(values, depth)) / 127;
      put_unaligned(row, scale);
      return round_to_steps(values, depth, scale, -127, 127, integers(4));
    }
    default: std::copy_n(reinterpret_cast<const std::byte*>(values), 4 * depth, row);
  }
}

inline void decode_row(PackedFormat format, const std::byte* row, Index depth, float* values) {
  const auto scaled = [&](float scale, Index at, Index count, float* to) {
    for (Index i = 0; i < count; ++i)
      to[i] = scale * static_cast<float>(static_cast<std::int8_t>(row[at + i]));
  };
  switch (format) {
    case PackedFormat::bfloat16:
      for (Index k = 0; k < depth; ++k)
        values[k] =
            std::bit_cast<float>(std::uint32_t{unaligned<std::uint16_t>(row + 2 * k)} << 16U);
      return;
    case PackedFormat::float16:
      for (Index k = 0; k < depth; ++k) values[k] = unaligned<float16>(row + 2 * k);
      return;
    case PackedFormat::q8_0:
      for (Index k = 0; k < depth; k += 32, row += 34)
        scaled(unaligned<float16>(row), 2, 32, values + k);
      return;
    case PackedFormat::q4_0:
      for (Index k = 0; k < depth; k += 32, row += 18) {
        const float scale = unaligned<float16>(row);
        for (int i = 0; i < 16; ++i) {
          const int both = std::to_integer<int>(row[2 + i]);
          values[k + i] = scale * static_cast<float>((both & 15) - 8);
          values[k + i + 16] = scale * static_cast<float>((both >> 4) - 8);
        }
      }
      return;
    case PackedFormat::int8: return scaled(unaligned<float>(row), 4, depth, values);
    default: std::copy_n(row, 4 * depth, reinterpret_cast<std::byte*>(values));
  }
}

/// `f(place in the panel, place in the row, size)` for each part of a channel.
template <class F>
void for_each_part(const PackedMatrix& matrix, Index channel, const F& f) {
  const Index lane = channel % panel_channels;
  const Index size = row_bytes(matrix.format, matrix.depth);
  const FormatFacts& facts = facts_of(matrix.format);
  Index step = matrix.header_bytes() + 4 * lane;
  Index at = 0;
  const auto words = [&](Index end) {
    for (; at + 4 <= end; at += 4, step += step_bytes) f(step, at, 4);
  };
  if (matrix.format == PackedFormat::float16) {
    for (Index k = 0; k < matrix.depth; ++k) f((k * panel_channels + lane) * 2, 2 * k, 2);
  } else if (facts.block > 1) {
    for (Index scale = 2 * lane; at < size; scale += 2 * panel_channels) {
      f(scale, at, 2);
      at += 2;
      words(at + facts.block * 4 / facts.per_step);
    }
  } else {
    if (matrix.format == PackedFormat::int8) f(4 * lane, std::exchange(at, 4), 4);
    words(size);
    if (at < size) f(step, at, static_cast<std::size_t>(size - at));
  }
}

/// The padding of `matrix` must have been cleared.
inline void put_row(const PackedMatrix& matrix, Index channel, const std::byte* row) {
  for_each_part(matrix, channel,
                [row, panel = matrix.panel_of(channel)](Index to, Index from, std::size_t size) {
                  std::memcpy(panel + to, row + from, size);
                });
}

inline void take_row(const PackedMatrix& matrix, Index channel, std::byte* row) {
  for_each_part(matrix, channel,
                [row, panel = matrix.panel_of(channel)](Index from, Index to, std::size_t size) {
                  std::memcpy(row + to, panel + from, size);
                });
}

}  // namespace tfdsl::detail
