#pragma once

// What a function asked of the devices, as a list of calls over numbered pieces of memory. The
// passes rewrite it, and `Linker` makes it ready to run.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <utility>

#include "tfdsl/backend/api/stored_map.hpp"
#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/optim/machinery/recorded_step.hpp"
#include "tfdsl/storage/stack.hpp"

namespace tfdsl::detail::plan {

inline constexpr int none = -1;

/// A vector whose positions are `int`, so that `none` can stand for no item.
template <class Item>
struct Table : PoolVector<Item> {
  using PoolVector<Item>::PoolVector;

  Item& operator[](int position) { return this->data()[position]; }
  const Item& operator[](int position) const { return this->data()[position]; }
  [[nodiscard]] int count() const { return static_cast<int>(this->size()); }

  int add(Item item) {
    this->push_back(std::move(item));
    return count() - 1;
  }
};

/// The memory of one tensor.
struct Slot {
  enum class Role : std::uint8_t {
    /// It has a place in the replay's one block.
    scratch,
    /// That of an argument.
    input,
    /// It is handed out, and so is made anew by each replay.
    output,
    /// The recording keeps it.
    constant
  };

  Role role = Role::scratch;
  DataType dtype = DataType::invalid;
  Index capacity = 0;
  const Remote* remote = nullptr;
  Recorder::Allocate allocate = nullptr;
  /// These two are for a constant.
  Shared<Buffer> held = {};
  void* data = nullptr;
  /// For an input: its position among the arguments' tensors, and the step that makes it, if any.
  int leaf = none;
  int step = none;
  /// A later slot that takes over its memory.
  int heir = none;

  [[nodiscard]] Index element_bytes() const { return static_cast<Index>(element_size(dtype)); }
  [[nodiscard]] Index bytes() const { return capacity * element_bytes(); }
};

/// A pointer in a job.
struct Reference {
  int slot;
  bool is_written;
  /// In bytes: where it lies in the job, and where it leads in the slot.
  Index member;
  Index offset;
};

/// A generator of a replay, moved on by some blocks.
struct StreamSource {
  const Generator* origin = nullptr;
  std::uint64_t ahead = 0;

  [[nodiscard]] Generator get() const {
    Generator moved = *origin;
    Draw::state(moved).position += ahead;
    return moved;
  }
};

struct Instruction {
  const Routine* routine;
  std::byte* job;
  /// 0 if the job is in the lasting memory already.
  std::size_t bytes;
  std::span<Reference> references;
  /// That of its op, for a `Profile`; null for what the replay does for itself.
  const char* name = nullptr;
  bool is_backward = false;
  /// Whether the product before it runs it, block by block.
  bool is_epilogue = false;
  /// Where in the job these are, if it has them.
  int epilogue_member = none;
  int stream_member = none;
  StreamSource stream = {};
  /// If it stands for a part of a `Step`.
  int step = none;

  [[nodiscard]] CallForm form() const { return routine->form; }

  template <class Job>
  [[nodiscard]] Job& as() const {
    return *reinterpret_cast<Job*>(job);
  }

  /// For an input of its `StoredMap` that is not null.
  [[nodiscard]] const Reference& reference_to(const MapInput& input) const {
    const Index member = reinterpret_cast<const std::byte*>(&input.data) - job;
    return *std::ranges::find(references, member, &Reference::member);
  }
};

/// How a replay comes by the buffer of a tensor.
struct Supply {
  struct Rows {
    int indices;
    int values;
    Index count;
  };

  int slot = none;
  /// With no slot, it is like this one, with other rows.
  Array sparse = {};
  PoolVector<Rows> rows = {};
  /// Whether it may take the replay's own reference.
  bool is_last = false;
};

/// A tensor of the arguments that the function replaced.
struct Assignment {
  int leaf;
  Supply value;
};

/// A call of an optimizer.
struct Step {
  struct Field {
    int leaf;
    Array* weight;
    Array* gradient;
    Supply slope;
    std::optional<Supply> next_state;
  };

  const StepRecipe* recipe;
  std::size_t argument;
  double weight;
  Shared<Shells> shells;
  PoolVector<Assignment> before = {};
  PoolVector<Field> fields = {};
  PoolVector<ReadyGradient> ready = {};
  /// From `join` until the optimizer has run.
  Shared<Counted> joined = {};
};

/// What a replay leaves behind.
struct Ending {
  PoolVector<Supply> results;
  PoolVector<Assignment> assignments;
  /// A replay copies the arguments' generators to `first`, and gives them `last` if that is set.
  struct Drawn {
    Generator* first;
    StreamSource last;
  };
  PoolVector<Drawn> generators;
};

/// They mark the places of a `Step`, and of the `Ending`. `Replay` puts in what they do.
inline constexpr Routine joining{nullptr, CallForm::check};
inline constexpr Routine stepping{nullptr, CallForm::check};
inline constexpr Routine ending{nullptr, CallForm::check};

/// Plain items, which live as long as `memory`.
template <class Item>
std::span<Item> items_in(Stack& memory, std::size_t count) {
  static_assert(std::is_trivially_destructible_v<Item> && alignof(Item) <= Stack::alignment);
  const std::size_t bytes = count * sizeof(Item[1]);
  auto* const first = reinterpret_cast<Item*>(memory.push(std::max(bytes, Stack::alignment)));
  std::uninitialized_value_construct_n(first, count);
  return {first, count};
}

template <class Item>
std::span<Item> copy_in(Stack& memory, std::span<const Item> items) {
  const std::span<Item> copy = items_in<Item>(memory, items.size());
  std::ranges::copy(items, copy.begin());
  return copy;
}

template <class Item>
Item& kept_in(Stack& memory, const Item& item) {
  return copy_in<Item>(memory, {&item, 1})[0];
}

struct Script {
  explicit Script(Stack& kept) : lasting(kept) {}

  /// The position of the last instruction that names each slot.
  [[nodiscard]] Table<int> last_uses() const {
    Table<int> last(slots.size(), none);
    for (int position = 0; position < instructions.count(); ++position) {
      for (const Reference& own : instructions[position].references) last[own.slot] = position;
    }
    return last;
  }

  /// The first belongs to the replay. The second holds what only the passes need.
  Stack& lasting;
  Stack passing;
  Table<Slot> slots;
  Table<Instruction> instructions;
  Table<Step> steps;
  Ending end;
  /// Arguments that shared a buffer, and so must again.
  PoolVector<std::pair<int, int>> twins;
  /// Those that the replay must keep alive.
  PoolVector<Shared<Buffer>> constants;
  bool splits_default = false;
};

}  // namespace tfdsl::detail::plan
