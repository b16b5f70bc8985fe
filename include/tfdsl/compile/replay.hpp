#pragma once

// Runs a linked script. Its pointers are set again only where memory has moved.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/compile/linking.hpp"
#include "tfdsl/compile/signature.hpp"

namespace tfdsl::detail::plan {

class Replay : Linked {
 public:
  Replay() = default;
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() = default;

  /// For the script that `link` is given.
  using Linked::memory;
  using Linked::workspace_bytes;

  void link(Script& script) {
    Linker(*this, {step_call<&Replay::join_step>, step_call<&Replay::take_step>}).link(script);
  }

  /// Those of the arguments that shared a buffer still do.
  [[nodiscard]] bool suits(const Signature& signature) const {
    return std::ranges::all_of(twins, [&](const std::pair<int, int>& pair) {
      return leaf(signature, pair.first).buffer.get() == leaf(signature, pair.second).buffer.get();
    });
  }

  /// One run. It lets go of every buffer when it ends.
  class Run {
   public:
    Run(Replay& replay, const Signature& signature) : replay_(replay) {
      replay.signature_ = &signature;
    }
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run() {
      for (Step& step : replay_.steps) step.joined = {};
      for (Base* const base : replay_.transient) base->buffer = {};
    }

    /// False, with nothing changed, if a value was not what the recording relied on.
    [[nodiscard]] bool calls() const { return replay_.run_calls(); }

    /// For each tensor of the result in turn.
    Shared<Buffer> next_result() {
      const Supply& supply = replay_.end.results[next_++];
      return supply.is_last ? std::move(replay_.bases[supply.slot].buffer)
                            : replay_.buffer_of(supply);
    }

   private:
    Replay& replay_;
    std::size_t next_ = 0;
  };

 private:
  static Array& leaf(const Signature& signature, int position) {
    return *signature.leaves[static_cast<std::size_t>(position)];
  }

  void bind(Base& input) const {
    const Array& array = leaf(*signature_, input.leaf);
    input.point_at(array.buffer->data);
    if (input.is_held) input.buffer = array.buffer;
  }

  bool run_calls() {
    const Signature& signature = *signature_;
    for (Base* const input : inputs) bind(*input);
    for (Base* const own : made) {
      own->buffer = own->allocate(own->capacity);
      own->point_at(own->buffer->data);
    }
    for (std::size_t i = 0; i < end.generators.size(); ++i)
      *end.generators[i].first = *signature.generators[i];
    if (may_be_abandoned || observers != nullptr) {
      if (!run_carefully()) return false;
    } else {
      for (const auto [run, job] : calls) run(job);
    }
    assign(end.assignments);
    for (std::size_t i = 0; i < end.generators.size(); ++i) {
      const StreamSource& last = end.generators[i].last;
      if (last.origin != nullptr) *signature.generators[i] = last.get();
    }
    return true;
  }

  [[gnu::noinline, nodiscard]] bool run_carefully() const {
    const Generator before = default_generator.get();
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (observers != nullptr && labels[i].name != nullptr ? run_observed(calls[i], labels[i])
                                                            : calls[i].run(calls[i].job))
        continue;
      if (splits_default) default_generator.set(before);
      return false;
    }
    return true;
  }

  /// An observer is shown its operands as so many bytes.
  [[gnu::cold]] static bool run_observed(const Call& call, const Label& label) {
    const Shared<Buffer> bytes = allocate<std::uint8_t>(On<Cpu>{}, 0);
    bytes->remote = label.remote;
    const Array read{bytes, {}, extents_of(label.read)};
    const Array* const inputs[] = {&read};
    bool holds = true;
    observed({label.name, inputs, label.is_backward}, [&] {
      holds = call.run(call.job);
      return Array{bytes, {}, extents_of(label.written)};
    });
    return holds;
  }

  [[nodiscard]] Shared<Buffer> buffer_of(const Supply& supply) const {
    if (supply.slot != none) return bases[supply.slot].buffer;
    PoolVector<Deferred::Rows> rows;
    for (const auto& [indices, values, count] : supply.rows)
      rows.push_back({bases[indices].buffer, bases[values].buffer, count});
    return supply.sparse.with_rows(std::move(rows)).buffer;
  }

  void assign(std::span<const Assignment> assignments) const {
    for (const auto& [position, value] : assignments) {
      Array& array = leaf(*signature_, position);
      array.buffer = buffer_of(value);
      array.node = {};
    }
  }

  /// Lends the weights to a step's shell.
  struct Loan {
    const Signature& signature;
    Step& step;

    Loan(const Signature& lender, Step& borrower) : signature(lender), step(borrower) { swap(); }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      swap();
      for (const Step::Field& field : step.fields) field.gradient->buffer = {};
      step.joined = {};
    }

    void swap() const {
      for (const Step::Field& field : step.fields)
        std::swap(*field.weight, leaf(signature, field.leaf));
    }
  };

  [[nodiscard]] Stepper stepper_of(const Step& step) const {
    return {signature_->arguments[step.argument].address, step.weight};
  }

  template <void (Replay::*Take)(int step)>
  static bool step_call(void* job) {
    const auto& [linked, step] = *static_cast<const StepJob*>(job);
    (static_cast<Replay*>(linked)->*Take)(step);
    return true;
  }

  void join_step(int number) {
    Step& step = steps[number];
    step.joined = step.recipe->join(stepper_of(step));
  }

  void take_step(int number) {
    Step& step = steps[number];
    assign(step.before);
    bool is_taken = false;
    {
      const Loan loan(*signature_, step);
      for (const Step::Field& field : step.fields) field.gradient->buffer = buffer_of(field.slope);
      is_taken = step.recipe->take(stepper_of(step), step.joined.get(), *step.shells, step.ready);
    }
    for (const Step::Field& field : step.fields) {
      if (is_taken && field.next_state)
        leaf(*signature_, field.leaf).buffer = buffer_of(*field.next_state);
      if (leaf(*signature_, field.leaf).extents != field.weight->extents)
        fail<ShapeError>(
            "compile: an optimizer changed the sizes of a weight, which it did not when it was "
            "recorded");
    }
    for (Base* const input : stepped) {
      if (input->step != number) continue;
      Array& weight = leaf(*signature_, input->leaf);
      if (weight.is_deferred()) weight.buffer = new_owner(weight.deferred().densify());
      bind(*input);
    }
  }

  const Signature* signature_ = nullptr;
};

}  // namespace tfdsl::detail::plan
