#pragma once

// Gives each scratch slot a place in one block for its device. Two share bytes only if one is dead
// before the other is first written.

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "tfdsl/compile/script.hpp"

namespace tfdsl::detail::plan {

/// A block that grows at its end. It hands out the smallest gap that fits.
class Workspace {
 public:
  Index take(Index bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      remove(gaps_.find(offset));
      if (size > bytes) add(offset + bytes, size - bytes);
      return offset;
    }
    Index offset = end_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == end_) {
      offset = gaps_.rbegin()->first;
      remove(std::prev(gaps_.end()));
    }
    end_ = offset + bytes;
    return offset;
  }

  void give_back(Index offset, Index bytes) {
    auto next = gaps_.lower_bound(offset);
    if (next != gaps_.end() && next->first == offset + bytes) {
      bytes += next->second;
      next = remove(next);
    }
    if (next != gaps_.begin() && std::prev(next)->first + std::prev(next)->second == offset) {
      offset = std::prev(next)->first;
      bytes += std::prev(next)->second;
      remove(std::prev(next));
    }
    add(offset, bytes);
  }

  [[nodiscard]] Index size() const { return end_; }

 private:
  using Gaps = std::map<Index, Index, std::less<>, PoolAllocator<std::pair<const Index, Index>>>;
  using Gap = std::pair<Index, Index>;

  void add(Index offset, Index bytes) {
    gaps_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  Gaps::iterator remove(Gaps::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    return gaps_.erase(gap);
  }

  Gaps gaps_;
  std::set<Gap, std::less<>, PoolAllocator<Gap>> by_size_;
  Index end_ = 0;
};

struct Placement {
  /// It also has each reference name the last heir of its slot.
  explicit Placement(Script& script) : offsets(script.slots.size(), none) {
    name_heirs(script);
    Table<int> last_uses = script.last_uses();
    const Table<Instruction>& calls = script.instructions;
    for (int first = 0, end = 0; first < calls.count(); first = end) {
      for (end = first + 1; end < calls.count() && calls[end].is_epilogue;) ++end;
      each_scratch(script, first, end, [&](int slot, Workspace& space, Index bytes) {
        if (offsets[slot] == none) offsets[slot] = space.take(bytes);
      });
      each_scratch(script, first, end, [&](int slot, Workspace& space, Index bytes) {
        if (last_uses[slot] >= end || last_uses[slot] == none) return;
        space.give_back(offsets[slot], bytes);
        last_uses[slot] = none;
      });
    }
  }

  Table<Index> offsets;
  Workspace host;
  Workspace device;

 private:
  void each_scratch(const Script& script, int first, int end, const auto& f) {
    for (int position = first; position < end; ++position) {
      for (const Reference& own : script.instructions[position].references) {
        const Slot& slot = script.slots[own.slot];
        if (slot.role == Slot::Role::scratch)
          f(own.slot, slot.remote != nullptr ? device : host, room_for(slot));
      }
    }
  }

  static void name_heirs(Script& script) {
    const auto owner_of = [&](int slot) {
      int last = slot;
      while (script.slots[last].heir != none) last = script.slots[last].heir;
      while (slot != last) slot = std::exchange(script.slots[slot].heir, last);
      return last;
    };
    for (const Instruction& call : script.instructions) {
      for (Reference& own : call.references) own.slot = owner_of(own.slot);
    }
  }

  /// Large ones get a line more, so that they do not all begin at one place of a page, where loads
  /// would wait for stores.
  static Index room_for(const Slot& slot) {
    const Index line = slot.remote != nullptr ? 256 : Index{block_alignment};
    return round_up(std::max<Index>(slot.bytes(), 1), line) + (slot.bytes() >= 4096 ? line : 0);
  }
};

}  // namespace tfdsl::detail::plan
