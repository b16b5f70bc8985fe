#pragma once

// Reverse-mode differentiation. No global says which tapes are open: a tensor carries a chain of
// nodes, one for each tape that tracks it, and an op is recorded on every tape that tracks one of
// its inputs. A tape stops recording when it unwinds, so the ops of its gradient rules land on the
// tapes around it and on no other. That is all that nesting needs.

#include <atomic>
#include <cstddef>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/common/threading.hpp"
#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/storage/array.hpp"
#include "tfdsl/storage/pool.hpp"
#include "tfdsl/storage/shared.hpp"

namespace tfdsl::detail {

class Backward;
class Tape;

/// What a gradient rule reads, besides the gradient. The tape keeps nothing else alive.
struct Keeps {
  /// One bit for each input.
  unsigned inputs = 0;
  bool output = false;

  [[nodiscard]] constexpr bool input(std::size_t index) const {
    return index < 32 && (inputs >> index & 1U) != 0;
  }
};

/// An op's attributes and its gradient rule.
struct Rule : Counted {
  const char* name = nullptr;
  void (*backward)(const Rule& rule, Backward& pass) = nullptr;
};

/// What rounding has dropped from a sum of float16 or bfloat16 gradients. It joins the next term,
/// so that a sum of thousands does not stall.
struct Remainder {
  /// Floats, or null while the sum has few terms.
  Shared<Buffer> buffer;
  int terms = 0;
};

/// One value on one tape. It outlives the tape, as an empty shell, while a tensor points to it.
struct Node : Counted {
  struct Input {
    /// Only the extents, unless the rule keeps it.
    Array saved;
    /// Null if this tape does not track the input.
    Node* node;
    /// False for a number in a formula.
    bool is_tensor;
  };

  /// Null once the tape has unwound past it.
  std::atomic<Tape*> tape{nullptr};
  ThreadId thread;
  /// The same value on another tape.
  Shared<Node> sibling;
  Node* previous = nullptr;

  /// Null for an argument of the function.
  Shared<Rule> rule;
  PoolVector<Input> inputs;
  Array output;
  /// Has no buffer until some gradient arrives.
  Array gradient;
  Remainder remainder;

  /// For an argument: its number, and how many recorded ops have yet to give it a gradient.
  std::size_t argument = 0;
  std::size_t users = 0;

  template <class V>
  [[gnu::noinline]] void add_to_gradient(V more) {
    if (gradient.buffer) more = add_gradients(V{std::move(gradient)}, more, &remainder);
    gradient = std::move(more);
  }

  Array take_gradient() {
    remainder = {};
    return std::exchange(gradient, {});
  }
};

/// What a gradient rule is given.
class Backward {
 public:
  explicit Backward(Node& node) : node_(node) {}

  [[nodiscard]] const Array& gradient() const { return node_.gradient; }
  [[nodiscard]] const Array& output() const { return node_.output; }
  [[nodiscard]] const Array& input(std::size_t index) const { return node_.inputs[index].saved; }
  [[nodiscard]] std::size_t input_count() const { return node_.inputs.size(); }

  [[nodiscard]] bool wants(std::size_t index) const {
    return index < input_count() && node_.inputs[index].node != nullptr;
  }

  /// Whether an outer tape is recording this pass, so that no fused kernel may stand in for ops.
  [[nodiscard]] bool is_recorded() const;

  /// Adds to the gradient of an input that it `wants`.
  template <class V>
  void give(std::size_t index, V&& gradient) {
    node_.inputs[index].node->add_to_gradient(std::forward<V>(gradient));
  }

  /// Removes the gradient that an input has so far, for the rule to add to and `give` back.
  Array take_total(std::size_t index) {
    return std::exchange(node_.inputs[index].node->gradient, {});
  }

  [[nodiscard]] Remainder& remainder_of(std::size_t index) const {
    return node_.inputs[index].node->remainder;
  }

  /// The result's gradient and its remainder, for a rule that changes them in place and gives them
  /// on.
  std::pair<Array, Remainder> take_gradient() {
    return {std::move(node_.gradient), std::move(node_.remainder)};
  }

 private:
  Node& node_;
};

class Tape {
 public:
  Tape() = default;
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// Whatever escaped becomes a constant.
  ~Tape() {
    while (last_ != nullptr) pop();
  }

  /// The tape on which a use of `node` is recorded, if any.
  static Tape* recorder_of(const Node& node) {
    Tape* tape = node.tape.load(std::memory_order_acquire);
    if (tape == nullptr) return nullptr;
    if (node.thread != this_thread()) {
      fail<ValueError>("grad: a tensor that is being differentiated was used on another thread");
    }
    return tape->recording_ ? tape : nullptr;
  }

  [[nodiscard]] Node* node_of(const Array& array) const {
    Node* node = array.node.get();
    while (node != nullptr && node->tape.load(std::memory_order_relaxed) != this) {
      node = node->sibling.get();
    }
    return node;
  }

