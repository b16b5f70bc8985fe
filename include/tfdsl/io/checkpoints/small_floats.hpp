#pragma once

// The floats of 8 bits and fewer that a safetensors file may hold. No tensor has them, and each is
// read as the float32 of exactly its value.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace tfdsl::detail {

/// After the OCP's specifications of 8-bit floats and of microscaling formats.
struct SmallFloat {
  /// Which codes are no finite number.
  enum class Specials { none, as_in_ieee, all_ones_is_nan, negative_zero_is_nan };

  std::string_view name;
  unsigned bits;
  unsigned exponent_bits;
  unsigned mantissa_bits;
  unsigned bias;
  Specials specials;

  /// The bits of a float32.
  [[nodiscard]] std::uint32_t widened(std::uint32_t code) const {
    constexpr std::uint32_t infinity = 0x7F80'0000;
    constexpr std::uint32_t not_a_number = 0x7FC0'0000;
    const std::uint32_t all_ones = (1U << (exponent_bits + mantissa_bits)) - 1;
    const std::uint32_t sign = code > all_ones ? 1U << 31U : 0;
    const std::uint32_t magnitude = code & all_ones;
    const std::uint32_t exponent = magnitude >> mantissa_bits;
    if ((specials == Specials::all_ones_is_nan && magnitude == all_ones) ||
        (specials == Specials::negative_zero_is_nan && code == all_ones + 1)) {
      return not_a_number;
    }
    if (specials == Specials::as_in_ieee && exponent == all_ones >> mantissa_bits) {
      return magnitude == exponent << mantissa_bits ? sign | infinity : not_a_number;
    }
    if (exponent != 0) return sign | ((magnitude << (23 - mantissa_bits)) + ((127 - bias) << 23U));
    // With no mantissa there is no zero, and the first code is 2^-127.
    if (mantissa_bits == 0) return 1U << 22U;
    const auto step = std::bit_cast<float>((128 - bias - mantissa_bits) << 23U);
    return sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * step);
  }

  /// Fills `floats` from the next bytes of `read`. Codes are packed from the lowest bit up.
  void widen(const std::function<void(std::span<std::byte>)>& read,
             std::span<std::byte> floats) const {
    std::array<std::uint32_t, 256> values{};
    for (std::uint32_t code = 0; code < 1U << bits; ++code) values[code] = widened(code);
    std::vector<std::uint8_t> codes;
    while (!floats.empty()) {
      const std::size_t count = std::min<std::size_t>(floats.size() / sizeof(float), 1U << 16U);
      codes.resize(count * bits / 8 + 1);
      read(std::as_writable_bytes(std::span(codes).first(codes.size() - 1)));
      for (std::size_t i = 0; i < count; ++i) {
        std::uint16_t pair = 0;
        std::memcpy(&pair, &codes[i * bits / 8], sizeof pair);
        const std::uint32_t code = (std::uint32_t{pair} >> (i * bits % 8)) & ((1U << bits) - 1);
        std::memcpy(&floats[i * sizeof(float)], &values[code], sizeof(float));
      }
      floats = floats.subspan(count * sizeof(float));
    }
  }
};

inline constexpr SmallFloat small_floats[] = {
    {"F8_E4M3", 8, 4, 3, 7, SmallFloat::Specials::all_ones_is_nan},
    {"F8_E5M2", 8, 5, 2, 15, SmallFloat::Specials::as_in_ieee},
    {"F8_E4M3FNUZ", 8, 4, 3, 8, SmallFloat::Specials::negative_zero_is_nan},
    {"F8_E5M2FNUZ", 8, 5, 2, 16, SmallFloat::Specials::negative_zero_is_nan},
    {"F8_E8M0", 8, 8, 0, 127, SmallFloat::Specials::all_ones_is_nan},
    {"F6_E2M3", 6, 2, 3, 1, SmallFloat::Specials::none},
    {"F6_E3M2", 6, 3, 2, 3, SmallFloat::Specials::none},
    {"F4", 4, 2, 1, 1, SmallFloat::Specials::none},
};

/// Null for any other name.
inline const SmallFloat* find_small_float(std::string_view name) {
  const auto* const found = std::ranges::find(small_floats, name, &SmallFloat::name);
  return found != std::end(small_floats) ? found : nullptr;
}

}  // namespace tfdsl::detail
