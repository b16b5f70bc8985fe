#pragma once

// The threads of a block, as fibers. One fiber runs thread after thread until one has to wait.

#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

#include "device.hpp"

namespace emulated {

/// What a lane shows to the others of its warp.
using Words = std::array<unsigned, 6>;

/// What the running thread sees.
struct Thread {
  unsigned block;
  unsigned thread;
  void (*barrier)();
  const Words* (*exchange)(const Words* own);
};

class Blocks {
 public:
  static Blocks& instance() {
    static Blocks& only = *new Blocks;
    return only;
  }

  [[nodiscard]] const Thread* thread() const { return &current_; }

  void run(unsigned blocks, unsigned threads, const Work& body) {
    require(threads % warp == 0 && threads <= most_threads, "a block of this size");
    backwards_ = !backwards_;
    threads_ = threads;
    body_ = &body;
    for (unsigned i = 0; i < blocks; ++i) {
      current_.block = backwards_ ? blocks - 1 - i : i;
      run_block();
    }
  }

 private:
  using Fiber = boost::context::fiber;
  static constexpr unsigned warp = 32;
  static constexpr unsigned most_threads = 1024;

  struct Waiting {
    unsigned thread;
    Fiber fiber;
  };

  /// Threads that go on when all have come.
  struct Meeting {
    std::vector<Waiting> present;
    /// A warp's values: lanes may be one exchange apart.
    Words values[2][warp]{};
    unsigned round = 0;
  };

  void run_block() {
    started_ = finished_ = 0;
    while (started_ < threads_ || !ready_.empty()) {
      // Threads that can go on come first, so that some run far ahead of the others.
      if (ready_.empty()) {
        resume(Fiber(std::allocator_arg, stacks_,
                     [this](Fiber&& scheduler) { return work(std::move(scheduler)); }));
        continue;
      }
      Waiting next = std::move(ready_.back());
      ready_.pop_back();
      current_.thread = next.thread;
      resume(std::move(next.fiber));
    }
    require(finished_ == threads_,
            "threads wait at a barrier or a shuffle that others never reach");
  }

  void resume(Fiber fiber) {
    fiber = std::move(fiber).resume();
    if (!fiber) return;
    meeting_->present.push_back({current_.thread, std::move(fiber)});
    if (meeting_->present.size() < (meeting_ == &barrier_ ? threads_ : warp)) return;
    std::ranges::sort(meeting_->present, [&](const Waiting& a, const Waiting& b) {
      return backwards_ ? a.thread < b.thread : b.thread < a.thread;
    });
    std::ranges::move(meeting_->present, std::back_inserter(ready_));
    meeting_->present.clear();
    ++meeting_->round;
  }

  Fiber work(Fiber&& scheduler) {
    scheduler_ = std::move(scheduler);
    while (started_ < threads_) {
      current_.thread = backwards_ ? threads_ - 1 - started_ : started_;
      ++started_;
      (*body_)();
      ++finished_;
    }
    return std::move(scheduler_);
  }

  void wait_at(Meeting& meeting) {
    meeting_ = &meeting;
    scheduler_ = std::move(scheduler_).resume();
  }

  static void barrier() { instance().wait_at(instance().barrier_); }

  static const Words* exchange(const Words* shown) {
    Blocks& own = instance();
    Meeting& meeting = own.warps_[own.current_.thread / warp];
    Words* const values = meeting.values[meeting.round % 2];
    values[own.current_.thread % warp] = *shown;
    own.wait_at(meeting);
    return values;
  }

  Thread current_{0, 0, barrier, exchange};
  boost::context::pooled_fixedsize_stack stacks_{std::size_t{64} << 10U};
  const Work* body_ = nullptr;
  bool backwards_ = false;
  unsigned threads_ = 0;
  unsigned started_ = 0;
  unsigned finished_ = 0;
  Fiber scheduler_;
  Meeting* meeting_ = nullptr;
  Meeting barrier_;
  Meeting warps_[most_threads / warp];
  std::vector<Waiting> ready_;
};

}  // namespace emulated
