#include <numbers>

#include "support/test.hpp"

namespace {

/// The largest error of a `float` op, in units of the last place, against the C library's `double`.
double worst_error(auto op, double (*exact)(double), float low, float high) {
  const auto uniform = range<float>(low, high, (high - low) / 5000);
  const auto x = concat<0>(uniform, uniform * 1e-3F, uniform * 1e-12F);
  const auto inputs = x.to_vector();
  const auto outputs = op(x).to_vector();
  double worst = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double want = exact(inputs[i]);
    const double error = std::abs(outputs[i] - want) / std::max(std::abs(want) * 0x1p-23, 1e-44);
    if (!(error <= worst)) worst = std::isnan(error) ? inf : error;
  }
  return worst;
}

}  // namespace

#define WORST_ERROR(function, low, high) \
  worst_error([](auto x) { return function(x); }, std::function, low, high)

TEST_CASE("vectorised functions are within a few units of the last place") {
  CHECK(WORST_ERROR(erf, -6, 6) < 2);
  CHECK(WORST_ERROR(erfc, -6, 9) < 6);
  CHECK(WORST_ERROR(expm1, -30, 80) < 4);
  CHECK(WORST_ERROR(log1p, -0.99F, 50) < 4);
  CHECK(WORST_ERROR(tan, -1.5F, 1.5F) < 4);
  CHECK(WORST_ERROR(asin, -1, 1) < 4);
  CHECK(WORST_ERROR(acos, -1, 1) < 4);
  CHECK(WORST_ERROR(atan, -50, 50) < 4);
}

TEST_CASE("digamma and its slope have their known values") {
  using std::numbers::egamma, std::numbers::ln2, std::numbers::pi;
  const auto x = vector_of({1.0, 0.5, -0.5});
  check_close(digamma(x), {-egamma, -egamma - 2 * ln2, 2 - egamma - 2 * ln2}, 1e-14);
  check_close(grad([](const auto& t) { return sum(digamma(t)); }, x),
              {pi * pi / 6, pi * pi / 2, pi * pi / 2 + 4}, 1e-14);
  check_close(digamma(vector_of({0.0, -1e300, double{inf}})), {not_a_number, not_a_number, inf});
}

TEMPLATE_TEST_CASE("integer division rounds down at the edges of each dtype", "", std::int8_t,
                   std::int64_t) {
  using Limits = std::numeric_limits<TestType>;
  const auto a = vector_of<TestType>({Limits::min(), Limits::min(), Limits::max(), -7, 7, 0});
  const auto b = vector_of<TestType>({-1, Limits::max(), Limits::min(), 2, -2, -3});
  CHECK(floor_div(a, b).to_vector() == std::vector<TestType>{Limits::min(), -2, -1, -4, -4, 0});
  CHECK(floor_mod(a, b).to_vector() == std::vector<TestType>{0, Limits::max() - 1, -1, 1, -1, 0});
}

TEST_CASE("unsigned integers divide and wrap their powers") {
  const auto x = vector_of<std::uint8_t>({255, 7, 3});
  CHECK(floor_div(x, 255).to_vector() == std::vector<std::uint8_t>{1, 0, 0});
  CHECK(floor_mod(x, 255).to_vector() == std::vector<std::uint8_t>{0, 7, 3});
  CHECK(pow(x, 6).to_vector() == std::vector<std::uint8_t>{1, 117'649 % 256, 729 % 256});
}

TEST_CASE("an integer division by zero is an error on whichever thread meets it") {
  const Threads four(4);
  const auto x = ones<int, Shape<dynamic>>(400'000);
  for (const Index position : {0, 200'000, 399'999}) {
    auto divisor = x;
    assign_slice(divisor, position, zeros<int, Shape<1>>());
    CHECK_FAILS(ValueError, "floor_div: integer division by zero", floor_div(x, divisor));
    CHECK_FAILS(ValueError, "floor_mod: integer division by zero",
                fuse([](auto a, auto b) { return floor_mod(a, 2 * b) + 1; }, x, divisor));
    CHECK_FAILS(ValueError, "negative power", pow(x, divisor - 1));
  }
  CHECK_FAILS(ValueError, "division by zero", floor_div(x, 0));
  CHECK(sum(floor_div(x, x)).item() == 400'000);
}

TEST_CASE("complex tensors give real parts, of the matching precision") {
  const auto z = complex(vector_of({3.0F, 0.0F}), scalar(-4.0F));
  CHECK(has_type<Tensor<std::complex<float>, Shape<2>>>(z));
  CHECK(has_type<Floats<2>>(abs(z)));
  check_close(abs(z), {5, 4});
  check_close(imag(complex(scalar(inf), scalar(2.0F))), {2});
  check_close(abs(grad([](const auto& t) { return sum(abs(t)); }, 0 * z)), {0, 0});
}

TEST_CASE("gated activations have finite slopes far out") {
  const auto x = vector_of({-2e13F, 2e13F});
  check_close(grad([](const auto& t) { return sum(gelu_tanh(t) + gelu(t) + silu(t)); }, x), {0, 3},
              0);
}

TEST_CASE("stop_gradient is a constant to every tape around it") {
  const auto f = [](const auto& x) { return x * x * stop_gradient(x); };
  CHECK(grad(f, scalar(3.0)).item() == 18);
  CHECK(grad([&](const auto& x) { return grad(f, x); }, scalar(3.0)).item() == 6);
}

TEST_CASE("add_n and bias_add stretch no size of 1") {
  const auto x = ones<float, Shape<dynamic>>(3);
  const auto one = ones<float, Shape<dynamic>>(1);
  CHECK(has_type<Floats<3>>(add_n(x, ones<float, Shape<3>>(), x)));
  CHECK_FAILS(ShapeError, "add_n: sizes differ: [3] and [1]", add_n(x, one));
  CHECK_FAILS(ShapeError, "bias_add: [3] has 3 channels, but its bias has sizes [1]",
              bias_add(x, one));
}
