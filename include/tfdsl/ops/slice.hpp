#pragma once

// Cutting and joining along one axis.

#include <cstddef>
#include <type_traits>

#include "tfdsl/core/operation.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

inline void check_range(const char* op, const Extents& whole, int axis, Index begin, Index size) {
  if (begin >= 0 && size >= 0 && begin <= whole[axis] && size <= whole[axis] - begin) return;
  fail<ValueError>("{}: {} positions from {} are outside axis {} of {}", op, size, begin, axis,
                   Sizes{whole});
}

inline void check_same_but_along(const char* op, int axis, const Extents& a, const Extents& b) {
  if (a.with(axis, 0) == b.with(axis, 0)) return;
  fail<ShapeError>("{}: sizes differ outside axis {}: {} and {}", op, axis, Sizes{a}, Sizes{b});
}

template <class T, class Device>
struct Unslice;

template <class T, class Device>
struct Slice {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  Layout view;

  [[nodiscard]] V forward(const V& x) const { return x.copy_of("slice", view); }

  void backward(Backward& pass) const {
    pass.give(0, run(Unslice<T, Device>{view, pass.input(0).extents}, V{pass.gradient()}));
  }
};

/// Puts a slice back among zeros.
template <class T, class Device>
struct Unslice {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  Layout view;
  Extents whole;

  [[nodiscard]] V forward(const V& part) const {
    V result = V::filled("slice", whole, {});
    write_view(V::on, part.data(), result.writable(), view);
    return result;
  }

  void backward(Backward& pass) const {
    pass.give(0, run(Slice<T, Device>{view}, V{pass.gradient()}));
  }
};

template <class T, class Device>
Value<T, Device> sliced(const Value<T, Device>& x, int axis, Index begin, Index size) {
  check_range("slice", x.extents, axis, begin, size);
  return run(Slice<T, Device>{slice_layout(x.extents, axis, begin, size)}, x);
}

template <class T, class Device>
struct Concat {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  int axis;

  template <class... Rest>
  [[nodiscard]] V forward(const V& first, const Rest&... rest) const {
    (check_same_but_along("concat", axis, first.extents, rest.extents), ...);
    const Index total = (first.extents[axis] + ... + rest.extents[axis]);
    V result = V::make("concat", first.extents.with(axis, total));
    Index begin = 0;
    for (const V* part : {&first, &rest...}) {
      const Index size = part->extents[axis];
      write_view(V::on, part->data(), result.writable(),
                 slice_layout(result.extents, axis, begin, size));
      begin += size;
    }
    return result;
  }

  void backward(Backward& pass) const {
    Index begin = 0;
    for (std::size_t i = 0; i < pass.input_count(); ++i) {
      const Index size = pass.input(i).extents[axis];
      if (pass.wants(i)) pass.give(i, sliced(V{pass.gradient()}, axis, begin, size));
      begin += size;
    }
  }
};

constexpr Extents concat_codes(const Extents& a, const Extents& b, int axis) {
  const bool known = is_static_code(a[axis]) && is_static_code(b[axis]);
  return best_known(a, b).with(axis, known ? a[axis] + b[axis] : dynamic_code);
}

template <int Axis, class A, class... Rest>
struct Joined {
  static constexpr bool agree = true;
  using type = Normal<A>;
};
template <int Axis, class A, class B, class... Rest>
struct Joined<Axis, A, B, Rest...> {
  static constexpr int axis = wrap_axis(Axis, A::rank);
  using Next = Joined<Axis, Decode<concat_codes(codes<A>, codes<B, A>, axis), A, B>, Rest...>;
  static constexpr bool agree =
      can_match(codes<A>.with(axis, 0), codes<B, A>.with(axis, 0)) && Next::agree;
  using type = typename Next::type;
};

template <int Axis, class... Shapes>
inline constexpr bool agree_but_along = Joined<Axis, Shapes...>::agree;

template <class S, int Axis, Index Begin, Index Size>
inline constexpr bool holds_range =
    Begin >= 0 && Size >= 0 &&
    (!is_static_code(code_at<S, Axis>) || Begin + Size <= code_at<S, Axis>);

}  // namespace detail

/// The shapes agree on every axis but `Axis`.
template <int Axis, class... Shapes>
concept OtherDimensionsAgree = detail::agree_but_along<Axis, Shapes...>;

template <class S, int Axis, Index Begin, Index Size>
concept SliceInRange = detail::holds_range<S, Axis, Begin, Size>;

/// `size` positions from `begin` along `Axis`, which becomes `dynamic`.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto slice(const Tensor<T, S, Device>& x, IndexType auto begin, IndexType auto size) {
  constexpr int axis = detail::wrap_axis(Axis, S::rank);
  return detail::Access::tensor<detail::Splice<S, axis, axis + 1, Shape<dynamic>>>(detail::sliced(
      detail::Access::value(x), axis, static_cast<Index>(begin), static_cast<Index>(size)));
}

/// `Size` positions from `Begin` along `Axis`, which gets that static size.
template <int Axis, Index Begin, Index Size, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && SliceInRange<S, Axis, Begin, Size>
auto slice(const Tensor<T, S, Device>& x) {
  constexpr int axis = detail::wrap_axis(Axis, S::rank);
  return detail::Access::tensor<detail::Splice<S, axis, axis + 1, Shape<Size>>>(
      detail::sliced(detail::Access::value(x), axis, Begin, Size));
}

/// Joins tensors along `Axis`, which is `dynamic` unless all their sizes on it are static.
template <int Axis, TensorType T, class S, class Device, class... Ts, class... Shapes,
          class... Devices>
  requires OneOfs<TypeList<Ts...>, T> && (SameDevice<Device, Devices> && ...) &&
           AxisInRange<S, Axis> && OtherDimensionsAgree<Axis, S, Shapes...>
auto concat(const Tensor<T, S, Device>& first, const Tensor<Ts, Shapes, Devices>&... rest) {
  const detail::Concat<detail::Canonical<T>, Device> op{detail::wrap_axis(Axis, S::rank)};
  return detail::Access::tensor<typename detail::Joined<Axis, S, Shapes...>::type>(
      detail::run(op, detail::Access::value(first), detail::Access::value(rest)...));
}

}  // namespace tfdsl
