#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/streams/bytes.hpp"
#include "tfdsl/platform/files.hpp"

namespace tfdsl {
namespace detail {
class SourceFile;
}  // namespace detail

namespace io {

/// What a reader reads: the path of a file, or the bytes of one, which must outlive the reading.
class Source {
 public:
  template <std::convertible_to<std::filesystem::path> Path>
  Source(const Path& path) : name_(detail::path_text(path)) {}

  /// A span, an array or a vector of `std::byte` or `unsigned char`.
  template <class Buffer>
    requires std::convertible_to<const Buffer&, std::span<const std::byte>> ||
                 std::convertible_to<const Buffer&, std::span<const unsigned char>>
  Source(const Buffer& bytes) : name_("<memory>"), memory_(std::as_bytes(std::span(bytes))) {}

  /// For content in a string, which would otherwise be taken for a path. Errors give the `name`.
  static Source from_memory(std::string_view content, std::string name = "<memory>") {
    Source source(detail::bytes_of(content));
    source.name_ = std::move(name);
    return source;
  }

  /// What errors call this source: its path, the name given to `from_memory`, or `<memory>`.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  friend class detail::SourceFile;
  std::string name_;
  std::optional<detail::Bytes> memory_;
};

}  // namespace io

namespace detail {

/// An open source. Each of its errors names the op and the file.
class SourceFile {
 public:
  SourceFile(const char* op, io::Source source) : op_(op), source_(std::move(source)) {
    if (source_.memory_) {
      size_ = source_.memory_->size();
      return;
    }
    file_ = InputFile(path_of(source_));
    if (!file_) give_up("cannot open it: " + system_message());
    const FileKind kind = file_.kind();
    if (kind == FileKind::folder) give_up("it is a directory");
    if (kind == FileKind::regular) size_ = file_.size();
  }

  [[nodiscard]] const char* op() const { return op_; }
  [[nodiscard]] const std::string& name() const { return source_.name(); }

  [[nodiscard]] bool is_path() const { return is_path(source_); }
  static bool is_path(const io::Source& source) { return !source.memory_; }

  static std::filesystem::path path_of(const io::Source& source) {
    return path_from_text(source.name());
  }

  /// The whole file in memory. Null if it is there already, or if the system refuses.
  [[nodiscard]] std::shared_ptr<std::byte> map() const {
    if (!file_ || !std::in_range<std::size_t>(seekable_size())) return nullptr;
    return file_.map(static_cast<std::size_t>(seekable_size()));
  }

  /// None for a pipe, which can only be read in order.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }

  /// For a format that is not read in order.
  [[nodiscard]] std::uint64_t seekable_size() const {
    if (!size_) refuse("it must be a regular file, not a pipe or a device");
    return *size_;
  }

  /// Returns how many bytes there were, which is less only at the end.
  [[nodiscard]] std::size_t read_some(std::uint64_t offset, std::span<std::byte> to) const {
    if (size_ && offset >= *size_) return 0;
    if (source_.memory_) {
      const Bytes rest = source_.memory_->subspan(static_cast<std::size_t>(offset));
      const std::size_t count = std::min(to.size(), rest.size());
      copy_bytes(rest.first(count), to.data());
      return count;
    }
    std::size_t done = 0;
    while (done < to.size()) {
      const std::ptrdiff_t count =
          file_.read(to.subspan(done), size_ ? std::optional(offset + done) : std::nullopt);
      if (count == 0) break;
      if (count < 0) {
        give_up(fmt::format("cannot read it: {} (at byte {})", system_message(), offset + done));
      }
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

  void read(std::uint64_t offset, std::span<std::byte> to, std::string_view what) const {
    const std::size_t count = read_some(offset, to);
    if (count < to.size()) refuse_at(offset + count, truncation(what, to.size() - count));
  }

  /// The caller bounds `count`.
  [[nodiscard]] std::string read_text(std::uint64_t offset, std::size_t count,
                                      std::string_view what) const {
    std::string text(count, '\0');
    read(offset, room_in(text), what);
    return text;
  }

  static std::string truncation(std::string_view what, std::uint64_t missing) {
    return fmt::format("it is truncated: {} lacks {} bytes", what, missing);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail<FormatError>("{}: {}: {}", op_, name(), reason);
  }

  [[noreturn]] void refuse_at(std::uint64_t offset, std::string_view reason) const {
    refuse(fmt::format("{} (at byte {})", reason, offset));
  }

 private:
  [[noreturn]] void give_up(std::string_view reason) const {
    fail<FileError>("{}: {}: {}", op_, name(), reason);
  }

  const char* op_;
  io::Source source_;
  InputFile file_;
  std::optional<std::uint64_t> size_;
};

inline std::string past_limit(std::string_view what, const char* setting, std::uint64_t limit) {
  return fmt::format("{} is past the limit of {} bytes (Limits::{})", what, limit, setting);
}

/// The first bytes of a file in hexadecimal, for one that is not of the expected format.
inline std::string first_bytes(std::string_view start) {
  std::string text = start.empty() ? "it is empty" : "it begins with";
  for (const char byte : start.substr(0, 4)) {
    text += fmt::format(" {:02x}", static_cast<unsigned char>(byte));
  }
  return text;
}

}  // namespace detail
}  // namespace tfdsl
