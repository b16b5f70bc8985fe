#pragma once

#include <sys/file.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "tfdsl/platform/file_names.hpp"
#include "tfdsl/platform/posix/descriptor.hpp"
#include "tfdsl/platform/posix/permissions.hpp"

namespace tfdsl::detail {

inline std::string system_message() { return std::generic_category().message(errno); }

inline std::int64_t process_id() { return ::getpid(); }

/// `call()` gives a count, and is repeated if a signal interrupts it.
std::ptrdiff_t uninterrupted(const auto& call) {
  std::ptrdiff_t count = call();
  while (count < 0 && errno == EINTR) count = call();
  return count;
}

class InputFile {
 public:
  InputFile() = default;
  explicit InputFile(const std::filesystem::path& path) : file_(path, O_RDONLY) {}

  explicit operator bool() const { return static_cast<bool>(file_); }

  [[nodiscard]] FileKind kind() const {
    const mode_t mode = file_.status().st_mode;
    if (S_ISDIR(mode)) return FileKind::folder;
    return S_ISREG(mode) ? FileKind::regular : FileKind::stream;
  }

  [[nodiscard]] std::uint64_t size() const {
    return static_cast<std::uint64_t>(file_.status().st_size);
  }

  /// With no offset, it reads what comes next. It gives 0 at the end.
  [[nodiscard]] std::ptrdiff_t read(std::span<std::byte> to,
                                    std::optional<std::uint64_t> offset) const {
    return uninterrupted([&] {
      return offset ? ::TFDSL_LARGE(pread)(file_.get(), to.data(), to.size(),
                                           static_cast<std::int64_t>(*offset))
                    : ::read(file_.get(), to.data(), to.size());
    });
  }

  /// Its first bytes, to be read until the last copy goes.
  [[nodiscard]] std::shared_ptr<std::byte> map(std::size_t bytes) const {
    void* const pages = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file_.get(), 0);
    if (pages == MAP_FAILED) return nullptr;
    return {static_cast<std::byte*>(pages), [bytes](std::byte* first) { ::munmap(first, bytes); }};
  }

 private:
  Descriptor file_;
};

/// Emscripten's `flock` always succeeds, so a killed writer cannot be told from a living one.
#ifdef __EMSCRIPTEN__
inline constexpr bool has_file_locks = false;
#else
inline constexpr bool has_file_locks = true;
#endif

/// A partial file is locked while its writer lives. `open` and `commit` give what failed, or null.
class FileWriter {
 public:
  FileWriter() = default;
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter() {
    if (!partial_.empty()) ::unlink(partial_.c_str());
  }

  /// Unless it `replaces` a regular file, it appends.
  [[nodiscard]] const char* open(const std::filesystem::path& path, bool replaces) {
    target_ = behind_links(path);
    FileStatus old{};
    const bool exists = find_status(path, old);
    if (!replaces || (exists && !S_ISREG(old.st_mode))) {
      file_ = Descriptor(path, exists ? O_WRONLY | O_APPEND : O_WRONLY | O_CREAT);
      return file_ ? nullptr : "cannot open it";
    }
    if (exists && ::access(path.c_str(), W_OK) != 0) return "cannot write it";
    // Whoever opens it before it has the old file's permissions could read all that follows.
    if (!create_partial(exists ? 0600 : 0666)) return "cannot create it";
    copy_permissions(target_, file_);
    return nullptr;
  }

  [[nodiscard]] std::ptrdiff_t write(std::span<const std::byte> bytes) const {
    return uninterrupted([&] { return ::write(file_.get(), bytes.data(), bytes.size()); });
  }

  [[nodiscard]] const char* commit() {
    if (partial_.empty()) return nullptr;
    copy_permissions(target_, file_);  // They may have changed during a long write.
    if (::fsync(file_.get()) != 0) return "cannot write it";
    if (::rename(partial_.c_str(), target_.c_str()) != 0) return "cannot replace it";
    partial_.clear();
    // Makes the new name last. Some file systems cannot, and the file is whole either way.
    ::fsync(Descriptor(target_.parent_path() / ".", O_RDONLY).get());
    return nullptr;
  }

 private:
  /// Whether `file` could be locked, and `path` still leads to it.
  static bool claim(const Descriptor& file, const std::filesystem::path& path) {
    FileStatus named{};
    return file && (::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           ::TFDSL_LARGE(lstat)(path.c_str(), &named) == 0 && named.st_ino == file.status().st_ino;
  }

  bool create_partial(mode_t mode) {
    for (int number = 0; partial_.empty();) {
      auto path = partial_path(target_, number);
      file_ = Descriptor(path, O_WRONLY | O_CREAT | O_EXCL, mode);
      if (claim(file_, path)) {
        partial_ = std::move(path);
      } else if (!file_ && errno != EEXIST) {
        return false;
      } else if (const Descriptor stale(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
                 !has_file_locks || !claim(stale, path) || ::unlink(path.c_str()) != 0) {
        ++number;
      }
    }
    return true;
  }

  std::filesystem::path target_;
  std::filesystem::path partial_;
  Descriptor file_;
};

}  // namespace tfdsl::detail
