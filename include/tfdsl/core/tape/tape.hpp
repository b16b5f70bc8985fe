#pragma once

// Reverse-mode differentiation. No global says which tapes are open: a tensor carries a chain of
// nodes, one for each tape that tracks it, and an op is recorded on every tape that tracks one of
// its inputs. A tape stops recording when it unwinds, so the ops of its gradient rules land on the
// tapes around it and on no other. That is all that nesting needs. A tape of forward mode keeps no
// ops: see autodiff/tangents.hpp.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/core/tape/entry.hpp"
#include "tfdsl/core/tape/node.hpp"
#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/core/tape/segment.hpp"
#include "tfdsl/storage/stack.hpp"

namespace tfdsl::detail {

/// How forward mode finds an op's tangent.
enum class Slope {
  /// Its gradient rule is linear in the gradient, and so can be differentiated in turn.
  transposed,
  /// It is elementwise, so its gradient rule gives tangents too.
  diagonal,
  /// It runs on the tangents of all its inputs, or of the first.
  linear,
  linear_in_first,
  /// As `linear`, and it may write over the first.
  linear_in_place,
  /// It runs on each of two tangents beside the other input. A third input is added.
  bilinear
};

/// What forward mode needs of a dtype and a device.
struct VectorSpace {
  Array (*zeros)(const Extents&);
  Array (*add)(Array a, Array b);
  Array (*stretch)(Array x, const Extents& to);
};

/// An op on its way to the tapes.
struct Recording {
  Rule rule;
  /// Those of an op that has no owner.
  std::size_t op_bytes;
  Keeps keeps;
  /// It may be null.
  Forward forward;
  Slope slope;
  const VectorSpace* space;
};

/// Visible, so that tapes of different shared libraries have one order.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL std::uint64_t tape_count = 0;

class Tape {
 public:
  /// Gives a tangent to each node of the output, up to `older`, that is of forward mode.
  using PushTangents = void (*)(const Recording& op, Array& output, Arrays inputs,
                                const Node* older);

  /// With `push`, it is of forward mode.
  explicit Tape(PushTangents push = nullptr) : push_tangents_(push) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// Whatever escaped becomes a constant.
  [[gnu::noinline]] ~Tape() {
    while (last_ != nullptr) pop();
    handle_.close();
    if (memory_.total_bytes() > long_tape_bytes && current_region == nullptr)
      thread_pool().release();
  }

  /// The tape on which a use of `node` is recorded, if any.
  static Tape* recorder_of(const Node& node) {
    Tape* tape = node.handle.tape();
    if (tape == nullptr) return nullptr;
    if (!node.handle.is_on_this_thread()) {
      fail<ValueError>("grad: a tensor that is being differentiated was used on another thread");
    }
    return tape->recording_ ? tape : nullptr;
  }

  [[nodiscard]] PushTangents push_tangents() const { return push_tangents_; }
  [[nodiscard]] bool is_older_than(const Tape& other) const { return number_ < other.number_; }
  /// It gives the setting before.
  bool set_recording(bool records) { return std::exchange(recording_, records); }

  [[nodiscard]] Node* node_of(const Array& array) const {
    Node* node = array.node.get();
    while (node != nullptr && !is_own(*node)) node = node->sibling.get();
    return node;
  }

  [[nodiscard]] Entry* entry_of(const Array& array) const {
    const Node* const node = node_of(array);
    return node != nullptr ? node->entry : nullptr;
  }

  /// Puts `array` on this tape as an argument, beside the others that track it.
  [[gnu::noinline]] Entry& track(Array& array) {
    forget_closed_tapes(array);
    Index* room = nullptr;
    return add_entry(array, 0, 0, room);
  }

