#pragma once

// Forward mode. An op's tangent is computed as soon as the op has run, from its gradient rule or
// from the op itself, so nothing is kept and no op needs a rule of its own.

#include <algorithm>
#include <cstddef>
#include <exception>
#include <utility>

#include "tfdsl/core/tape/tape.hpp"

namespace tfdsl::detail {

/// It has no buffer if it is zero.
inline Array tangent_of(const Tape& tape, const Array& value) {
  const Node* const node = tape.node_of(value);
  if (node == nullptr) return {};
  return {node->tangent.buffer, node->tangent.node, value.extents};
}

/// Stands for the tangent of an op whose gradient rule cannot be transposed, and for all that
/// follow from it. That is an error only if one of them is wanted in the end.
struct NoTangent : Deferred {
  std::exception_ptr error;

  static Shared<Buffer> raise(const Deferred& self) {
    std::rethrow_exception(static_cast<const NoTangent&>(self).error);
  }

  static bool is(const Array& tangent) {
    return tangent.is_deferred() && tangent.deferred().make_dense == raise;
  }
};

class TangentRule {
 public:
  /// A tape's `PushTangents`. The ops that give a tangent are seen only by older tapes.
  static void push(const Recording& op, Array& output, Arrays inputs, const Node* older) {
    struct Paused {
      PoolVector<Node*> nodes;
      ~Paused() {
        for (const Node* node : nodes) node->handle.tape()->set_recording(true);
      }
    } paused;
    for (Node* node = output.node.get(); node != older; node = node->sibling.get())
      paused.nodes.emplace_back(node)->handle.tape()->set_recording(false);
    std::ranges::sort(paused.nodes, [](const Node* a, const Node* b) {
      return a->handle.tape()->is_older_than(*b->handle.tape());
    });
    for (Node* const node : paused.nodes) {
      Tape& tape = *node->handle.tape();
      if (tape.push_tangents() != nullptr) {
        Array tangent = TangentRule(op, output, inputs, tape).apply();
        node->tangent.swap(tangent);
        node->space = op.space;
      }
      tape.set_recording(true);
    }
  }

 private:
  using Values = PoolVector<Array>;

  TangentRule(const Recording& op, const Array& output, Arrays inputs, const Tape& tape)
      : op_(op), output_(output), inputs_(inputs), tape_(tape) {
    tangents_.reserve(inputs.size());
    for (const Array* input : inputs)
      tangents_.push_back(input != nullptr ? tangent_of(tape, *input) : Array{});
  }

  Array apply() {
    if (std::ranges::none_of(tangents_,
                             [](const Array& own) { return static_cast<bool>(own.buffer); }))
      return {};
    if (const auto lost = std::ranges::find_if(tangents_, NoTangent::is); lost != tangents_.end())
      return *lost;
    switch (op_.slope) {
      case Slope::transposed: return try_transposed();
      case Slope::diagonal: return diagonal();
      case Slope::bilinear: return bilinear();
      case Slope::linear_in_first: return run_with(0);
      case Slope::linear_in_place: release_first(); break;
      case Slope::linear: break;
    }
    for (std::size_t i = 0; i < tangents_.size(); ++i) {
      if (!tangents_[i].buffer) tangents_[i] = op_.space->zeros(inputs_[i]->extents);
    }
    return run(tangents_);
  }

  [[nodiscard]] Values values() const {
    Values all;
    all.reserve(inputs_.size());
    for (const Array* input : inputs_) all.push_back(input != nullptr ? *input : Array{});
    return all;
  }

  Array run(Values& given) const {
    Array result;
    op_.forward(op_.rule.op, given, &result, nullptr);
    return result;
  }

  /// On one tangent in its input's place, with no bias.
  [[nodiscard]] Array run_with(std::size_t position) const {
    Values given = values();
    given[position] = tangents_[position];
    if (given.size() > 2) given[2] = op_.space->zeros(given[2].extents);
    return run(given);
  }

