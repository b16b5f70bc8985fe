#pragma once

// What lets a snippet print, and name its files, as a user's program would.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>

#include "support/test.hpp"

namespace manual {

/// Collects the standard output until `finish()`.
class Printed {
 public:
  Printed() {
    REQUIRE(file_ != nullptr);
    std::fflush(stdout);
    dup2(fileno(file_), STDOUT_FILENO);
  }
  Printed(const Printed&) = delete;
  Printed& operator=(const Printed&) = delete;
  ~Printed() {
    restore();
    close(original_);
    std::fclose(file_);
  }

  [[nodiscard]] std::string finish() const {
    restore();
    std::string output(static_cast<std::size_t>(lseek(fileno(file_), 0, SEEK_END)), ' ');
    return pread(fileno(file_), output.data(), output.size(), 0) < 0 ? "" : output;
  }

 private:
  void restore() const {
    std::fflush(stdout);
    dup2(original_, STDOUT_FILENO);
  }

  std::FILE* file_ = std::tmpfile();
  int original_ = dup(STDOUT_FILENO);
};

/// Makes an empty folder the working directory for a scope.
class InScratchFolder {
 public:
  InScratchFolder() {
    create_directory(folder_);
    current_path(folder_);
  }
  InScratchFolder(const InScratchFolder&) = delete;
  InScratchFolder& operator=(const InScratchFolder&) = delete;
  ~InScratchFolder() {
    std::error_code ignored;
    current_path(before_, ignored);
    remove_all(folder_, ignored);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / fmt::format("tfdsl-manual-{}", getpid());
};

}  // namespace manual
