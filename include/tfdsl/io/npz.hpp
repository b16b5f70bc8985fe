#pragma once

// An .npz file is a ZIP archive with one .npy file for each name.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/npy.hpp"
#include "tfdsl/io/zip.hpp"

namespace tfdsl {
namespace io {

struct NpzOptions {
  /// As `numpy.savez_compressed`.
  bool compress = false;
};

}  // namespace io

namespace detail {

/// With no `wanted` names, it reads all.
inline io::NamedTensors read_npz(const io::Source& source, const std::vector<std::string>* wanted,
                                 const io::Limits& limits) {
  constexpr std::string_view suffix = ".npy";
  const SourceFile file("load_npz", source);
  io::NamedTensors tensors;
  io::Limits left = limits;
  for (const zip::Member& member : zip::read_directory(file, limits)) {
    // What archivers add to a folder of arrays.
    if (member.name.ends_with('/') || member.name.starts_with("__MACOSX/")) continue;
    const std::string name = member.name.substr(0, member.name.rfind(suffix));
    if (wanted != nullptr && std::ranges::count(*wanted, name) == 0) continue;
    if (!member.name.ends_with(suffix)) {
      file.refuse_at(member.offset,
                     fmt::format("its member {:?} is not a .npy file", excerpt(member.name)));
    }
    if (tensors.contains(name)) {
      file.refuse_at(member.offset, fmt::format("it has {:?} twice", excerpt(name)));
    }
    zip::read_member(file, member, [&](InputStream& input) {
      const ArrayHeader header = read_npy_header(input, limits);
      tensors.emplace(name, read_array(input, header, {}, left));
      left.max_bytes -=
          std::min(left.max_bytes, std::max<std::uint64_t>(input.offset(), header.bytes()));
    });
  }
  for (std::size_t i = 0; wanted != nullptr && i < wanted->size(); ++i) {
    if (!tensors.contains((*wanted)[i])) file.refuse(fmt::format("it has no {:?}", (*wanted)[i]));
  }
  return tensors;
}

}  // namespace detail

namespace io {

/// Reads all the arrays of an .npz file, and verifies their checksums. Throws `FormatError`.
inline NamedTensors load_npz(const Source& source, const Limits& limits = {}) {
  return detail::read_npz(source, nullptr, limits);
}

/// Only these, whatever else it holds. It is a template so that `{.max_bytes = n}` is not taken for
/// names.
template <std::same_as<std::vector<std::string>> Names = std::vector<std::string>>
NamedTensors load_npz(const Source& source, const Names& names, const Limits& limits = {}) {
  return detail::read_npz(source, &names, limits);
}

/// Replaces the file whole, or throws and leaves it as it was.
inline void save_npz(const std::filesystem::path& path, const NamedTensors& tensors,
                     NpzOptions options = {}) {
  using namespace detail;
  OutputFile file("save_npz", path);
  zip::Writer archive(file, options.compress);
  for (const auto& entry : tensors) {
    const std::string subject = fmt::format("save_npz: {:?}", excerpt(entry.first));
    const std::string name = entry.first + ".npy";
    if (name.size() > UINT16_MAX || name.find('\0') != std::string::npos || !is_utf8(name)) {
      fail<ValueError>("{}: a name must be UTF-8 with no zero byte, and under 64 KiB", subject);
    }
    archive.add(name,
                [&](const auto& write) { write_npy(subject, Access::value(entry.second), write); });
  }
  archive.finish();
  file.commit();
}

}  // namespace io
}  // namespace tfdsl
