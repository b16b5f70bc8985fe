#pragma once

// Measuring and changing a model's gradients before a step. Only trainable fields count, and a
// gradient that is held as some rows stays so. float16 and bfloat16 gradients are changed in float.

#include <cmath>
#include <type_traits>

#include "tfdsl/autodiff/grad.hpp"
#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/machinery/unrounded.hpp"
#include "tfdsl/optim/settings.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl {
namespace detail {

template <class T>
formula::Number<Compute<T>> number_in(double value) {
  return {setting<T>(value)};
}

template <class T, class Device>
Value<T, Device> scaled(const char* op, const Value<T, Device>& x, double factor) {
  return mapped<formula::Multiply>(op, x, number_in<T>(factor));
}

/// `a * p + b * q`.
template <class T, class Device>
Value<T, Device> blended(const char* op, const Value<T, Device>& a, double p,
                         const Value<T, Device>& b, double q) {
  const auto rule = [](auto x, auto of_x, auto y, auto of_y) { return x * of_x + y * of_y; };
  return map_values<T, Device>(op, rule, a, number_in<T>(p), b, number_in<T>(q));
}

template <class C, class T, class Device>
Value<double, Device> sum_of_squares_in(const Value<T, Device>& x) {
  const auto square = [](auto each) {
    return formula::call<ForComplex<C, formula::SquaredDistance, formula::SquaredDifference>>(
        each, formula::zero);
  };
  return converted<double>(sum_to(map_untaped<C, Device>("norm", square, x), {}));
}

/// A scalar. The CPU sums in double only if a float overflows; a GPU would have to wait to know,
/// and `vmap` to ask each sample.
template <class T, class Device>
Value<double, Device> sum_of_squares(const Value<T, Device>& x) {
  if (SameDevice<Device, Cpu> && open_trace == nullptr) {
    auto total = sum_of_squares_in<Compute<T>>(x);
    const auto overflows = [](auto sum) { return formula::call<formula::IsInfinite>(sum); };
    if (!map_untaped<double, Device>("norm", overflows, total).element()) return total;
  }
  return sum_of_squares_in<ForComplex<T, std::complex<double>, double>>(x);
}

/// For a scalar `factor`.
template <class T, class Device>
Value<T, Device> scaled(const char* op, const Value<T, Device>& x,
                        const Value<double, Device>& factor) {
  const auto times = [](auto each, auto by) { return each * by; };
  return map_untaped<T, Device>(op, times, x, converted<Compute<T>>(factor));
}

/// `f(gradient)`, for an elementwise `f` that keeps zeros; of rows, only those are passed to it.
template <class V, class F>
V map_stored(const V& gradient, const F& f) {
  if (gradient.is_lazy_zero()) return gradient;
  if (!gradient.is_rows()) return f(gradient);
  Deferred::Rows rows = gradient.merged_rows();
  rows.values = f(V{{rows.values, {}, gradient.extents.with(0, rows.count)}}).buffer;
  return {gradient.with_rows({std::move(rows)})};
}

/// `f(values...)` for the trainable fields, of which none may be tracked.
template <class F, class... Ms>
void for_each_trained(const char* op, const F& f, Ms&... models) {
  const auto visit = [&]<class X>(const Field& field, X& first, auto&... others) {
    if constexpr (GradientCompatible<typename X::value_type>) {
      if (field.role() != Role::trainable) return;
      check_untracked(op, Access::value(first));
      (check_untracked(op, Access::value(others)), ...);
      (check_same_sizes(op, Access::value(first).extents, Access::value(others).extents), ...);
      f(Access::value(first), Access::value(others)...);
    }
  };
  for_each_field(visit, models...);
}

template <class G, class F>
Owned<G> map_gradients(const char* op, const G& gradients, const F& f) {
  Owned<G> result = independent_copy(gradients);
  const auto change = [&]<class T, class Device>(Value<T, Device>& gradient) {
    gradient = narrowed_gradient<T>(map_stored(widened_gradient(gradient), f));
  };
  for_each_trained(op, change, result);
  return result;
}

template <class G, class F>
void read_gradients(const char* op, const G& gradients, const F& f) {
  const auto read = [&](const auto& values) {
    f(values);
    return values;
  };
  const auto visit = [&]<class V>(const V& gradient) {
    if (is_half<typename V::Element> && keeps_floats(gradient)) {
      map_stored(widened_gradient(gradient), read);
    } else {
      map_stored(gradient, read);
    }
  };
  for_each_trained(op, visit, gradients);
}

template <class G, class Scalar = Value<double, TrainedDevice<G>>>
Scalar total_of_squares(const G& gradients) {
  auto total = Scalar::filled("global_norm", {}, 0);
  read_gradients("global_norm", gradients, [&](const auto& values) {
    total = mapped<formula::Add>("global_norm", total, Scalar::from(sum_of_squares(values)));
  });
  return total;
}

}  // namespace detail

