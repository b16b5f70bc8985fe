#pragma once

// Writes into a tensor. If nothing shares it, their time depends only on what is written, and so
// does that of their gradients. Otherwise they first make a copy.

#include <algorithm>
#include <utility>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {
namespace detail {

/// For values that no tape tracks. Observers are shown no output, which would be all of `x`.
template <class Op, class V>
void run_in_place(const Op& op, V& x, const V& part) {
  if (open_trace != nullptr) return void(x = run(op, x, part));
  const Array* const inputs[] = {&x, &part};
  observed({op.name, inputs}, [&] {
    x = op.forward(x, part);
    return Arrays{};
  });
}

/// Gives an op's first input a gradient that was the result's, with the remainder of its sum.
template <class V>
void hand_on(Backward& pass, V gradient, Remainder remainder) {
  if (!pass.remainder_of(0).buffer) pass.remainder_of(0) = std::move(remainder);
  pass.give(0, std::move(gradient));
}

template <class T, class Device>
struct Overwrite {
  using V = Value<T, Device>;
  static constexpr const char* name = "assign_slice";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear_in_place;
  Layout view;

  [[nodiscard]] V forward(const V& whole, const V& part) const {
    return with_view(name, whole, view, part);
  }

  bool to_batch(Batch& batch) {
    view = batch.of(view, batch.sample(0));
    return batch.stretch();
  }

  void backward(Backward& pass) const {
    if (pass.wants(1)) pass.give(1, extracted(name, V{pass.gradient()}, view));
    if (!pass.wants(0)) return;
    auto [gradient, remainder] = pass.take_gradient();
    if (remainder.buffer) {
      const auto zeros = Value<float, Device>::filled(name, view.extents, 0);
      write_view(V::on, zeros.data(), static_cast<float*>(remainder.buffer->data), view);
    }
    V cleared = run(*this, V{std::move(gradient)}, V::filled(name, view.extents, {}));
    hand_on(pass, std::move(cleared), std::move(remainder));
  }
};

template <class T, class Device>
struct Truncate;

template <class T, class Device>
struct Append {
  using V = Value<T, Device>;
  static constexpr const char* name = "append";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear_in_place;

  /// It writes behind an `x` that nothing else holds, if there is room.
  static V forward(const V& x, const V& rows) {
    const Extents grown = x.extents.with(0, x.extents[0] + rows.extents[0]);
    const Index count = x.extents.count();
    const Index needed = checked_count(name, grown);
    const bool has_room = x.is_exclusive() && x.buffer->capacity >= needed;
    V result = has_room ? V{x.detached()} : V::make(name, extents_of(std::max(needed, 2 * count)));
    if (!has_room) read_view(V::on, x.data(), row_major(x.extents), result.writable());
    read_view(V::on, rows.data(), row_major(rows.extents), result.writable() + count);
    result.extents = grown;
    return result;
  }

  static void backward(Backward& pass) {
    const Index before = pass.input(0).extents[0];
    if (pass.wants(1)) {
      pass.give(1, sliced(name, V{pass.gradient()}, 0, before, pass.input(1).extents[0]));
    }
    if (!pass.wants(0)) return;
    auto [gradient, remainder] = pass.take_gradient();
    V first = run(Truncate<T, Device>{before}, V{std::move(gradient)});
    hand_on(pass, std::move(first), std::move(remainder));
  }
};

/// The first rows, where they lie.
template <class T, class Device>
struct Truncate {
  using V = Value<T, Device>;
  static constexpr const char* name = "append";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  Index rows;

  [[nodiscard]] V forward(const V& x) const {
    V result{x.detached()};
    if (result.is_deferred()) V::unshare(result);
    result.extents[0] = rows;
    return result;
  }

  void backward(Backward& pass) const {
    const Extents& whole = pass.input(0).extents;
    const V zeros = V::filled(name, whole.with(0, whole[0] - rows), {});
    pass.give(0, run(Append<T, Device>{}, V{pass.take_gradient().first}, zeros));
  }
};

template <class T, class Device>
void overwrite(Value<T, Device>& x, const Layout& view, const Value<T, Device>& part) {
  const Overwrite<T, Device> op{view};
  if (!is_tracked(x) && !is_tracked(part)) return run_in_place(op, x, part);
  x = run(op, x, part);
}

template <class T, class Device>
void write_slice(Value<T, Device>& x, int axis, Index begin, const Value<T, Device>& part) {
  constexpr const char* name = "assign_slice";
  const Index size = part.extents[axis];
  check_same_but_along(name, axis, x.extents, part.extents);
  check_range(name, x.extents, axis, begin, size);
  if (observers == nullptr || !is_composition_wanted({}) || (!is_tracked(x) && !is_tracked(part))) {
    overwrite(x, slice_layout(x.extents, axis, begin, size), part);
  } else {
    x = joined(axis, sliced(name, x, axis, 0, begin), part,
               sliced(name, x, axis, begin + size, x.extents[axis] - begin - size));
  }
}

template <class T, class Device>
void append_rows(Value<T, Device>& x, const Value<T, Device>& rows) {
  check_same_but_along("append", 0, x.extents, rows.extents);
  const Append<T, Device> op;
  if (!is_tracked(x) && !is_tracked(rows)) return run_in_place(op, x, rows);
  x = observers == nullptr || !is_composition_wanted({}) ? run(op, x, rows) : joined(0, x, rows);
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
