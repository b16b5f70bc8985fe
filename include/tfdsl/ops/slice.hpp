#pragma once

// A range of one axis, and its opposite: more positions around one axis.

#include <type_traits>

#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

inline void check_range(const char* op, const Extents& whole, int axis, Index begin, Index size) {
  if (begin >= 0 && size >= 0 && begin <= whole[axis] && size <= whole[axis] - begin) return;
  fail<ValueError>("{}: {} positions from {} are outside axis {} of {}", op, size, begin, axis,
                   Sizes{whole});
}

template <class T, class Device>
Value<T, Device> sliced(const char* op, const Value<T, Device>& x, int axis, Index begin,
                        Index size) {
  check_range(op, x.extents, axis, begin, size);
  return size == x.extents[axis] ? x : extracted(op, x, slice_layout(x.extents, axis, begin, size));
}

inline void check_padding(const char* op, Index before, Index after) {
  if (before >= 0 && after >= 0 && before <= max_elements && after <= max_elements) return;
  fail<ValueError>("{}: padding must be in [0, 2^42], not {} and {}", op, before, after);
}

template <class T, class Device>
Value<T, Device> padded(const char* op, const Value<T, Device>& x, int axis, Index before,
                        Index after, const T& background = {}) {
  check_padding(op, before, after);
  if (before + after == 0) return x;
  const Extents whole = x.extents.with(axis, before + x.extents[axis] + after);
  checked_count(op, whole);
  return run(
      Embed<T, Device>{op, slice_layout(whole, axis, before, x.extents[axis]), whole, background},
      x);
}

template <class S, int Axis, Index Begin, Index Size>
inline constexpr bool holds_range =
    Begin >= 0 && Size >= 0 &&
    (!is_static_code(code_at<S, Axis>) || Begin + Size <= code_at<S, Axis>);

}  // namespace detail

/// `Begin` and `Size` are not negative, and `Begin + Size` is within the size of `Axis` if that is
/// static.
template <class S, int Axis, Index Begin, Index Size>
concept SliceInRange = detail::holds_range<S, Axis, Begin, Size>;

/// `size` positions from `begin` along `Axis`, which becomes `dynamic`.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto slice(const Tensor<T, S, Device>& x, IndexType auto begin, IndexType auto size) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, dynamic_code>>(
      sliced("slice", Access::value(x), wrap_axis(Axis, S::rank), to_index(begin), to_index(size)));
}

/// `Size` positions from `Begin` along `Axis`, which gets that static size.
template <int Axis, Index Begin, Index Size, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && SliceInRange<S, Axis, Begin, Size>
auto slice(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, Size>>(
      sliced("slice", Access::value(x), wrap_axis(Axis, S::rank), Begin, Size));
}

/// Adds positions that hold `value` at both ends of `Axis`, which becomes `dynamic`.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto pad(const Tensor<T, S, Device>& x, IndexType auto before, IndexType auto after,
         const detail::Canonical<T>& value = {}) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, dynamic_code>>(padded(
      "pad", Access::value(x), wrap_axis(Axis, S::rank), to_index(before), to_index(after), value));
}

/// The same, but a static size stays static.
template <int Axis, Index Before, Index After, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && (Before >= 0 && After >= 0)
auto pad(const Tensor<T, S, Device>& x, const detail::Canonical<T>& value = {}) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, scaled_code(code_at<S, Axis>, 1, Before + After)>>(
      padded("pad", Access::value(x), wrap_axis(Axis, S::rank), Before, After, value));
}

}  // namespace tfdsl
