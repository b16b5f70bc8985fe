#include <cstdlib>
#include <optional>

#include "support/test.hpp"

namespace {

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
