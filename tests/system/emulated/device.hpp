#pragma once

// The emulated GPU's memory and its queue of work.

#include <fmt/format.h>
#include <sys/mman.h>
#include <bit>
#include <utility>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "controls.hpp"

extern "C" {
inline emulated::Controls emulated_controls;
}

namespace emulated {

/// For what would be undefined on a GPU, or what the emulation does not know.
inline void require(bool holds, const char* rule) {
  if (holds) return;
  fmt::print(stderr, "emulated GPU: {}\n", rule);
  std::abort();
}

/// Addresses are not used twice, so a use after a free reads NaN.
class Memory {
 public:
  /// Null if there is no room.
  void* allocate(std::size_t bytes) {
    if (bytes > available()) return nullptr;
    const std::size_t room = margin + (bytes + margin - 1) / margin * margin + margin;
    require(used_ + room <= span, "the addresses are used up");
    std::byte* const block = base_ + used_ + margin;
    used_ += room;
    in_use_ += bytes;
    sizes_[block] = bytes;
    unset_.push_back(block);
    return block;
  }

  void free(void* address) {
    const auto block = sizes_.find(static_cast<std::byte*>(address));
    require(block != sizes_.end(), "a free of what is not allocated");
    std::byte* const first = block->first;
    const std::size_t bytes = block->second;
    const auto is_poison = [](std::byte each) { return each == poison; };
    opened([&] {
      require(std::all_of(first - margin, first, is_poison) &&
                  std::all_of(first + bytes, first + bytes + margin, is_poison),
              "a kernel wrote outside its memory");
      std::fill_n(first, bytes, poison);
    });
    in_use_ -= bytes;
    sizes_.erase(block);
  }

  [[nodiscard]] std::size_t available() const {
    return emulated_controls.memory - std::min(emulated_controls.memory, in_use_);
  }

  [[nodiscard]] bool holds(const void* address, std::size_t bytes) const {
    const auto* first = static_cast<const std::byte*>(address);
    const auto next = sizes_.upper_bound(first);
    return next != sizes_.begin() &&
           first + bytes <= std::prev(next)->first + std::prev(next)->second;
  }

  /// Only within `work` may the memory be touched.
  void opened(const std::function<void()>& work) {
    mprotect(base_, used_, PROT_READ | PROT_WRITE);
    for (std::byte* block : std::exchange(unset_, {}))
      std::fill_n(block - margin, sizes_.at(block) + 2 * margin, poison);
    work();
    mprotect(base_, used_, PROT_NONE);
  }

 private:
  static constexpr std::size_t span = std::size_t{64} << 30U;
  static constexpr std::size_t margin = 256;
  static constexpr std::byte poison{0xFF};

  std::byte* base_ = static_cast<std::byte*>(
      mmap(nullptr, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::size_t used_ = 0;
  std::size_t in_use_ = 0;
  std::map<std::byte*, std::size_t, std::less<>> sizes_;
  std::vector<std::byte*> unset_;
};

using Work = std::function<void()>;

/// Of a graph.
struct Node {
  Work work;
  /// The blocks in a cluster.
  long cluster = 1;
};

/// As the libraries' kernels for Hopper, larger work has larger clusters.
inline long cluster_for(long rows) { return std::clamp(rows / 32, 1L, 4L); }

/// How many algorithms the libraries suggest.
inline constexpr int algorithm_count = 3;

struct Stream {
  bool is_capturing = false;
  std::vector<Node> captured;
  /// For NCCL's stream: how much of the device's work comes before its own, and that work.
  std::size_t has_waited_for = 0;
  std::vector<Work> held;
};

/// tfdsl gives work to one stream alone, and calls CUDA from one thread at a time.
struct Device {
  Memory memory;
  std::deque<Work> queue;
  /// How many pieces of work have run.
  std::size_t done = 0;
  const Stream* working = nullptr;

  void submit(void* handle, Work work, long cluster = 1) {
    auto* stream = static_cast<Stream*>(handle);
    require(stream != nullptr, "work on the default stream");
    if (stream->is_capturing) return stream->captured.push_back({std::move(work), cluster});
    require(working == nullptr || working == stream, "work on a second stream");
    working = stream;
    queue.push_back(std::move(work));
  }

  [[nodiscard]] std::size_t submitted() const { return done + queue.size(); }

  void run_until(std::size_t count) {
    if (done >= count) return;
    memory.opened([&] {
      for (; done < count; ++done, queue.pop_front()) queue.front()();
    });
  }
};

inline Device& device() {
  static Device& only = *new Device;
  return only;
}

}  // namespace emulated
