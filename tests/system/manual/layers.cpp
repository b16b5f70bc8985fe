#include "support/test.hpp"

namespace manual::layers_page {
namespace {

// [layers-network]
struct Network {
  nn::Conv2d<float, 1, 32, 3, Window{.padding = Padding::same}, nn::NoBias> conv;
  nn::BatchNorm<float, 32> norm;
  nn::Dropout dropout{0.25};
  nn::Dense<float, 14 * 14 * 32, 10> output;
  TFDSL_FIELDS(Network, conv, norm, dropout, output);

  auto operator()(const Tensor<float, Shape<batch, 28, 28, 1>>& images, Mode mode) const {
    const auto features = max_pool<2>(relu(norm(conv(images), mode)));
    return output(dropout(nn::Flatten()(features), mode));
  }
};
// [/layers-network]

TEST_CASE("layers: a network") {
  const auto logits = Network()(ones<float, Shape<batch, 28, 28, 1>>(2), Mode::training);
  CHECK(has_type<Floats<batch, 10>>(logits));
  CHECK(logits.dim(0) == 2);
}

// clang-format off
// [layers-run-time-sizes]
inline constexpr struct Width : NamedDim {} width;
// [/layers-run-time-sizes]
// clang-format on

TEST_CASE("layers: run-time sizes") {
  // [layers-run-time-sizes]
  const nn::Dense<float, width, 10> head(256);
  const nn::TransformerBlock<float, width, dynamic, dynamic> block(Generator(7), 256, 8, 1024);
  // [/layers-run-time-sizes]
  CHECK(head.weight.dim(0) == 256);
  // Two norms, four square projections, and the two layers around the hidden units.
  CHECK(parameter_count(block) == 4 * 256 + 4 * 257 * 256 + 257 * 1024 + 1025 * 256);
}

TEST_CASE("layers: sequences") {
  // [layers-sequences]
  const nn::Lstm<float, 3, 16> lstm;
  const auto [outputs, last] = lstm(ones<float, Shape<1, 50, 3>>());  // [1, 50, 16], and a state

  auto state = lstm.initial_state<1>();                  // or go on from `last`
  state = lstm.step(ones<float, Shape<1, 3>>(), state);  // one step of a stream
  // [/layers-sequences]
  CHECK(has_type<Floats<1, 50, 16>>(outputs));
  CHECK(std::abs(state.hidden.at(0, 5) - outputs.at(0, 0, 5)) < 1e-6);
  CHECK(last.hidden.at(0, 5) == outputs.at(0, 49, 5));
}

TEST_CASE("layers: a cache") {
  // [layers-cache]
  using Block = nn::TransformerBlock<float, 64, 4, 256, nn::Causal>;
  const Block block;
  Block::Cache cache;
  const auto prompt = block(ones<float, Shape<1, dynamic, 64>>(20), Mode::evaluation, cache);
  const auto next = block(ones<float, Shape<1, dynamic, 64>>(1), Mode::evaluation, cache);
  // [/layers-cache]
  CHECK(prompt.dim(1) == 20);
  CHECK(next.dim(1) == 1);
}

}  // namespace
}  // namespace manual::layers_page