  /// Notes that the op made `output` from `inputs`, but keeps no output yet.
  void record(const Recording& op, Array& output, Arrays inputs) {
    if (push_tangents_ != nullptr) return add_node(output, make_pooled<Node>(handle_));
    const Segment* const segment = own_segment();
    std::size_t more =
        round_up_bytes(op.op_bytes, Stack::alignment) + (segment != nullptr ? sizeof(Redo) : 0);
    for (const Array* input : inputs)
      more += input != nullptr ? StoredExtents::bytes_for(input->extents) : 0;
    Index* room = nullptr;
    Entry& entry = add_entry(output, inputs.size(), more, room);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Entry::Input& own = *new (&entry.inputs()[i]) Entry::Input;
      if (inputs[i] == nullptr) continue;
      own.source = entry_of(*inputs[i]);
      own.extents = {inputs[i]->extents, room};
      if (own.source != nullptr) ++own.source->users;
      if (op.keeps.input(i)) own.saved = held(*inputs[i]);
    }
    void* rest = room;
    if (segment != nullptr) {
      entry.redo = new (rest) Redo{segment->number, segment->restore, op.forward, op.keeps};
      rest = entry.redo + 1;
    }
    entry.rule = op.rule;
    if (!op.rule.owner) entry.rule.op = std::memcpy(rest, op.rule.op, op.op_bytes);
  }

  /// What this tape keeps of a value. Its own node is of no use to its gradient rules.
  [[nodiscard]] Held held(const Array& array) const {
    return {array.buffer, array.node && is_own(*array.node) ? array.node->sibling : array.node};
  }

  static void forget_closed_tapes(Array& array) {
    while (array.node && array.node->handle.tape() == nullptr) {
      array.node = array.node->sibling;
    }
  }

  /// Stops recording, and adds to the gradient of a result.
  template <class V>
  void seed(const Array& result, V gradient) {
    recording_ = false;
    if (Entry* entry = entry_of(result)) entry->add_to_gradient(std::move(gradient));
  }

  /// Runs the gradient rules from the seeds back, and keeps the ops for other seeds.
  void sweep() {
    Backward pass;
    Entry* ahead = first_ahead();
    for (Entry* entry = last_; entry != nullptr && !entry->is_argument(); entry = entry->previous) {
      look_ahead(ahead);
      pass_back(*entry, pass);
      entry->gradient = {};
      entry->remainder = {};
    }
  }

  /// Runs the gradient rules from the seeds back, and frees each op's saved values behind it.
  /// `finished(entry)` is called for an argument as soon as its last user has been passed.
  template <class Finished>
  void unwind(const Finished& finished) {
    recording_ = false;
    Entry* ahead = first_ahead();
    for (Backward pass; last_ != nullptr && !last_->is_argument(); pop()) {
      look_ahead(ahead);
      pass_back(*last_, pass);
      for (const Entry::Input& input : last_->inputs()) {
        if (input.source != nullptr && --input.source->users == 0 && input.source->is_argument())
          finished(*input.source);
      }
    }
  }

 private:
  /// After a longer one, which is some 300,000 ops, the thread gives its spare memory back.
  static constexpr std::size_t long_tape_bytes = std::size_t{64} << 20U;

  static constexpr int entries_ahead = 6;

  /// Asks for the values of an entry and for the memory before it, and moves on to the one before.
  static void look_ahead(Entry*& entry) {
    if (entry == nullptr) return;
    for (int line = 0; line < 5; ++line) prefetch_beside(entry, -2048 + 64 * line);
    for (const Entry::Input& input : entry->inputs()) {
      if (!input.saved.buffer) continue;
      prefetch_beside(input.saved.buffer.get(), 0);
      prefetch_beside(input.saved.buffer.get(), block_alignment);
    }
    entry = entry->previous;
  }

  [[nodiscard]] Entry* first_ahead() const {
    Entry* ahead = last_;
    for (int i = 0; i < entries_ahead; ++i) look_ahead(ahead);
    return ahead;
  }

  [[nodiscard]] bool is_own(const Node& node) const { return &node.handle == &handle_; }

  /// The outermost of those that began after the tape, or null.
  [[nodiscard]] const Segment* own_segment() const {
    const Segment* own = segments;
    while (own != around_ && own != nullptr && own->outer != around_) own = own->outer;
    return own != around_ ? own : nullptr;
  }

  /// The caller must make the inputs. `room` then has `more` bytes.
  Entry& add_entry(Array& array, std::size_t input_count, std::size_t more, Index*& room) {
    Shared<Node> node = make_pooled<Node>(handle_);
    const std::size_t head = sizeof(Entry) + input_count * sizeof(Entry::Input);
    std::byte* const place = memory_.push(head + StoredExtents::bytes_for(array.extents) + more);
    room = reinterpret_cast<Index*>(place + head);
    Entry& entry = *new (place) Entry;
    entry.previous = std::exchange(last_, &entry);
    entry.input_count = input_count;
    entry.extents = {array.extents, room};
    add_node(array, std::move(node));
    return entry;
  }

