// Ops and losses at 0, at the infinities, and on parts that are masked or ignored.

#include "support/test.hpp"

namespace {

auto slope_of_sum(auto f, const auto& x) {
  return grad([&](const auto& t) { return sum(f(t)); }, x);
}

/// The gradient of `sum(f(x))`, from the kernels and again from the ops that an outer tape records.
void check_slopes(auto f, const auto& x, const std::vector<double>& expected) {
  check_close(slope_of_sum(f, x), expected);
  const auto inner = [&](const auto& t) {
    const auto slope = slope_of_sum(f, t);
    check_close(slope, expected);
    return sum(t);
  };
  static_cast<void>(grad(inner, x));
}

auto awkward_numbers() {
  return vector_of({0.0F, 1.0F, -1.0F, 1e30F, -1e30F, inf, -inf, not_a_number});
}

/// Whatever `f` makes of its argument, a result that is not used gives it no gradient.
void check_masked_out(auto f) {
  const auto never = zeros<bool, Shape<>>();
  check_close(slope_of_sum([&](const auto& x) { return where(never, f(x), 0); }, awkward_numbers()),
              std::vector<double>(8));
}

/// A first row of [1, 2, 3], and then rows that no op can make sense of.
auto one_good_row() {
  return constant<float, Shape<4, 3>>(
      {1, 2, 3, -inf, -inf, -inf, inf, 0, 1, not_a_number, not_a_number, 0});
}

/// The gradient of a loss on the first row alone, with zeros for the others.
std::vector<double> with_zero_rows(auto loss) {
  auto slopes = doubles(slope_of_sum(loss, slice<0, 0, 1>(one_good_row())));
  slopes.resize(12);
  return slopes;
}

void check_unused_rows(auto f) {
  const auto loss = [&](const auto& x) { return square(slice<0, 0, 1>(f(x))); };
  check_slopes(loss, one_good_row(), with_zero_rows(loss));
  const auto curved = [&](const auto& x) { return square(slope_of_sum(loss, x)); };
  check_close(slope_of_sum(curved, one_good_row()), with_zero_rows(curved));
}

}  // namespace

