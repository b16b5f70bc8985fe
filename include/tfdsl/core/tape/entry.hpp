#pragma once

// What a tape holds of one op, and what that op's gradient rule is given.

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tape/node.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/pool.hpp"
#include "tfdsl/storage/shared.hpp"

namespace tfdsl::detail {

class Backward;
struct Redo;

/// What a gradient rule reads, besides the gradient. The tape keeps nothing else alive.
struct Keeps {
  /// One bit for each input.
  unsigned inputs = 0;
  bool output = false;

  [[nodiscard]] constexpr bool input(std::size_t index) const {
    return index < 32 && (inputs >> index & 1U) != 0;
  }
};

struct RuleCode {
  void (*backward)(const void* op, Backward& pass);
  /// It may be null: see few.hpp.
  bool (*backward_few)(const void* op, Entry& entry);
};

/// An op's attributes and its gradient rule.
struct Rule {
  const char* name = nullptr;
  const RuleCode* code = nullptr;
  const void* op = nullptr;
  /// Null if the op is plain bytes, of which each tape has a copy.
  Shared<Counted> owner;
};

/// What rounding has dropped from a sum of float16 or bfloat16 gradients. It joins the next term,
/// so that a sum of thousands does not stall.
struct Remainder {
  /// Floats, or null while the sum has few terms.
  Shared<Buffer> buffer;
  int terms = 0;
};

/// The rank and then the sizes, among the bytes of an entry.
class StoredExtents {
 public:
  StoredExtents() = default;

  /// It moves `room` past them.
  StoredExtents(const Extents& extents, Index*& room) : words_(room) {
    *room++ = extents.rank;
    for (int axis = 0; axis < max_rank && axis < extents.rank; ++axis) *room++ = extents[axis];
  }

  static std::size_t bytes_for(const Extents& extents) {
    return sizeof(Index) * static_cast<std::size_t>(1 + extents.rank);
  }

  explicit operator bool() const { return words_ != nullptr; }

  /// Of the first `axes`, or of all.
  [[nodiscard]] Index count(Index axes = max_rank) const {
    Index product = 1;
    for (Index axis = std::min(axes, words_[0]); axis > 0; --axis) product *= words_[axis];
    return product;
  }

  void read(Extents& extents) const {
    extents = {};
    if (words_ == nullptr) return;
    extents.rank = static_cast<int>(words_[0]);
    for (int axis = 0; axis < max_rank && axis < extents.rank; ++axis)
      extents[axis] = words_[1 + axis];
  }

 private:
  const Index* words_ = nullptr;
};

/// One value on one tape: an argument of the function, or the result of an op. Its inputs follow
/// it, and then the sizes and the op.
struct alignas(Index) Entry {
  struct alignas(Index) Input {
    /// Null if this tape does not track the input.
    Entry* source = nullptr;
    /// Empty, unless the rule keeps it.
    Held saved;
    /// None for a number in a formula.
    StoredExtents extents;
  };

  Entry* previous = nullptr;
  /// Empty for an argument.
  Rule rule;
  std::size_t input_count = 0;
  StoredExtents extents;
  Held output;
  /// Has no buffer until some gradient arrives.
  Held gradient;
  Remainder remainder;
  /// Null, unless it is in a segment of `recompute`.
  Redo* redo = nullptr;

  /// For an argument: its number, and how many recorded ops have yet to give it a gradient.
  unsigned argument = 0;
  unsigned users = 0;

  [[nodiscard]] bool is_argument() const { return rule.code == nullptr; }

  std::span<Input> inputs() { return {reinterpret_cast<Input*>(this + 1), input_count}; }

  template <class V>
  [[gnu::noinline]] void add_to_gradient(V&& more) {
    if (gradient.buffer) {
      V before{{std::move(gradient.buffer), std::move(gradient.node), more.extents}};
      V sum = add_gradients(before, more, &remainder);
      before.buffer.leave_to(sum.buffer);
      return gradient.swap(sum);
    }
    gradient.swap(more);
  }

  /// A copy of the gradient so far.
  [[nodiscard]] Array total() const {
    Array copy{gradient.buffer, gradient.node, {}};
    extents.read(copy.extents);
    return copy;
  }

  Array take_total() {
    Array taken;
    gradient.swap(taken);
    extents.read(taken.extents);
    return taken;
  }

  Array take_gradient() {
    remainder = {};
    return take_total();
  }
};

/// What a gradient rule is given. One serves a whole pass, and has the values of an entry on loan.
class Backward {
 public:
  [[nodiscard]] const Array& gradient() const { return gradient_; }
  [[nodiscard]] const Array& output() const { return output_; }
  [[nodiscard]] const Array& input(std::size_t index) const { return inputs_[index]; }
  [[nodiscard]] std::size_t input_count() const { return entry_->input_count; }

  [[nodiscard]] bool wants(std::size_t index) const {
    return index < input_count() && entry_->inputs()[index].source != nullptr;
  }

  /// Whether an outer tape is recording this pass.
  [[nodiscard]] bool is_differentiated() const;
  /// Whether that or a `vmap` follows its ops, so that no fused kernel may stand in for them.
  [[nodiscard]] bool is_recorded() const;

  /// Adds to the gradient of an input that it `wants`.
  template <class V>
  void give(std::size_t index, V&& gradient) {
    if constexpr (std::is_same_v<V, std::remove_cvref_t<V>>) {
      source(index).add_to_gradient(std::forward<V>(gradient));
    } else {
      source(index).add_to_gradient(std::remove_cvref_t<V>(gradient));
    }
  }

  /// Removes the gradient that an input has so far, for the rule to add to and `give` back.
  Array take_total(std::size_t index) { return source(index).take_total(); }

  [[nodiscard]] Remainder& remainder_of(std::size_t index) const { return source(index).remainder; }

  /// The result's gradient and its remainder, for a rule that changes them in place and gives them
  /// on.
  std::pair<Array, Remainder> take_gradient() {
    return {std::move(gradient_), std::move(entry_->remainder)};
  }

 private:
  friend class Tape;

  [[nodiscard]] Entry& source(std::size_t index) const { return *entry_->inputs()[index].source; }

  void borrow(Entry& entry) {
    entry_ = &entry;
    if (inputs_.size() < entry.input_count)
      inputs_.resize(std::max<std::size_t>(entry.input_count, 4));
    entry.extents.read(gradient_.extents);
    entry.extents.read(output_.extents);
    for (Array* next = inputs_.data(); const Entry::Input& input : entry.inputs())
      input.extents.read(next++->extents);
    swap_values();
  }

  /// With those of the entry, so the second call gives them back.
  void swap_values() noexcept {
    entry_->gradient.swap(gradient_);
    entry_->output.swap(output_);
    for (Array* next = inputs_.data(); Entry::Input& input : entry_->inputs())
      input.saved.swap(*next++);
  }

  Entry* entry_ = nullptr;
  Array gradient_;
  Array output_;
  PoolVector<Array> inputs_;
};

}  // namespace tfdsl::detail
