#pragma once

// How the weight of a batch reaches the optimizer that averages, through those around it.

#include <type_traits>

#include "tfdsl/optim/minimize.hpp"

namespace tfdsl::detail {

template <class Optimizer>
concept TakesBatchWeight =
    requires(Optimizer& optimizer) { optimizer.weighted(1.0).tfdsl_weight(); };

/// An optimizer that averages nothing has no use for the weight.
template <class Optimizer, class M, class G>
StepOutcome take_weighted_step(Optimizer& optimizer, [[maybe_unused]] double weight, M& model,
                               const G& gradients) {
  if constexpr (TakesBatchWeight<Optimizer>) {
    return optimizer.weighted(weight)(model, gradients);
  } else {
    return take_step(optimizer, model, gradients);
  }
}

/// What a wrapper's `weighted` returns: the same optimizer, for a batch of this weight.
template <class Wrapper>
class WeightedStep {
 public:
  WeightedStep(Wrapper& wrapper, double weight) : inner(wrapper), weight_(weight) {}

  template <Differentiable M>
    requires Minimizer<Wrapper, std::remove_cvref_t<M>>
  StepOutcome operator()(M&& model, const Gradients<M>& gradients) const {
    return inner.step(model, gradients, weight_);
  }

  [[nodiscard]] double tfdsl_weight() const { return weight_; }
  [[nodiscard]] Wrapper& tfdsl_whole() const { return inner; }

  Wrapper& inner;

 private:
  double weight_;
};

}  // namespace tfdsl::detail
