#pragma once

// Instructions of some processors that the readers of files use.

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __ARM_FEATURE_CRC32
#include <arm_acle.h>
#endif

#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail {

// Each takes the whole 8-byte words off the front of `bytes`, if the processor can.
#if defined(__x86_64__) && !defined(_MSC_VER)
[[gnu::target("sse4.2")]] inline std::uint32_t extend_crc32c_by_words(std::uint32_t crc,
                                                                      std::string_view& bytes) {
  const auto has_instruction = __builtin_cpu_supports("sse4.2");
  if (!has_instruction) return crc;
  std::uint64_t wide = crc;
  const std::size_t end = bytes.size() / 8 * 8;
  for (std::size_t i = 0; i < end; i += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + i, sizeof word);
    wide = __builtin_ia32_crc32di(wide, word);
  }
  bytes.remove_prefix(end);
  return static_cast<std::uint32_t>(wide);
}
#else
inline std::uint32_t extend_crc32c_by_words(std::uint32_t crc,
                                            [[maybe_unused]] std::string_view& bytes) {
#ifdef __ARM_FEATURE_CRC32
  for (std::uint64_t word = 0; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    crc = __crc32cd(crc, word);
  }
#endif
  return crc;
}
#endif

/// The first letter from `place` on that is one of `stops`. There must be one, and 15 bytes after
/// it that can be read: it compares 16 at a time, so that a short way decides no branch.
inline const char* find_any(const char* place, std::same_as<char> auto... stops) {
#ifdef TFDSL_GNU_EXTENSIONS
  using Letters [[gnu::vector_size(16)]] = char;
  for (;; place += sizeof(Letters)) {
    Letters letters{};
    std::memcpy(&letters, place, sizeof letters);
    const Letters found = ((letters == stops) | ...);
#ifdef TFDSL_X86
    const auto mask = static_cast<unsigned>(__builtin_ia32_pmovmskb128(found));
    if (mask != 0) return place + std::countr_zero(mask);
#else
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(found);
    if ((low | high) != 0)
      return place + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
#endif
  }
#else
  while (((*place != stops) && ...)) ++place;
  return place;
#endif
}

}  // namespace tfdsl::detail
