// Totals and statistics of 10^8 floats, beside their values in closed form.

#include "support/test.hpp"

namespace {

constexpr Index half_count = 50'000'000;
constexpr auto many = static_cast<double>(2 * half_count);
constexpr float low = 0.1F;
constexpr float high = 0.7F;
constexpr double middle = (double{low} + high) / 2;

/// `low, high, low, high, ...`
auto alternating() {
  return reshape<Shape<1, dynamic>>(zeros<float, Shape<dynamic, 1>>(half_count) +
                                    constant<float, Shape<1, 2>>({low, high}));
}

void check_relative(double actual, double expected, double tolerance = 2e-6) {
  INFO(actual << " for " << expected);
  CHECK(std::abs(actual / expected - 1) < tolerance);
}

}  // namespace

TEST_CASE("running totals stay accurate") {
  const auto x = alternating();
  check_relative(cumsum<1>(x).at(0, 2 * half_count - 1), many * middle, 1e-7);
  check_relative(cumsum<1>(x, {.reverse = true}).at(0, 0), many * middle, 1e-7);
  const auto pairs = cumsum<0>(reshape<Shape<dynamic, 2>>(x));
  check_relative(pairs.at(half_count - 1, 1), double{high} * half_count, 1e-7);

  const float factor = 1 + 0x1p-22F;
  const auto factors = fill<float, Shape<dynamic>>(factor, half_count);
  check_relative(cumprod(factors).at(half_count - 1), std::pow(double{factor}, half_count), 1e-7);
  check_relative(prod(factors).item(), std::pow(double{factor}, half_count), 1e-7);
}

TEST_CASE("a softmax and its losses stay accurate") {
  const auto x = alternating();
  const double total = (std::exp(double{low}) + std::exp(double{high})) * half_count;
  const double first = std::exp(double{low}) / total;
  check_relative(softmax(x).at(0, 0), first);
  check_relative(log_softmax(x).at(0, 0), std::log(first));
  check_relative(logsumexp(x).item(), std::log(total));
  check_relative(cross_entropy(x, vector_of({0})).item(), -std::log(first));

  const double expected =
      (low * std::exp(double{low}) + high * std::exp(double{high})) * half_count / total;
  check_relative(grad([&](const auto& t) { return sum(softmax(t) * x); }, x).at(0, 0),
                 first * (low - expected), 1e-5);
}

TEST_CASE("normalised rows stay accurate") {
  const auto x = alternating();
  const auto unit = ones<float, Shape<dynamic>>(2 * half_count);
  const double mean_square = (double{low} * low + double{high} * high) / 2;
  check_relative(variance(x).item(), mean_square - middle * middle);
  check_relative(layer_norm(x, unit, 0 * unit, 0).at(0, 0), -1);
  check_relative(rms_norm(x, unit, 0).at(0, 0), low / std::sqrt(mean_square));
  check_relative(grad([&](const auto& t) { return sum(rms_norm(t, unit, 0)); }, x).at(0, 0),
                 (1 - low * middle / mean_square) / std::sqrt(mean_square));
}

TEST_CASE("sums by index and by product stay accurate") {
  const auto x = alternating();
  const auto flat = reshape<Shape<dynamic>>(x);
  check_relative(unsorted_segment_sum(flat, zeros<int, Shape<dynamic>>(flat.size()), 1).at(0),
                 many * middle, 1e-7);
  check_relative(matmul(x, ones<float, Shape<dynamic, 1>>(flat.size())).item(), many * middle,
                 1e-4);
  const auto keys = reshape<Shape<1, dynamic, 1, 1>>(x);
  check_relative(attention(zeros<float, Shape<1, 1, 1, 1>>(), keys, keys).item(), middle, 1e-4);
  check_relative(optim::global_norm(x),
                 std::sqrt((double{low} * low + double{high} * high) * half_count));
}

TEST_CASE("sums over many gathers, pixels and images stay accurate") {
  const auto gathers = [](const Floats<1>& table) {
    auto total = scalar(0.0F);
    for (int i = 0; i < 4000; ++i) total += low * sum(gather(table, zeros<int, Shape<250>>()));
    return total;
  };
  check_relative(grad(gathers, ones<float, Shape<1>>()).item(), 1e6 * low, 1e-7);

  const auto filter = ones<float, Shape<1, 1, 1, 1>>();
  for (const Index side : {64, 4096}) {
    const auto images =
        fill<float, Shape<batch, dynamic, dynamic, 1>>(low, (1 << 24) / side / side, side, side);
    check_relative(grad([&](const auto& f) { return sum(conv(images, f)); }, filter).item(),
                   0x1p24 * low, 2e-4);
    const auto apart = [&](const auto& f) { return sum(depthwise_conv(tile<3, 2>(images), f)); };
    check_relative(grad(apart, tile<2, 2>(filter)).at(0, 0, 1, 0), 0x1p24 * low, 1e-5);
  }
  const auto image = fill<float, Shape<1, 1026, 1026, 1>>(low);
  check_relative(avg_pool<1024>(image).item(), low, 1e-7);
  const auto slopes =
      grad([&](const auto& f) { return sum(conv(image, f)); }, ones<float, Shape<3, 3, 1, 1>>());
  check_relative(slopes.at(2, 1, 0, 0), 0x1p20 * low, 2e-4);
  check_relative(conv(image, ones<float, Shape<1026, 1026, 1, 1>>()).item(), 1026.0 * 1026 * low,
                 2e-4);
}
