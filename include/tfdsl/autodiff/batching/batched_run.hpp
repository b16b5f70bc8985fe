#pragma once

// Runs the steps of a trace on all the samples at once. They are ordinary ops, so the tapes, traces
// and recordings around a `vmap` need not know of it.

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>
#include <utility>

#include "tfdsl/autodiff/batching/moves.hpp"
#include "tfdsl/autodiff/batching/trace.hpp"

namespace tfdsl::detail::batching {

class BatchedRun final : Batch {
 public:
  BatchedRun(const MovesTable& moves, const Trace& trace, std::span<const Source> results,
             Index samples)
      : Batch(samples),
        moves_(moves),
        trace_(trace),
        results_(results),
        values_(trace.values.size()),
        uses_(trace.values.size()) {
    for (const Source& result : results) count_use(result);
    for (const auto& step : std::views::reverse(trace.steps)) {
      if (!is_needed(step)) continue;
      is_possible_ = is_possible_ && step.op.forward != nullptr;
      for (const Source& input : step.inputs) count_use(input);
    }
  }

  [[nodiscard]] bool is_possible() const { return is_possible_; }

  PoolVector<Array> run(std::span<const Array> arguments) {
    std::ranges::copy(arguments, values_.begin());
    for (const Step& step : trace_.steps) {
      if (is_needed(step)) run(step);
    }
    PoolVector<Array> all;
    for (const Source& result : results_) {
      Array value = take(result);
      all.push_back(moves_[value].stretch(value, of(result.array.extents)));
    }
    return all;
  }

 private:
  /// Past this many elements, an input is not copied for each sample.
  static constexpr Index most_stretched = 16'384;

  /// One with no output is a check.
  [[nodiscard]] bool is_needed(const Step& step) const {
    return step.output_count == 0 ||
           std::ranges::any_of(std::span(uses_).subspan(step.first_output, step.output_count),
                               [](std::size_t uses) { return uses > 0; });
  }

  void count_use(const Source& source) {
    const Array& array = source.array;
    bool fits = array.extents.rank < max_rank;
    if (source.number != Source::constant) {
      const Facts& facts = trace_.values[source.number];
      ++uses_[source.number];
      fits = fits && facts.extents.rank < max_rank &&
             facts.extents.count() == array.extents.count() &&
             moves_.find(facts.dtype, facts.is_remote) != nullptr;
    } else if (array.buffer) {
      fits = fits && moves_.find(array) != nullptr;
    }
    is_possible_ = is_possible_ && fits;
  }

  [[nodiscard]] Array with_sizes(Array x, const Extents& to) const {
    if (x.extents == to) return x;
    const Moves& own = moves_[x];
    return own.reshape(std::move(x), to);
  }

  /// Its last use takes it, so that an op may write over it.
  Array take(const Source& source) {
    if (source.number == Source::constant) return source.array;
    Array& kept = values_[source.number];
    Array value = --uses_[source.number] == 0 ? std::move(kept) : kept;
    if (!is_tracked(source.array)) value.node = {};
    return with_sizes(std::move(value), of(source.array.extents));
  }

  void run(const Step& step) {
    step_ = &step;
    inputs_.clear();
    for (const Source& input : step.inputs) inputs_.push_back(take(input));
    Array* const outputs = values_.data() + step.first_output;
    if (!step.op.forward(step.op.op, inputs_, outputs, this)) run_for_each_sample(outputs);
  }

  void run_for_each_sample(Array* outputs) const {
    PoolVector<PoolVector<Array>> rows(step_->output_count);
    PoolVector<Array> own(inputs_.size());
    for (Index position = 0; position < size(); ++position) {
      for (std::size_t i = 0; i < own.size(); ++i)
        own[i] = has(i) ? moves_[inputs_[i]].row(inputs_[i], position) : inputs_[i];
      step_->op.forward(step_->op.op, own, outputs, nullptr);
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(std::move(outputs[i]));
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (uses_[step_->first_output + i] > 0) outputs[i] = moves_.stack(rows[i]);
    }
  }

  [[nodiscard]] bool has(std::size_t input) const override {
    return input < inputs_.size() && step_->inputs[input].number != Source::constant;
  }

  [[nodiscard]] Extents sample(std::size_t input) const override {
    return step_->inputs[input].array.extents;
  }

  void reshape(std::size_t input, const Extents& to) override {
    inputs_[input] = with_sizes(std::move(inputs_[input]), to);
  }

  bool stretch(std::size_t count) override {
    count = std::min(count, inputs_.size());
    for (std::size_t i = 0; i < count; ++i) {
      if (!has(i) && sample(i).count() > most_stretched) return false;
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (!has(i)) inputs_[i] = moves_[inputs_[i]].stretch(inputs_[i], of(sample(i)));
    }
    return true;
  }

  void align(int rank) override {
    for (const Source& input : step_->inputs) rank = std::max(rank, input.array.extents.rank);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!has(i)) continue;
      Extents sizes = sample(i);
      while (sizes.rank < rank) sizes = sizes.splice(0, 0, extents_of(1));
      reshape(i, of(sizes));
    }
  }

  const MovesTable& moves_;
  const Trace& trace_;
  std::span<const Source> results_;
  PoolVector<Array> values_;
  PoolVector<std::size_t> uses_;
  bool is_possible_ = true;
  const Step* step_ = nullptr;
  PoolVector<Array> inputs_;
};

inline void add_sample(PoolVector<PoolVector<Array>>& rows, std::span<const Array> results,
                       Index position) {
  if (results.size() != rows.size()) {
    fail<ShapeError>("vmap: sample {} gave {} tensors, but the first gave {}", position,
                     results.size(), rows.size());
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (results[i].extents != rows[i][0].extents) {
      fail<ShapeError>("vmap: sample {} gave a tensor of sizes {}, but the first one of {}",
                       position, Sizes{results[i].extents}, Sizes{rows[i][0].extents});
    }
    rows[i].push_back(results[i]);
  }
}

/// `f(samples)` gives some tensors for one position of the first axis of the `arguments`. This
/// gives them for all positions, stacked. Fewer than `least_batch` are run in turn.
template <class F>
PoolVector<Array> over_samples(const MovesTable& moves, std::span<const Array> arguments,
                               const F& f, Index least_batch = 2) {
  const Index count = arguments[0].extents[0];
  const auto samples_at = [&](Index position) {
    PoolVector<Array> samples;
    for (const Array& all : arguments) {
      samples.push_back(count > 0 ? moves[all].row(all, position)
                                  : moves[all].zeros(all.extents.part(1, all.extents.rank)));
    }
    return samples;
  };
  PoolVector<Array> samples = samples_at(0);
  PoolVector<Array> results;
  if (count >= least_batch) {
    Trace trace;
    for (Array& sample : samples) trace.wrap(sample);
    results = f(samples);
    PoolVector<Source> sources;
    for (const Array& result : results) sources.push_back(trace.source_of(result));
    if (trace.close()) {
      BatchedRun run(moves, trace, sources, count);
      if (run.is_possible()) return run.run(arguments);
    }
  } else {
    results = f(samples);
  }

  PoolVector<PoolVector<Array>> rows;
  for (const Array& result : results) rows.push_back({result});
  for (Index position = 1; position < count; ++position) {
    results = f(samples_at(position));
    add_sample(rows, results, position);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Array& first = rows[i][0];
    results[i] = count > 0 ? moves.stack(rows[i])
                           : moves[first].zeros(first.extents.splice(0, 0, extents_of(0)));
  }
  return results;
}

}  // namespace tfdsl::detail::batching
