#pragma once

// What --logdir, --checkpoint and --resume do.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/io/tensorboard.hpp>
#include <utility>

#include "arguments.hpp"

/// So that no output replaces an input, or another output.
inline void check_apart(std::initializer_list<std::optional<std::string>> paths) {
  std::set<std::filesystem::path> seen;
  for (const auto& path : paths) {
    if (!path ||
        seen.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(*path))).second) {
      continue;
    }
    throw std::invalid_argument(fmt::format("{} is named for two things", *path));
  }
}

/// Before a long run: its weights have a place to go, and will replace only other weights.
inline void check_destination(const std::filesystem::path& path) {
  if (!is_directory(absolute(path).parent_path()) || is_directory(path)) {
    throw std::invalid_argument(fmt::format("no file can be made at {}", path.string()));
  }
  if (!is_regular_file(path) || file_size(path) == 0) return;
  // Eight bytes of a length, of which the last is 0, and then JSON.
  std::ifstream file(path, std::ios::binary);
  if (file.ignore(7).get() == 0 && file.get() == '{') return;
  throw std::invalid_argument(
      fmt::format("{} is not a safetensors file, so it will not be replaced", path.string()));
}

class Journal {
 public:
  static constexpr std::string_view usage =
      "  --logdir DIR       write events for `tensorboard --logdir DIR`\n"
      "  --checkpoint FILE  save the run to FILE as it goes\n"
      "  --resume           first load it from there, and go on\n";

  /// `step` is the run's count of steps, which must be a part of `run`.
  Journal(const Arguments& arguments, tfdsl::io::Checkpoint run, const std::int64_t& step)
      : path_(arguments.text("--checkpoint")), run_(std::move(run)) {
    if (arguments.has("--resume")) {
      if (!path_) throw std::invalid_argument("--resume needs --checkpoint FILE");
      tfdsl::io::load(*path_, run_);
      fmt::print("resumed after step {}\n", step);
    }
    if (path_) check_destination(*path_);
    if (const auto folder = arguments.text("--logdir")) log.emplace(*folder).restart_from(step + 1);
  }

  void save() const {
    if (path_) tfdsl::io::save(*path_, run_);
  }

  std::optional<tfdsl::io::SummaryWriter> log;

 private:
  std::optional<std::string> path_;
  tfdsl::io::Checkpoint run_;
};
