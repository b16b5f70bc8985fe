#pragma once

// CRC-32C (Castagnoli), by the processor's instruction where it has one.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#ifdef __ARM_FEATURE_CRC32
#include <arm_acle.h>
#endif

#include "tfdsl/io/streams/bytes.hpp"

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

// Each takes the whole 8-byte words off the front of `bytes`, if the processor can.
#ifdef __x86_64__
[[gnu::target("sse4.2")]] inline std::uint32_t extend_crc32c_by_words(std::uint32_t crc,
                                                                      std::string_view& bytes) {
  const auto has_instruction = __builtin_cpu_supports("sse4.2");
  if (!has_instruction) return crc;
  std::uint64_t wide = crc;
  const std::size_t end = bytes.size() / 8 * 8;
  for (std::size_t i = 0; i < end; i += 8) {
    wide = __builtin_ia32_crc32di(wide, number_at<std::uint64_t>(bytes, i));
  }
  bytes.remove_prefix(end);
  return static_cast<std::uint32_t>(wide);
}
#else
inline std::uint32_t extend_crc32c_by_words(std::uint32_t crc,
                                            [[maybe_unused]] std::string_view& bytes) {
#ifdef __ARM_FEATURE_CRC32
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    crc = __crc32cd(crc, number_at<std::uint64_t>(bytes, 0));
  }
#endif
  return crc;
}
#endif

inline std::uint32_t crc32c(std::string_view bytes) {
  const std::uint32_t crc = extend_crc32c_by_words(~0U, bytes);
  return ~extend_crc32c_by_table(crc, bytes);
}

}  // namespace tfdsl::detail
