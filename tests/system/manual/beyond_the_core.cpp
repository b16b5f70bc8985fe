#include <tfdsl/layers.hpp>
#include <tfdsl/linalg.hpp>
#include <tfdsl/signal.hpp>

#include "surroundings.hpp"

namespace manual::beyond_the_core {
namespace {

TEST_CASE("linear algebra: the example") {
  // [algebra-example]
  const auto a = constant<double, Shape<3, 2>>({1, 0, 1, 1, 1, 2});
  const auto line = lstsq(a, constant<double, Shape<3>>({1, 3, 5}));  // [1, 2]
  const auto [u, s, vt] = svd(a);                                     // [3, 2], [2] and [2, 2]
  const auto slope = grad([](const auto& m) { return det(m); }, eye<double, 2>());
  // [/algebra-example]
  check_close(line, {1, 2});
  check_close(matmul(u * s, vt), doubles(a));
  check_close(slope, {1, 0, 0, 1});
}

TEST_CASE("signals: the example") {
  // [signals-example]
  const auto wave = random_normal<float, Shape<16000>>();
  const auto spectra = stft<160>(wave, hann_window<float, 400>());  // [98, 201], complex
  const auto filters = mel_filters<float, 400, 80>({.sample_rate = 16000});
  const auto features = log10(matmul(square(abs(spectra)), filters) + 1e-10F);  // [98, 80]
  // [/signals-example]
  STATIC_REQUIRE(has_type<Floats<98, 80>>(features));
  CHECK(reduce_all(is_finite(features)).item());
}

TEST_CASE("layers: padded sequences") {
  // [layers-stacked]
  const nn::StackedLstm<float, 3, 16, 2, nn::Bidirectional> lstm;  // 2 layers
  const auto lengths = constant<int, Shape<2>>({50, 37});
  const auto [outputs, last] = lstm(ones<float, Shape<2, 50, 3>>(), lengths);  // [2, 50, 32]
  const auto summary = concat<1>(last.hidden[-2], last.hidden[-1]);  // the top layer's: [2, 32]
  // [/layers-stacked]
  check_close(slice<0, 0, 16>(summary[1]), doubles(slice<0, 0, 16>(outputs[1][36])));
}

struct Line {
  Tensor<double, Shape<>> slope, intercept;
  TFDSL_FIELDS(Line, slope, intercept);
};

TEST_CASE("optimizers: standard errors") {
  const auto x = vector_of({-1.0, 0.0, 1.0});
  const auto loss = [&](const Line& m) { return sum(square(m.slope * x + m.intercept - x)) / 2; };
  Line model;
  const Printed printed;
  // [optimizers-errors]
  optim::lbfgs(loss, model);
  const auto covariance = inverse(hessian(loss, model));
  const auto errors = unravel(sqrt(diagonal(covariance)), model);
  fmt::print("{:.2f}\n", errors);  // {slope: 0.71, intercept: 0.58}
  // [/optimizers-errors]
  CHECK(printed.finish() == "{slope: 0.71, intercept: 0.58}\n");
}

}  // namespace
}  // namespace manual::beyond_the_core