  void add_node(Array& array, Shared<Node>&& node) const {
    node->entry = last_;
    node->sibling.swap(array.node);
    array.node.swap(node);
  }

  [[gnu::noinline]] static void pass_back(Entry& entry, Backward& pass) {
    if (entry.redo != nullptr) entry.redo->restore(entry);
    if (!entry.gradient.buffer) return;
    const RuleCode& code = *entry.rule.code;
    if (code.backward_few != nullptr && is_unwatched() && code.backward_few(entry.rule.op, entry))
      return;
    pass.borrow(entry);
    observers != nullptr ? pass_back_observed(entry, pass) : code.backward(entry.rule.op, pass);
    pass.swap_values();
  }

  [[gnu::cold, gnu::noinline]] static void pass_back_observed(Entry& entry, Backward& pass) {
    PoolVector<const Array*> read{&pass.gradient()};
    for (std::size_t i = 0; i < entry.input_count; ++i)
      read.push_back(entry.inputs()[i].extents ? &pass.input(i) : nullptr);
    read.push_back(&pass.output());
    PoolVector<Array> totals;
    PoolVector<const Array*> written;
    observed({entry.rule.name, read, true}, [&] {
      entry.rule.code->backward(entry.rule.op, pass);
      totals.reserve(entry.input_count);
      for (const Entry::Input& input : entry.inputs()) {
        if (input.source != nullptr) written.push_back(&totals.emplace_back(input.source->total()));
      }
      return Arrays(written);
    });
  }

  [[gnu::noinline]] void pop() noexcept {
    Entry* const entry = std::exchange(last_, last_->previous);
    std::destroy(entry->inputs().begin(), entry->inputs().end());
    entry->~Entry();
    memory_.pop(entry);
  }

  TapeHandle& handle_ = *TapeHandle::open(this);
  PushTangents push_tangents_;
  std::uint64_t number_ = ++tape_count;
  Stack memory_;
  const Segment* around_ = segments;
  Entry* last_ = nullptr;
  bool recording_ = true;
};

[[gnu::noinline]] inline bool is_tracked(const Node* node) {
  while (node != nullptr && Tape::recorder_of(*node) == nullptr) node = node->sibling.get();
  return node != nullptr;
}

/// Whether an op on `array` has to be recorded.
inline bool is_tracked(const Array& array) { return array.node && is_tracked(array.node.get()); }

[[gnu::cold]] inline bool has_tangent(const Array& array) {
  for (const Node* node = array.node.get(); node != nullptr; node = node->sibling.get()) {
    if (node->space != nullptr && Tape::recorder_of(*node) != nullptr) return true;
  }
  return false;
}

inline bool Backward::is_recorded() const { return open_trace != nullptr || is_differentiated(); }

inline bool Backward::is_differentiated() const {
  for (std::size_t i = 0; i < input_count(); ++i) {
    if (is_tracked(inputs_[i])) return true;
  }
  return is_tracked(gradient_) || is_tracked(output_);
}

/// Records on each tape that tracks one of the `inputs`, of which some may be null.
[[gnu::noinline, gnu::flatten]] inline void record_rule(const Recording& op, Array& output,
                                                        Arrays inputs) {
  const Node* const older = output.node.get();
  for (const Array* input : inputs) {
    if (input == nullptr) continue;
    for (const Node* node = input->node.get(); node != nullptr; node = node->sibling.get()) {
      if (output.node && &output.node->handle == &node->handle) continue;
      Tape* tape = Tape::recorder_of(*node);
      if (tape != nullptr && tape->entry_of(output) == nullptr) tape->record(op, output, inputs);
    }
  }
  Tape::PushTangents push_tangents = nullptr;
  for (const Node* node = output.node.get(); node != older; node = node->sibling.get()) {
    const Tape& tape = *node->handle.tape();
    if (tape.push_tangents() != nullptr) {
      push_tangents = tape.push_tangents();
      continue;
    }
    if (op.keeps.output) node->entry->output = tape.held(output);
    if (node->entry->redo != nullptr) segments->thin(tape, *node->entry, output, inputs);
  }
  if (push_tangents != nullptr) push_tangents(op, output, inputs, older);
}

}  // namespace tfdsl::detail
