#pragma once

// Compiled kernels on disk. An entry is the checksum of what follows, the whole key, a zero byte
// and the code. It appears by a rename, so processes need no lock. One that is damaged or cannot be
// written only costs a compilation.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include "tfdsl/backend/cuda/runtime/compiler.hpp"
#include "tfdsl/common/fingerprint.hpp"

namespace tfdsl::detail::gpu {

class KernelCache {
 public:
  /// An empty `folder` keeps nothing.
  explicit KernelCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  static std::filesystem::path usual_folder() {
    if (const char* named = std::getenv("TFDSL_KERNEL_CACHE")) return named;
    for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", "tfdsl/kernels"),
                                          std::pair("HOME", ".cache/tfdsl/kernels")}) {
      const char* base = std::getenv(variable);
      if (base != nullptr && *base == '/') return std::filesystem::path(base) / below;
    }
    return {};
  }

  [[nodiscard]] std::string image(const std::string& source,
                                  const std::string& architecture) const {
    if (folder_.empty()) return compile(source, architecture).image;
    const std::string key =
        fmt::format("{} {}\n{}", compiler_identity(), architecture, source) + '\0';
    const std::filesystem::path path = folder_ / (checksum(key) + ".kernel");
    if (auto kept = read(path, key)) return std::move(*kept);
    std::string made = compile(source, architecture).image;
    write(path, key + made);
    return made;
  }

 private:
  static constexpr std::size_t checksum_size = 16;
  static constexpr std::uintmax_t largest_entry = std::uintmax_t{64} << 20U;

  static std::string checksum(std::string_view bytes) {
    return fmt::format("{:016x}", Fingerprint::of(bytes));
  }

  static std::optional<std::string> read(const std::filesystem::path& path,
                                         const std::string& key) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size > largest_entry || size < checksum_size) return std::nullopt;
    std::string entry(size, '\0');
    std::ifstream(path, std::ios::binary).read(entry.data(), std::ssize(entry));
    const std::string_view content = std::string_view(entry).substr(checksum_size);
    if (!entry.starts_with(checksum(content)) || !content.starts_with(key)) return std::nullopt;
    return std::string(content.substr(key.size()));
  }

  void write(const std::filesystem::path& path, const std::string& content) const {
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    std::filesystem::path draft = path;
    draft += fmt::format(".{:08x}.draft", std::random_device()());
    std::ofstream file(draft, std::ios::binary);
    file << checksum(content) << content;
    file.close();
    if (file) std::filesystem::rename(draft, path, error);
    if (!file || error) std::filesystem::remove(draft, error);
  }

  std::filesystem::path folder_;
};

}  // namespace tfdsl::detail::gpu
