// The functions that are vectorised by hand, beside the C library's `long double`.

#include <tfdsl/array.hpp>

#include "support/test.hpp"

#ifdef __MINGW32__
#include <quadmath.h>
#endif

namespace {

// MinGW's own functions are too rough for these three. Past 10^6, tfdsl's sine is the C library's.
namespace precise {
#ifdef __MINGW32__
long double sin(long double x) {
  return std::abs(x) < 1e6 ? static_cast<long double>(sinq(x)) : std::sin(x);
}
long double cos(long double x) {
  return std::abs(x) < 1e6 ? static_cast<long double>(cosq(x)) : std::cos(x);
}
long double pow(long double x, long double y) { return static_cast<long double>(powq(x, y)); }
#else
using std::cos, std::sin, std::pow;
#endif
using std::acos, std::asin, std::atan, std::erf, std::erfc, std::log10, std::log2, std::tan,
    std::tanh;
}  // namespace precise

/// The largest error in units of the last place. One at a value that is not finite is infinite.
template <class T>
double last_places(const Tensor<T, Shape<dynamic>>& found, auto exact) {
  using Limits = std::numeric_limits<T>;
  long double worst = 0;
  for (Index i = 0; const T got : found.values()) {
    const long double want = exact(i++);
    if (got == static_cast<T>(want) || (std::isnan(got) && std::isnan(want))) continue;
    const long double error =
        std::abs(got - want) /
        std::max<long double>(std::abs(want) * Limits::epsilon(), Limits::min());
    if (!(error <= worst)) worst = std::isnan(error) ? inf : error;
  }
  return static_cast<double>(worst);
}

template <class T>
Tensor<T, Shape<dynamic>> special_values() {
  return with_shape<Shape<dynamic>>(
      cast<T>(vector_of({0.0F, -0.0F, 1.0F, -1.0F, 2.0F, -3.0F, 0.5F, -0.5F, 1e30F, -1e30F, 1e-30F,
                         inf, -inf, not_a_number})));
}

double worst_in_double(auto op, long double (*exact)(long double), double low, double high) {
  const auto even = linspace<double, dynamic>(low, high, 4001);
  const auto x = concat<0>(even, even * 1e-3, even * 1e-12, special_values<double>());
  return last_places(op(x), [&](Index i) { return exact(x.at(i)); });
}

}  // namespace

#define WORST_IN_DOUBLE(function, low, high) \
  worst_in_double([](auto x) { return function(x); }, precise::function, low, high)

TEST_CASE("functions of doubles are within a few units of the last place") {
  CHECK(WORST_IN_DOUBLE(tanh, -25, 25) < 4);
  CHECK(WORST_IN_DOUBLE(erf, -7, 7) < 4);
  CHECK(WORST_IN_DOUBLE(erfc, -7, 26) < 6);
  CHECK(WORST_IN_DOUBLE(sin, -1e5, 1e5) < 2);
  CHECK(WORST_IN_DOUBLE(cos, -1e5, 1e5) < 2);
  CHECK(WORST_IN_DOUBLE(sin, -1e12, 1e12) < 2);
  CHECK(WORST_IN_DOUBLE(cos, 0, 4000 * std::numbers::pi / 2) < 2);
  CHECK(WORST_IN_DOUBLE(tan, -100, 100) < 4);
  CHECK(WORST_IN_DOUBLE(asin, -1, 1) < 4);
  CHECK(WORST_IN_DOUBLE(acos, -1, 1) < 4);
  CHECK(WORST_IN_DOUBLE(atan, -50, 50) < 4);
  CHECK(WORST_IN_DOUBLE(log2, 0, 50) < 4);
  CHECK(WORST_IN_DOUBLE(log10, 0, 50) < 4);
}

TEMPLATE_TEST_CASE("pow is within a unit or two of the last place, and has C's special values", "",
                   float, double) {
  using Vector = Tensor<TestType, Shape<dynamic>>;
  const auto worst = [](const Vector& bases, const Vector& exponents) {
    const auto [grid_x, grid_y] = meshgrid(bases, exponents);
    const Vector x = reshape<Shape<dynamic>>(grid_x);
    const Vector y = reshape<Shape<dynamic>>(grid_y);
    return last_places(pow(x, y), [&](Index i) {
      return precise::pow(static_cast<long double>(x.at(i)), static_cast<long double>(y.at(i)));
    });
  };
  const auto even = [](double low, double high) {
    return linspace<TestType, dynamic>(low, high, 101);
  };
  CHECK(worst(even(0.01, 9), even(-41, 43)) < 2);
  CHECK(worst(exp(even(-80, 80)), even(-9, 9)) < 2);
  CHECK(worst(even(0.999, 1.001), even(-6e5, 6e5)) < 2);
  CHECK(worst(even(-5, 5), even(-25, 25)) < 2);
  CHECK(worst(special_values<TestType>(), special_values<TestType>()) < 2);
  CHECK(pow(vector_of<TestType>({2, 10, -3}), vector_of<TestType>({20, 5, 3})).to_vector() ==
        std::vector<TestType>{1'048'576, 100'000, -27});
}

TEST_CASE("logarithms of whole powers are whole, and erfinv undoes erf far out") {
  const auto powers = range<double>(0, 23);
  CHECK(log2(pow(2.0, 40 * powers - 400)).to_vector() == (40 * powers - 400).to_vector());
  CHECK(log10(vector_of({1e-3, 1.0, 1e3, 1e15, 1e22})).to_vector() ==
        std::vector<double>{-3, 0, 3, 15, 22});
  CHECK(log10(vector_of({1e3F, 1e7F})).to_vector() == std::vector<float>{3, 7});
  const auto tails = vector_of({0x1p-10, 0x1p-30, 0x1p-52});
  check_close(erfc(erfinv(1 - tails)) / tails, {1, 1, 1}, 1e-13);
  check_close(erfinv(vector_of({1e-300})) * 1e300, {0.5 / std::numbers::inv_sqrtpi}, 1e-15);
}
