#include <filesystem>
#include <fstream>
#include <initializer_list>

#include "support/test.hpp"
#include "tfdsl/platform/files.hpp"

namespace {

constexpr int no_quota = detail::cpu::max_threads;

/// The quota that is found in a file system with this /proc/self/cgroup, and these files under
/// /sys/fs/cgroup.
int quota_among(const char* groups,
                std::initializer_list<std::pair<const char*, const char*>> files) {
  const auto root = std::filesystem::temp_directory_path() /
                    fmt::format("tfdsl-cgroups-{}", detail::process_id());
  const auto put = [](const std::filesystem::path& path, const char* line) {
    create_directories(path.parent_path());
    std::ofstream(path) << line << '\n';
  };
  put(root / "proc/self/cgroup", groups);
  for (const auto& [name, line] : files) put(root / "sys/fs/cgroup" / name, line);
  const int cores = detail::cpu::cgroup_cores(root.string());
  remove_all(root);
  return cores;
}

}  // namespace

TEST_CASE("a quota of cgroup version 2 is rounded up to whole cores") {
  CHECK(quota_among("0::/", {{"cpu.max", "200000 100000"}}) == 2);
  CHECK(quota_among("0::/", {{"cpu.max", "125000 50000"}}) == 3);
  CHECK(quota_among("0::/", {{"cpu.max", "10000 100000"}}) == 1);
  CHECK(quota_among("0::/", {{"cpu.max", "max 100000"}}) == no_quota);
  CHECK(quota_among("0::/", {{"cpu.max", "100000 0"}}) == no_quota);
  CHECK(quota_among("0::/", {}) == no_quota);
  CHECK(quota_among("", {}) == no_quota);
}

TEST_CASE("the least quota of a group and its ancestors counts, and no other group's") {
  const auto nested = [](const char* top, const char* pod, const char* own) {
    return quota_among("0::/pod/a:b c", {{"cpu.max", top},
                                         {"pod/cpu.max", pod},
                                         {"pod/a:b c/cpu.max", own},
                                         {"pod/other/cpu.max", "1 1"}});
  };
  CHECK(nested("max 1", "max 1", "5 1") == 5);
  CHECK(nested("max 1", "3 1", "5 1") == 3);
  CHECK(nested("2 1", "3 1", "max 1") == 2);
}

TEST_CASE("a quota of cgroup version 1 is found, also where a container sees the host's path") {
  const char* groups = "5:cpuset:/other\n4:cpuacct,cpu:/docker/f00/job\n0::/";
  CHECK(quota_among(groups, {{"cpu/docker/f00/job/cpu.cfs_quota_us", "-1"},
                             {"cpu/docker/f00/job/cpu.cfs_period_us", "100000"},
                             {"cpu/docker/cpu.cfs_quota_us", "400000"},
                             {"cpu/docker/cpu.cfs_period_us", "100000"},
                             {"cpu/other/cpu.cfs_quota_us", "100000"},
                             {"cpu/other/cpu.cfs_period_us", "100000"}}) == 4);
  CHECK(quota_among(groups, {{"cpu/cpu.cfs_quota_us", "600000"},
                             {"cpu/cpu.cfs_period_us", "100000"}}) == 6);
  CHECK(quota_among(groups, {{"cpu/job/cpu.cfs_quota_us", "300000"},
                             {"cpu/job/cpu.cfs_period_us", "100000"}}) == 3);
}
