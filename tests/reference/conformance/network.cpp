#include <nlohmann/json.hpp>

#include "runner.hpp"

namespace conformance {
namespace {

constexpr Padding same = Padding::same;
constexpr Padding margins = Padding::uneven({1, 0}, {0, 2});
constexpr Window sliding{.stride = {1, 2, 2}, .padding = same};

std::string nhwc(const PerAxis& setting) {
  return fmt::format("[1,{},{},1]", setting.values[0], setting.values[1]);
}

std::string placement(const Window& window) {
  return fmt::format(R"("strides":{},"padding":"{}")", nhwc(window.stride),
                     window.padding.is_same ? "SAME" : "VALID");
}

std::string attributes(const Window& window) {
  return fmt::format(R"({},"dilations":{})", placement(window), nhwc(window.dilation));
}

template <Window Settings, class... Xs>
void add_conv() {
  static constexpr Window window{Settings.stride, Settings.padding, Settings.dilation,
                                 infer_groups};
  add_pairs<Xs...>("Conv2D", attributes(window), OP(conv<window>));
}

template <Window Settings>
void add_relatives() {
  add_pairs<F32<4>>("DepthwiseConv2dNative", attributes(Settings), OP(depthwise_conv<Settings>));
  add<I32<1>, F32<4>, F32<4>>(
      "Conv2DBackpropInput", attributes(Settings), [](auto sizes, auto filter, auto x) {
        return conv_transpose<Settings>(x, filter, sizes.at(1), sizes.at(2));
      });
}

void add_convolutions() {
  add_conv<Window{.stride = 1}, F32<4>, F16<4>, BF16<4>>();
  add_conv<Window{.stride = 1, .padding = same}, F32<4>>();
  add_conv<Window{.stride = 2, .padding = same}, F32<4>, F64<4>>();
  add_conv<Window{.stride = {2, 1}}, F32<4>>();
  add_conv<Window{.stride = {1, 3}, .padding = same}, F32<4>>();
  add_conv<Window{.stride = 1, .padding = same, .dilation = 2}, F32<4>>();
  add_conv<Window{.stride = 1, .dilation = {2, 1}}, F32<4>>();
  add_relatives<Window{.stride = 1}>();
  add_relatives<Window{.stride = 2}>();
  add_relatives<Window{.stride = 1, .padding = same}>();
  add_relatives<Window{.stride = 2, .padding = same}>();

  add_pairs<F32<3>>("Conv1D", R"("stride":1,"padding":"VALID")", OP(conv));
  add_pairs<F32<3>>("Conv1D", R"("stride":2,"padding":"SAME")",
                    OP(conv<Window{.stride = 2, .padding = same}>));
  add_pairs<F32<5>>("Conv3D", R"("strides":[1,1,1,1,1],"padding":"VALID")", OP(conv));
  add_pairs<F32<5>>("Conv3D", R"("strides":[1,2,1,2,1],"padding":"SAME")",
                    OP(conv<Window{.stride = {2, 1, 2}, .padding = same}>));
  add_pairs<F32<4>>(
      "Conv2D", R"("strides":[1,2,1,1],"padding":"EXPLICIT","explicit_paddings":[0,0,1,2,3,0,0,0])",
      OP(conv<Window{.stride = {2, 1}, .padding = Padding::uneven({1, 3}, {2, 0})}>));
  add_pairs<F32<4>>("GroupedConv2D", R"("groups":2)",
                    OP(conv<Window{.padding = same, .groups = 2}>));
}

template <PerAxis Size, Window Settings>
void add_pooling() {
  const std::string text = fmt::format(R"("ksize":{},{})", nhwc(Size), placement(Settings));
  add<F32<4>>("MaxPool", text, OP(max_pool<Size, Settings>));
  add<F32<4>>("AvgPool", text, OP(avg_pool<Size, Settings>));
}

template <Alignment Aligned>
void add_resize() {
  add<F32<4>, I32<1>>("ResizeBilinear",
                      fmt::format(R"("align_corners":{},"half_pixel_centers":{})",
                                  Aligned == Alignment::corners, Aligned == Alignment::edges),
                      [](auto x, auto size) {
                        return resize_bilinear<dynamic, dynamic, Aligned>(x, size.at(0),
                                                                          size.at(1));
                      });
}

void add_image_ops() {
  add_pooling<2, Window{.stride = 2}>();
  add_pooling<3, Window{.stride = 2, .padding = same}>();
  add_pooling<PerAxis{2, 3}, Window{.stride = 1, .padding = same}>();
  add_pooling<PerAxis{3, 2}, Window{.stride = {1, 2}}>();
  add<F32<4>>("PaddedMaxPool", R"("size":3,"stride":2,"margin":1)",
              OP(max_pool<3, Window{.stride = 2, .padding = 1}>));
  constexpr std::string_view cube = R"("ksize":[1,2,3,2,1],"strides":[1,1,2,2,1],"padding":"SAME")";
  add<F32<5>>("MaxPool3D", cube, OP(max_pool<PerAxis{2, 3, 2}, sliding>));
  add<F32<5>>("AvgPool3D", cube, OP(avg_pool<PerAxis{2, 3, 2}, sliding>));

  add_resize<Alignment::edges>();
  add_resize<Alignment::corners>();
  add_resize<Alignment::origin>();
  add<F32<4>>("SpaceToBatchND", R"("block_shape":[2,3],"paddings":[[1,0],[0,2]])",
              OP(space_to_batch<PerAxis{2, 3}, margins>));
  add<F32<4>>("BatchToSpaceND", R"("block_shape":[2,3],"crops":[[1,0],[0,2]])",
              OP(batch_to_space<PerAxis{2, 3}, margins>));
}

// TensorFlow's cross-entropies also give `backprop`, which is `softmax(logits) - labels`.
void add_softmaxes() {
  add_each<F32<1>, F32<2>, F32<4>, F64<2>, F16<1>, BF16<1>>("Softmax", "", OP(softmax));
  add_each<F32<2>, F32<3>, F64<1>>("LogSoftmax", "", OP(log_softmax));
  add_pairs<F32<2>, F64<2>>("SoftmaxCrossEntropyWithLogits", "", [](auto logits, auto labels) {
    return std::pair(softmax_cross_entropy(logits, labels), softmax(logits) - labels);
  });
  const auto sparse = []<class X>(X logits, auto labels) {
    const auto loss = sparse_softmax_cross_entropy(logits, labels);
    return std::pair(
        loss, softmax(logits) - one_hot<typename X::value_type, dynamic>(labels, logits.dim(1)));
  };
  add<F32<2>, I32<1>>("SparseSoftmaxCrossEntropyWithLogits", "", sparse);
  add<F32<2>, I64<1>>("SparseSoftmaxCrossEntropyWithLogits", "", sparse);
  add<F64<2>, I64<1>>("SparseSoftmaxCrossEntropyWithLogits", "", sparse);
  add_pairs<F32<2>>("SigmoidCrossEntropyWithLogits", "",
                    [](auto labels, auto logits) { return sigmoid_cross_entropy(logits, labels); });
}

void add_normalizations() {
  constexpr double epsilon = 0.0078125;
  const auto add_batch_norm = [](double rate, bool is_training, auto f) {
    add<F32<4>, F32<1>, F32<1>, F32<1>, F32<1>>(
        "FusedBatchNormV3",
        fmt::format(R"("epsilon":{},"exponential_avg_factor":{},"is_training":{})", +epsilon,
                    nlohmann::json(rate).dump(), is_training),
        [=](auto... inputs) {
          return f(inputs..., BatchNormOptions{.epsilon = epsilon, .update_rate = rate});
        });
  };
  add_batch_norm(1, false, OP(batch_norm));
  for (const double rate : {1.0, 0.25}) {
    add_batch_norm(rate, true, [](auto... arguments) {
      const auto [output, mean, variance] = batch_norm_training(arguments...);
      return std::tuple(output, mean, variance);
    });
  }
  const std::string text = fmt::format(R"("axis":-1,"epsilon":{})", epsilon);
  const auto by_rows = [](auto... inputs) { return layer_norm(inputs..., +epsilon); };
  add<F32<2>, F32<1>, F32<1>>("LayerNorm", text, by_rows);
  add<F32<3>, F32<1>, F32<1>>("LayerNorm", text, by_rows);
  add<F64<2>, F64<1>, F64<1>>("LayerNorm", text, by_rows);
}

}  // namespace

void add_network_ops() {
  add_convolutions();
  add_image_ops();
  add_softmaxes();
  add_normalizations();
}

}  // namespace conformance
