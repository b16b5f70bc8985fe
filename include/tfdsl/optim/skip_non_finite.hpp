#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tfdsl/optim/gradients.hpp"
#include "tfdsl/optim/machinery/weighted.hpp"
#include "tfdsl/optim/minimize.hpp"

namespace tfdsl::optim {

/// Keeps gradients with a NaN or an infinity from `inner`. After `most_in_a_row` such steps,
/// training has diverged, and the next one is a `ValueError`.
template <std::move_constructible Inner>
class SkipNonFinite {
 public:
  explicit SkipNonFinite(Inner optimizer, int most_in_a_row = 100)
      : inner(std::forward<Inner>(optimizer)), most_in_a_row_(most_in_a_row) {
    Require("SkipNonFinite").not_negative("most_in_a_row", most_in_a_row);
  }

  /// Calls `inner` and returns its outcome if all gradients are finite. Otherwise it leaves the
  /// model unchanged and returns `StepOutcome::skipped`.
  template <Differentiable M>
    requires Minimizer<Inner, std::remove_cvref_t<M>>
  StepOutcome operator()(M&& model, const Gradients<M>& gradients) {
    return step(model, gradients, 1);
  }

  /// Passes the weight of a batch on to an `Accumulate` or a `DataParallel`.
  template <class Count>
    requires std::is_arithmetic_v<Count> && detail::TakesBatchWeight<Inner>
  [[nodiscard]] detail::WeightedStep<SkipNonFinite> weighted(Count samples) {
    return {*this, static_cast<double>(samples)};
  }

  /// How many steps in total were skipped because their gradients were not finite.
  [[nodiscard]] std::int64_t skipped_count() const { return detail::unrecordable(skipped_); }

  /// The wrapped optimizer: a reference if the constructor deduced its type from an lvalue, and
  /// otherwise owned.
  Inner inner;

 private:
  friend struct detail::Access;
  friend class detail::WeightedStep<SkipNonFinite>;

  template <class M>
  StepOutcome step(M& model, const Gradients<M>& gradients, double weight) {
    if (detail::Replicas::everywhere(inner, weight == 0 || all_finite(gradients))) {
      const StepOutcome outcome = detail::take_weighted_step(inner, weight, model, gradients);
      in_a_row_ = 0;
      return outcome;
    }
    if (in_a_row_ == most_in_a_row_) {
      detail::fail<ValueError>("SkipNonFinite: the gradients of {} steps in a row were not finite",
                               std::int64_t{in_a_row_} + 1);
    }
    ++in_a_row_;
    ++skipped_;
    return StepOutcome::skipped;
  }

  void archive(auto& to) {
    to.kind("SkipNonFinite");
    to.count("in_a_row", in_a_row_, most_in_a_row_);
    to.count("skipped_count", skipped_);
    to.part("inner", inner);
  }

  int most_in_a_row_;
  int in_a_row_ = 0;
  std::int64_t skipped_ = 0;
};

/// A named optimizer is referred to, not copied.
template <std::move_constructible Inner>
SkipNonFinite(Inner&&, int = 0) -> SkipNonFinite<Inner>;

}  // namespace tfdsl::optim
