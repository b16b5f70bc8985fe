#pragma once

// Reading ASCII text, the same under every locale.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <system_error>
#include <type_traits>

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

/// With an optional sign and whitespace around it. A float may be hexadecimal, `inf`, `infinity` or
/// `nan`, and outside its range becomes infinity or 0; an integer outside its range is no number.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  text = stripped(text);
  const auto has_sign = [&] { return text.starts_with('+') || text.starts_with('-'); };
  const bool is_negative = text.starts_with('-');
  if (has_sign()) text.remove_prefix(1);
  const bool is_hex =
      std::is_floating_point_v<T> && (text.starts_with("0x") || text.starts_with("0X"));
  if (is_hex) text.remove_prefix(2);
  if (text.empty() || has_sign()) return std::nullopt;
  const char* const end = text.data() + text.size();
  if constexpr (std::is_floating_point_v<T>) {
    if (is_hex && text.find_first_of("nN") != std::string_view::npos) return std::nullopt;
    T value{};
    const auto [stop, error] = std::from_chars(
        text.data(), end, value, is_hex ? std::chars_format::hex : std::chars_format::general);
    if (stop != end) return std::nullopt;
    if (error == std::errc::result_out_of_range)
      value = is_huge(text, is_hex) ? std::numeric_limits<T>::infinity() : 0;
    return is_negative ? -value : value;
  } else {
    std::uint64_t size = 0;
    const auto [stop, error] = std::from_chars(text.data(), end, size);
    const std::uint64_t most = is_negative
                                   ? -static_cast<std::uint64_t>(std::numeric_limits<T>::lowest())
                                   : std::uint64_t{std::numeric_limits<T>::max()};
    if (stop != end || error != std::errc{} || size > most) return std::nullopt;
    return static_cast<T>(is_negative ? -size : size);
  }
}

}  // namespace tfdsl::detail
