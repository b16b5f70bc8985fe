#pragma once

// The bytes of a tensor's elements, as TensorFlow's C API has them. Row-major and little-endian; a
// bool is one byte. Strings are a table of 64-bit offsets, counted from the table's end, and then
// each string behind its length as a varint.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/types/data_type.hpp"

namespace tfdsl::detail {

static_assert(std::endian::native == std::endian::little, "tfdsl needs a little-endian processor");

inline constexpr std::size_t offset_bytes = sizeof(std::uint64_t);

template <class T>
std::vector<std::byte> encode_elements(std::span<const T> values) {
  if constexpr (std::is_same_v<T, std::string>) {
    const std::size_t table = values.size() * offset_bytes;
    std::vector<std::byte> bytes(table);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::uint64_t offset = bytes.size() - table;
      std::memcpy(&bytes[i * offset_bytes], &offset, offset_bytes);
      std::size_t length = values[i].size();
      for (; length >= 0x80; length >>= 7U) bytes.push_back(static_cast<std::byte>(length | 0x80U));
      bytes.push_back(static_cast<std::byte>(length));
      const auto text = std::as_bytes(std::span(values[i]));
      bytes.insert(bytes.end(), text.begin(), text.end());
    }
    return bytes;
  } else {
    return {std::as_bytes(values).begin(), std::as_bytes(values).end()};
  }
}

/// Refuses a wrong number of bytes before anything is allocated for the elements.
template <class T>
void check_encoded_size(std::size_t bytes, const Extents& extents, std::uint64_t count) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (bytes / (offset_bytes + 1) >= count) return;
    fail<FormatError>("decode: {} strings need at least {} bytes, but there are {}", count,
                      count * (offset_bytes + 1), bytes);
  } else if (bytes != count * sizeof(T)) {
    fail<FormatError>("decode: {} {} needs {} bytes, but there are {}", data_type<T>,
                      Sizes{extents}, count * sizeof(T), bytes);
  }
}

/// Reads the varint at `position` and moves past it.
inline std::uint64_t decode_length(std::span<const std::byte> data, std::size_t& position,
                                   std::size_t string) {
  std::uint64_t length = 0;
  for (unsigned shift = 0; position < data.size(); shift += 7) {
    const auto byte = std::to_integer<std::uint64_t>(data[position++]);
    if (shift == 63 && byte > 1) {
      fail<FormatError>("decode: the length of string {} does not fit in 64 bits", string);
    }
    length |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return length;
  }
  fail<FormatError>("decode: the length of string {} runs past the {} bytes of data", string,
                    data.size());
}

/// The strings must lie one after another, so the result is never larger than the input.
inline void decode_elements(std::span<const std::byte> bytes, std::span<std::string> values) {
  const auto data = bytes.subspan(values.size() * offset_bytes);
  std::size_t position = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t offset = 0;
    std::memcpy(&offset, &bytes[i * offset_bytes], offset_bytes);
    if (offset != position) {
      fail<FormatError>("decode: string {} should begin at offset {} of {}, but the table says {}",
                        i, position, data.size(), offset);
    }
    const std::uint64_t length = decode_length(data, position, i);
    if (length > data.size() - position) {
      fail<FormatError>("decode: string {} has length {}, but {} bytes are left", i, length,
                        data.size() - position);
    }
    values[i].assign(reinterpret_cast<const char*>(data.data()) + position, length);
    position += length;
  }
  if (position != data.size()) {
    fail<FormatError>("decode: {} bytes are left after {} strings", data.size() - position,
                      values.size());
  }
}

/// Any byte but 0 is true.
inline void decode_elements(std::span<const std::byte> bytes, std::span<bool> values) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = bytes[i] != std::byte{0};
}

template <class T>
void decode_elements(std::span<const std::byte> bytes, std::span<T> values) {
  if (!bytes.empty()) std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
}

}  // namespace tfdsl::detail
