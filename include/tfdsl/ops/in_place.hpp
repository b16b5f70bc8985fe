#pragma once

// Writes into a tensor. If nothing shares it and no tape tracks it, their time depends only on what
// is written; otherwise they make a new tensor, and gradients flow as through `concat`.

#include <algorithm>
#include <utility>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
void write_slice(Value<T, Device>& x, int axis, Index begin, const Value<T, Device>& part) {
  const Index size = part.extents[axis];
  check_same_but_along("assign_slice", axis, x.extents, part.extents);
  check_range("assign_slice", x.extents, axis, begin, size);
  if (is_tracked(x) || is_tracked(part)) {
    x = joined(axis, sliced("assign_slice", x, axis, 0, begin), part,
               sliced("assign_slice", x, axis, begin + size, x.extents[axis] - begin - size));
    return;
  }
  const Array* const inputs[] = {&x, &part};
  const Observation observation({"assign_slice", inputs});
  const T* from = part.data();
  x.unshare(x);
  write_view(x.on, from, x.writable(), slice_layout(x.extents, axis, begin, size));
  observation.finish(Arrays{});
}

template <class T, class Device>
void append_rows(Value<T, Device>& x, const Value<T, Device>& rows) {
  check_same_but_along("append", 0, x.extents, rows.extents);
  if (is_tracked(x) || is_tracked(rows)) {
    x = joined(0, x, rows);
    return;
  }
  const Array* const inputs[] = {&x, &rows};
  const Observation observation({"append", inputs});
  const Extents grown = x.extents.with(0, x.extents[0] + rows.extents[0]);
  const Index count = x.extents.count();
  if (const Index needed = checked_count("append", grown);
      !x.is_exclusive() || x.buffer->capacity < needed) {
    auto larger = Value<T, Device>::make("append", extents_of(std::max(needed, 2 * count)));
    read_view(x.on, x.data(), row_major(x.extents), larger.writable());
    x.buffer = std::move(larger.buffer);
  }
  read_view(x.on, rows.data(), row_major(rows.extents), x.writable() + count);
  x.extents = grown;
  observation.finish(Arrays{});
}

template <class S, int Axis>
inline constexpr bool is_run_time_axis = is_axis_of<S, Axis> && !is_static_code(code_at<S, Axis>);

}  // namespace detail

/// The dimension of `S` at `Axis` is named or dynamic.
template <class S, int Axis>
concept SizedAtRunTime = detail::is_run_time_axis<S, Axis>;

/// Writes `part` over `x`, from position `begin` along `Axis`.
template <int Axis = 0, TensorType T, class S, class Device, class U, class Part, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && AxisInRange<S, Axis> &&
           OtherDimensionsAgree<Axis, S, Part>
void assign_slice(Tensor<T, S, Device>& x, IndexType auto begin, Tensor<U, Part, Other> part) {
  detail::write_slice(detail::Access::value(x), detail::wrap_axis(Axis, S::rank),
                      static_cast<Index>(begin), detail::Access::value(part));
}

/// Adds `rows` at the end of the first axis. Room is doubled when it runs out, as in a vector.
template <TensorType T, class S, class Device, class U, class Rows, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && SizedAtRunTime<S, 0> &&
           OtherDimensionsAgree<0, S, Rows>
void append(Tensor<T, S, Device>& x, Tensor<U, Rows, Other> rows) {
  detail::append_rows(detail::Access::value(x), detail::Access::value(rows));
}

}  // namespace tfdsl
