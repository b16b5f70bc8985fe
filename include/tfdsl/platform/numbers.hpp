#pragma once

// Functions of numbers that some standard libraries lack.

#include <charconv>
#include <cmath>
#include <complex>
#include <concepts>

#if !defined(__cpp_lib_to_chars) && _LIBCPP_VERSION < 200000
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <string>
#include <string_view>
#include <type_traits>
#define TFDSL_READS_FLOATS_BY_STRTOD
#endif

namespace tfdsl::detail {

/// Where there is POSIX's `signgam`, `std::lgamma` writes the sign to that, and threads would race.
inline double log_gamma(double x) {
#if defined(__linux__) || defined(__FreeBSD__) || (defined(__APPLE__) && defined(_REENTRANT))
  int sign = 0;
  return ::lgamma_r(x, &sign);
#else
  return std::lgamma(x);
#endif
}

/// `std::fma`. MinGW's rounds wrongly, so there the sum is taken in a wider type.
template <std::floating_point T>
T fused_multiply_add(T a, T b, T c) {
#ifdef __MINGW32__
  return static_cast<T>(static_cast<long double>(a) * b + c);
#else
  return std::fma(a, b, c);
#endif
}

/// `std::pow`. MinGW's takes a whole exponent by repeated products, so there those are wider.
template <class T>
T scalar_power(T base, T exponent) {
#ifdef __MINGW32__
  if constexpr (std::floating_point<T>)
    return static_cast<T>(std::pow(static_cast<long double>(base), exponent));
#endif
  return std::pow(base, exponent);
}

/// `std::from_chars`.
template <std::integral T>
std::from_chars_result number_from_chars(const char* first, const char* last, T& value,
                                         int base = 10) {
  return std::from_chars(first, last, value, base);
}

template <std::floating_point T>
std::from_chars_result number_from_chars(const char* first, const char* last, T& value,
                                         std::chars_format format = std::chars_format::general) {
#ifndef TFDSL_READS_FLOATS_BY_STRTOD
  return std::from_chars(first, last, value, format);
#else
  // `strtod` would also take spaces, a plus, "0x", and the locale's own decimal point.
  std::string_view given(first, static_cast<std::size_t>(last - first));
  given = given.substr(0, given.find_first_not_of("0123456789.+-()abcdefinptyABCDEFINPTY"));
  const bool is_negative = given.starts_with('-');
  if (given.starts_with('+')) return {first, std::errc::invalid_argument};
  std::string text(given);
  if (const std::size_t point = text.find('.'); point != std::string::npos)
    text.replace(point, 1, std::localeconv()->decimal_point);
  if (format == std::chars_format::hex) text.insert(is_negative ? 1 : 0, "0x");
  char* stop = nullptr;
  errno = 0;
  const T read = std::is_same_v<T, float> ? static_cast<T>(std::strtof(text.c_str(), &stop))
                                          : static_cast<T>(std::strtod(text.c_str(), &stop));
  const auto taken = static_cast<std::size_t>(stop - text.c_str());
  if (taken <= text.size() - given.size() + (is_negative ? 1 : 0))
    return {first, std::errc::invalid_argument};
  const char* const end = first + given.size() - (text.size() - taken);
  if (errno == ERANGE && (read == 0 || std::abs(read) > 1))
    return {end, std::errc::result_out_of_range};
  value = read;
  return {end, std::errc{}};
#endif
}

}  // namespace tfdsl::detail