namespace optim {

/// The root of the sum of the squares of all the gradients.
template <Differentiable G>
double global_norm(const G& gradients) {
  const auto total = detail::total_of_squares(gradients);
  if (detail::active_recorder != nullptr) detail::active_recorder->note_read("global_norm", total);
  return std::sqrt(total.element());
}

/// Whether no trainable field of `gradients` holds a NaN or an infinity. It also works under
/// `-ffast-math`.
template <Differentiable G>
bool all_finite(const G& gradients) {
  using namespace detail;
  using Flag = Value<bool, TrainedDevice<G>>;
  constexpr const char* name = "all_finite";
  auto holds = Flag::filled(name, {}, true);
  read_gradients(name, gradients, [&](const auto& values) {
    const auto own = fold<formula::And>(mapped<formula::IsFinite>(name, values),
                                        all_axes(values.extents.rank), true, {});
    holds = mapped<formula::And>(name, holds, Flag::from(own));
  });
  return holds.element();
}

/// Scaled down, if need be, to a `global_norm` of `limit`. Gradients that are not finite stay as
/// they are.
template <Differentiable G>
Gradients<G> clip_by_global_norm(const G& gradients, double limit) {
  using namespace detail;
  constexpr const char* name = "clip_by_global_norm";
  Require(name).positive("limit", limit);
  const auto share = [](auto squares, auto most) {
    const auto norm = formula::call<formula::Sqrt>(squares);
    return select(most < norm && formula::call<formula::IsFinite>(norm), most / norm, formula::one);
  };
  const auto factor = map_untaped<double, TrainedDevice<G>>(
      name, share, total_of_squares(gradients), formula::number(limit));
  if (SameDevice<TrainedDevice<G>, Cpu> && active_recorder == nullptr && open_trace == nullptr &&
      factor.element() == 1)
    return independent_copy(gradients);
  return map_gradients(name, gradients, [&]<class T, class Device>(const Value<T, Device>& values) {
    return scaled(name, values, Value<double, Device>::from(factor));
  });
}

/// With each element, or each part of a complex one, within [-limit, limit]. NaN stays.
template <Differentiable G>
Gradients<G> clip_by_value(const G& gradients, double limit) {
  using namespace detail;
  constexpr const char* name = "clip_by_value";
  Require(name).positive("limit", limit);
  return map_gradients(name, gradients, [&]<class T, class Device>(const Value<T, Device>& values) {
    auto high = number_in<T>(limit);
    if constexpr (is_complex<T>) high.value.imag(high.value.real());
    return mapped<ForComplex<T, formula::ClipParts, formula::Clip>>(
        name, values, decltype(high){-high.value}, high);
  });
}

/// `gradient + rate * weight`, as if `rate * weight^2 / 2` were in the loss. That is dense, and is
/// PyTorch's `weight_decay` for all but `AdamW`.
template <Differentiable M>
Gradients<M> with_weight_decay(const Gradients<M>& gradients, const M& model, double rate) {
  using namespace detail;
  constexpr const char* name = "with_weight_decay";
  Require(name).not_negative("rate", rate);
  Gradients<M> result = independent_copy(gradients);
  const auto add = [&]<class T, class Device>(Value<T, Device>& gradient,
                                              const Value<T, Device>& weight) {
    gradient = narrowed_gradient<T>(
        blended(name, widened_gradient(gradient), 1, converted<Compute<T>>(weight), rate));
  };
  for_each_trained(name, add, result, model);
  return result;
}

}  // namespace optim
}  // namespace tfdsl
