#pragma once

#include "tfdsl/formula/activations.hpp"
#include "tfdsl/nn/losses/reduction.hpp"

namespace tfdsl {
namespace detail::formula {

struct BinaryCrossEntropy {
  static auto bounded(auto logarithm) {
    return select(logarithm < number(-100), number(-100), logarithm);
  }
  static auto define(auto p, auto label, auto weight) {
    return -weight * (label * bounded(call<Log>(p)) + (one - label) * bounded(call<Log1p>(-p)));
  }
};

struct WeightedSigmoidCrossEntropy {
  static auto define(auto logit, auto label, auto weight, auto of_positives) {
    return weight * (call<Gated>(call<Softplus>(-logit), of_positives * label) +
                     call<Gated>(call<Softplus>(logit), one - label));
  }
};

struct RelativeEntropy {
  static auto define(auto log_p, auto target) {
    return select(equal(target, zero), zero, target * (call<Log>(target) - log_p));
  }
};

}  // namespace detail::formula

/// `-weight * (label * log(p) + (1 - label) * log(1 - p))`. A logarithm is at least -100, and has
/// no slope there. A probability outside [0, 1] gives NaN.
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class S, class Device, class U,
          class Labels, class Other, NumberOrBroadcastsTo<T, S, Device> Weight = double>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ShapesAgree<S, Labels>
auto binary_cross_entropy(const Tensor<T, S, Device>& probabilities,
                          const Tensor<U, Labels, Other>& labels, const Weight& weight = 1) {
  return detail::elementwise_loss<Kind, detail::formula::BinaryCrossEntropy>(
      "binary_cross_entropy", probabilities, labels, weight);
}

/// The same for `p = sigmoid(logit)`, without overflow or a bound. `positive_weight` multiplies
/// only the term of `label`.
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class S, class Device, class U,
          class Labels, class Other, NumberOrBroadcastsTo<T, S, Device> Weight = double,
          NumberOrBroadcastsTo<T, S, Device> PositiveWeight = double>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ShapesAgree<S, Labels>
auto binary_cross_entropy_with_logits(const Tensor<T, S, Device>& logits,
                                      const Tensor<U, Labels, Other>& labels,
                                      const Weight& weight = 1,
                                      const PositiveWeight& positive_weight = 1) {
  return detail::elementwise_loss<Kind, detail::formula::WeightedSigmoidCrossEntropy>(
      "binary_cross_entropy_with_logits", logits, labels, weight, positive_weight);
}

/// `sum<-1>(target * (log(target) - log_probabilities))` for each row, where a target of 0 costs 0.
/// The mean is over the rows, which for a matrix is PyTorch's "batchmean".
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class S, class Device, class U,
          class Target, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<S, 1> &&
           ShapesAgree<S, Target>
auto kl_divergence(const Tensor<T, S, Device>& log_probabilities,
                   const Tensor<U, Target, Other>& target) {
  using namespace detail;
  return reduced_loss<Kind>(
      tfdsl::sum<-1>(elementwise_loss<Reduction::none, formula::RelativeEntropy>(
          "kl_divergence", log_probabilities, target)));
}

}  // namespace tfdsl