#define CHECK_MASKED_OUT(...)                                    \
  do {                                                           \
    INFO(#__VA_ARGS__);                                          \
    check_masked_out([](const auto& x) { return __VA_ARGS__; }); \
  } while (false)

TEST_CASE("an element that is masked out later gets no gradient from any function") {
  CHECK_MASKED_OUT(log(x) + log1p(x) + exp(x) + expm1(x) + sqrt(x) + rsqrt(x) + reciprocal(x));
  CHECK_MASKED_OUT(sin(x) + cos(x) + tan(x) + asin(x) + acos(x) + atan(x) + square(x) + abs(x));
  CHECK_MASKED_OUT(sinh(x) + cosh(x) + tanh(x) + asinh(x) + acosh(x) + atanh(x));
  CHECK_MASKED_OUT(erf(x) + erfc(x) + lgamma(x) + digamma(x));
  CHECK_MASKED_OUT(sigmoid(x) + softplus(x) + silu(x) + gelu(x) + gelu_tanh(x) + elu(x) + selu(x));
  CHECK_MASKED_OUT(x * x + x / x + pow(x, x) + atan2(x, x) + floor_mod(x, x));
  CHECK_MASKED_OUT(squared_difference(x, -x) + sigmoid_cross_entropy(x, x));
  CHECK_MASKED_OUT(fuse([](auto t) { return log(t) * sqrt(t); }, x));
  CHECK_MASKED_OUT(prod(x) + reduce_max(x) + variance(x) + logsumexp(x) + cumprod(x));
}

TEST_CASE("a mask may select or multiply") {
  const auto x = vector_of({0.0F, -1.0F, 4.0F});
  check_slopes([](const auto& t) { return where(t > 0, sqrt(t), 0); }, x, {0, 0, 0.25});
  check_slopes([](const auto& t) { return sqrt(t * vector_of({0.0F, 0.0F, 1.0F})); }, x,
               {0, 0, 0.25});
  check_slopes([](const auto& t) { return fuse([](auto u) { return relu(log(abs(u))); }, t); }, x,
               {0, 0, 0.25});
  check_slopes([](const auto& t) { return sqrt(sum(square(t))); }, 0 * x, {0, 0, 0});
  check_slopes([](const auto& t) { return sqrt(sum(pow(t, 2))); }, 0 * x, {0, 0, 0});
  check_slopes([](const auto& t) { return sqrt(variance(t)); }, 0 * x + 3, {0, 0, 0});
}

TEST_CASE("a masked element has no second derivative either") {
  const auto x = vector_of({0.0F, -1.0F, 4.0F});
  const auto curvature = [&](auto f) {
    const auto masked = [&](const auto& t) { return where(t > 0, f(t), 0); };
    return slope_of_sum([&](const auto& t) { return slope_of_sum(masked, t); }, x);
  };
  check_close(curvature([](const auto& t) { return sqrt(t); }), {0, 0, -1.0 / 32});
  check_close(curvature([](const auto& t) { return t * log(t); }), {0, 0, 0.25});
  check_close(curvature([](const auto& t) { return 1 / t; }), {0, 0, 1.0 / 32});

  // The sum is (1 - a)^2 / a + (4 - a)^2 / a, whose second derivative is 34 / a^3.
  const auto seen = vector_of({1.0F, not_a_number, 4.0F});
  const auto misfit = [&](const auto& a) {
    return sum(where(is_nan(seen), 0, square(seen - a) / a));
  };
  check_close(hessian(misfit, scalar(1.0F)), {34});
}

TEST_CASE("a slope that is used stays infinite or NaN") {
  check_slopes([](const auto& t) { return sqrt(t); }, vector_of({0.0F, -1.0F, not_a_number}),
               {inf, not_a_number, not_a_number});
}

TEST_CASE("a gradient that happens to be 0 still has its own derivative") {
  const auto loss = [](const auto& x) { return square(exp(x) - 1); };
  CHECK(grad([&](const auto& x) { return grad(loss, x); }, scalar(0.0)).item() == 2);
  const auto cube = [](const auto& x) { return x * x * x; };
  const auto second = [&](const auto& x) {
    return grad([&](const auto& t) { return grad(cube, t); }, x);
  };
  CHECK(grad(second, scalar(0.0)).item() == 6);
}

TEST_CASE("functions and their slopes reach their limits at the infinities") {
  const auto x = vector_of({-inf, inf});
  const auto check = [&](auto f, const std::vector<double>& values,
                         const std::vector<double>& slopes) {
    check_close(f(x), values);
    check_close(slope_of_sum(f, x), slopes);
  };
  // The values of these three at -inf are NaN, as in TensorFlow.
  check_slopes([](const auto& t) { return silu(t) + gelu(t) + gelu_tanh(t); }, x, {0, 3});
  check([](const auto& t) { return softplus(t); }, {0, inf}, {0, 1});
  check([](const auto& t) { return elu(t); }, {-1, inf}, {0, 1});
  check([](const auto& t) { return leaky_relu(t, 0.0F); }, {0, inf}, {0, 1});
  check([](const auto& t) { return sigmoid(t); }, {0, 1}, {0, 0});
  check([](const auto& t) { return tanh(t); }, {-1, 1}, {0, 0});
  check([](const auto& t) { return erf(t); }, {-1, 1}, {0, 0});
  check([](const auto& t) { return atan(t); }, {-std::numbers::pi / 2, std::numbers::pi / 2},
        {0, 0});
  check([](const auto& t) { return atan2(t, 1); }, {-std::numbers::pi / 2, std::numbers::pi / 2},
        {0, 0});
  check([](const auto& t) { return asinh(t); }, {-inf, inf}, {0, 0});
  check([](const auto& t) { return reciprocal(t); }, {0, 0}, {0, 0});
  check([](const auto& t) { return pow(0.5F, t); }, {inf, 0}, {-inf, 0});
  check([](const auto& t) { return pow(t, 0); }, {1, 1}, {0, 0});
  check([](const auto& t) { return sigmoid_cross_entropy(t, vector_of({0.0F, 1.0F})); }, {0, 0},
        {0, 0});
  check([](const auto& t) { return sigmoid_cross_entropy(t, vector_of({1.0F, 0.0F})); }, {inf, inf},
        {-1, 1});
}

TEST_CASE("an angle has no slope at the origin, and the right one however near or far") {
  const auto y = vector_of({0.0F, 3.0F, 3e-25F, 3e25F});
  const auto x = vector_of({0.0F, 4.0F, 4e-25F, 4e25F});
  const auto size = vector_of({1.0F, 1.0F, 1e-25F, 1e25F});
  check_close(size * slope_of_sum([&](const auto& t) { return atan2(t, x); }, y),
              {0, 0.16, 0.16, 0.16});
  check_close(size * slope_of_sum([&](const auto& t) { return atan2(y, t); }, x),
              {0, -0.12, -0.12, -0.12});
  check_close(slope_of_sum([](const auto& t) { return angle(complex(t, t)); }, 0 * x),
              {0, 0, 0, 0});
}

TEST_CASE("logsumexp gives -inf no gradient, and +inf all of it") {
  const auto impossible = vector_of({-inf, -inf});
  const auto x = scalar(0.5F);
  const auto itself = [&](const auto& t) { return logsumexp(stack(logsumexp(impossible + t), t)); };
  check_close(itself(x), {0.5});
  check_slopes(itself, x, {1});
  const auto f = [](const auto& t) { return logsumexp(t); };
  check_close(f(impossible), {-inf});
  check_slopes(f, impossible, {0, 0});
  check_close(f(vector_of({inf, 1.0F})), {inf});
  check_slopes(f, vector_of({inf, 1.0F}), {1, 0});
  check_close(f(vector_of({not_a_number, -inf})), {not_a_number});
}

TEST_CASE("a row whose result is not used gets no gradient, and spoils no other") {
  const auto scale = vector_of({1.0F, 2.0F, 4.0F});
  check_unused_rows([](const auto& x) { return softmax(x); });
  check_unused_rows([](const auto& x) { return log_softmax(x); });
  check_unused_rows([](const auto& x) { return logsumexp<1>(x); });
  check_unused_rows([](const auto& x) { return reduce_min<1>(x) + prod<1>(x) + variance<1>(x); });
  check_unused_rows([](const auto& x) { return cumprod<1>(x); });
  check_unused_rows([&](const auto& x) { return layer_norm(x, scale, scale); });
  check_unused_rows([&](const auto& x) { return rms_norm(x, scale); });
  check_unused_rows([&](const auto& x) { return group_norm(x, 1, scale, scale); });

  const auto by_scale = [&](const auto& x) {
    return slope_of_sum(
        [&](const auto& s) { return slice<0, 0, 1>(layer_norm(x, s, s) + group_norm(x, 1, s, s)); },
        scale);
  };
  check_close(by_scale(one_good_row()), doubles(by_scale(slice<0, 0, 1>(one_good_row()))));
}

TEST_CASE("a running product passes nothing back from past the part that is used") {
  check_slopes([](const auto& t) { return slice<0, 1, 1>(cumprod(t)); },
               vector_of({2.0F, 3.0F, inf, not_a_number}), {3, 2, 0, 0});
}

TEST_CASE("a class of no probability takes no part in the gradient of a softmax") {
  const auto roots = [](const auto& t) { return vector_of({1.0F, 1.0F, 0.0F}) * sqrt(softmax(t)); };
  const double slope = std::sqrt(0.5) / 4;
  check_slopes(roots, vector_of({-inf, 0.0F, 0.0F}), {0, slope, -slope});
}

TEST_CASE("ignored rows and classes of no weight cost nothing, whatever their logits") {
  for (const double smoothing : {0.0, 0.1}) {
    const CrossEntropyOptions options{.label_smoothing = smoothing, .ignored_label = -1};
    const auto alone = [&](const auto& x) { return cross_entropy(x, vector_of({2}), options); };
    const auto all = [&](const auto& x) {
      return cross_entropy(x, vector_of({2, -1, -1, -1}), options);
    };
    check_close(all(one_good_row()), doubles(alone(slice<0, 0, 1>(one_good_row()))));
    check_slopes(all, one_good_row(), with_zero_rows(alone));
  }
  const auto labels = constant<float, Shape<4, 3>>({0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  check_slopes([&](const auto& x) { return softmax_cross_entropy(x, labels); }, one_good_row(),
               with_zero_rows([](const auto& x) { return cross_entropy(x, vector_of({2})); }));

  const auto logits = constant<float, Shape<2, 3>>({-inf, 0, 0, -inf, 0, 0});
  const auto weighted = [](const auto& x) {
    return cross_entropy(x, vector_of({0, 1}), vector_of({0.0F, 1.0F, 1.0F}));
  };
  check_close(weighted(logits), {std::numbers::ln2});
  check_slopes(weighted, logits, {0, 0, 0, 0, -0.5, 0.5});
}

TEST_CASE("hidden keys and values may hold anything") {
  const auto as_heads = [](const auto& rows) { return reshape<Shape<1, 4, 1, 3>>(rows); };
  const auto queries = counting<float, Shape<1, 2, 1, 3>>();
  const auto mask = constant<bool, Shape<1, 4>>({true, false, false, false});
  const auto attend = [&](const auto& x) {
    return attention(queries, as_heads(x), as_heads(x), mask);
  };
  check_close(attend(one_good_row()), {1, 2, 3, 1, 2, 3});
  check_slopes(attend, one_good_row(), {2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("a pixel of no weight does not reach a resized image") {
  const auto image = constant<float, Shape<1, 1, 3, 1>>({1, 2, inf});
  check_close(slice<2, 0, 2>(resize<1, 6>(image)), {1, 1.25});
  check_close(resize_bilinear<1, 5, Alignment::corners>(image), {1, 1.5, 2, inf, inf});
}
