// The first and second derivatives of elementwise ops, against differences.

#include "support/slopes.hpp"
#include "unit/properties/draw.hpp"

TEST_CASE("functions of one real operand have first and second derivatives") {
  Draws draws(1);
  for (const Index size : {0, 1, 37}) {
    const auto x = draws.spread<batch>(size);
    const auto around_0 = 1.9 * (x - 1.0);
    const auto wide = 8.0 * around_0;
    CHECK_SLOPES(sqrt(a) + rsqrt(a) * log(a) - reciprocal(a), x);
    CHECK_SLOPES(exp(a) * square(a) + expm1(a) * log1p(a), around_0);
    CHECK_SLOPES(sin(a) + cos(a) * tan(a), around_0);
    CHECK_SLOPES(asin(a) * acos(a) + atan(a), around_0);
    CHECK_SLOPES(sinh(a) * cosh(a) + tanh(a), around_0);
    CHECK_SLOPES(asinh(a) * atanh(a) + acosh(a + 2), around_0);
    CHECK_SLOPES(erf(a) * erfc(a), around_0);
    CHECK_SLOPES(lgamma(a) + digamma(a), 3.0 * x);
    CHECK_SLOPES(lgamma(a), 0.5 * x - 4.0);
    CHECK_SLOPES(abs(a) * sign(a) + floor(a) * a + ceil(a) - round(a), wide);
    CHECK_SLOPES(relu(a) * relu6(a) + leaky_relu(a), wide);
    CHECK_SLOPES(elu(a) + selu(a) * sigmoid(a), wide);
    CHECK_SLOPES(softplus(a) + silu(a), wide);
    CHECK_SLOPES(gelu(a) - 2 * gelu_tanh(a), wide);
    CHECK_SLOPES(fuse([](auto t) { return where(t > 0, gelu(t), softplus(t) * erf(t)); }, a), wide);
  }
}

TEST_CASE("functions of several operands have first and second derivatives as they broadcast") {
  for_sizes(8, [](Draws& draws, const Place& n) {
    const auto x = draws.spread<dynamic, dynamic, dynamic>(n[0], n[1], n[2]);
    const auto y = draws.spread<dynamic, dynamic, dynamic>(1, draws.below(2) == 0 ? 1 : n[1], n[2]);
    CHECK_SLOPES(a * b - a / b, x, y);
    if (x.size() > 10'000) return;
    CHECK_SLOPES(pow(a, b) + atan2(a, b) * squared_difference(a, b), x, y);
    CHECK_SLOPES(maximum(a, b) * minimum(b, a) + clip_by_value(a, b - 0.2, b + 0.1), x, y + 0.0123);
    CHECK_SLOPES(floor_mod(5 * a, b) + floor_div(5 * a, b), x, y + 0.0123);
    CHECK_SLOPES(sigmoid_cross_entropy(a, add_n(a, b, b)), x, 0.5 * x);
  });
}

TEST_CASE("complex functions have first and second derivatives, analytic or not") {
  Draws draws(4);
  const auto draw = [&] { return complex(draws.spread<3, 3>() - 0.9, draws.spread<3, 3>() - 1.1); };
  const auto z = draw();
  const auto w = draw();
  CHECK_SLOPES(a * conj(b) + exp(a) / b, z, w);
  CHECK_SLOPES(asin(a) + acos(b) * atan(a) + acosh(b), z, w);
  CHECK_SLOPES(complex(abs(a), angle(a) * imag(b)), z, w);
  CHECK_SLOPES(sign(a) * squared_difference(a, b), z, w);
  CHECK_SLOPES(clip_by_value(a, b - std::complex(0.1, 0.2), b + std::complex(0.2, 0.1)), z, w);
  CHECK_SLOPES(fuse([](auto x, auto y) { return abs(x) * conj(x * y); }, a, b), z, w);
  CHECK_SLOPES(cumprod<1>(a) + prod<0>(b) * matmul(adjoint(a), b), z, w);
  CHECK_SLOPES(conv(expand_dims<0>(a), expand_dims<0>(b)), z, w);
}
