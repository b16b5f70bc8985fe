#pragma once

// libsndfile takes a WAV file's samples as far as they go, and says nothing if that is not as far
// as the header claims. Only a file that was written to a pipe has a right to that.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tfdsl/io/source.hpp"

namespace tfdsl::detail {

/// What espeak-ng, SoX, arecord and FFmpeg write where they cannot know the length.
inline bool is_placeholder(std::uint64_t length) {
  return (length >= 0x7FFF'0000 && length <= 0x8000'0000) ||
         (length >= 0xFFFF'0000 && length <= 0xFFFF'FFFF);
}

/// Whether this may follow the samples: padding, and then nothing, or a chunk or a tag that begins
/// with a name.
inline bool is_wav_trailer(std::string_view rest) {
  const auto is_named = [](std::string_view chunk) {
    return std::ranges::all_of(chunk.substr(0, 3),
                               [](char byte) { return byte >= ' ' && byte <= '~'; });
  };
  return rest.size() < 2 || rest.find_first_not_of('\0') == std::string_view::npos ||
         is_named(rest) || is_named(rest.substr(1));
}

/// Refuses a length that is wrong, and marks one that was left open as libsndfile expects.
inline void settle_wav_length(const SourceFile& file, std::string& bytes) {
  constexpr std::size_t chunk_header = 8;
  std::size_t start = 12;
  std::optional<std::uint64_t> long_length;
  while (start + chunk_header <= bytes.size() && bytes.compare(start, 4, "data") != 0) {
    if (bytes.compare(start, 4, "ds64") == 0 && start + 24 <= bytes.size())
      long_length = number_at<std::uint64_t>(bytes, start + 16);
    const std::size_t length = number_at<std::uint32_t>(bytes, start + 4);
    start += chunk_header + length + length % 2;
  }
  if (start + chunk_header > bytes.size())
    file.refuse("it is truncated or damaged: it ends before any data chunk");

  const std::string_view rest = std::string_view(bytes).substr(start + chunk_header);
  const std::uint64_t length = long_length.value_or(number_at<std::uint32_t>(bytes, start + 4));
  const std::size_t whole = chunk_header + number_at<std::uint32_t>(bytes, 4);
  const bool is_left_at_zero = length == 0 && whole != bytes.size();
  if (!long_length && (is_left_at_zero || (is_placeholder(length) && whole != bytes.size()))) {
    if (rest.size() > UINT32_MAX) file.refuse("it has no length, and over 4 GiB of samples");
    const auto size = [](std::size_t count) {
      return packed(static_cast<std::uint32_t>(std::min<std::size_t>(count, UINT32_MAX)));
    };
    bytes.replace(start + 4, 4, size(rest.size()));
    bytes.replace(4, 4, size(bytes.size() - chunk_header));
  } else if (length > rest.size()) {
    file.refuse(fmt::format("it is truncated: its header gives {} bytes of samples, but {} follow",
                            length, rest.size()));
  } else if (!is_wav_trailer(rest.substr(length))) {
    file.refuse(fmt::format("it is damaged: its header gives {} bytes of samples, but {} follow",
                            length, rest.size()));
  }
}

}  // namespace tfdsl::detail
