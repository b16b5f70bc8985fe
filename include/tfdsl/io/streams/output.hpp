#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/streams/bytes.hpp"
#include "tfdsl/io/streams/zlib_stream.hpp"
#include "tfdsl/platform/files.hpp"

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
      : op_(op), name_(path_text(path)) {
    check(file_.open(path, visible == Visible::at_commit));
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
    check(file_.commit());
  }

 private:
  void write_through(Bytes bytes) {
    if (has_failed_) fail<FileError>("{}: {}: an earlier write to it failed", op_, name_);
    while (!bytes.empty()) {
      const std::ptrdiff_t count = file_.write(bytes);
      if (count < 0) check("cannot write it");
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  }

  void check(const char* reason) {
    if (reason == nullptr) return;
    has_failed_ = true;
    fail<FileError>("{}: {}: {}: {}", op_, name_, reason, system_message());
  }

  const char* op_;
  std::string name_;
  FileWriter file_;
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
