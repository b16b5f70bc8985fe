#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <optional>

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

/// Sets a variable of the environment for a scope, or with null removes it.
class Exported {
 public:
  Exported(const char* name, const char* value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() { set(before_ ? before_->c_str() : nullptr); }

 private:
  void set(const char* value) const {
#ifdef _WIN32
    _putenv_s(name_, value != nullptr ? value : "");
#else
    value != nullptr ? setenv(name_, value, 1) : unsetenv(name_);
#endif
  }

  const char* name_;
  std::optional<std::string> before_;
};

/// The thread count of a program that starts with these variables.
int count_under(const char* own, const char* open_mp) {
  const Threads restored(1);
  const Exported first("TFDSL_THREADS", own);
  const Exported second("OMP_NUM_THREADS", open_mp);
  detail::cpu::team.resize(0);
  return thread_count();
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

TEST_CASE("the thread count follows TFDSL_THREADS, and then OMP_NUM_THREADS") {
  CHECK(count_under("7", "5") == 7);
  CHECK(count_under(" 7 ", nullptr) == 7);
  CHECK(count_under("", "5") == 5);
  CHECK(count_under(nullptr, "4,2") == 4);
  CHECK(count_under(nullptr, "5000") == 1024);
  for (const char* bad : {"", "0", "-3", "many", ",2"})
    CHECK(count_under(nullptr, bad) == count_under(nullptr, nullptr));
  for (const char* bad : {"0", "-3", "1025", "2.5", "4,2", "many", "99999999999999999999"}) {
    CHECK_FAILS(ValueError,
                fmt::format("TFDSL_THREADS must be a whole number in [1, 1024], not '{}'", bad),
                count_under(bad, "2"));
  }
}

#ifdef __linux__
TEST_CASE("the thread count follows the affinity") {
  int count = 0;
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    if (sched_setaffinity(0, sizeof one, &one) == 0) count = count_under(nullptr, nullptr);
  }).join();
  CHECK(count == 1);
}
#endif
