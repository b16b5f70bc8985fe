#pragma once

// Reading ASCII text, the same under every locale.

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>
#include "tfdsl/platform/numbers.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::detail {

inline constexpr std::string_view whitespace = " \t\n\v\f\r";

inline std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
  return text.substr(0, text.find_last_not_of(whitespace) + 1);
}

/// For a float that is out of range: whether it is too large, and not too small.
inline bool is_huge(std::string_view number, bool is_hex) {
  const std::size_t mark = std::min(number.find_first_of(is_hex ? "pP" : "eE"), number.size());
  const auto point = static_cast<double>(std::min(number.find('.'), mark));
  const double digits = point - static_cast<double>(number.find_first_not_of("0."));
  double exponent = 0;
  for (const char digit : number.substr(mark)) {
    if (digit >= '0' && digit <= '9') exponent = 10 * exponent + (digit - '0');
  }
  return digits * (is_hex ? 4 : 1) +
             (number.find('-') == std::string_view::npos ? exponent : -exponent) >
         0;
}

inline bool has_sign(std::string_view text) {
  return text.starts_with('+') || text.starts_with('-');
}

/// The error of `std::from_chars`, which must take the whole text.
template <class T, class... Format>
std::errc read_whole(std::string_view text, T& value, Format... format) {
  const char* const first = std::to_address(text.begin());
  const auto [stop, error] = number_from_chars(first, first + text.size(), value, format...);
  return stop == first + text.size() && !has_sign(text) ? error : std::errc::invalid_argument;
}

template <std::floating_point T>
std::optional<T> parse_digits(std::string_view text, bool is_negative) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) text.remove_prefix(2);
  if (is_hex && text.find_first_of("nN") != std::string_view::npos) return std::nullopt;
  T value{};
  const std::errc error =
      read_whole(text, value, is_hex ? std::chars_format::hex : std::chars_format::general);
  if (error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc{}) value = is_huge(text, is_hex) ? highest<T> : 0;
  return is_negative ? -value : value;
}

template <std::integral T>
std::optional<T> parse_digits(std::string_view text, bool is_negative) {
  using Limits = std::numeric_limits<T>;
  const std::uint64_t most =
      is_negative ? -static_cast<std::uint64_t>(Limits::lowest()) : std::uint64_t{Limits::max()};
  std::uint64_t size = 0;
  if (read_whole(text, size) != std::errc{} || size > most) return std::nullopt;
  return static_cast<T>(is_negative ? -size : size);
}

/// With an optional sign and whitespace around it. A float may be hexadecimal, `inf`, `infinity` or
/// `nan`, and outside its range becomes infinity or 0; an integer outside its range is no number.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  text = stripped(text);
  return parse_digits<T>(text.substr(has_sign(text) ? 1 : 0), text.starts_with('-'));
}

}  // namespace tfdsl::detail
