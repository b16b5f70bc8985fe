#pragma once

#include <sys/file.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/streams/bytes.hpp"
#include "tfdsl/io/streams/descriptor.hpp"
#include "tfdsl/io/streams/permissions.hpp"
#include "tfdsl/io/streams/zlib_stream.hpp"

namespace tfdsl::detail {

/// Refuses to write what a reader with the same limits would refuse to read.
inline void check_readable(std::string_view op, std::string_view what, std::uint64_t size,
                           const char* setting, std::uint64_t limit) {
  if (size <= limit) return;
  fail<ValueError>(
      "{}: {} takes {} bytes, and would not load under the limit of {} (Limits::{}); raise that "
      "here and when loading",
      op, what, size, limit, setting);
}

/// Writes a file that takes the place of the old one only at `commit`, whole and on the disk.
///
/// Until then it is `.NAME.N.partial` in the same folder, and locked. One that nobody has locked
/// is from a killed process, and the next writer removes it.
class OutputFile {
 public:
  enum class Visible { at_commit, at_once };

  OutputFile(const char* op, const std::filesystem::path& path,
             Visible visible = Visible::at_commit)
      : op_(op), name_(path.string()), target_(behind_links(path)) {
    struct stat old{};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (visible == Visible::at_once || (exists && !S_ISREG(old.st_mode))) {
      descriptor_ = Descriptor(path, exists ? O_WRONLY | O_APPEND : O_WRONLY | O_CREAT);
      if (!descriptor_) refuse("cannot open it");
      return;
    }
    if (exists && ::access(path.c_str(), W_OK) != 0) refuse("cannot write it");
    // Whoever opens it before it has the old file's permissions could read all that follows.
    create_partial(exists ? 0600 : 0666);
    copy_permissions(target_, descriptor_);
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    if (!partial_.empty()) ::unlink(partial_.c_str());
  }

  [[nodiscard]] std::uint64_t offset() const { return offset_; }

  void write(Bytes bytes) {
    constexpr std::size_t block = std::size_t{1} << 17U;
    offset_ += bytes.size();
    if (pending_.size() + bytes.size() > block) flush();
    if (bytes.size() >= block) return write_through(bytes);
    pending_ += text_of(bytes);
  }

  void write(std::string_view text) { write(bytes_of(text)); }

  void flush() {
    write_through(bytes_of(pending_));
    pending_.clear();
  }

  void commit() {
    flush();
    if (partial_.empty()) return;
    copy_permissions(target_, descriptor_);  // They may have changed during a long write.
    if (::fsync(descriptor_.get()) != 0) refuse("cannot write it");
    if (::rename(partial_.c_str(), target_.c_str()) != 0) refuse("cannot replace it");
    partial_.clear();
    // Makes the new name last. Some file systems cannot, and the file is whole either way.
    ::fsync(Descriptor(target_.parent_path() / ".", O_RDONLY).get());
  }

 private:
  static std::filesystem::path behind_links(std::filesystem::path path) {
    std::error_code error;
    for (int links = 0; links < 40 && is_symlink(path, error); ++links) {
      path = path.parent_path() / read_symlink(path, error);
    }
    return path;
  }

  /// Whether `file` could be locked, and `path` still leads to it.
  static bool claim(const Descriptor& file, const std::filesystem::path& path) {
    struct stat named{};
    return file && (::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           ::lstat(path.c_str(), &named) == 0 && named.st_ino == file.status().st_ino;
  }

  void create_partial(mode_t mode) {
    const std::string stem = target_.filename().string().substr(0, 200);
    for (int number = 0; partial_.empty();) {
      auto path = target_.parent_path() / fmt::format(".{}.{}.partial", stem, number);
      descriptor_ = Descriptor(path, O_WRONLY | O_CREAT | O_EXCL, mode);
      if (claim(descriptor_, path)) {
        partial_ = std::move(path);
      } else if (!descriptor_ && errno != EEXIST) {
        refuse("cannot create it");
      } else if (const Descriptor stale(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
                 !claim(stale, path) || ::unlink(path.c_str()) != 0) {
        ++number;
      }
    }
  }

  void write_through(Bytes bytes) {
    if (has_failed_) fail<FileError>("{}: {}: an earlier write to it failed", op_, name_);
    while (!bytes.empty()) {
      const auto count = ::write(descriptor_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) refuse("cannot write it");
      if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  }

  [[noreturn]] void refuse(const char* reason) {
    has_failed_ = true;
    fail<FileError>("{}: {}: {}: {}", op_, name_, reason, system_message());
  }

  const char* op_;
  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path partial_;
  Descriptor descriptor_;
  std::string pending_;
  std::uint64_t offset_ = 0;
  bool has_failed_ = false;
};

/// Writes to a file, deflating unless the wrapping is `none`.
class OutputStream {
 public:
  OutputStream(OutputFile& file, Wrapping wrapping) : file_(file) {
    if (wrapping == Wrapping::none) return;
    deflater_.emplace(ZlibStream::Way::deflate, wrapping);
    block_.resize(std::size_t{1} << 16U);
  }

  void write(Bytes bytes) {
    if (!deflater_) return file_.write(bytes);
    while (deflater_ && !bytes.empty()) deflate(*deflater_, bytes, Z_NO_FLUSH);
  }

  void finish() {
    Bytes nothing;
    for (bool is_open = true; deflater_ && is_open;) {
      is_open = deflate(*deflater_, nothing, Z_FINISH) == Z_OK;
    }
  }

 private:
  int deflate(ZlibStream& deflater, Bytes& bytes, int flush) {
    std::span<std::byte> room = block_;
    const int status = deflater.run(bytes, room, flush);
    file_.write(Bytes(block_).first(block_.size() - room.size()));
    return status;
  }

  OutputFile& file_;
  std::optional<ZlibStream> deflater_;
  std::vector<std::byte> block_;
};

}  // namespace tfdsl::detail
