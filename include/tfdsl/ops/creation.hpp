#pragma once

// In all of these, `sizes...` are the named and dynamic dimensions of `S`, in order.

#include <array>
#include <cstddef>
#include <iterator>
#include <string>
#include <type_traits>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/core/tensor_data.hpp"

namespace tfdsl {
namespace detail {

template <class S, class... Sizes>
Extents extents_for(Sizes... sizes) {
  return with_sizes(codes<S>, extents_of(sizes...));
}

/// The sizes of `dims` if its one run-time dimension is such that it holds `count` elements.
inline Extents infer_size(const char* op, const Extents& dims, Index count) {
  const Index known = checked_count(op, with_sizes(dims, extents_of(1)));
  if (known == 0 || count % known != 0) {
    fail<ShapeError>("{}: cannot infer the size at which {} holds {} values", op, Sizes{dims, true},
                     count);
  }
  return with_sizes(dims, extents_of(count / known));
}

/// With no sizes given, a single run-time one is such that it holds `count` elements.
template <class S, class... Sizes>
Extents extents_holding(const char* op, Index count, Sizes... sizes) {
  const bool is_inferred = sizeof...(Sizes) == 0 && count_run_time(codes<S>) == 1;
  return is_inferred ? infer_size(op, codes<S>, count) : extents_for<S>(sizes...);
}

template <class T, class S, class Values, class... Sizes>
auto make_constant(const Values& values, Sizes... sizes) {
  const Extents extents = extents_holding<S>("constant", std::ssize(values), sizes...);
  return Access::tensor<Normal<S>>(copy_values<Canonical<T>>("constant", extents, values));
}

template <class T, class S, class Device>
auto filled_like(const char* op, const Tensor<T, S, Device>& x, const Canonical<T>& value) {
  return Access::tensor<Normal<S>>(
      Value<Canonical<T>, Device>::filled(op, Access::value(x).extents, value));
}

template <class S, std::size_t Given>
inline constexpr bool has_sizes_or_one_to_infer =
    has_that_many_run_time_sizes<S, Given> || (Given == 0 && has_that_many_run_time_sizes<S, 1>);

}  // namespace detail

/// A size is given for each run-time dimension of `S`, or there is only one, which is inferred.
template <class S, std::size_t Given>
concept SizesGivenOrInferable = detail::has_sizes_or_one_to_infer<S, Given>;

/// A tensor with `value` in every element. `sizes...` are the named and dynamic dimensions of `S`,
/// in order.
template <TensorType T, ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto fill(const std::type_identity_t<T>& value, Sizes... sizes) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::Value<detail::Canonical<T>, Device>::filled("fill", detail::extents_for<S>(sizes...),
                                                          value));
}

/// A tensor of zeros; for strings and other objects, of their empty value. `sizes...` are the named
/// and dynamic dimensions of `S`, in order.
template <TensorType T, ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto zeros(Sizes... sizes) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::Value<detail::Canonical<T>, Device>::filled("zeros", detail::extents_for<S>(sizes...),
                                                          {}));
}

/// A tensor of ones, or of `true`. `sizes...` are the named and dynamic dimensions of `S`, in
/// order.
template <OneOf<PlainTypes> T, ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto ones(Sizes... sizes) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::Value<detail::Canonical<T>, Device>::filled("ones", detail::extents_for<S>(sizes...),
                                                          static_cast<T>(1)));
}

template <TensorType T, class S, class Device>
auto zeros_like(const Tensor<T, S, Device>& x) {
  return detail::filled_like("zeros_like", x, {});
}

/// A tensor of ones with the dtype, shape and device of `x`.
template <OneOf<PlainTypes> T, class S, class Device>
auto ones_like(const Tensor<T, S, Device>& x) {
  return detail::filled_like("ones_like", x, static_cast<T>(1));
}

/// A tensor of rank 0 that holds `value`. A string literal gives a `std::string` tensor.
template <TensorType T, DeviceType Device = Cpu>
auto scalar(const T& value) {
  return tfdsl::fill<T, Shape<>, Device>(value);
}

template <std::same_as<char> Char>
auto scalar(const Char* text) {
  return scalar(std::basic_string<Char>(text));
}

/// From row-major values in braces, whose count the compiler checks where it can.
template <TensorType T, ShapeType S, std::size_t Count, IndexType... Sizes>
  requires HoldsThatManyValues<S, Count> && SizesGivenOrInferable<S, sizeof...(Sizes)>
auto constant(const std::type_identity_t<T> (&values)[Count], Sizes... sizes) {
  return detail::make_constant<T, S>(values, sizes...);
}

/// From row-major values in a vector, a span or another container.
template <TensorType T, ShapeType S, ValuesOf<T> Values = std::array<T, 0>, IndexType... Sizes>
  requires SizesGivenOrInferable<S, sizeof...(Sizes)> && (!std::is_array_v<Values>)
auto constant(const Values& values, Sizes... sizes) {
  return detail::make_constant<T, S>(values, sizes...);
}

}  // namespace tfdsl