  /// Puts `array` on this tape, beside the others that track it.
  [[gnu::noinline]] Node& track(Array& array) {
    Shared<Node> node = make_pooled<Node>();
    node->tape.store(this, std::memory_order_relaxed);
    node->thread = this_thread();
    forget_closed_tapes(array);
    node->sibling = std::exchange(array.node, node);
    node->previous = std::exchange(last_, node.get());
    return *node.leak();
  }

  static void forget_closed_tapes(Array& array) {
    while (array.node && array.node->tape.load(std::memory_order_acquire) == nullptr) {
      array.node = array.node->sibling;
    }
  }

  /// Stops recording, and adds to the gradient of a result.
  template <class V>
  void seed(const Array& result, V gradient) {
    recording_ = false;
    if (Node* node = node_of(result)) node->add_to_gradient(std::move(gradient));
  }

  /// Runs the gradient rules from the seeds back, and keeps the ops for other seeds.
  void sweep() {
    for (Node* node = last_; node != nullptr && node->rule; node = node->previous) {
      pass_back(*node);
      node->take_gradient();
    }
  }

  /// Runs the gradient rules from the seeds back, and frees each op's saved values behind it.
  /// `finished(node)` is called for an argument as soon as its last user has been passed.
  template <class Finished>
  void unwind(const Finished& finished) {
    recording_ = false;
    for (; last_ != nullptr && last_->rule; pop()) {
      pass_back(*last_);
      for (const Node::Input& input : last_->inputs) {
        if (input.node != nullptr && --input.node->users == 0 && !input.node->rule) {
          finished(*input.node);
        }
      }
    }
  }

 private:
  static void pass_back(Node& node) {
    if (!node.gradient.buffer) return;
    Backward pass(node);
    if (observers != nullptr) return pass_back_observed(node, pass);
    node.rule->backward(*node.rule, pass);
  }

  [[gnu::cold, gnu::noinline]] static void pass_back_observed(const Node& node, Backward& pass) {
    PoolVector<const Array*> read{&node.gradient};
    PoolVector<const Array*> written;
    for (const Node::Input& input : node.inputs) {
      read.push_back(input.is_tensor ? &input.saved : nullptr);
      if (input.node != nullptr) written.push_back(&input.node->gradient);
    }
    read.push_back(&node.output);
    observed({node.rule->name, read, true}, [&] {
      node.rule->backward(*node.rule, pass);
      return Arrays(written);
    });
  }

  [[gnu::noinline]] void pop() noexcept {
    const Shared<Node> node(last_);
    last_ = node->previous;
    node->tape.store(nullptr, std::memory_order_release);
    node->rule = {};
    PoolVector<Node::Input>().swap(node->inputs);
    node->output = {};
    node->gradient = {};
    node->remainder = {};
  }

  /// The tape owns a reference to each node, so that no chain of them is freed recursively.
  Node* last_ = nullptr;
  bool recording_ = true;
};

[[gnu::noinline]] inline bool is_tracked(const Node* node) {
  while (node != nullptr && Tape::recorder_of(*node) == nullptr) node = node->sibling.get();
  return node != nullptr;
}

/// Whether an op on `array` has to be recorded.
inline bool is_tracked(const Array& array) { return array.node && is_tracked(array.node.get()); }

[[gnu::noinline]] inline bool Backward::is_recorded() const {
  for (const Node::Input& input : node_.inputs) {
    if (is_tracked(input.saved)) return true;
  }
  return is_tracked(node_.gradient) || is_tracked(node_.output);
}

/// Records that `rule` made `output` from `inputs`, of which some may be null.
[[gnu::noinline]] inline void record_rule(const Shared<Rule>& rule, Keeps keeps, Array& output,
                                          Arrays inputs) {
  const auto record_on = [&](Tape& tape) {
    PoolVector<Node::Input> saved(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr) continue;
      saved[i].is_tensor = true;
      saved[i].node = tape.node_of(*inputs[i]);
      saved[i].saved.extents = inputs[i]->extents;
      if (keeps.input(i)) saved[i].saved = *inputs[i];
    }
    Node& node = tape.track(output);
    node.rule = rule;
    node.inputs = std::move(saved);
    for (const Node::Input& input : node.inputs) {
      if (input.node != nullptr) ++input.node->users;
    }
  };
  for (const Array* input : inputs) {
    if (input == nullptr) continue;
    for (const Node* node = input->node.get(); node != nullptr; node = node->sibling.get()) {
      Tape* tape = Tape::recorder_of(*node);
      if (tape != nullptr && tape->node_of(output) == nullptr) record_on(*tape);
    }
  }
  for (Node* node = output.node.get(); keeps.output && node != nullptr;
       node = node->sibling.get()) {
    node->output = output;
  }
}

}  // namespace tfdsl::detail
