#pragma once

// The ways to make a tensor that <tfdsl/array.hpp> adds. `sizes...` are the named and dynamic
// dimensions, in order.

#include <cmath>
#include <type_traits>

#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/triangle.hpp"

namespace tfdsl {
namespace detail {

/// `element(0), element(1), ...` in row-major order, computed on the host in double.
template <class T, class Device, class Element>
Value<T, Device> tabulated(const char* op, const Extents& sizes, const Element& element) {
  const auto all = Value<double, Cpu>::make(op, sizes);
  for (Index i = 0, count = sizes.count(); i < count; ++i) all.writable()[i] = element(i);
  return Value<T, Device>::from(converted<T>(all));
}

/// Zero but for the main diagonals of the last two axes.
template <class T, class Device>
Value<T, Device> with_diagonals(const char* op, const Value<T, Device>& diagonals,
                                const Extents& whole) {
  checked_count(op, whole);
  return run(Embed<T, Device>{op, diagonal_layout(whole), whole}, diagonals);
}

template <class T, class Device>
Value<T, Device> identities(const char* op, const Extents& whole) {
  checked_count(op, whole);
  return with_diagonals(
      op, Value<T, Device>::filled(op, diagonal_layout(whole).extents, static_cast<T>(1)), whole);
}

}  // namespace detail

/// `Count` evenly spaced values, of which the first and the last are those given.
template <OneOf<FloatTypes> T, auto Count, DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Count> && OneSizePerRunTimeDimension<Shape<Count>, sizeof...(Sizes)>
auto linspace(double first, double last, Sizes... sizes) {
  using namespace detail;
  const Extents count = extents_for<Shape<Count>>(sizes...);
  const double span = last - first;
  const auto steps = static_cast<double>(count[0] - 1);
  const auto element = [&](Index i) {
    if (i == 0 || i == count[0] - 1) return i == 0 ? first : last;
    return holds_finite(span * static_cast<double>(count[0]))
               ? first + span * static_cast<double>(i) / steps
               : std::lerp(first, last, static_cast<double>(i) / steps);
  };
  return Access::tensor<Normal<Shape<Count>>>(tabulated<T, Device>("linspace", count, element));
}

/// The identity matrix.
template <OneOf<PlainTypes> T, auto Size, DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Size> && OneSizePerRunTimeDimension<Shape<Size>, sizeof...(Sizes)>
auto eye(Sizes... sizes) {
  using namespace detail;
  const Index size = extents_for<Shape<Size>>(sizes...)[0];
  return Access::tensor<Normal<Shape<Size, Size>>>(
      identities<Canonical<T>, Device>("eye", extents_of(size, size)));
}

/// Ones on the main diagonal of a matrix that need not be square.
template <OneOf<PlainTypes> T, auto Rows, auto Columns, DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Rows> && Dimension<Columns> &&
           OneSizePerRunTimeDimension<Shape<Rows, Columns>, sizeof...(Sizes)>
auto eye(Sizes... sizes) {
  using S = Shape<Rows, Columns>;
  return detail::Access::tensor<detail::Normal<S>>(
      detail::identities<detail::Canonical<T>, Device>("eye", detail::extents_for<S>(sizes...)));
}

/// A tensor with `value` in every element, and the dtype, shape and device of `x`.
template <TensorType T, class S, class Device>
auto fill_like(const Tensor<T, S, Device>& x, const std::type_identity_t<T>& value) {
  return detail::filled_like("fill_like", x, value);
}

}  // namespace tfdsl
