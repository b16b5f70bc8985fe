#pragma once

// One launch evaluates a formula for several parts, such as the weights of a model, each with its
// own tensors and numbers.

#include <span>

#include "tfdsl/backend/cuda/kernels/map_part.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source map_source{"map", "", R"cuda(
struct Parts {
  Part at[capacity];
};

KERNEL void map(const Parts __grid_constant__ parts, Fault* fault, bool is_update) {
  if (is_update && fault->cause != Fault::none) return;
  int own = 0;
  for (int end = capacity; end - own > 1;) {
    const int middle = (own + end) / 2;
    (parts.at[middle].first_block <= blockIdx.x ? own : end) = middle;
  }
  const Part& part = parts.at[own];
  const I first = (I(blockIdx.x - part.first_block) * block_threads + I(threadIdx.x)) * lanes;
  if (first < I(part.count)) evaluate(part, first, I(part.count) - first, fault);
}
)cuda"};

/// Parts that share a kernel.
class MapBatch {
 public:
  explicit MapBatch(MapPart part) : first_(std::move(part)) { add(first_); }

  [[nodiscard]] bool takes(const MapPart& part) const {
    return first_.shares_kernel_with(part) && parts_ < most_parts();
  }

  void add(const MapPart& part) {
    put(part.bytes(), blocks_);
    blocks_ += part.blocks();
    reach_ = std::max(reach_, part.count());
  }

  /// An update changes nothing after a fault.
  Command command(bool is_update) && {
    // Few capacities mean few kernels, and a small one a cheap launch.
    std::size_t capacity = is_update ? 16 : 1;
    while (capacity < parts_) capacity *= 4;
    capacity = std::min(capacity, most_parts());
    while (parts_ < capacity) put(first_.bytes(), std::numeric_limits<Index>::max());
    Command made =
        command_for(map_source, first_.variant(reach_, capacity), blocks_ * block_threads);
    made.arguments.add_bytes(bytes_.data(), bytes_.size());
    made.arguments.add(Locked()->fault());
    made.arguments.add(is_update);
    return made;
  }

 private:
  /// The arguments of a kernel may take 32764 bytes.
  [[nodiscard]] std::size_t most_parts() const { return 32720 / first_.bytes().size(); }

  void put(std::span<const std::byte> part, Index first_block) {
    bytes_.insert(bytes_.end(), part.begin(), part.end());
    std::memcpy(&bytes_[bytes_.size() - part.size()], &first_block, sizeof first_block);
    ++parts_;
  }

  MapPart first_;
  PoolVector<std::byte> bytes_;
  std::size_t parts_ = 0;
  Index blocks_ = 0;
  Index reach_ = 0;
};

[[gnu::noinline]] inline void launch_map(MapPart part) {
  if (part.count() == 0) return;
  Command command = MapBatch(std::move(part)).command(false);
  Locked()->submit(std::move(command));
}

struct Updates {
  PoolVector<MapBatch> batches;

  [[gnu::noinline]] void add(MapPart part) {
    if (part.count() == 0) return;
    for (MapBatch& batch : batches) {
      if (batch.takes(part)) return batch.add(part);
    }
    batches.emplace_back(std::move(part));
  }
};

/// Every kernel is compiled before any weight changes.
inline void finish(Updates& updates) {
  PoolVector<Command> commands;
  for (MapBatch& batch : updates.batches) commands.push_back(std::move(batch).command(true));
  for (Command& command : commands) Locked()->submit(std::move(command));
}

template <class C, class InputTypes, class OutputTypes, class Program>
void map(Updates& updates, const Map<C, InputTypes, OutputTypes, Program>& job) {
  updates.add(MapPart(job));
}

}  // namespace gpu

template <class C, class InputTypes, class OutputTypes, class Program>
void map(On<Cuda> /*device*/, const Map<C, InputTypes, OutputTypes, Program>& job) {
  gpu::launch_map(gpu::MapPart(job));
}

inline gpu::Updates start_updates(On<Cuda> /*device*/) { return {}; }

}  // namespace tfdsl::detail
