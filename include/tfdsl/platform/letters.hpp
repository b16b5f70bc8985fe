#pragma once

#include <string>

#ifdef _WIN32
#include "tfdsl/platform/windows/api.hpp"
#else
#include <clocale>
#include <cwctype>
#endif

namespace tfdsl::detail {

/// That of a `std::wstring`, as iconv names it.
#ifdef _WIN32
inline constexpr const char* wide_encoding = "UTF-16LE";
#else
inline constexpr const char* wide_encoding = "WCHAR_T";
#endif

/// By Unicode's rules, whatever the program's locale.
inline void to_upper_case(std::wstring& letters) {
#ifdef _WIN32
  const auto count = static_cast<int>(letters.size());
  ::LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, letters.data(), count, letters.data(), count);
#else
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  for (wchar_t& letter : letters) {
    const auto code = std::char_traits<wchar_t>::to_int_type(letter);
    letter =
        static_cast<wchar_t>(unicode != nullptr ? towupper_l(code, unicode) : std::towupper(code));
  }
#endif
}

}  // namespace tfdsl::detail
