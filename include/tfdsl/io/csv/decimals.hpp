#pragma once

// Reads a number such as `-12.345` with no branch on its sign or its length, which in a table are
// too random to predict. It rounds as `std::from_chars` does.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>

namespace tfdsl::detail::csv {

/// How many bytes can be read past the end of a cell.
inline constexpr std::size_t padding = 16;

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

template <class T>
inline constexpr auto powers_of_ten = [] {
  std::array<T, padding + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

inline constexpr auto powers_of_a_tenth = [] {
  auto powers = powers_of_ten<double>;
  for (double& power : powers) power = 1 / power;
  return powers;
}();

/// Appends up to 8 digits to `number`, all at once in one word. False if some are not digits.
[[gnu::always_inline]] inline bool append_digits(const char* digits, std::size_t count,
                                                 std::uint64_t& number) {
  constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101U;
  std::uint64_t word = 0;
  std::memcpy(&word, digits, sizeof word);
  word = (word ^ '0' * each_byte) << (32 - 4 * count) << (32 - 4 * count);
  const bool are_digits = ((word | (word + (0x80 - 10) * each_byte)) & 0x80 * each_byte) == 0;
  word = (10 * word + (word >> 8U)) & 0x00FF'00FF'00FF'00FFU;
  word = (100 * word + (word >> 16U)) & 0x0000'FFFF'0000'FFFFU;
  word = (10'000 * word + (word >> 32U)) & 0xFFFF'FFFFU;
  number = number * powers_of_ten<std::uint64_t>[count] + word;
  return are_digits;
}

/// `text` is not empty, and has `padding` after it. False if it needs the general way.
template <class T>
[[gnu::always_inline]] inline bool parse_decimal(std::string_view text, char mark, T& value) {
  const std::size_t sign = text[0] == '-' ? 1 : 0;
  std::size_t point = sign;
  std::uint64_t number = 0;
  for (; point < text.size() && is_digit(text[point]); ++point) {
    number = 10 * number + static_cast<std::uint64_t>(text[point] - '0');
  }
  const std::size_t places = text.size() - std::min(point + 1, text.size());
  if (point == sign || (point < text.size() && text[point] != mark) || places > padding ||
      point - sign + places > 18) {
    return false;
  }
  const char* const fraction = std::to_address(text.end()) - places;
  const std::size_t first = std::min<std::size_t>(places, 8);
  if (!append_digits(fraction, first, number) ||
      !append_digits(fraction + 8, places - first, number)) {
    return false;
  }
  const auto whole = static_cast<double>(static_cast<std::int64_t>(number));
  if constexpr (std::is_same_v<T, double>) {
    // Up to 2^53 both operands are exact, so the quotient is rounded once (Clinger, 1990).
    const auto bits = std::bit_cast<std::uint64_t>(whole / powers_of_ten<double>[places]);
    value = std::bit_cast<double>(bits | sign << 63U);
    return number <= std::uint64_t{1} << 53U;
  } else {
    // The product is off by at most 3 in its last place, which matters only beside the midpoint of
    // two floats.
    constexpr std::uint64_t midpoint = 1U << 28U;
    const auto bits = std::bit_cast<std::uint64_t>(whole * powers_of_a_tenth[places]);
    value = static_cast<float>(std::bit_cast<double>(bits | sign << 63U));
    return (bits - midpoint + 4) % (2 * midpoint) > 8;
  }
}

}  // namespace tfdsl::detail::csv
