#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

// In a 32-bit program, the plain calls refuse a file of over 2 GB.
#if (defined(__GLIBC__) || defined(__ANDROID__)) && !defined(__LP64__)
#define TFDSL_LARGE(name) name##64
#else
#define TFDSL_LARGE(name) name
#endif

namespace tfdsl::detail {

using FileStatus = struct TFDSL_LARGE(stat);

/// It follows a link, and says whether there is such a file.
inline bool find_status(const std::filesystem::path& path, FileStatus& status) {
  return ::TFDSL_LARGE(stat)(path.c_str(), &status) == 0;
}

/// Owns a POSIX file descriptor. If opening fails it is false, and `errno` says why.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const std::filesystem::path& path, int flags, mode_t mode = 0666)
      : number_(::TFDSL_LARGE(open)(path.c_str(), flags | O_CLOEXEC, mode)) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

  [[nodiscard]] FileStatus status() const {
    FileStatus found{};
    ::TFDSL_LARGE(fstat)(number_, &found);
    return found;
  }

 private:
  int number_ = -1;
};

}  // namespace tfdsl::detail
