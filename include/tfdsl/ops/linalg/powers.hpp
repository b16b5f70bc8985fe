#pragma once

// Powers and the exponential of the matrices in the last two axes.

#include <cstdint>
#include <numbers>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/linalg/matrices.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> raised(Value<T, Device> a, Index exponent) {
  constexpr const char* name = "matrix_power";
  check_square(name, a.extents);
  if (exponent == 0) return identities<T, Device>(name, a.extents);
  auto left = static_cast<std::uint64_t>(exponent);
  if (exponent < 0) {
    if constexpr (Fractional<T> && DeviceHasSolvers<Device>) {
      a = cast_value<T>(inverses(name, cast_value<Compute<T>>(a)));
      left = -left;
    } else {
      fail<ValueError>("{}: a power of {} needs floats or complex numbers on the CPU", name,
                       exponent);
    }
  }
  for (; left % 2 == 0; left /= 2) a = product(a, a);
  Value<T, Device> power = a;
  while ((left /= 2) > 0) {
    a = product(a, a);
    if (left % 2 == 1) power = product(power, a);
  }
  return power;
}

/// Scaling and squaring, with the Pade approximant of degree 7, which is exact in double up to a
/// norm of 0.95 (Higham, 2005). Each matrix is halved only as often as it needs.
template <class T>
Value<T, Cpu> exponential_of(const Value<T, Cpu>& a) {
  using M = Matrices<T>;
  using namespace formula;
  constexpr const char* name = "matrix_exp";
  constexpr int degree = 7;
  check_square(name, a.extents);
  const int rows = a.extents.rank - 2;
  const auto columns = summed(magnitudes(name, Value<T, Cpu>{a.detached()}), axis_bit(rows),
                              a.extents.with(rows, 1));
  const auto needed = [](auto norm) {
    const auto count =
        call<Maximum>(call<Ceil>(call<Log>(norm) * number(std::numbers::log2e)), zero);
    return select(call<IsFinite>(norm), count, norm - norm);
  };
  const auto halvings =
      map_untaped<double, Cpu>(name, needed, share_of_largest(name, columns, 1 / 0.9));
  const auto shrink = [](auto count) { return call<Pow>(number(0.5), count); };
  const M x = M{a} * M{converted<T>(map_untaped<double, Cpu>(name, shrink, halvings))};

  const M square = chain(x, x);
  M power{identities<T, Cpu>(name, a.extents)};
  M parts[] = {M::number(0), M::number(0)};
  double coefficient = 1;
  for (int k = 0; k <= degree; ++k) {
    if (k > 0 && k % 2 == 0) power = k == 2 ? square : chain(power, square);
    parts[k % 2] = parts[k % 2] + M::number(coefficient) * power;
    coefficient *= static_cast<double>(degree - k) / ((2 * degree - k) * (k + 1));
  }
  const M odd = chain(x, parts[1]);
  Value<T, Cpu> result =
      run(Solve<T, false>{name}, Value<T, Cpu>{parts[0] - odd}, Value<T, Cpu>{parts[0] + odd});

  for (double done = 0;; ++done) {
    const auto goes_on = mapped<Greater>(name, halvings, number(done));
    if (!is_any_true(goes_on)) break;
    const auto kept = masked(name, goes_on, result);
    result = selected(name, goes_on, product(kept, kept), result);
  }
  return result;
}

}  // namespace detail

/// `a` times itself `exponent` times. A negative power is that of the inverse.
template <OneOf<MatMulTypes> T, class S, class Device>
  requires SquareMatrices<S>
auto matrix_power(const Tensor<T, S, Device>& a, IndexType auto exponent) {
  using namespace detail;
  return Access::tensor<Normal<S>>(raised(Access::value(a), to_index(exponent)));
}

/// `I + a + a^2 / 2 + ...`. A matrix with NaN or an infinity gives NaN.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && SquareMatrices<S>
auto matrix_exp(const Tensor<T, S, Device>& a) {
  using namespace detail;
  return Access::tensor<Normal<S>>(cast_value<T>(exponential_of(precise(a))));
}

}  // namespace tfdsl
