#pragma once

#include <sndfile.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <string_view>

namespace tfdsl::detail {

/// libsndfile at work on a file's bytes in memory, so that it never meets a pipe or a full disk.
class SoundFile {
 public:
  /// `mode` is `SFM_READ`, which fills `info`, or `SFM_WRITE`.
  SoundFile(std::string& bytes, int mode, SF_INFO& info) : bytes_(bytes) {
    SF_VIRTUAL_IO functions{size, seek, read, write, tell};
    // libsndfile has one variable for the cause of any failure to open.
    static std::mutex opening;
    const std::scoped_lock lock(opening);
    handle_.reset(sf_open_virtual(&functions, mode, &info, this));
    if (!handle_) refusal_ = sf_strerror(nullptr);
  }
  SoundFile(const SoundFile&) = delete;
  SoundFile& operator=(const SoundFile&) = delete;

  [[nodiscard]] SNDFILE* get() const { return handle_.get(); }

  /// Why it did not open, or why the last call failed. Empty if all is well.
  [[nodiscard]] std::string error() const {
    if (!handle_) return refusal_;
    return sf_error(get()) == SF_ERR_NO_ERROR ? "" : sf_strerror(get());
  }

  /// Completes the bytes of a file that is being written.
  void close() {
    handle_.reset();
    if (is_out_of_memory_) throw std::bad_alloc();
  }

 private:
  static SoundFile& self(void* file) { return *static_cast<SoundFile*>(file); }
  static sf_count_t size(void* file) { return std::ssize(self(file).bytes_); }
  static sf_count_t tell(void* file) { return self(file).position_; }

  static sf_count_t seek(sf_count_t offset, int whence, void* file) {
    sf_count_t origin = whence == SEEK_END ? size(file) : 0;
    if (whence == SEEK_CUR) origin = tell(file);
    if (offset < -origin || offset > SF_COUNT_MAX - origin) return -1;
    return self(file).position_ = origin + offset;
  }

  static sf_count_t read(void* to, sf_count_t count, void* file) {
    count = std::min(count, size(file) - tell(file));
    if (count <= 0) return 0;
    std::copy_n(self(file).bytes_.begin() + tell(file), count, static_cast<char*>(to));
    self(file).position_ += count;
    return count;
  }

  static sf_count_t write(const void* from, sf_count_t count, void* file) try {
    std::string& bytes = self(file).bytes_;
    bytes.resize(static_cast<std::size_t>(std::max(size(file), tell(file) + count)));
    std::copy_n(static_cast<const char*>(from), count, bytes.begin() + tell(file));
    self(file).position_ += count;
    return count;
  } catch (const std::bad_alloc&) {
    self(file).is_out_of_memory_ = true;
    return 0;
  }

  std::string& bytes_;
  sf_count_t position_ = 0;
  bool is_out_of_memory_ = false;
  std::string refusal_;
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> handle_{nullptr, sf_close};
};

}  // namespace tfdsl::detail
