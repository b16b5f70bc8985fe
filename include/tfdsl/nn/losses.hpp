#pragma once

// A loss never broadcasts a prediction against its target.

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/formula/activations.hpp"
#include "tfdsl/ops/cross_entropy.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/one_hot.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/softmax.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> dense_cross_entropy(const Value<T, Device>& logits,
                                     const Value<T, Device>& labels) {
  using C = Compute<T>;
  constexpr const char* name = "softmax_cross_entropy";
  check_same_sizes(name, logits.extents, labels.extents);
  // A class with no probability and no label costs 0, not 0 * inf.
  const auto term = [](auto log_p, auto label) {
    const auto is_void = equal(label, formula::zero) && !formula::call<formula::IsFinite>(log_p);
    return -(label * select(is_void, formula::zero, log_p));
  };
  const auto terms =
      map_values<C, Device>(name, term, softmax_of<true>(logits), cast_value<C>(labels));
  const int last = logits.extents.rank - 1;
  return cast_value<T>(summed(terms, axis_bit(last), logits.extents.part(0, last)));
}

template <class T, class Device>
Value<T, Device> squared_error(const Value<T, Device>& prediction, const Value<T, Device>& target) {
  using C = Compute<T>;
  constexpr const char* name = "mean_squared_error";
  check_same_sizes(name, prediction.extents, target.extents);
  const auto squared = [](auto a, auto b) { return formula::call<formula::Square>(a - b); };
  const auto squares =
      map_values<C, Device>(name, squared, cast_value<C>(prediction), cast_value<C>(target));
  return cast_value<T>(averaged(squares, all_axes(target.extents.rank), {}));
}

template <class Logits, class Other>
using PerRow = Decode<best_known(codes<Logits>.part(0, Logits::rank - 1), codes<Other, Logits>),
                      Logits, Other>;

template <class Logits, class Labels>
inline constexpr bool has_one_label_a_row =
    Logits::rank >= 1 && can_match(codes<Logits>.part(0, Logits::rank - 1), codes<Labels, Logits>);

}  // namespace detail

/// `Labels` is `Logits` without its last dimension.
template <class Logits, class Labels>
concept OneLabelPerRow = detail::has_one_label_a_row<Logits, Labels>;

/// `-log_softmax(logits)[label]` for each row: [..., classes] and [...] give [...]. A label outside
/// [0, classes) is a `ValueError`.
template <OneOf<FloatTypes> T, class Logits, class Device, OneOf<IntegerTypes> I, class Labels,
          class Other>
  requires SameDevice<Device, Other> && OneLabelPerRow<Logits, Labels>
auto sparse_softmax_cross_entropy(const Tensor<T, Logits, Device>& logits,
                                  const Tensor<I, Labels, Other>& labels) {
  using detail::Access;
  return Access::tensor<detail::PerRow<Logits, Labels>>(
      detail::sparse_cross_entropy(Access::value(logits), detail::indices_of(labels)));
}

/// `-sum<-1>(labels * log_softmax(logits))`, for labels that are probabilities.
template <OneOf<FloatTypes> T, class Logits, class Device, class U, class Labels, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<Logits, 1> &&
           ShapesAgree<Logits, Labels>
auto softmax_cross_entropy(const Tensor<T, Logits, Device>& logits,
                           const Tensor<U, Labels, Other>& labels) {
  using detail::Access;
  return Access::tensor<detail::PerRow<Logits, Labels>>(
      detail::dense_cross_entropy(Access::value(logits), Access::value(labels)));
}

/// `-label * log(sigmoid(logit)) - (1 - label) * log(1 - sigmoid(logit))` for each element, without
/// overflow.
template <OneOf<FloatTypes> T, class Logits, class Device, class U, class Labels, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ShapesAgree<Logits, Labels>
auto sigmoid_cross_entropy(const Tensor<T, Logits, Device>& logits,
                           const Tensor<U, Labels, Other>& labels) {
  using namespace detail;
  constexpr const char* name = "sigmoid_cross_entropy";
  check_same_sizes(name, Access::value(logits).extents, Access::value(labels).extents);
  return Access::tensor<typename Common<Logits, Labels>::type>(
      mapped<formula::SigmoidCrossEntropy>(name, Access::value(logits), Access::value(labels)));
}

/// `mean(square(prediction - target))` over all elements.
template <OneOf<FloatTypes> T, class Prediction, class Device, class U, class Target, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ShapesAgree<Prediction, Target>
Tensor<T, Shape<>, Device> mean_squared_error(const Tensor<T, Prediction, Device>& prediction,
                                              const Tensor<U, Target, Other>& target) {
  using detail::Access;
  return Access::tensor<Shape<>>(
      detail::squared_error(Access::value(prediction), Access::value(target)));
}

}  // namespace tfdsl
