#pragma once

// Derivatives against central differences along a random direction, which is cheap at any size.

#include <functional>
#include <tuple>

#include "support/test.hpp"

using Flat = Doubles<dynamic>;
using FlatFunction = std::function<Flat(const Flat&)>;

/// Checks `jvp`, `grad` and `hvp`; that `recompute` changes no bit of the last two; and that `vmap`
/// and `compile` give the same.
void check_flat_slopes(const FlatFunction& f, const Flat& x);

/// Complex numbers become pairs of real ones.
template <class T, class S>
Flat flatten(const Tensor<T, S>& x) {
  if constexpr (OneOf<T, ComplexTypes>) {
    return concat<0>(flatten(real(x)), flatten(imag(x)));
  } else {
    return reshape<Shape<dynamic>>(x);
  }
}

/// The tensor of the type and sizes of `like` that `flat` holds from `next`, which moves on.
template <class T, auto... Dims>
auto unflatten(const Flat& flat, Index& next, const Tensor<T, Shape<Dims...>>& like) {
  const auto take = [&] {
    const auto part = slice<0>(flat, std::exchange(next, next + like.size()), like.size());
    return with_shape<Shape<Dims...>>(std::apply(
        [&](auto... sizes) {
          return reshape<Shape<(static_cast<void>(Dims), dynamic)...>>(part, sizes...);
        },
        like.dims()));
  };
  if constexpr (OneOf<T, ComplexTypes>) {
    const auto real_part = take();
    return complex(real_part, take());
  } else {
    return take();
  }
}

/// For a function of tensors of `double` or `std::complex<double>`, with respect to all of them.
template <class... Xs>
void check_slopes(auto f, const Xs&... inputs) {
  const auto on_flat = [&](const Flat& flat) {
    Index next = 0;
    return flatten(std::apply(f, std::tuple{unflatten(flat, next, inputs)...}));
  };
  check_flat_slopes(on_flat, concat<0>(flatten(inputs)...));
}

/// `check_slopes` of an expression in `a`, and perhaps `b` and `c`, which are the given tensors.
#define CHECK_SLOPES(expression, ...)                                         \
  do {                                                                        \
    INFO(#expression);                                                        \
    check_slopes([&]<class A, class B = int, class C = int>(                  \
                     const A& a, [[maybe_unused]] const B& b = 0,             \
                     [[maybe_unused]] const C& c = 0) { return expression; }, \
                 __VA_ARGS__);                                                \
  } while (false)
