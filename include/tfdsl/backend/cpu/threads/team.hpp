#pragma once

// The threads that large ops share.

#include <algorithm>
#include <atomic>
#include <exception>

#include "tfdsl/backend/cpu/threads/cores.hpp"
#include "tfdsl/backend/cpu/threads/patience.hpp"
#include "tfdsl/platform/float_mode.hpp"
#include "tfdsl/platform/processor.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/region.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail::cpu {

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

/// The caller of a job works on it too, and waits only for tasks that a helper has begun. So a
/// helper that is asleep, preempted or lost in a `fork` holds nobody up. Helpers are detached and
/// the team has no destructor, so static objects can use it to the end.
class Team {
 public:
  /// The most tasks in one job.
  static constexpr Index max_tasks = (1 << 24) - 1;

  int size() {
    if (current_region != nullptr) return 1;  // Waking a helper is a system call.
    if (int unset = 0; size_.load(std::memory_order_relaxed) == unset)
      size_.compare_exchange_strong(unset, default_thread_count());
    return size_.load(std::memory_order_relaxed);
  }

  /// How many threads a job would get now: within a task, one.
  int free_size() { return busy_.load(std::memory_order_relaxed) ? 1 : size(); }

  void resize(int size) {
    size_ = size;
    wake_all(size_);
  }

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
      alarm_time_.store(now(), std::memory_order_relaxed);
      ++alarm_;
      wake_all(alarm_);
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

  /// About 50 us. A thread that waits longer yields its core.
  static constexpr int busy_spins = 2000;

  /// <thread> declares the clock, and <chrono> takes long to compile.
  static Nanoseconds now() noexcept {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  static int relax(int spins) noexcept {
    if (spins >= busy_spins) {
      std::this_thread::yield();
    } else {
      pause_briefly();
    }
    return std::min(spins + 1, busy_spins);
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

  [[nodiscard]] bool has_work_for(int member) const {
    return Queue::unpack(queue_.load()).has_work_for(member);
  }

  [[noreturn]] void help(int member) noexcept {
    Patience patience;
    for (Nanoseconds start = now();;) {
      while (work(member)) {
      }
      const Nanoseconds end = now();
      patience.add_work(end - start);
      start = end;
      if (spin(member, start, end + patience.spin())) {
        patience.add_gap(start - end);
      } else {
        // The time that it takes to wake is no part of the gap.
        patience.add_gap(std::max(sleep(member), start) - end);
        start = now();
      }
    }
  }

  /// Says whether work came before the deadline. It keeps `time` up to date.
  bool spin(int member, Nanoseconds& time, Nanoseconds deadline) const noexcept {
    for (int spins = 0; time < deadline; time = now()) {
      for (int left = spins < busy_spins ? 32 : 1; left > 0; --left, spins = relax(spins)) {
        if (has_work_for(member)) return true;
      }
    }
    return false;
  }

  /// Gives the time of the last alarm. Alarms do not reach a helper beyond the team's size.
  Nanoseconds sleep(int member) noexcept {
    for (int size = size_; size > 0 && member >= size; size = size_) wait_while(size_, size);
    const int alarm = alarm_.load();
    ++sleepers_;
    if (!has_work_for(member)) wait_while(alarm_, alarm);
    --sleepers_;
    return alarm_time_.load(std::memory_order_relaxed);
  }

  /// It may get fewer, which give the same result.
  void hire(int helpers) noexcept {
    const auto start = [this] {
      keep_code_loaded();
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
  std::atomic<Nanoseconds> alarm_time_{0};
  /// 0 until it is set or first asked for.
  std::atomic<int> size_{0};
  int helpers_ = 0;
};

#endif

/// Visible, so that shared libraries have one set of threads.
[[gnu::visibility("default")]] inline constinit Team team;

}  // namespace tfdsl::detail::cpu
