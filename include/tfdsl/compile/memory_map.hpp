#pragma once

// Which buffer an address is in, while a function is recorded. It owns none of them: a buffer that
// has died is forgotten when another takes its place.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "tfdsl/compile/script.hpp"

namespace tfdsl::detail::plan {

struct Known {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  Buffer* buffer = nullptr;
  Recorder::Allocate allocate = nullptr;
  /// `none` while it depends on no argument, and no call that does has used it.
  int slot = none;
  /// Of such a buffer: whether a call wrote it, and the last one if that filled all of it.
  bool is_written = false;
  const Instruction* filling = nullptr;
  /// Whether a replay may find other memory here than the recording did.
  bool is_ambiguous = false;

  static Known of(const void* data, Index bytes, Buffer* buffer = nullptr) {
    const auto begin = reinterpret_cast<std::uintptr_t>(data);
    return {begin, begin + static_cast<std::uintptr_t>(std::max<Index>(bytes, 1)), buffer};
  }

  [[nodiscard]] Index offset_of(const void* address) const {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>(address) - begin);
  }
};

class MemoryMap {
 public:
  explicit MemoryMap(Stack& memory) : all_(OnStack<Item>(&memory)) {}

  /// It replaces all that it overlaps.
  Known& add(const void* data, Index bytes, Buffer& buffer) {
    return place_for(data, bytes) = Known::of(data, bytes, &buffer);
  }

  /// For the caller to fill in. It still tells of the first buffer that had any of these bytes.
  Known& place_for(const void* data, Index bytes) {
    const Known fresh = Known::of(data, bytes);
    if (Known* const same = recent(fresh.begin);
        same != nullptr && same->begin == fresh.begin && same->end == fresh.end)
      return *same;
    auto next = first_past(fresh.begin);
    if (next == all_.end() || next->second.begin >= fresh.end) {
      next = all_.try_emplace(next, fresh.end);
    } else {
      recent(next->second.begin) = nullptr;
      All::node_type before = all_.extract(next++);
      before.key() = fresh.end;
      next = all_.insert(erase_before(next, fresh.end), std::move(before));
    }
    return *(recent(fresh.begin) = &next->second);
  }

  void forget(const void* data, Index bytes) {
    const Known taken = Known::of(data, bytes);
    erase_before(first_past(taken.begin), taken.end);
  }

  /// The first that has any of these bytes; or null.
  [[nodiscard]] Known* find(const void* data, Index bytes = 1) {
    const Known wanted = Known::of(data, bytes);
    if (Known* const same = recent(wanted.begin); same != nullptr && same->begin == wanted.begin)
      return same;
    const auto next = first_past(wanted.begin);
    return next != all_.end() && next->second.begin < wanted.end ? &next->second : nullptr;
  }

 private:
  /// Nodes that lie close together, and are all freed at once.
  template <class Node>
  struct OnStack {
    using value_type = Node;
    Stack* memory;

    explicit OnStack(Stack* stack) : memory(stack) {}
    template <class Other>
    OnStack(const OnStack<Other>& other) : memory(other.memory) {}

    Node* allocate(std::size_t count) {
      return reinterpret_cast<Node*>(memory->push(count * sizeof(Node)));
    }
    void deallocate(Node* /*first*/, std::size_t /*count*/) {}
    bool operator==(const OnStack&) const = default;
  };

  /// By their ends.
  using Item = std::pair<const std::uintptr_t, Known>;
  using All = std::map<std::uintptr_t, Known, std::less<>, OnStack<Item>>;

  All::iterator first_past(std::uintptr_t address) { return all_.upper_bound(address); }

  All::iterator erase_before(All::iterator next, std::uintptr_t end) {
    for (; next != all_.end() && next->second.begin < end; next = all_.erase(next))
      recent(next->second.begin) = nullptr;
    return next;
  }

  /// Most addresses are the start of a buffer that was made just before.
  Known*& recent(std::uintptr_t begin) {
    return recent_[begin / block_alignment % std::size(recent_)];
  }

  All all_;
  Known* recent_[509]{};
};

}  // namespace tfdsl::detail::plan
