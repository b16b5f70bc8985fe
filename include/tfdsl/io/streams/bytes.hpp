#pragma once

// Between text, numbers and bytes. Numbers are little-endian, as the processor is.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace tfdsl::detail {

using Bytes = std::span<const std::byte>;

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The bytes of a string or another container, to be written.
std::span<std::byte> room_in(auto& container) {
  return std::as_writable_bytes(std::span(container));
}

/// Returns the end of what it wrote. g++ 12 compiles `std::ranges::copy` to a loop over bytes.
inline std::byte* copy_bytes(Bytes from, std::byte* to) {
  return std::copy_n(from.data(), from.size(), to);
}

template <class T>
T number_at(std::string_view bytes, std::size_t offset) {
  T number{};
  std::memcpy(&number, &bytes[offset], sizeof(T));
  return number;
}

template <class T>
T big_endian_at(std::string_view bytes, std::size_t offset) {
  T number = 0;
  for (const char byte : bytes.substr(offset, sizeof(T)))
    number = static_cast<T>(number << 8U | static_cast<unsigned char>(byte));
  return number;
}

/// The bytes of the numbers, one after another.
template <class... Numbers>
std::string packed(const Numbers&... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(Numbers)), ...);
  return bytes;
}

/// Whether `text` begins with `token`, which is then taken off it.
inline bool take_prefix(std::string_view& text, std::string_view token) {
  if (!text.starts_with(token)) return false;
  text.remove_prefix(token.size());
  return true;
}

/// The start of text from a file, to be shown in an error.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 60;
  return std::string(text.substr(0, most)) + (text.size() > most ? "..." : "");
}

}  // namespace tfdsl::detail
