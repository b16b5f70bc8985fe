#pragma once

#include <complex>
#include <utility>

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/complex_parts.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/ops/trigonometry.hpp"

namespace tfdsl {

/// A real number is its own conjugate.
template <class X>
  requires OneOf<DtypeOf<X>, NumberTypes>
auto conj(X x) {
  using Function =
      detail::ForComplex<DtypeOf<X>, detail::formula::Conjugate, detail::formula::Itself>;
  return detail::lift<Function>("conj", x);
}

/// The real parts, as a `float` or `double` tensor of the same shape.
template <OneOf<ComplexTypes> T, class S, class Device>
auto real(Tensor<T, S, Device> z) {
  return detail::as_real(std::move(z));
}

/// The imaginary parts, as a `float` or `double` tensor of the same shape.
template <OneOf<ComplexTypes> T, class S, class Device>
auto imag(Tensor<T, S, Device> z) {
  return detail::as_real(detail::lift<detail::formula::ImaginaryOf>("imag", z));
}

/// The argument, in [-pi, pi].
template <OneOf<ComplexTypes> T, class S, class Device>
auto angle(const Tensor<T, S, Device>& z) {
  return tfdsl::atan2(tfdsl::imag(z), tfdsl::real(z));
}

/// From real and imaginary parts, which broadcast.
template <TypedTensor A, TypedTensor B, class Rule = detail::Check<TypeList<float, double>, A, B>>
  requires detail::NoneBroken<Rule>
auto complex(A real_part, B imaginary_part) {
  auto a = cast<std::complex<DtypeOf<A>>>(std::move(real_part));
  auto b = cast<std::complex<DtypeOf<A>>>(std::move(imaginary_part));
  return detail::lift<detail::formula::FromParts>("complex", a, b);
}

}  // namespace tfdsl
