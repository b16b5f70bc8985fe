#pragma once

// Makes a script a row of calls, and lists the pointers in their jobs by the buffer that they lead
// into.

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <utility>

#include "tfdsl/compile/placement.hpp"
#include "tfdsl/compile/script.hpp"

namespace tfdsl::detail::plan {

/// A buffer, and the pointers into it.
struct Base {
  struct Pointer {
    void** member;
    Index offset;
  };

  void* data = nullptr;
  PoolVector<Pointer> pointers = {};
  Shared<Buffer> buffer = {};
  /// Null for a constant or an input.
  Recorder::Allocate allocate = nullptr;
  Index capacity = 0;
  int leaf = none;
  int step = none;
  /// For an input: whether it is needed after the argument may have let go of it.
  bool is_held = false;

  void point_at(void* now) {
    if (data == now) return;
    data = now;
    for (const auto& [member, offset] : pointers) *member = static_cast<std::byte*>(now) + offset;
  }
};

struct Call {
  bool (*run)(void* job);
  void* job;
};

struct Label {
  const char* name = nullptr;
  bool is_backward = false;
  Index read = 0;
  Index written = 0;
  const Remote* remote = nullptr;
};

struct Linked {
  Stack memory;
  PoolVector<Call> calls;
  PoolVector<Label> labels;
  Table<Base> bases;
  /// The inputs that are there from the start, and those that a step leaves.
  PoolVector<Base*> inputs;
  PoolVector<Base*> stepped;
  PoolVector<Base*> made;
  /// Those that hold a buffer only during a run.
  PoolVector<Base*> transient;
  PoolVector<Shared<Buffer>> packed;
  Table<Step> steps;
  Ending end;
  PoolVector<std::pair<int, int>> twins;
  Index workspace_bytes = 0;
  bool may_be_abandoned = false;
  bool splits_default = false;
};

struct StepJob {
  Linked* linked;
  int step;
};

/// What runs a `StepJob` in the place of `joining`, and of `stepping`.
struct StepHooks {
  bool (*join)(void* job);
  bool (*take)(void* job);
};

class Linker {
 public:
  /// The script's lasting memory is that of `to`.
  Linker(Linked& to, StepHooks hooks) : to_(to), hooks_(hooks) {}

  void link(Script& script) {
    const Placement placement(script);
    Table<int> bases(script.slots.size(), none);
    int workspaces[] = {none, none};
    const auto base_of = [&](int number) {
      const Slot& slot = script.slots[number];
      const bool is_remote = slot.remote != nullptr;
      int& base = slot.role == Slot::Role::scratch ? workspaces[is_remote] : bases[number];
      if (base == none) base = add_base(slot, is_remote ? placement.device : placement.host);
      return base;
    };
    bool has_stepped = false;
    for (int position = 0; position < script.instructions.count(); ++position) {
      Instruction& call = script.instructions[position];
      if (call.bytes > 0) call.job = copy_in<std::byte>(to_.memory, {call.job, call.bytes}).data();
      Label label{call.name, call.is_backward};
      for (const Reference& own : call.references) {
        const Slot& slot = script.slots[own.slot];
        Base& base = to_.bases[base_of(own.slot)];
        base.is_held = base.is_held || has_stepped || own.member == none;
        count_traffic(label, own, slot);
        if (own.member == none) continue;
        const Index start = slot.role == Slot::Role::scratch ? placement.offsets[own.slot] : 0;
        base.pointers.push_back(
            {reinterpret_cast<void**>(call.job + own.member), start + own.offset});
      }
      has_stepped = has_stepped || call.routine == &stepping;
      to_.may_be_abandoned = to_.may_be_abandoned || call.routine->decides;
      link_call(script, position, label);
    }
    take_over(script, bases);
  }

 private:
  /// A larger block goes back to the pool after each run, so that 16 recordings do not hold 16.
  static constexpr Index kept_workspace = Index{64} << 10U;

  struct StreamJob {
    StreamSource source;
    RandomStream* stream;
  };

