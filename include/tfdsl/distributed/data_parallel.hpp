#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include "tfdsl/data/batches.hpp"
#include "tfdsl/distributed/broadcast.hpp"
#include "tfdsl/distributed/rank_step.hpp"
#include "tfdsl/optim/machinery/weighted.hpp"
#include "tfdsl/optim/minimize.hpp"

namespace tfdsl::mpi {

/// Tunes how `DataParallel` groups gradients into messages.
struct DataParallelOptions {
  /// Gradients are sent when this many bytes of them are ready.
  Index bucket_bytes = Index{1} << 20U;
};

/// Hands `inner` the mean of all ranks' gradients, so that every rank takes the same step. If the
/// loss or the backward pass throws on one rank, the step throws on all, and changes nothing.
template <std::move_constructible Inner>
class DataParallel {
 public:
  /// The same optimizer, for a step in which this rank counts with a weight.
  class Weighted {
   public:
    /// Averages the gradients over all ranks, each with its weight, and passes the mean to the
    /// wrapped optimizer. Every rank must take part in the step.
    template <Differentiable M>
      requires Minimizer<Inner, std::remove_cvref_t<M>>
    StepOutcome operator()(M&& model, const Gradients<M>& gradients) const {
      detail::Exchange& exchange = *whole_->exchange_;
      const auto step = [&] {
        Gradients<M> mean = detail::independent_copy(gradients);
        exchange.finish(detail::ModelView::of(mean));
        const StepOutcome outcome =
            detail::take_weighted_step(whole_->inner, exchange.mean_weight(), model, mean);
        exchange.count_step();
        return outcome;
      };
      if (exchange.is_open()) return step();
      auto own = tfdsl_share().join(false);
      own.meet();
      return step();
    }

    [[nodiscard]] double tfdsl_weight() const { return weight_; }
    [[nodiscard]] DataParallel& tfdsl_whole() const { return *whole_; }

   private:
    friend DataParallel;
    friend struct detail::Replicas;

    Weighted(DataParallel& whole, double weight) : whole_(&whole), weight_(weight) {}

    [[nodiscard]] detail::Share tfdsl_share() const { return {*whole_->exchange_, weight_}; }

    DataParallel* whole_;
    double weight_;
  };

  /// It first gives every rank the `model` of rank 0, as `broadcast` does.
  template <Replicable M>
    requires Differentiable<M>
  DataParallel(const Communicator& world, Inner optimizer, M&& model,
               DataParallelOptions options = {})
      : inner(std::forward<Inner>(optimizer)),
        exchange_(std::make_unique<detail::Exchange>(*detail::Access::value(world), model,
                                                     options.bucket_bytes)) {
    detail::broadcast_model(exchange_->group(), detail::data_parallel_name, model, 0);
  }

  template <class M>
  DataParallel(const Communicator&&, Inner, M&&, DataParallelOptions = {}) = delete;

  /// All ranks count alike.
  template <Differentiable M>
    requires Minimizer<Inner, std::remove_cvref_t<M>>
  StepOutcome operator()(M&& model, const Gradients<M>& gradients) {
    return weighted(1)(std::forward<M>(model), gradients);
  }

  /// For a loss that is a mean over `samples`, which may differ between ranks, and be 0 on some.
  template <class Count>
    requires std::is_arithmetic_v<Count>
  [[nodiscard]] Weighted weighted(Count samples) {
    return {*this, static_cast<double>(samples)};
  }

  /// The wrapped optimizer: a reference if the constructor deduced its type from an lvalue, and
  /// otherwise owned.
  Inner inner;

 private:
  friend struct detail::Access;
  friend struct detail::Replicas;

  [[nodiscard]] detail::Share tfdsl_share() const { return {*exchange_, 1}; }

  /// As `inner` alone, so that any number of ranks, or a plain program, can resume the run.
  template <class Archive>
  auto archive(Archive& to) -> decltype(detail::Access::archive(inner, to)) {
    detail::Access::archive(inner, to);
  }

  std::unique_ptr<detail::Exchange> exchange_;
};

/// A named optimizer is referred to, not copied.
template <std::move_constructible Inner, class M>
DataParallel(const Communicator&, Inner&&, M&&, DataParallelOptions = {}) -> DataParallel<Inner>;

/// This rank's consecutive samples. The first ranks get one more if they do not divide evenly.
template <data::Dataset X>
auto shard(const Communicator& world, const X& samples) {
  const Index count = detail::count_samples("shard", samples);
  const auto start = [&](Index rank) {
    return rank * (count / world.size()) + std::min(rank, count % world.size());
  };
  const Index first = start(world.rank());
  return detail::take_samples<detail::Owned<X>>("shard", samples, first,
                                                start(world.rank() + 1) - first);
}

}  // namespace tfdsl::mpi
