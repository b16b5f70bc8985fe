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

  [[nodiscard]] Index offset_of(const void* address) const {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>(address) - begin);
  }
};

class MemoryMap {
 public:
  /// It replaces all that it overlaps.
  Known& add(const void* data, Index bytes, Buffer& buffer) {
    const Known fresh = range(data, bytes, &buffer);
    if (Known* const same = recent(fresh.begin);
        same != nullptr && same->begin == fresh.begin && same->end == fresh.end)
      return *same = fresh;
    const auto next = first_past(fresh.begin);
    const bool is_same =
        next != all_.end() && next->first == fresh.end && next->second.begin == fresh.begin;
    Known& own =
        (is_same ? next : all_.try_emplace(erase_before(next, fresh.end), fresh.end))->second;
    recent(fresh.begin) = &own;
    return own = fresh;
  }

  void forget(const void* data, Index bytes) {
    const Known taken = range(data, bytes, nullptr);
    erase_before(first_past(taken.begin), taken.end);
  }

  /// The first that has any of these bytes; or null.
  [[nodiscard]] Known* find(const void* data, Index bytes = 1) {
    const Known wanted = range(data, bytes, nullptr);
    if (Known* const same = recent(wanted.begin); same != nullptr && same->begin == wanted.begin)
      return same;
    const auto next = first_past(wanted.begin);
    return next != all_.end() && next->second.begin < wanted.end ? &next->second : nullptr;
  }

 private:
  /// By their ends.
  using All = std::map<std::uintptr_t, Known, std::less<>,
                       PoolAllocator<std::pair<const std::uintptr_t, Known>>>;

  static Known range(const void* data, Index bytes, Buffer* buffer) {
    const auto begin = reinterpret_cast<std::uintptr_t>(data);
    return {begin, begin + static_cast<std::uintptr_t>(std::max<Index>(bytes, 1)), buffer};
  }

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
