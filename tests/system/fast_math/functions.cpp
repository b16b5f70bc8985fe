// Elementwise functions beside the C library's, which this program's flags do not touch.

#include <tfdsl/debug.hpp>

#include "support/test.hpp"

namespace {

using Exact = long double (*)(long double);

/// The largest error, relative to the value or to `floor` if that is larger, in last places of `T`.
template <class T>
double places_off(auto op, Exact given, double low, double high, double floor = 1e-30) {
  const volatile Exact exact = given;
  const auto x = cast<T>(range<double>(low, high, (high - low) / 3001));
  const auto inputs = x.to_vector();
  const auto outputs = op(x).to_vector();
  long double worst = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!detail::holds_finite(outputs[i])) return 1e30;
    const long double want = exact(inputs[i]);
    worst =
        std::max(worst, std::abs(outputs[i] - want) / std::max<long double>(std::abs(want), floor));
  }
  return static_cast<double>(worst / std::numeric_limits<T>::epsilon());
}

}  // namespace

#define PLACES_OFF(function, ...) \
  places_off<TestType>([](auto x) { return function(x); }, ::function##l, __VA_ARGS__)

TEMPLATE_TEST_CASE("functions keep their accuracy", "", float, double) {
  CHECK(PLACES_OFF(exp, -60, 88) < 4);
  CHECK(PLACES_OFF(expm1, -30, 80) < 4);
  CHECK(PLACES_OFF(expm1, -1e-6, 1e-6) < 4);
  CHECK(PLACES_OFF(log, 1e-3, 3) < 4);
  CHECK(PLACES_OFF(log, 1, 1e30) < 4);
  CHECK(PLACES_OFF(log1p, -0.99, 50) < 4);
  CHECK(PLACES_OFF(log1p, -1e-6, 1e-6) < 4);
  CHECK(PLACES_OFF(sqrt, 0, 1e30) <= 0.5);
  CHECK(PLACES_OFF(sin, -1e4, 1e4, 1) < 4);
  CHECK(PLACES_OFF(cos, -1e4, 1e4, 1) < 4);
  CHECK(PLACES_OFF(sin, 1e6, 1e9, 1) < 4);
  CHECK(PLACES_OFF(tan, -1.5, 1.5) < 6);
  CHECK(PLACES_OFF(tanh, -100, 100) < 6);
  CHECK(PLACES_OFF(asin, -1, 1) < 4);
  CHECK(PLACES_OFF(acos, -1, 1) < 4);
  CHECK(PLACES_OFF(atan, -50, 50) < 4);
  CHECK(PLACES_OFF(sinh, -80, 80) < 4);
  CHECK(PLACES_OFF(cosh, -80, 80) < 4);
  CHECK(PLACES_OFF(asinh, -1e20, 1e20) < 4);
  CHECK(PLACES_OFF(erf, -6, 6) < 4);
  CHECK(PLACES_OFF(erfc, -6, 8) < 8);
  CHECK(PLACES_OFF(floor, -1000, 1000) == 0);
  CHECK(PLACES_OFF(ceil, -1000, 1000) == 0);
}

TEMPLATE_TEST_CASE("activations and their slopes are right far out", "", float, double, bfloat16) {
  const auto x =
      cast<TestType>(vector_of({-1e30F, -1000.0F, -90.0F, -30.0F, 30.0F, 90.0F, 1000.0F}));
  const std::vector<double> step = {0, 0, 0, 0, 1, 1, 1};
  const auto check = [&](auto f, const std::vector<double>& values,
                         const std::vector<double>& slopes) {
    check_close(f(x), values);
    check_close(grad([&](const auto& t) { return sum(f(t)); }, x), slopes);
  };
  check([](const auto& t) { return sigmoid(t); }, step, std::vector<double>(7));
  check([](const auto& t) { return silu(t); }, doubles(relu(x)), step);
  check([](const auto& t) { return gelu(t); }, doubles(relu(x)), step);
  check([](const auto& t) { return gelu_tanh(t); }, doubles(relu(x)), step);
  check([](const auto& t) { return softplus(t); }, doubles(relu(x)), step);
  check_close(gelu_tanh(cast<TestType>(scalar(-11.0F))), {0});
}

TEST_CASE("quotients are exact, and sums are not regrouped") {
  const auto x = range<float>(1, 2000);
  CHECK(floor_div(7 * x, x).to_vector() == std::vector<float>(1999, 7));
  CHECK((x * 3 / 3).to_vector() == x.to_vector());
  CHECK((x / 3e38F * 3e38F).at(999) > 999);
  check_close(round(vector_of({0.5F, 1.5F, -2.5F, 2.6F})), {0, 2, -2, 3}, 0);
  const auto logits = constant<float, Shape<1, 2>>({1e7F, 1e7F});
  check_close(log_softmax(logits), {-std::numbers::ln2, -std::numbers::ln2});
  check_close(cross_entropy(logits, vector_of({0})), {std::numbers::ln2});
}

TEST_CASE("complex numbers are divided without overflow") {
  const auto z = complex(scalar(3e25F), scalar(4e25F));
  check_close(stack(real(z / conj(z)), imag(z / conj(z))), {-0.28, 0.96});
  check_close(abs(z) / 1e25F, {5});
}

TEMPLATE_TEST_CASE("NaN and infinity are still seen", "", float, double, float16, bfloat16) {
  const auto x = cast<TestType>(vector_of({2.0F, not_a_number, -inf, inf, 1.0F}));
  using Flags = std::vector<bool>;
  CHECK(is_nan(x).to_vector() == Flags{false, true, false, false, false});
  CHECK(is_inf(x).to_vector() == Flags{false, false, true, true, false});
  CHECK(is_finite(x).to_vector() == Flags{true, false, false, false, true});
  CHECK((x != x).to_vector() == is_nan(x).to_vector());
  CHECK((x >= 2).to_vector() == Flags{true, false, false, true, false});
  CHECK(cast<bool>(x).to_vector() == Flags(5, true));
  CHECK(cast<int>(x).at(1) == 0);
  CHECK(argsort(x).to_vector() == std::vector<std::int64_t>{2, 4, 0, 3, 1});
  CHECK(argmax(x).item() == 1);
  CHECK(argmin(x).item() == 1);
  CHECK_FALSE(optim::all_finite(slice<0, 0, 2>(x)));
  check_close(reduce_max(x), {not_a_number});
  check_close(maximum(x, 0), {2, not_a_number, 0, inf, 1});
  check_close(relu(x), {2, not_a_number, 0, inf, 1});
  check_close(max_pool<2>(reshape<Shape<1, 5, 1>>(x)), {not_a_number, inf});
  check_close(log(x - 2), {-inf, not_a_number, not_a_number, inf, not_a_number});
  check_close(sqrt(x - 1), {1, not_a_number, not_a_number, inf, 0});
  check_close(exp(x - 2) * cast<TestType>(x != 1), {1, not_a_number, 0, inf, 0});
  check_close(tanh(slice<0, 1, 3>(x)), {not_a_number, -1, 1});
  check_close(sin(slice<0, 1, 3>(x)), std::vector<double>(3, not_a_number));
  CHECK(text(x) == "[2, nan, -inf, inf, 1]");
  CHECK(fmt::format("{:.1f}", x) == "[2.0, nan, -inf, inf, 1.0]");
}

TEST_CASE("the checks of settings and of ops still see NaN") {
  const auto x = vector_of({-1.0F, 1.0F});
  CHECK_FAILS(ValueError, "the rate must be in [0, 1], not nan", dropout(x, not_a_number));
  CHECK_FAILS(ValueError, "epsilon", rms_norm(x, x, not_a_number));
  CHECK_FAILS(ValueError, "range", range<float>(0, not_a_number));
  const FiniteCheck check;
  CHECK_FAILS(ValueError, "made a NaN", sqrt(x));
  CHECK_FAILS(ValueError, "made an infinity", log(x + 1));
}