  int add_base(const Slot& slot, const Workspace& space) {
    Base base{.buffer = slot.held, .leaf = slot.leaf, .step = slot.step};
    if (slot.role == Slot::Role::constant) constants_.emplace_back(to_.bases.count(), slot.data);
    if (slot.role == Slot::Role::output || slot.role == Slot::Role::scratch) {
      base.allocate = slot.allocate;
      base.capacity = slot.role == Slot::Role::output
                          ? slot.capacity
                          : divide_up(space.size(), slot.element_bytes());
    }
    if (slot.role == Slot::Role::scratch) to_.workspace_bytes += space.size();
    if (slot.role == Slot::Role::scratch && space.size() <= kept_workspace) {
      base.buffer = std::exchange(base.allocate, nullptr)(base.capacity);
      constants_.emplace_back(to_.bases.count(), base.buffer->data);
    }
    return to_.bases.add(std::move(base));
  }

  void add_call(const Instruction& call, const Label& label) {
    if (call.stream_member != none) {
      const auto set_stream = [](void* job) {
        const auto& own = *static_cast<const StreamJob*>(job);
        const Generator generator = own.source.get();
        *own.stream = Draw::state(generator);
        return true;
      };
      auto* const stream = reinterpret_cast<RandomStream*>(call.job + call.stream_member);
      to_.calls.push_back({set_stream, &kept_in(to_.memory, StreamJob{call.stream, stream})});
      to_.labels.emplace_back();
    }
    if (call.routine == &joining || call.routine == &stepping) {
      to_.calls.push_back({call.routine == &joining ? hooks_.join : hooks_.take,
                           &kept_in(to_.memory, StepJob{&to_, call.step})});
    } else {
      to_.calls.push_back({call.routine->run, call.job});
    }
    to_.labels.push_back(label);
  }

  static void count_traffic(Label& label, const Reference& own, const Slot& slot) {
    (own.is_written ? label.written : label.read) += slot.bytes();
    if (slot.remote != nullptr) label.remote = slot.remote;
  }

  void mark_last_results() {
    Table<char> is_named(to_.bases.size());
    for (Supply& own : std::views::reverse(to_.end.results)) {
      for (const Supply::Rows& rows : own.rows) is_named[rows.indices] = is_named[rows.values] = 1;
      if (own.slot != none)
        own.is_last =
            std::exchange(is_named[own.slot], 1) == 0 && to_.bases[own.slot].allocate != nullptr;
    }
  }

  /// An epilogue is handed to the product before it.
  void link_call(Script& script, int position, const Label& label) {
    Instruction& call = script.instructions[position];
    if (call.is_epilogue) {
      const Instruction& product = script.instructions[position - 1];
      new (product.job + product.epilogue_member) const Epilogue*(&call.as<Epilogue>());
    } else if (call.routine != &ending) {
      add_call(call, label);
    }
  }

  void list_bases() {
    for (Base& base : to_.bases) {
      if (base.allocate != nullptr) to_.made.push_back(&base);
      if (base.leaf != none) (base.step == none ? to_.inputs : to_.stepped).push_back(&base);
      if (base.allocate != nullptr || (base.leaf != none && base.is_held))
        to_.transient.push_back(&base);
    }
  }

  /// Its supplies then name bases, where they named slots.
  void take_over(Script& script, const Table<int>& bases) {
    const auto rename = [&](Supply& supply) {
      if (supply.slot != none) supply.slot = bases[supply.slot];
      for (Supply::Rows& rows : supply.rows)
        rows = {bases[rows.indices], bases[rows.values], rows.count};
    };
    to_.steps = std::move(script.steps);
    to_.end = std::move(script.end);
    to_.twins = std::move(script.twins);
    to_.packed = std::move(script.constants);
    to_.splits_default = script.splits_default;
    for (Step& step : to_.steps) {
      for (Assignment& own : step.before) rename(own.value);
      for (Step::Field& field : step.fields) {
        rename(field.slope);
        if (field.next_state) rename(*field.next_state);
      }
    }
    for (Assignment& own : to_.end.assignments) rename(own.value);
    std::ranges::for_each(to_.end.results, rename);
    mark_last_results();
    for (const auto& [base, data] : std::exchange(constants_, {})) to_.bases[base].point_at(data);
    list_bases();
  }

  Linked& to_;
  StepHooks hooks_;
  PoolVector<std::pair<int, void*>> constants_;
};

}  // namespace tfdsl::detail::plan
