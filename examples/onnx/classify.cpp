// Prints the likeliest ImageNet classes of a picture, by a model that was imported from ONNX.

#include <exception>
#include <string_view>
#include <tfdsl/io.hpp>

#include "resnet.hpp"

using namespace tfdsl;

int main(int argc, char** argv) try {
  if (argc != 2 || argv[1] == std::string_view("--help")) {
    fmt::print("usage: classify PICTURE\nPrints the three likeliest ImageNet classes.\n");
    return argc == 2 ? 0 : 2;
  }
  const auto pixels = resize<224, 224>(expand_dims<0>(io::load_image(argv[1]))) / 255;
  const auto scores = (pixels - constant<float, Shape<3>>({0.485F, 0.456F, 0.406F})) /
                      constant<float, Shape<3>>({0.229F, 0.224F, 0.225F});
  // [run-imported]
  const auto model = io::load_new<resnet::Model<>>(RESNET_WEIGHTS);
  const auto images = with_dim<0, resnet::batch>(transpose<0, 3, 1, 2>(scores));
  const auto best = top_k<3>(softmax(model(images)));  // from Tensor<float, Shape<batch, 1000>>
  // [/run-imported]
  fmt::print("classes {}, with probabilities {:.3f}\n", best.indices[0], best.values[0]);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
