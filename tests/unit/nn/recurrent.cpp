#include "support/slopes.hpp"

namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// Gate `i` gets `(i + 1) x + h`.
template <class Layer>
Layer of_one_unit() {
  Layer layer;
  layer.weight_ih = counting<double, typename decltype(layer.weight_ih)::shape_type>() + 1;
  layer.weight_hh = ones_like(layer.weight_hh);
  layer.bias_ih = fill<double, typename decltype(layer.bias_ih)::shape_type>(-0.5);
  layer.bias_hh = -layer.bias_ih;
  return layer;
}

}  // namespace

TEST_CASE("an LSTM and a GRU follow their equations") {
  const std::vector inputs{0.3, -0.2, 0.1};
  std::vector<double> lstm;
  std::vector<double> gru;
  for (double c = 0, h = 0, g = 0; const double x : inputs) {
    c = logistic(2 * x + h) * c + logistic(x + h) * std::tanh(3 * x + h);
    lstm.push_back(h = logistic(4 * x + h) * std::tanh(c));
    gru.push_back(g = std::lerp(std::tanh(3 * x - 0.5 + logistic(x + g) * (g + 0.5)), g,
                                logistic(2 * x + g)));
  }
  const auto x = constant<double, Shape<1, 3, 1>>(inputs);
  check_close(of_one_unit<nn::Lstm<double, 1, 1>>()(x).outputs, lstm, 1e-12);
  check_close(of_one_unit<nn::Gru<double, 1, 1>>()(x).outputs, gru, 1e-12);
}

TEMPLATE_TEST_CASE("a recurrent layer streams, and has derivatives of any order", "",
                   (nn::Lstm<double, 3, dynamic>), (nn::Gru<double, 3, dynamic>)) {
  const TestType layer(5);
  const auto x = random_normal<double, Shape<batch, steps, 3>>(7, 4);
  auto state = layer.initial_state(x);
  for (const auto& step : unstack<1>(x)) state = layer.step(step, state);
  check_close(state.hidden, doubles(layer(x).state.hidden), 1e-12);
  check_close(layer(slice<1>(x, 0, 0), state).state.hidden, doubles(state.hidden), 0);
  CHECK_FAILS(ShapeError, "the state has sizes [2, 5], but needs [7, 5]",
              layer(x, layer.template initial_state<batch>(2)));

  state = layer.step(zeros<double, Shape<7, 3>>(), state);
  check_close(state.hidden, doubles(layer(pad<1>(x, 0, 1)).state.hidden), 1e-12);

  const auto twice = [&](const auto& input, const auto& weight, const auto& bias) {
    TestType own = layer;
    own.weight_ih = own.weight_ih + bias;
    own.weight_hh = weight;
    own.bias_ih = sin(bias);
    own.bias_hh = bias;
    return own(input, own(input).state).outputs;
  };
  check_slopes(twice, x, layer.weight_hh, layer.bias_hh);
}
