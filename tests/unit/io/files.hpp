#pragma once

// Files for the tests of io/.

#ifdef __linux__
#include <sys/wait.h>
#include <unistd.h>
#endif
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <tfdsl/io.hpp>

#include "support/test.hpp"

using namespace std::string_literals;

inline constexpr const char* past_usual_limit =
    sizeof(void*) > 4 ? "past the limit of 8589934592 bytes (Limits::max_bytes)"
                      : "past the limit of 1073741824 bytes (Limits::max_bytes)";

/// A temporary folder, with an awkward name.
class Scratch {
 public:
  Scratch() { create_directories(path); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  [[nodiscard]] std::filesystem::path with(const std::string& name,
                                           const std::string& content) const {
    std::ofstream(path / name, std::ios::binary) << content;
    return path / name;
  }

  [[nodiscard]] auto file_count() const {
    return std::distance(std::filesystem::directory_iterator(path), {});
  }

  static inline int count = 0;
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() /
      detail::path_from_text(fmt::format("tfdsl {{}} é {} {}", detail::process_id(), count++));
};

/// A temporary file with this content.
struct File {
  explicit File(const std::string& content) : path(folder.with("file", content)) {}
  Scratch folder;
  std::filesystem::path path;
};

inline std::string content_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

inline std::string gzipped(const std::string& content) {
  const File file("");
#ifdef _WIN32
  gzFile out = gzopen_w(file.path.c_str(), "wb");
#else
  gzFile out = gzopen(file.path.c_str(), "wb");
#endif
  gzfwrite(content.data(), 1, content.size(), out);
  gzclose(out);
  return content_of(file.path);
}

inline io::Source in_memory(std::string_view content) {
  return io::Source::from_memory(content, "sample");
}

/// One that TensorFlow, NumPy or safetensors wrote.
inline std::filesystem::path real_file(const std::string& name) {
  return std::filesystem::path(TESTS_FOLDER) / "reference/conformance/files" / name;
}

inline std::filesystem::path own_file(const std::string& name) {
  return std::filesystem::path(TESTS_FOLDER) / "unit/io/files" / name;
}

/// The same dtype, sizes and bytes.
inline bool is_identical(const AnyTensor& a, const AnyTensor& b) {
  return io::to_proto(a) == io::to_proto(b);
}

#ifdef __linux__
/// Starts a process that succeeds if `work()` is true.
pid_t in_child(const auto& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(work() ? 0 : 1);
  } catch (...) {
    _exit(2);
  }
}

inline bool succeeds(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}
#endif
