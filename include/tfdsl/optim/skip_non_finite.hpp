#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include "tfdsl/optim/gradients.hpp"
#include "tfdsl/optim/minimize.hpp"

namespace tfdsl::optim {

/// Keeps gradients with a NaN or an infinity from `inner`. After `most_in_a_row` such steps,
/// training has diverged, and the next one is a `ValueError`.
template <std::move_constructible Inner>
class SkipNonFinite {
 public:
  explicit SkipNonFinite(Inner minimizer, int most_in_a_row = 100)
      : inner(std::forward<Inner>(minimizer)), most_in_a_row_(most_in_a_row) {
    Require("SkipNonFinite").not_negative("most_in_a_row", most_in_a_row);
  }

  template <Differentiable M>
    requires Minimizer<Inner, std::remove_cvref_t<M>>
  StepOutcome operator()(M&& model, const Gradients<M>& gradients) {
    if (detail::Replicas::everywhere(inner, all_finite(gradients))) {
      const StepOutcome outcome = detail::take_step(inner, model, gradients);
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

  [[nodiscard]] std::int64_t skipped_count() const { return skipped_; }

  Inner inner;

 private:
  friend struct detail::Access;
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

/// A named minimizer is referred to, not copied.
template <std::move_constructible Inner>
SkipNonFinite(Inner&&, int = 0) -> SkipNonFinite<Inner>;

}  // namespace tfdsl::optim
