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
#include <optional>
#include <string_view>
#include <type_traits>

namespace tfdsl::detail::csv {

/// How many bytes can be read past the end of a cell.
inline constexpr std::size_t padding = 32;

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

template <class T, std::size_t Count>
inline constexpr auto powers_of_ten = [] {
  std::array<T, Count> powers{1};
  for (std::size_t i = 1; i < Count; ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// The last is still a normal float.
inline constexpr auto powers_of_a_tenth = [] {
  auto powers = powers_of_ten<double, 38>;
  for (double& power : powers) power = 1 / power;
  return powers;
}();

inline constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101U;

/// Eight letters, in which each digit has become its value.
inline std::uint64_t values_at(const char* letters) {
  std::uint64_t word = 0;
  std::memcpy(&word, letters, sizeof word);
  return word ^ '0' * each_byte;
}

/// The high bit of the first byte that is past 9, and perhaps those of later ones.
inline std::uint64_t non_digits(std::uint64_t values) {
  return (values | (values + (0x80 - 10) * each_byte)) & 0x80 * each_byte;
}

/// Appends up to 8 digits to `number`, all at once in one word. False if some are not digits.
[[gnu::always_inline]] inline bool append_digits(const char* digits, std::size_t count,
                                                 std::uint64_t& number) {
  std::uint64_t word = values_at(digits) << (32 - 4 * count) << (32 - 4 * count);
  const bool are_digits = non_digits(word) == 0;
  word = (10 * word + (word >> 8U)) & 0x00FF'00FF'00FF'00FFU;
  word = (100 * word + (word >> 16U)) & 0x0000'FFFF'0000'FFFFU;
  word = (10'000 * word + (word >> 32U)) & 0xFFFF'FFFFU;
  number = number * powers_of_ten<std::uint64_t, 9>[count] + word;
  return are_digits;
}

class Decimal {
 public:
  /// The digits before the mark, and after it. With no mark, there are no `places`.
  std::string_view whole;
  std::optional<std::size_t> places;

  /// `text` is not empty, and has `padding` after it. False if it needs the general way.
  template <class T>
  [[gnu::always_inline]] bool parse(std::string_view text, char mark, T& value) {
    const std::size_t sign = text[0] == '-' ? 1 : 0;
    text.remove_prefix(sign);
    const int exponent = take_exponent(text);
    const char* const start = std::to_address(text.begin());
    std::size_t point = 1;
    auto number = static_cast<std::uint64_t>(start[0] - '0');
    if (text.size() < 2 || start[1] != mark || number > 9) {
      point =
          std::min(text.size(),
                   static_cast<std::size_t>(std::countr_zero(non_digits(values_at(start)))) / 8);
      number = 0;
      append_digits(start, point, number);
    }
    whole = {start, point};
    if (point == 0 || (point < text.size() && text[point] != mark)) return false;
    if (point < text.size()) places = text.size() - point - 1;

    const std::size_t count = places.value_or(0);
    const std::size_t scale = count - static_cast<std::size_t>(exponent);
    const std::size_t first = std::min<std::size_t>(count, 8);
    const std::size_t second = std::min<std::size_t>(count - first, 8);
    const char* const digits = std::to_address(text.end()) - count;
    // The numbers of a file are nearly all on one side of the lengths that are tested here.
    if (point + first + second > 18 || (count > 0 && !append_digits(digits, first, number)) ||
        (count > 4 && !append_digits(digits + 8, second, number))) {
      return false;
    }
    auto size = static_cast<double>(static_cast<std::int64_t>(number));
    if constexpr (std::is_same_v<T, double>) {
      // Both operands are exact, so the quotient is rounded once (Clinger, 1990).
      if (count > 16 || scale > 22 || number > std::uint64_t{1} << 53U) return false;
      value = with_sign(sign, size / powers_of_ten<double, 23>[scale]);
      return true;
    } else {
      if (count > 24 || scale >= powers_of_a_tenth.size()) return false;
      if (count > 12) {
        const std::size_t third = count - first - second;
        number = 0;
        if (!append_digits(digits + 16, third, number)) return false;
        size = size * powers_of_ten<double, 9>[third] +
               static_cast<double>(static_cast<std::int64_t>(number));
      }
      size *= powers_of_a_tenth[scale];
      value = static_cast<float>(with_sign(sign, size));
      // `size` is off by under 32 in its last place, which matters only beside the midpoint of two
      // floats.
      constexpr std::uint64_t midpoint = 1U << 28U;
      return (std::bit_cast<std::uint64_t>(size) - midpoint + 32) % (2 * midpoint) > 64;
    }
  }

 private:
  /// One as `printf` writes it, such as `e-05`.
  static int take_exponent(std::string_view& text) {
    if (text.size() < 5 || text[text.size() - 4] != 'e') return 0;
    const std::string_view end = text.substr(text.size() - 3);
    const int direction = (end[0] == '+' ? 1 : 0) - (end[0] == '-' ? 1 : 0);
    if (direction == 0 || !is_digit(end[1]) || !is_digit(end[2])) return 0;
    text.remove_suffix(4);
    return direction * (10 * (end[1] - '0') + (end[2] - '0'));
  }

  static double with_sign(std::uint64_t sign, double size) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | sign << 63U);
  }
};

}  // namespace tfdsl::detail::csv
