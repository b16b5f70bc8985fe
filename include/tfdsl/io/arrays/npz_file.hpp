#pragma once

// An .npz file is a ZIP archive with one .npy file for each name.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/arrays/npy_file.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/streams/utf8.hpp"
#include "tfdsl/io/streams/zip.hpp"

namespace tfdsl::detail {

/// What macOS adds to a folder of arrays when it shows or packs it.
inline bool is_litter(std::string_view name) {
  return name.starts_with("__MACOSX/") || name == ".DS_Store" || name.ends_with("/.DS_Store");
}

/// With no `wanted` names, it reads all.
TFDSL_ENTRY_POINT io::NamedTensors read_npz(const io::Source& source,
                                            const std::vector<std::string>* wanted,
                                            const io::Limits& limits) {
  constexpr std::string_view suffix = ".npy";
  const SourceFile file("load_npz", source);
  io::NamedTensors tensors;
  io::Limits left = limits;
  std::set<std::string_view> chosen;
  if (wanted != nullptr) chosen.insert(wanted->begin(), wanted->end());
  for (const zip::Member& member : zip::read_directory(file, limits)) {
    if (member.name.ends_with('/') || is_litter(member.name)) continue;
    const std::string name = member.name.substr(0, member.name.rfind(suffix));
    if (wanted != nullptr && !chosen.contains(name)) continue;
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

TFDSL_ENTRY_POINT void write_npz(const std::filesystem::path& path, const io::NamedTensors& tensors,
                                 bool compress, const io::Limits& limits) {
  OutputFile file("save_npz", path);
  zip::Writer archive(file, compress);
  std::uint64_t claimed = 0;
  for (const auto& entry : tensors) {
    const std::string subject = fmt::format("save_npz: {:?}", excerpt(entry.first));
    const std::string name = entry.first + ".npy";
    if (name.size() > UINT16_MAX || name.find('\0') != std::string::npos || !is_utf8(name)) {
      fail<ValueError>("{}: a name must be UTF-8 with no zero byte, and under 64 KiB", subject);
    }
    if (is_litter(name))
      fail<ValueError>("{}: a member of that folder would not be loaded", subject);
    archive.add(name, [&](const auto& write) {
      write_npy(subject, Access::value(entry.second), limits, claimed, write);
    });
  }
  check_readable("save_npz", fmt::format("the directory of {} arrays", tensors.size()),
                 archive.directory_size(), "max_header_bytes", limits.max_header_bytes);
  archive.finish();
  file.commit();
}

}  // namespace tfdsl::detail
