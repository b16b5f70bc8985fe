#pragma once

// Sums and multiples of models. They are differentiated. Only trainable tensors take part: the
// rest of the result is that of the first model.

#include <type_traits>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/ops/arithmetic.hpp"

namespace tfdsl {

namespace detail {

/// `Function(tensor of model, rest...)`, where `rest` is a number or that tensor of another model.
template <class Function, class M, class... Rest>
Owned<M> map_model(const char* op, const M& model, const Rest&... rest) {
  Owned<M> result = independent_copy(model);
  const auto change = [&]<class X>(const Field& field, X& own, const auto&... other) {
    using T = typename X::value_type;
    if constexpr (GradientCompatible<T>) {
      if (field.role() != Role::trainable) return;
      auto& value = Access::value(own);
      if constexpr (sizeof...(other) == 0) {
        value = mapped<Function>(op, value, lower<T>(op, rest)...);
      } else {
        if (((own.dims() != other.dims()) || ...)) {
          fail<ShapeError>("{}: {} has sizes {} in one model and {} in the other", op,
                           describe(field), Sizes{value.extents},
                           Sizes{Access::value(other).extents}...);
        }
        value = mapped<Function>(op, value, Access::value(other)...);
      }
    }
  };
  if constexpr ((is_number<Rest> && ...)) {
    for_each_field(change, result);
  } else {
    for_each_field(change, result, rest...);
  }
  return result;
}

}  // namespace detail

/// A struct, a container or a tuple that is a `Model`, whose trainable tensors all have gradients.
template <class M>
concept ModelOfFloats = Model<M> && detail::TreeOf<M>::kind >= detail::Kind::optional &&
                        detail::has_weights_among<M, FractionalTypes>;

/// The same type, or a `std::tie` of the same parts.
template <class Other, class M>
concept SameModelAs = std::is_same_v<detail::Owned<Other>, detail::Owned<M>>;

/// A built-in integer or floating-point type other than `bool`, by which a model can be scaled.
template <class X>
concept PlainNumber = std::is_arithmetic_v<X> && !std::is_same_v<X, bool>;

template <ModelOfFloats M, SameModelAs<M> Other>
detail::Owned<M> operator+(const M& a, const Other& b) {
  return detail::map_model<detail::formula::Add>("add", a, b);
}

template <ModelOfFloats M, SameModelAs<M> Other>
detail::Owned<M> operator-(const M& a, const Other& b) {
  return detail::map_model<detail::formula::Subtract>("subtract", a, b);
}

template <ModelOfFloats M>
detail::Owned<M> operator-(const M& model) {
  return detail::map_model<detail::formula::Negate>("negate", model);
}

template <ModelOfFloats M, PlainNumber Number>
detail::Owned<M> operator*(const M& model, Number factor) {
  return detail::map_model<detail::formula::Multiply>("multiply", model, factor);
}

template <ModelOfFloats M, PlainNumber Number>
detail::Owned<M> operator*(Number factor, const M& model) {
  return model * factor;
}

template <ModelOfFloats M, PlainNumber Number>
detail::Owned<M> operator/(const M& model, Number divisor) {
  return detail::map_model<detail::formula::Divide>("divide", model, divisor);
}

// These write into the cells of `Variable`s, and change nothing if they throw.

template <ModelOfFloats M, SameModelAs<M> Other>
M& operator+=(M& a, const Other& b) {
  detail::assign_fields(a, a + b);
  return a;
}

template <ModelOfFloats M, SameModelAs<M> Other>
M& operator-=(M& a, const Other& b) {
  detail::assign_fields(a, a - b);
  return a;
}

template <ModelOfFloats M, PlainNumber Number>
M& operator*=(M& model, Number factor) {
  detail::assign_fields(model, model * factor);
  return model;
}

template <ModelOfFloats M, PlainNumber Number>
M& operator/=(M& model, Number divisor) {
  detail::assign_fields(model, model / divisor);
  return model;
}

}  // namespace tfdsl
