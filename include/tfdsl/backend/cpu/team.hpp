#pragma once

// The threads that large ops share.

#include <algorithm>
#include <atomic>
#include <exception>

#ifdef __linux__
#include <sched.h>
#endif

#include "tfdsl/backend/cpu/float_mode.hpp"
#include "tfdsl/storage/region.hpp"
#include "tfdsl/storage/threading.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail::cpu {

inline constexpr int max_threads = 1024;

/// `member` is 0 for the caller, and below the job's `members` for a helper.
using Task = void (*)(const void* context, Index task, int member);

#ifdef TFDSL_NO_THREADS

struct Team {
  static int size() { return 1; }
  static int free_size() { return 1; }
  static void resize(int /*size*/) {}
  static void run(Index tasks, int /*members*/, Task task, const void* context) {
    for (Index index = 0; index < tasks; ++index) task(context, index, 0);
  }
};

#else

inline int available_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// The caller of a job works on it too, and waits only for tasks that a helper has begun. So a
/// helper that is asleep, preempted or lost in a `fork` holds nobody up. Helpers are detached and
/// the team has no destructor, so static objects can use it to the end.
class Team {
 public:
  /// The most tasks in one job.
  static constexpr Index max_tasks = (1 << 24) - 1;

  int size() {
    if (current_region != nullptr) return 1;  // Waking a helper is a system call.
    if (size_.load(std::memory_order_relaxed) == 0) {
      resize(std::clamp(available_cores(), 1, max_threads));
    }
    return size_.load(std::memory_order_relaxed);
  }

  /// How many threads a job would get now: within a task, one.
  int free_size() { return busy_.load(std::memory_order_relaxed) ? 1 : size(); }

  void resize(int size) { size_.store(size, std::memory_order_relaxed); }

  /// If tasks throw, the first exception reaches the caller once no task is running.
  [[gnu::noinline]] void run(Index tasks, int members, Task task, const void* context) {
    if (tasks < 2 || tasks > max_tasks || members < 2 ||
        busy_.exchange(true, std::memory_order_acquire)) {
      for (Index index = 0; index < tasks; ++index) task(context, index, 0);
      return;
    }
    hire(members - 1);
    Failure failure;
    failure_ = &failure;
    task_ = task;
    context_ = context;
    mode_ = float_mode();
    unfinished_.store(tasks, std::memory_order_relaxed);
    queue_.store(Queue{0, tasks, members}.pack());
    if (sleepers_.load() > 0) {
      ++alarm_;
      alarm_.notify_all();
    }
    while (work(0)) {
    }
    for (int spins = 0; unfinished_.load(std::memory_order_acquire) > 0;) spins = relax(spins);
    failure_ = nullptr;
    busy_.store(false, std::memory_order_release);
    if (failure.first) std::rethrow_exception(failure.first);
  }

 private:
  struct Failure {
    std::atomic<bool> happened{false};
    std::exception_ptr first;
  };

  /// The tasks not yet begun. The caller takes them from the front and helpers from the back, so
  /// that from one job to the next a thread tends to meet the data in its own cache.
  struct Queue {
    Index front;
    Index back;
    Index members;

    [[nodiscard]] Index pack() const { return front | back << 24 | members << 48; }
    static Queue unpack(Index bits) {
      return {bits & max_tasks, bits >> 24 & max_tasks, bits >> 48};
    }
    [[nodiscard]] bool has_work_for(int member) const { return front < back && member < members; }
  };

  // About 50 us of spinning, then as long again for each 100 yields. That spans the gaps between
  // the large ops of a training step: in a virtual machine, waking a sleeper can take milliseconds.
  static constexpr int busy_spins = 2000;
  static constexpr int spins_before_sleep = busy_spins + 3000;

  static int relax(int spins) noexcept {
    if (spins >= busy_spins) {
      std::this_thread::yield();
    } else {
#if defined(__x86_64__) || defined(__i386__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("isb");
#endif
    }
    return std::min(spins + 1, spins_before_sleep);
  }

  bool work(int member) noexcept {
    Index bits = queue_.load(std::memory_order_relaxed);
    for (Queue queue = Queue::unpack(bits); queue.has_work_for(member);
         queue = Queue::unpack(bits)) {
      const Index index = member == 0 ? queue.front++ : --queue.back;
      if (queue_.compare_exchange_weak(bits, queue.pack())) {
        if (member > 0) set_float_mode(mode_);
        const auto error = caught([&] { task_(context_, index, member); });
        if (error && !failure_->happened.exchange(true)) failure_->first = error;
        unfinished_.fetch_sub(1, std::memory_order_release);
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void help(int member) noexcept {
    for (;;) {
      for (int spins = 0; spins < spins_before_sleep;) spins = work(member) ? 0 : relax(spins);
      const int alarm = alarm_.load();
      ++sleepers_;
      if (!Queue::unpack(queue_.load()).has_work_for(member)) alarm_.wait(alarm);
      --sleepers_;
    }
  }

  /// It may get fewer, which give the same result.
  void hire(int helpers) noexcept {
    const auto start = [this] {
      std::thread([this, member = helpers_ + 1] { help(member); }).detach();
    };
    while (helpers_ < helpers && !caught(start)) ++helpers_;
  }

  template <class F>
  static std::exception_ptr caught(const F& f) noexcept {
#ifdef __cpp_exceptions
    try {
      f();
    } catch (...) {
      return std::current_exception();
    }
#else
    f();
#endif
    return nullptr;
  }

  alignas(64) std::atomic<Index> queue_{0};
  Task task_ = nullptr;
  const void* context_ = nullptr;
  /// The caller's, so that a helper rounds as it does.
  FloatMode mode_ = 0;
  Failure* failure_ = nullptr;
  alignas(64) std::atomic<Index> unfinished_{0};
  alignas(64) std::atomic<bool> busy_{false};
  std::atomic<int> sleepers_{0};
  std::atomic<int> alarm_{0};
  std::atomic<int> size_{0};
  int helpers_ = 0;
};

#endif

/// Visible, so that shared libraries have one set of threads.
[[gnu::visibility("default")]] inline constinit Team team;

}  // namespace tfdsl::detail::cpu