  /// If the op wrote over its first input, it may write over that one's tangent too.
  void release_first() const {
    const Array& first = *inputs_[0];
    if (first.buffer.get() != output_.buffer.get() || !tangents_[0].buffer) return;
    const Node* const own = tape_.node_of(first);
    for (const Shared<Node>* link = &first.node; link->is_only_owner(); link = &(*link)->sibling) {
      if (link->get() == own) return void((*link)->tangent = {});
    }
  }

  void add(Array& total, Array term) const {
    if (!term.buffer) return;
    total = total.buffer ? op_.space->add(std::move(total), std::move(term)) : std::move(term);
  }

  [[nodiscard]] Array stretched(const Array& x) const {
    return op_.space->stretch(x, output_.extents);
  }

  [[nodiscard]] Array bilinear() const {
    Array total;
    for (std::size_t i = 0; i < tangents_.size(); ++i) {
      if (tangents_[i].buffer) add(total, i < 2 ? run_with(i) : stretched(tangents_[i]));
    }
    return total;
  }

  /// Each input is taken at the output's sizes, so that its gradient is not summed.
  [[nodiscard]] Array diagonal() const {
    Array total;
    for (std::size_t i = 0; i < tangents_.size(); ++i) {
      if (!tangents_[i].buffer) continue;
      Values given = values();
      if (op_.keeps.input(i)) given[i] = stretched(given[i]);
      given[i].extents = output_.extents;
      pull_back(given, stretched(tangents_[i]), [i](std::size_t each) { return each == i; });
      add(total, std::move(given[i]));
    }
    return total;
  }

  [[nodiscard]] Array try_transposed() const {
#ifdef __cpp_exceptions
    try {
      return transposed();
    } catch (const ValueError&) {
      Array lost{make_pooled<NoTangent, Buffer>(), {}, output_.extents};
      lost.deferred().make_dense = NoTangent::raise;
      static_cast<NoTangent&>(*lost.buffer).error = std::current_exception();
      return lost;
    }
#else
    return transposed();
#endif
  }

  [[nodiscard]] Array transposed() const {
    Tape tape;
    Array cotangent = op_.space->zeros(output_.extents);
    Entry& argument = tape.track(cotangent);
    Values gradients = values();
    pull_back(gradients, cotangent,
              [this](std::size_t i) { return static_cast<bool>(tangents_[i].buffer); });
    tape.set_recording(false);
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      Entry* const entry = tangents_[i].buffer ? tape.entry_of(gradients[i]) : nullptr;
      if (entry == nullptr) continue;
      Array seed = tangents_[i];
      if (entry->gradient.buffer)
        seed = tape_.node_of(*inputs_[i])->space->add(entry->take_total(), std::move(seed));
      entry->gradient.swap(seed);
    }
    tape.unwind([](const Entry& /*argument*/) {});
    return argument.take_total();
  }

  /// Runs the gradient rule. Each input that is `wanted` becomes its gradient, or has no buffer.
  template <class Wanted>
  void pull_back(Values& given, Array gradient, const Wanted& is_wanted) const {
    Tape tape;
    PoolVector<const Array*> arrays(given.size());
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (inputs_[i] != nullptr) arrays[i] = &given[i];
      if (is_wanted(i)) tape.track(given[i]);
    }
    Array result = output_;
    tape.record(op_, result, arrays);
    Entry& entry = *tape.entry_of(result);
    if (op_.keeps.output) entry.output = tape.held(result);
    entry.gradient.swap(gradient);
    tape.unwind([](const Entry& /*argument*/) {});
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (is_wanted(i)) given[i] = tape.entry_of(given[i])->take_total();
    }
  }

  const Recording& op_;
  const Array& output_;
  Arrays inputs_;
  const Tape& tape_;
  Values tangents_;
};

}  // namespace tfdsl::detail
