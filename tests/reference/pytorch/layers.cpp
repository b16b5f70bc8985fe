#include <cstdint>
#include <cstdio>
#include <exception>
#include <tfdsl/layers.hpp>
#include <tuple>

#include "cases.hpp"

namespace {

constexpr auto any = dynamic;
using Rows = Floats<any, any>;
using Series = Floats<any, any, any>;
using Planes = Floats<any, any, any, any>;
using Flags = Tensor<bool, Shape<any, any>>;
using Ids = Tensor<std::int64_t, Shape<any, any>>;

constexpr auto called = [](const auto& layer, const auto& x, const auto& /*given*/) {
  return layer(x);
};

constexpr auto in_mode(Mode mode) {
  return [=](const auto& layer, const auto& x, const auto& /*given*/) { return layer(x, mode); };
}

/// Gives the output, and the gradients of its product with "upstream". It saves those of the
/// weights, and the layer after one call.
template <class X, class Layer, class F = decltype(called)>
auto of(Layer fresh, F f = {}) {
  return [=](const io::NamedTensors& given) -> io::NamedTensors {
    constexpr auto layout = io::KernelLayout::pytorch;
    Layer layer = fresh;
    io::load("weights.safetensors", layer, {.layout = layout});
    const X x = given.at("x").as<X>();
    const auto upstream = given.at("upstream").as<decltype(f(layer, x, given))>();
    const auto [y, gradients] =
        vjp([&](const auto& both) { return f(both.first, both.second, given); },
            std::pair(layer, x), upstream);
    io::save("gradients.safetensors", gradients.first, {.layout = layout});
    f(layer, x, given);
    io::save("after.safetensors", layer, {.layout = layout});
    return {{"y", y}, {"x", gradients.second}};
  };
}

Cases convolution_cases() {
  using nn::NoBias;
  return {
      {"conv1d",
       of<Series>(nn::Conv1d<float, 5, 7, 4, Window{.stride = 3, .padding = 2, .dilation = 2}>())},
      {"conv2d",
       of<Planes>(nn::Conv2d<float, any, any, 3, Window{.padding = Padding::same}>(19, 37))},
      {"conv2d_strided",
       of<Planes>(nn::Conv2d<float, 3, 20, PerAxis{7, 2},
                             Window{.stride = {2, 3}, .padding = {3, 0}}, NoBias>())},
      {"conv2d_groups",
       of<Planes>(nn::Conv2d<float, 6, 9, 3, Window{.stride = 2, .dilation = 2, .groups = 3}>())},
      {"conv2d_depthwise",
       of<Planes>(nn::Conv2d<float, 10, 20, 3, Window{.padding = 1, .groups = 10}>())},
      {"conv_transpose1d",
       of<Series>(
           nn::ConvTranspose1d<float, 4, 6, 3, Window{.stride = 2, .dilation = 2, .groups = 2}>())},
      {"conv_transpose2d",
       of<Planes>(nn::ConvTranspose2d<float, 9, 5, 4, Window{.stride = 2, .padding = 1}>())},
      {"max_pool", of<Planes>(nn::MaxPool<3, Window{.stride = 2, .padding = 1}>())},
      {"avg_pool", of<Planes>(nn::AvgPool<3, Window{.stride = 2, .padding = 1}>())},
      {"global_avg_pool", of<Planes>(nn::GlobalAvgPool())},
      {"resize_linear",
       of<Planes>(std::tuple(), [](auto, const Planes& x, auto) { return resize<7, 30>(x); })},
      {"resize_cubic",
       of<Planes>(std::tuple(), [](auto, const Planes& x,
                                   auto) { return resize<7, 30, Interpolation::cubic>(x); })},
  };
}

Cases sequence_cases() {
  const auto unrolled = [](const auto& layer, const Series& x, const auto& /*given*/) {
    return layer(x).outputs;
  };
  const auto stepped = [](const auto& layer, const Series& x, const auto& /*given*/) {
    auto state = layer(slice<1>(x, 0, 2)).state;
    for (const auto& step : unstack<1>(slice<1>(x, 2, x.dim(1) - 2)))
      state = layer.step(step, state);
    return state.hidden;
  };
  const auto masked = [](const auto& layer, const Series& x, const io::NamedTensors& given) {
    return layer(x, given.at("mask").as<Flags>());
  };
  const auto cached = [](const auto& layer, const Series& x, const auto& /*given*/) {
    nn::KeyValueCache<float> cache;
    auto y = layer(slice<1>(x, 0, 3), cache);
    for (Index i = 3; i < x.dim(1); ++i) y = concat<1>(y, layer(slice<1>(x, i, 1), cache));
    return y;
  };
  const auto crossed = [](const auto& layer, const Series& x, const io::NamedTensors& given) {
    return layer.cross(slice<1>(x, 0, 5), sin(x), given.at("mask").as<Flags>());
  };
  using Plain = nn::MultiHeadAttention<float, 36, 3>;
  using Causal = nn::MultiHeadAttention<float, 36, 3, nn::Causal>;
  return {
      {"lstm", of<Series>(nn::Lstm<float, 11, 21>(), unrolled)},
      {"lstm_steps", of<Series>(nn::Lstm<float, 11, 21>(), stepped)},
      {"gru", of<Series>(nn::Gru<float, any, any>(11, 21), unrolled)},
      {"gru_steps", of<Series>(nn::Gru<float, 11, 21>(), stepped)},
      {"lstm_stack", of<Series>(nn::StackedLstm<float, 11, 21, 3, nn::Bidirectional>(), unrolled)},
      {"gru_stack", of<Series>(nn::StackedGru<float, any, any, 2>(11, 21), unrolled)},
      {"attention", of<Series>(Plain())},
      {"attention_padded", of<Series>(Plain(), masked)},
      {"attention_causal", of<Series>(Causal(), masked)},
      {"attention_cached", of<Series>(Causal(), cached)},
      {"attention_cross", of<Series>(Plain(), crossed)},
      {"block",
       of<Series>(nn::TransformerBlock<float, 36, 3, 50, nn::Causal>(), in_mode(Mode::training))},
      {"block_post_norm",
       of<Series>(nn::TransformerBlock<float, 36, 3, 50, nn::PostNorm, nn::Relu, nn::NoBias>(),
                  in_mode(Mode::training))},
  };
}

Cases other_cases() {
  const auto embedded = [](const auto& table, const Series& x, const io::NamedTensors& given) {
    return table.logits(table(given.at("ids").as<Ids>()) + x);
  };
  const auto loss = [](auto /*layer*/, const Series& x, const io::NamedTensors& given) {
    const auto labels = given.at("ids").as<Ids>();
    const auto weights = given.at("class_weights").as<Floats<any>>();
    const CrossEntropyOptions both{.label_smoothing = 0.2, .ignored_label = -100};
    return stack(cross_entropy(x, labels, {.ignored_label = -100}), cross_entropy(x, labels, both),
                 cross_entropy(x, labels, weights, {.ignored_label = -100}),
                 cross_entropy(x, labels, weights, both));
  };
  using Chain = nn::Sequential<nn::Dense<float, 9, 17>, nn::BatchNorm<float, 17>, nn::Silu,
                               nn::Dropout, nn::Dense<float, 17, 3>>;
  return {
      {"dense", of<Series>(nn::Dense<float, 33, 19>())},
      {"embedding", of<Series>(nn::Embedding<float, 13, 6>(), embedded)},
      {"layer_norm", of<Series>(nn::LayerNorm<float, 21>())},
      {"rms_norm", of<Series>(nn::RmsNorm<float, 21>())},
      {"group_norm", of<Planes>(nn::GroupNorm<float, 3, 12>())},
      {"batch_norm_training", of<Planes>(nn::BatchNorm<float, 12>(), in_mode(Mode::training))},
      {"batch_norm_evaluation", of<Planes>(nn::BatchNorm<float, 12>(), in_mode(Mode::evaluation))},
      {"sequential", of<Rows>(Chain(), in_mode(Mode::evaluation))},
      {"flatten", of<Planes>(nn::Sequential<nn::Conv2d<float, 2, 3, 3>, nn::FlattenChannelsFirst,
                                            nn::Dense<float, 18, 4>>())},
      {"cross_entropy", of<Series>(std::tuple(), loss)},
  };
}

}  // namespace

int main(int argc, char** argv) try {
  Cases all = model_cases();
  for (const auto more : {convolution_cases, sequence_cases, other_cases, file_cases})
    all.merge(more());
  io::save_npz("out.npz", all.at(argc > 1 ? argv[1] : "")(io::load_npz("in.npz")));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
