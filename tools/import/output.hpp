#pragma once

#include <filesystem>

#include "translate.hpp"

namespace importer {

/// Neither file is replaced until both are written.
void write_files(const Translation& translation, const std::filesystem::path& header,
                 const std::filesystem::path& weights);

/// A rule for Make or Ninja: the target depends on these files.
void write_dependencies(const std::filesystem::path& path, const std::filesystem::path& target,
                        const Sequence<std::filesystem::path>& files);

}  // namespace importer
