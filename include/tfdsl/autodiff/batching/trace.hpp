#pragma once

// The ops that a function runs on the first sample. What depends on the sample is wrapped in a
// deferred buffer, so that no read of it outside an op goes unnoticed.

#include <atomic>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

#include "tfdsl/core/tape/op_trace.hpp"
#include "tfdsl/core/tape/tape.hpp"
#include "tfdsl/storage/generator.hpp"
#include "tfdsl/storage/stack.hpp"

namespace tfdsl::detail::batching {

/// Outlives its trace, as a sample may.
struct Verdict : Counted {
  /// Whether the function did something that its ops do not tell.
  std::atomic<bool> has_failed{false};
};

struct Sample : Deferred {
  /// It may be a sample of an outer trace.
  Shared<Buffer> inner;
  Shared<Verdict> verdict;
  std::size_t number = 0;
  /// How many ops that are running have it as an input.
  int loans = 0;

  static Shared<Buffer> read(const Deferred& self) {
    const auto& own = static_cast<const Sample&>(self);
    if (own.loans == 0) own.verdict->has_failed = true;
    return own.inner->data != nullptr ? own.inner
                                      : new_owner(static_cast<Deferred&>(*own.inner).densify());
  }
};

/// An input of a traced op, or a result.
struct Source {
  static constexpr std::size_t constant = ~std::size_t{0};

  /// Which of the values that differ between samples it is.
  std::size_t number = constant;
  /// For one of those it has no buffer, and its node says only whether it is differentiated.
  Array array;
};

struct Step {
  TracedOp op;
  PoolVector<Source> inputs;
  /// Its outputs are numbered from here.
  std::size_t first_output;
  std::size_t output_count;
};

/// For one sample.
struct Facts {
  Extents extents;
  DataType dtype;
  bool is_remote;
};

class Trace final : public OpTrace {
 public:
  Trace() : outer_(static_cast<Trace*>(std::exchange(open_trace, this))) {}
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() { close(); }

  /// Makes it the next of the values that differ between samples.
  void wrap(Array& array) {
    Shared<Buffer> buffer = make_pooled<Sample, Buffer>();
    auto& sample = static_cast<Sample&>(*buffer);
    sample.capacity = array.buffer->capacity;
    sample.dtype = array.buffer->dtype;
    sample.remote = array.buffer->remote;
    sample.is_sample = true;
    sample.make_dense = Sample::read;
    sample.verdict = verdict_;
    sample.number = values.size();
    values.push_back({array.extents, sample.dtype, sample.remote != nullptr});
    sample.inner = std::exchange(array.buffer, std::move(buffer));
  }

  [[nodiscard]] Source source_of(const Array& array) const {
    const Sample* const sample = own_sample(array);
    if (sample == nullptr) return {Source::constant, array};
    return {sample->number, {{}, array.node, array.extents}};
  }

  /// Whether the steps tell all that the function did.
  bool close() {
    if (std::exchange(is_open_, false)) open_trace = outer_;
    return !verdict_->has_failed && unseen_draws == draws_before_;
  }

  void enter(Arrays inputs) override {
    for (Trace* trace = this; trace != nullptr; trace = trace->outer_) {
      for (const Array* input : inputs) {
        Sample* const sample = input != nullptr ? trace->own_sample(*input) : nullptr;
        if (sample != nullptr) ++lent_.emplace_back(sample)->loans;
      }
    }
    // The op must not write over a constant, which its second run needs.
    if (!lent_.empty()) held_ = hold(inputs);
    open_trace = nullptr;
  }

  void leave() noexcept override {
    for (Sample* const sample : lent_) --sample->loans;
    lent_.clear();
    held_.clear();
    open_trace = this;
  }

  void note(const TracedOp& op, Arrays inputs, std::span<Array> outputs) override {
    if (lent_.empty() && !op.is_random) return;
    for (Array& output : outputs) {
      // It may be an input's own buffer, or rows whose indices are an input.
      static_cast<void>(output.bytes());
      while (output.buffer->is_sample)
        output.buffer = Shared<Buffer>(static_cast<Sample&>(*output.buffer).inner);
    }
    add_step(op, inputs, outputs);
  }

  void give_up() override {
    for (Trace* trace = this; trace != nullptr; trace = trace->outer_)
      trace->verdict_->has_failed = true;
  }

  PoolVector<Facts> values;
  PoolVector<Step> steps;

 private:
  [[nodiscard]] Sample* own_sample(const Array& array) const {
    for (Buffer* buffer = array.buffer.get(); buffer != nullptr && buffer->is_sample;) {
      auto* const sample = static_cast<Sample*>(buffer);
      if (sample->verdict.get() == verdict_.get()) return sample;
      buffer = sample->inner.get();
    }
    return nullptr;
  }

  void add_step(TracedOp op, Arrays inputs, std::span<Array> outputs) {
    if (outer_ != nullptr) outer_->add_step(op, inputs, outputs);
    bool differs = op.is_random;
    for (const Array* input : inputs)
      differs = differs || (input != nullptr && own_sample(*input) != nullptr);
    if (!differs || verdict_->has_failed) return;
    if (op.forward != nullptr && op.bytes > 0)
      op.op = std::memcpy(ops_.push(op.bytes), op.op, op.bytes);
    Step& step = steps.emplace_back(Step{op, {}, values.size(), outputs.size()});
    step.inputs.reserve(inputs.size());
    for (const Array* input : inputs)
      step.inputs.push_back(input != nullptr ? source_of(*input) : Source{});
    for (Array& output : outputs) wrap(output);
  }

  Shared<Verdict> verdict_ = make_pooled<Verdict>();
  Trace* outer_;
  bool is_open_ = true;
  std::uint64_t draws_before_ = unseen_draws;
  Stack ops_;
  PoolVector<Sample*> lent_;
  PoolVector<Array> held_;
};

}  // namespace tfdsl::detail::batching
