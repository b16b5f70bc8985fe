#pragma once

// CRC-32C (Castagnoli), by the processor's instruction where it has one.

#include <array>
#include <cstdint>
#include <string_view>

#include "tfdsl/platform/instructions.hpp"

namespace tfdsl::detail {

inline std::uint32_t extend_crc32c_by_table(std::uint32_t crc, std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t next = 0; std::uint32_t& entry : entries) {
      entry = next++;
      for (int bit = 0; bit < 8; ++bit) entry = (entry >> 1U) ^ ((entry & 1U) * 0x82F6'3B78U);
    }
    return entries;
  }();
  for (const char byte : bytes) {
    crc = (crc >> 8U) ^ table[(crc ^ static_cast<unsigned char>(byte)) & 0xFFU];
  }
  return crc;
}

inline std::uint32_t crc32c(std::string_view bytes) {
  const std::uint32_t crc = extend_crc32c_by_words(~0U, bytes);
  return ~extend_crc32c_by_table(crc, bytes);
}

}  // namespace tfdsl::detail
