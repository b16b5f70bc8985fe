#pragma once

// Whether a generated header can define a global constant of some name.

#include <algorithm>
#include <string>
#include <string_view>

namespace tfdsl::detail {

/// Those of C++20 to C++26, the alternative tokens, and GNU's `typeof`.
inline constexpr std::string_view cpp_keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue contract_assert decltype default delete do double dynamic_cast else enum"
    " explicit export extern false float for friend goto if inline int long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct"
    " switch template this thread_local throw true try typedef typeid typename typeof union "
    "unsigned"
    " using virtual void volatile wchar_t while xor xor_eq ";

/// The namespaces that tfdsl's headers open, and those macros and names of the C library that are
/// words. That library has thousands more, which are no likely name for weights.
inline constexpr std::string_view global_names =
    " main std tfdsl Eigen fmt boost linux unix NULL EOF NAN INFINITY FILE errno stdin stdout "
    "stderr"
    " size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uint ulong"
    " abort abs access alarm clock close div exit free index link malloc nice pause pipe printf"
    " puts raise rand random read remove rename rewind select signal sleep sync system time tm "
    "write"
    " acos asin atan atan2 cbrt ceil cos cosh erf erfc exp exp2 fabs finite floor fma gamma hypot "
    "j0"
    " j1 jn lgamma log log10 log1p log2 nan pow remainder round sin sinh sqrt tan tanh trunc y0 y1 "
    "yn ";

/// Why it cannot, or null.
inline const char* flaw_of_global_name(std::string_view name) {
  const auto is_digit = [](char each) { return each >= '0' && each <= '9'; };
  const auto is_capital = [](char each) { return each >= 'A' && each <= 'Z'; };
  const auto is_allowed = [&](char each) {
    return is_digit(each) || is_capital(each) || each == '_' || (each >= 'a' && each <= 'z');
  };
  if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_allowed)) {
    return "is not a C++ identifier";
  }
  const std::string word = std::string(1, ' ').append(name) + ' ';
  if (cpp_keywords.find(word) != std::string_view::npos) {
    return "is a C++ keyword, not a C++ identifier";
  }
  if (name[0] == '_' && (word[2] == '_' || is_capital(word[2])))
    return "is reserved for the compiler";
  if (global_names.find(word) != std::string_view::npos) {
    return "is already a global name or a macro in a program that includes tfdsl";
  }
  return nullptr;
}

}  // namespace tfdsl::detail
