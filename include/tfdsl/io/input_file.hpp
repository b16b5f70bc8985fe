#pragma once

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "tfdsl/storage/errors.hpp"

namespace tfdsl::detail {

/// Reads a file from start to end, through gzip if its content is that, whatever its name.
class InputFile {
 public:
  InputFile(const char* op, const std::filesystem::path& path) : op_(op), path_(path.string()) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) refuse("it is a directory");
    file_.reset(gzopen(path_.c_str(), "rb"));
    if (!file_) refuse("cannot open it: " + std::generic_category().message(errno));
    gzbuffer(file_.get(), 1U << 17U);
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error) most_bytes_ = gzdirect(file_.get()) != 0 ? size : size * most_inflation;
  }

  /// A bound on the content, against which a header's claim can be checked before allocating.
  [[nodiscard]] std::uintmax_t most_bytes() const { return most_bytes_; }

  /// Returns how many bytes there were, which is less only at the end.
  std::size_t read_some(std::span<std::byte> bytes) {
    const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
    offset_ += count;
    int code = Z_OK;
    const std::string_view message = gzerror(file_.get(), &code);
    if (code == Z_BUF_ERROR)
      refuse(fmt::format("its gzip stream is truncated at byte {}", offset_));
    if (code != Z_OK) {
      // zlib's message opens with the path.
      refuse(fmt::format("it is damaged or unreadable after byte {}: {}", offset_,
                         message.substr(std::min(message.size(), path_.size() + 2))));
    }
    return count;
  }

  void read(std::span<std::byte> bytes, const char* what) {
    const std::uintmax_t end = offset_ + bytes.size();
    if (read_some(bytes) == bytes.size()) return;
    refuse(fmt::format("it is truncated: {} should end at byte {}, but there are only {}", what,
                       end, offset_));
  }

  /// Also makes zlib verify the checksum.
  void expect_end() {
    std::byte extra{};
    if (read_some({&extra, 1}) > 0) refuse(fmt::format("it has more than {} bytes", offset_ - 1));
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail<FormatError>("{}: {}: {}", op_, path_, reason);
  }

 private:
  /// The most that deflate can expand its input.
  static constexpr std::uintmax_t most_inflation = 1032;

  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  const char* op_;
  std::string path_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::uintmax_t offset_ = 0;
  std::uintmax_t most_bytes_ = UINTMAX_MAX;
};

}  // namespace tfdsl::detail
