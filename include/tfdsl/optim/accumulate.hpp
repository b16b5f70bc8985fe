#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "tfdsl/optim/gradients.hpp"
#include "tfdsl/optim/machinery/weighted.hpp"
#include "tfdsl/optim/minimize.hpp"

namespace tfdsl::optim {

/// Hands `inner` the mean of the gradients of every `count` calls, for a batch too large for
/// memory. float16 and bfloat16 gradients are summed in float.
template <std::move_constructible Inner>
class Accumulate {
 public:
  Accumulate(Inner optimizer, int count) : inner(std::forward<Inner>(optimizer)), count_(count) {
    Require(name).positive("count", count);
  }

  /// The batch has the weight 1. A call that throws is not counted.
  template <Differentiable M>
    requires Minimizer<Inner, std::remove_cvref_t<M>>
  StepOutcome operator()(M&& model, const Gradients<M>& gradients) {
    return step(model, gradients, 1);
  }

  /// The same optimizer, for a loss that is a mean over `samples`. The gradients of a batch of 0
  /// samples are not read, and a group of such batches takes no step.
  template <class Count>
    requires std::is_arithmetic_v<Count>
  [[nodiscard]] detail::WeightedStep<Accumulate> weighted(Count samples) {
    return {*this, static_cast<double>(samples)};
  }

  /// Steps on the mean of the pending gradients, as at the end of an epoch. With none, it returns
  /// `StepOutcome::skipped`.
  template <Differentiable M>
    requires Minimizer<Inner, std::remove_cvref_t<M>> && detail::is_writable<M>
  StepOutcome flush(M&& model) {
    using namespace detail;
    if (pending() == 0) return StepOutcome::skipped;
    Gradients<M> zeros = independent_copy(model);
    ModelView::of(zeros).each([](const Field& /*field*/, const Leaf& leaf) {
      *leaf.array = leaf.lazy_zeros(leaf.array->extents);
    });
    return step_on_mean(model, zeros, sums_, weight_);
  }

  /// How many calls have not yet reached `inner`.
  [[nodiscard]] int pending() const { return detail::unrecordable(pending_); }

  /// Drops their gradients.
  void reset() {
    detail::stop_recording("it resets an optimizer");
    pending_ = 0;
    weight_ = 0;
    sums_.clear();
  }

  /// The wrapped optimizer: a reference if the constructor deduced its type from an lvalue, and
  /// otherwise owned.
  Inner inner;

 private:
  using Sums = detail::PoolVector<detail::Array>;
  static constexpr const char* name = "Accumulate";

  friend struct detail::Access;
  friend class detail::WeightedStep<Accumulate>;

  void archive(auto& to) {
    to.kind(name);
    if (to.is_saving() && std::ranges::any_of(sums_, &detail::Array::is_deferred)) {
      detail::fail<ValueError>(
          "{}: sparse or unused gradients are pending; save when pending() is 0", name);
    }
    if (const auto calls = to.count("pending", pending_, count_ - 1)) {
      to.per_weight("sum", sums_, archive_weight(to, *calls) > 0 ? 1 : 0, true);
    }
    to.part("inner", inner);
  }

  /// A file has the weight only if that is not the number of calls.
  double archive_weight(auto& to, int calls) {
    if (to.is_saving() ? weight_ == calls : !to.has_number("weight")) {
      to.on_commit([this, calls] { weight_ = calls; });
      return calls;
    }
    const double weight = to.number("weight", weight_).value_or(calls);
    if (!detail::holds_finite(weight) || weight < 0 || (calls == 0 && weight > 0)) {
      detail::fail<FormatError>("load: {} pending batches cannot have the weight {}", calls,
                                weight);
    }
    return weight;
  }

  template <class M>
  StepOutcome step(M& model, const Gradients<M>& gradients, double weight) {
    // A float must hold the weight, its inverse, and their products with a gradient.
    Require(name).that(weight == 0 || (weight >= 1e-18 && weight <= 1e18), "a batch's weight",
                       "0 or in [1e-18, 1e18]", weight);
    Sums sums = weight > 0 ? sums_with(model, gradients, weight) : sums_;
    if (pending_ + 1 == count_) {
      Gradients<M> mean = detail::independent_copy(gradients);
      return step_on_mean(model, mean, sums, weight_ + weight);
    }
    detail::check_arena();
    sums_ = std::move(sums);
    weight_ += weight;
    ++pending_;
    return StepOutcome::taken;
  }

  template <class M>
  [[nodiscard]] Sums sums_with(const M& model, const Gradients<M>& gradients, double weight) const {
    using namespace detail;
    Sums sums;
    const auto add = [&]<class V>(const V& gradient, const Array& /*weight*/) {
      auto share = widened_gradient(gradient);
      if (weight != 1) {
        share = map_stored(share, [&](const auto& x) { return scaled(name, x, weight); });
      }
      sums.push_back(add_gradients(sum_for(gradient, sums_, sums.size(), weight_), share));
    };
    for_each_trained(name, add, gradients, model);
    if (weight_ > 0 && sums.size() != sums_.size()) refuse_change();
    return sums;
  }

  /// Overwrites the trainable fields of `mean`, and ends the group.
  template <class M>
  StepOutcome step_on_mean(M& model, Gradients<M>& mean, const Sums& sums, double weight) {
    using namespace detail;
    std::size_t position = 0;
    const auto divide = [&]<class T, class Device>(Value<T, Device>& gradient) {
      gradient = narrowed_gradient<T>(
          map_stored(sum_for(gradient, sums, position++, weight),
                     [&](const auto& x) { return scaled(name, x, 1 / weight); }));
    };
    for_each_trained(name, divide, mean);
    if (weight > 0 && position != sums.size()) refuse_change();
    // Other ranks, or an `Accumulate` within, may have samples where this has none.
    const StepOutcome outcome = weight > 0 || TakesBatchWeight<Inner>
                                    ? take_weighted_step(inner, weight / count_, model, mean)
                                    : StepOutcome::skipped;
    reset();
    return outcome;
  }

  /// Sums of the `weight` 0 are not held.
  template <class T, class Device, class Sum = detail::Value<detail::Compute<T>, Device>>
  static Sum sum_for(const detail::Value<T, Device>& gradient, const Sums& sums,
                     std::size_t position, double weight) {
    if (weight == 0) return {Sum::lazy_zeros(gradient.extents)};
    if (position >= sums.size() || sums[position].extents != gradient.extents ||
        sums[position].buffer->dtype != data_type<detail::Compute<T>>) {
      refuse_change();
    }
    return Sum::from(sums[position]);
  }

  [[noreturn]] static void refuse_change() {
    detail::fail<ShapeError>("{}: the model's tensors or their sizes changed between two calls",
                             name);
  }

  int count_;
  int pending_ = 0;
  /// Of the pending batches together.
  double weight_ = 0;
  /// Of each gradient times its batch's weight.
  Sums sums_;
};

/// A named optimizer is referred to, not copied.
template <std::move_constructible Inner>
Accumulate(Inner&&, int) -> Accumulate<Inner>;

}  // namespace tfdsl::optim
