#pragma once

// What the files of all systems share.

#include <filesystem>
#include <string>
#include <system_error>

namespace tfdsl::detail {

/// A `stream`, such as a pipe or a device, can only be read in order.
enum class FileKind { regular, folder, stream };

inline std::filesystem::path behind_links(std::filesystem::path path) {
  std::error_code error;
  for (int links = 0; links < 40 && is_symlink(path, error); ++links) {
    path = path.parent_path() / read_symlink(path, error);
  }
  return path;
}

/// `.NAME.N.partial` in the folder of `target`.
inline std::filesystem::path partial_path(const std::filesystem::path& target, int number) {
  std::filesystem::path path = target.parent_path() / ".";
  path += target.filename().native().substr(0, 200);
  return path += "." + std::to_string(number) + ".partial";
}

}  // namespace tfdsl::detail
