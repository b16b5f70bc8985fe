#pragma once

// Files and pages, by the same names on every system. A call that fails gives false, null or a
// negative count, and `system_message()` then says why.
//
// `InputFile(path)` has `kind()`, `size()`, `read(to, offset)` and `map(bytes)`. `FileWriter` has
// `open(path, replaces)`, `write(bytes)` and `commit()`. `map_pages`, `remap_pages`,
// `discard_pages` and `unmap_pages` handle memory that is zero, and takes no room until it is
// touched.

#include <filesystem>
#include <string>
#include <string_view>

#ifdef _WIN32
#include "tfdsl/platform/windows/files.hpp"
#include "tfdsl/platform/windows/pages.hpp"
#else
#include "tfdsl/platform/posix/files.hpp"
#include "tfdsl/platform/posix/pages.hpp"
#endif

namespace tfdsl::detail {

/// As UTF-8. On Windows, `string()` may be in a code page that lacks its letters.
inline std::string path_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

inline std::filesystem::path path_from_text(std::string_view utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

}  // namespace tfdsl::detail
