#pragma once

// How many threads the surroundings of a process ask for, or allow.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/common/text.hpp"
#include "tfdsl/platform/processor.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail::cpu {

inline constexpr int max_threads = 1024;

#ifndef TFDSL_NO_THREADS

/// Takes off `text` what stands before the first `separator`, and gives that.
[[gnu::cold]] inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

[[gnu::cold]] inline Index number_or_zero(std::string_view text) {
  return parse_number<Index>(text).value_or(0);
}

/// A folder reads as empty. <fstream> would add to the compile time of every program.
[[gnu::cold]] inline std::optional<std::string> system_file(const std::string& path) {
  std::string text(std::size_t{1} << 16U, '\0');
  std::FILE* const file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return std::nullopt;
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

/// The quota of one control group in cores, rounded up. Where there is none, version 2 writes "max"
/// and version 1 writes -1.
[[gnu::cold]] inline Index quota_of(const std::string& folder) {
  const auto setting = [&](const char* name) { return system_file(folder + name).value_or(""); };
  std::string both = setting("/cpu.max");
  if (both.empty()) both = setting("/cpu.cfs_quota_us") + ' ' + setting("/cpu.cfs_period_us");
  std::string_view rest = both;
  const Index quota = number_or_zero(take_until(rest, ' '));
  const Index period = number_or_zero(rest);
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : max_threads;
}

/// The least quota of a control group and its ancestors, in the hierarchy at `mount`.
[[gnu::cold]] inline Index least_quota(const std::string& mount, std::string_view group) {
  const auto folder = [&] { return mount + std::string(group); };
  // A container may see the host's path of its group, and have only the end of that path mounted.
  while (!group.empty() && !system_file(folder()))
    group.remove_prefix(std::min(group.find('/', 1), group.size()));
  Index least = quota_of(mount);
  for (; group.starts_with('/'); group = group.substr(0, group.rfind('/')))
    least = std::min(least, quota_of(folder()));
  return least;
}

/// The cores that Linux's control groups allow this process. `root` is that of the file system.
[[gnu::cold]] inline int cgroup_cores(const std::string& root = {}) {
  const std::string lines = system_file(root + "/proc/self/cgroup").value_or("");
  Index least = max_threads;
  // A line is "hierarchy:controllers:group". That of version 2 names no controllers.
  for (std::string_view rest = lines; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    take_until(line, ':');
    std::string_view controllers = take_until(line, ':');
    if (controllers.empty()) least = std::min(least, least_quota(root + "/sys/fs/cgroup", line));
    while (!controllers.empty()) {
      if (take_until(controllers, ',') == "cpu")
        least = std::min(least, least_quota(root + "/sys/fs/cgroup/cpu", line));
    }
  }
  return static_cast<int>(least);
}

inline int available_cores() {
  return std::max(std::min(allowed_cores(), has_control_groups ? cgroup_cores() : max_threads), 1);
}

[[gnu::cold, gnu::noinline]] inline int default_thread_count() {
  if (const char* own = std::getenv("TFDSL_THREADS"); own != nullptr && *own != '\0') {
    const Index count = number_or_zero(own);
    if (count > 0 && count <= max_threads) return static_cast<int>(count);
    fail<ValueError>("thread_count: TFDSL_THREADS must be a whole number in [1, {}], not '{}'",
                     max_threads, own);
  }
  // It lists a count for each level of nesting. Other libraries read it too, so a bad value is
  // passed over, as they do.
  if (const char* shared = std::getenv("OMP_NUM_THREADS")) {
    std::string_view levels = shared;
    if (const Index count = number_or_zero(take_until(levels, ',')); count > 0)
      return static_cast<int>(std::min<Index>(count, max_threads));
  }
  return available_cores();
}

#endif

}  // namespace tfdsl::detail::cpu
