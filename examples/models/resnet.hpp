#pragma once

// ResNet-18 (He, Zhang, Ren and Sun, 2016), with the field names of timm and torchvision.

#include <algorithm>
#include <filesystem>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/io/image.hpp>
#include <tfdsl/tfdsl.hpp>
#include <type_traits>

namespace resnet {

using namespace tfdsl;

// clang-format off
inline constexpr struct Batch : NamedDim {} batch;
inline constexpr struct Height : NamedDim {} height;
inline constexpr struct Width : NamedDim {} width;
// clang-format on

template <class Device>
using ImagesOn = Tensor<float, Shape<batch, height, width, 3>, Device>;
using Images = ImagesOn<Cpu>;

template <int In, int Out, int Size, int Stride, class Device>
using Conv = nn::Conv2d<float, In, Out, Size, Window{.stride = Stride, .padding = Size / 2},
                        nn::NoBias, Device>;

/// Where it widens, it also halves the image.
template <int In, int Out, class Device>
struct Block {
  using Projection = nn::Sequential<Conv<In, Out, 1, 2, Device>, nn::BatchNorm<float, Out, Device>>;

  Conv<In, Out, 3, Out / In, Device> conv1;
  Conv<Out, Out, 3, 1, Device> conv2;
  nn::BatchNorm<float, Out, Device> bn1, bn2;
  std::conditional_t<In == Out, nn::Sequential<>, Projection> downsample;
  TFDSL_FIELDS(Block, conv1, bn1, conv2, bn2, downsample);

  auto operator()(const TypedTensor auto& x, Mode mode) const {
    return relu(bn2(conv2(relu(bn1(conv1(x), mode))), mode) + downsample(x, mode));
  }
};

template <int In, int Out, class Device>
using Stage = nn::Sequential<Block<In, Out, Device>, Block<Out, Out, Device>>;

/// All but the classifier.
template <class Device>
struct Body {
  Conv<3, 64, 7, 2, Device> conv1;
  nn::BatchNorm<float, 64, Device> bn1;
  Stage<64, 64, Device> layer1;
  Stage<64, 128, Device> layer2;
  Stage<128, 256, Device> layer3;
  Stage<256, 512, Device> layer4;
  TFDSL_FIELDS(Body, conv1, bn1, layer1, layer2, layer3, layer4);

  Tensor<float, Shape<batch, 512>, Device> operator()(const ImagesOn<Device>& images,
                                                      Mode mode) const {
    const auto x = max_pool<3, Window{.stride = 2, .padding = 1}>(relu(bn1(conv1(images), mode)));
    return mean<1, 2>(layer4(layer3(layer2(layer1(x, mode), mode), mode), mode));
  }
};

template <class Device = Cpu>
struct ResNet18 {
  Body<Device> body;
  nn::Dense<float, 512, 1000, Device> fc;
  TFDSL_FIELDS(ResNet18, body, fc);

  auto operator()(const ImagesOn<Device>& images, Mode mode) const {
    return fc(body(images, mode));
  }
};

/// From the model.safetensors of timm/resnet18.a1_in1k.
inline ResNet18<Cpu> load_resnet18(const std::filesystem::path& path) {
  ResNet18<Cpu> model;
  io::load(path, model, {.rename = {{"body", ""}}, .layout = io::KernelLayout::pytorch});
  return model;
}

/// As those weights expect: the middle 95% of the shorter side, in ImageNet's standard scores.
inline Images read_picture(const std::filesystem::path& path, Index size = 224) {
  const auto whole = expand_dims<0>(io::load_image(path));
  const Index side = std::max<Index>(std::min(whole.dim(1), whole.dim(2)) * 95 / 100, 1);
  const auto square =
      slice<2>(slice<1>(whole, (whole.dim(1) - side) / 2, side), (whole.dim(2) - side) / 2, side);
  const auto rgb =
      clip_by_value(resize<height, width, Interpolation::cubic>(square, size, size) / 255, 0, 1);
  const auto mean = constant<float, Shape<3>>({0.485F, 0.456F, 0.406F});
  return with_dim<0, batch>((rgb - mean) / constant<float, Shape<3>>({0.229F, 0.224F, 0.225F}));
}

}  // namespace resnet
