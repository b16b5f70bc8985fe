// The layers, with open sizes wherever they can have them.

#include <tfdsl/layers.hpp>
#include <tfdsl/packed.hpp>

#include "exports.hpp"

namespace exports {
namespace layers {
namespace {

using namespace tfdsl;

// clang-format off
inline constexpr struct Batch : NamedDim {} batch;
inline constexpr struct Steps : NamedDim {} steps;
inline constexpr struct Height : NamedDim {} height;
inline constexpr struct Width : NamedDim {} width;
// clang-format on

using Images = Tensor<float, Shape<batch, height, width, 4>>;
using Series = Tensor<float, Shape<batch, steps, 8>>;
using Mask = Tensor<bool, Shape<batch, steps>>;

struct Pictures {
  nn::Conv2d<float, 4, 6, 3, Window{.stride = 2, .padding = Padding::same}> same;
  nn::Conv2d<float, 4, 6, PerAxis{2, 3}, Window{.padding = {1, 2}, .dilation = {2, 1}, .groups = 2}>
      grouped;
  nn::Conv2d<float, 4, 8, 3, Window{.stride = 2, .padding = 1, .groups = 4}> depthwise;
  nn::ConvTranspose2d<float, 4, 3, 3, Window{.stride = 2, .padding = 1}> up;
  nn::BatchNorm<float, 6> batch_norm;
  nn::GroupNorm<float, 2, 4> group_norm;
  TFDSL_FIELDS(Pictures, same, grouped, depthwise, up, batch_norm, group_norm);

  auto operator()(const Images& x) const {
    return std::tuple(mean<1, 2>(batch_norm(same(x), Mode::evaluation)), same(x), grouped(x),
                      depthwise(x), up(x), group_norm(x),
                      max_pool<3, Window{.stride = 2, .padding = 1}>(x),
                      max_pool<2, Window{.ceil_mode = true}>(x),
                      avg_pool<2, Window{.padding = Padding::same}>(x), upsample<2>(x));
  }
};

/// Its windows are shorter than their strides or dilated, and the example leaves one pixel of some.
struct Strides {
  static constexpr Window same{.stride = 4, .padding = Padding::same};

  nn::Conv2d<float, 4, 2, 1, same> point;
  nn::Conv2d<float, 4, 2, PerAxis{2, 5}, same> mixed;
  nn::Conv2d<float, 4, 2, 3, Window{.stride = 2, .padding = Padding::same, .dilation = 2}> dilated;
  Tensor<float, Shape<600, 1, 2>> positions = random_normal<float, Shape<600, 1, 2>>();
  TFDSL_FIELDS(Strides, point, mixed, dilated, positions);

  auto operator()(const Images& x) const {
    const auto rows = slice<0>(positions, 0, (x.dim(1) + 1) / 2);
    const auto few = max_pool<3, same>(max_pool<3, same>(x));
    return std::tuple(point(x), mixed(x), dilated(x) + rows, sum<1, 2>(few), mean<1, 2>(few),
                      reverse<1>(few));
  }
};

struct Sequences {
  nn::Lstm<float, 8, 5> lstm;
  nn::Gru<float, 8, 3> gru;
  nn::StackedLstm<float, 8, 2, 2, nn::Bidirectional> both_ways;
  nn::TransformerBlock<float, 8, 2, 16, nn::Causal> block;
  nn::RmsNorm<float, 8> norm;
  Packed<Int8, nn::Dense<float, 8, 8>> packed;
  TFDSL_FIELDS(Sequences, lstm, gru, both_ways, block, norm, packed);

  auto operator()(const Series& x, const Mask& mask) const {
    const auto [outputs, last] = lstm(x);
    return std::tuple(outputs, last, gru(x).state, both_ways(x).outputs,
                      block(x, Mode::evaluation, mask), norm(x), packed->weight * sum(x));
  }
};

}  // namespace
}  // namespace layers

void write_layers(const std::filesystem::path& folder) {
  using namespace layers;
  write_case(folder / "pictures", Pictures(), [](int size) {
    return std::tuple(random_normal<float, Images::shape_type>(size, 4 + size, 6 + 2 * size));
  });
  write_case(folder / "strides", Strides(), [](int size) {
    return std::tuple(
        random_normal<float, Images::shape_type>(size, 3 * size, 1 + 2 * size * size));
  });
  write_case(folder / "sequences", Sequences(), [](int size) {
    const Series x = random_normal<float, Series::shape_type>(size, 3 * size);
    return std::tuple(x, sum<2>(x) > -2);
  });
}

}  // namespace exports
