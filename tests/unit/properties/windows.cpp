// Convolution and pooling against plain loops, and their derivatives against differences.

#include <algorithm>

#include "support/slopes.hpp"
#include "unit/properties/draw.hpp"

namespace {

using Images = Doubles<dynamic, dynamic, dynamic, dynamic>;
using Sizes = std::array<Index, 4>;
constexpr Window grouped{.stride = 2, .padding = 1, .groups = 2};
constexpr Window strided{.stride = 2, .padding = Padding::same};

Images whole_images(Draws& draws, const Sizes& n) {
  return draws.whole<double, Images::shape_type>(n[0], n[1], n[2], n[3]);
}

Images spread_images(Draws& draws, const Sizes& n) {
  return draws.spread<dynamic, dynamic, dynamic, dynamic>(n[0], n[1], n[2], n[3]);
}

/// `f(output position, input position without its channel, tap)` for each tap inside the image.
void for_each_tap(const Window& window, const Sizes& in, const Sizes& out, Index height,
                  Index width, auto f) {
  const auto source = [&](int axis, Index position, Index tap) {
    return position * window.stride.values[axis] - window.padding.before.values[axis] +
           tap * window.dilation.values[axis];
  };
  for (Index pixel = 0; pixel < out[0] * out[1] * out[2]; ++pixel) {
    for (Index tap = 0; tap < height * width; ++tap) {
      const Index row = source(0, pixel / out[2] % out[1], tap / width);
      const Index column = source(1, pixel % out[2], tap % width);
      if (row < 0 || row >= in[1] || column < 0 || column >= in[2]) continue;
      f(pixel, (pixel / (out[1] * out[2]) * in[1] + row) * in[2] + column, tap);
    }
  }
}

/// The output, and the gradients of the input and the filter, are each a sum of the other two's
/// products.
void check_convolution(const Window& window,
                       const std::function<Images(const Images&, const Images&)>& convolve,
                       const Sizes& in, const Sizes& taps) {
  INFO(text(in) + text(taps));
  Draws draws(5);
  const Images x = whole_images(draws, in);
  const Images filter = whole_images(draws, taps);
  const Sizes out = convolve(x, filter).dims();
  const Images upstream = whole_images(draws, out);
  const auto [y, gradients] =
      vjp([&](const auto& both) { return convolve(get<0>(both), get<1>(both)); },
          make_list(x, filter), upstream);

  std::array sums{doubles(0 * x), doubles(0 * filter), doubles(0 * y)};
  const double* const values[] = {x.values().data(), filter.values().data(),
                                  upstream.values().data()};
  double* const totals[] = {sums[0].data(), sums[1].data(), sums[2].data()};
  const Index depth = taps[2];
  const Index filters = taps[3];
  for_each_tap(window, in, out, taps[0], taps[1], [&](Index to, Index from, Index tap) {
    for (Index pair = 0; pair < depth * filters; ++pair) {
      const Index f = pair % filters;
      const Index at[] = {from * in[3] + f / (filters / window.groups) * depth + pair / filters,
                          tap * depth * filters + pair, to * filters + f};
      for (int part = 0; part < 3; ++part) {
        totals[part][at[part]] +=
            values[(part + 1) % 3][at[(part + 1) % 3]] * values[(part + 2) % 3][at[(part + 2) % 3]];
      }
    }
  });
  check_close(get<0>(gradients), sums[0], 0);
  check_close(get<1>(gradients), sums[1], 0);
  check_close(y, sums[2], 0);
}

template <Window Settings>
void check_convolutions() {
  const Threads three(3);
  const auto convolve = [](const Images& x, const Images& filter) {
    return conv<Settings>(x, filter);
  };
  constexpr Index groups = Settings.groups;
  Draws draws(11);
  for (int round = 0; round < 12; ++round) {
    const Index depth = 1 + draws.below(3) * draws.below(5);
    check_convolution(Settings, convolve,
                      {draws.below(3), 5 + draws.below(4), 5 + draws.below(4), groups * depth},
                      {1 + draws.below(3), 1 + draws.below(3), depth, groups * draws.below(4)});
  }
  // The one row may meet no tap.
  check_convolution(Settings, convolve, {1, 1, 5, groups}, {1, 1, 1, groups});
  // Several blocks of patches, within an image and across images.
  check_convolution(Settings, convolve, {2, 41, 37, groups * 9}, {3, 3, 9, groups * 2});
  check_convolution(Settings, convolve, {150, 9, 9, groups}, {3, 3, 1, groups});
}

}  // namespace

TEST_CASE("a convolution and both its gradients match a loop") {
  check_convolutions<Window{.stride = 1}>();
  check_convolutions<Window{.stride = {2, 3}, .padding = Padding::uneven({1, 4}, {2, 0})}>();
  check_convolutions<Window{.stride = 1, .padding = {1, 2}, .dilation = 2, .groups = 2}>();
  check_convolutions<Window{.stride = 2, .padding = 1, .groups = 9}>();
}

TEST_CASE("the thread count changes no bit of a convolution's gradients") {
  Draws draws(2);
  const auto both =
      make_list(spread_images(draws, {6, 30, 30, 8}), spread_images(draws, {3, 3, 8, 5}));
  const auto gradients = [&](int count) {
    const Threads threads(count);
    return grad([](const auto& m) { return sum(sin(conv(get<0>(m), get<1>(m)))); }, both);
  };
  CHECK(gradients(1) == gradients(3));
}

TEST_CASE("poolings match a loop") {
  const Threads three(3);
  static constexpr Window window{.stride = {2, 1}, .padding = 1};
  Draws draws(13);
  for (int round = 0; round < 20; ++round) {
    const Sizes in =
        round == 0 ? Sizes{3, 40, 41, 9}
                   : Sizes{draws.below(3), 1 + draws.below(6), 1 + draws.below(6), draws.size()};
    const Images x = whole_images(draws, in);
    const Images largest = max_pool<PerAxis{3, 2}, window>(x);
    const Sizes out{in[0], (in[1] + 1) / 2, in[2] + 1, in[3]};
    REQUIRE(largest.dims() == out);
    std::vector<double> best(largest.values().size(), -inf);
    std::vector<double> means(best.size());
    std::vector<double> counts(best.size());
    for_each_tap(window, in, out, 3, 2, [&](Index to, Index from, Index /*tap*/) {
      for (Index c = 0; c < in[3]; ++c) {
        const auto i = static_cast<std::size_t>(to * in[3] + c);
        const double value = x.values()[static_cast<std::size_t>(from * in[3] + c)];
        best[i] = std::max(best[i], value);
        means[i] += (value - means[i]) / ++counts[i];
      }
    });
    check_close(largest, best, 0);
    check_close(avg_pool<PerAxis{3, 2}, window>(x), means, 1e-14);
  }
}

TEST_CASE("the gradient of a pooling goes to the first largest of each window") {
  Draws draws(19);
  const auto check = [&]<Index Size, Window Settings>() {
    for (int round = 0; round < 12; ++round) {
      const Sizes in{2, Size + draws.below(5), Size + draws.below(8), draws.size()};
      INFO(text(in));
      const Images x = whole_images(draws, in);
      const Images y = max_pool<Size, Settings>(x);
      const Images upstream = whole_images(draws, y.dims());
      std::vector<double> unclaimed = upstream.to_vector();
      std::vector<double> expected(x.values().size());
      for_each_tap(Settings, in, y.dims(), Size, Size, [&](Index to, Index from, Index /*tap*/) {
        for (Index c = 0; c < in[3]; ++c) {
          const auto i = static_cast<std::size_t>(from * in[3] + c);
          const auto o = static_cast<std::size_t>(to * in[3] + c);
          if (x.values()[i] == y.values()[o]) expected[i] += std::exchange(unclaimed[o], 0);
        }
      });
      const auto pool = [](const Images& a) { return max_pool<Size, Settings>(a); };
      const auto [largest, gradient] = vjp(pool, x, upstream);
      check_close(gradient, expected, 0);
    }
  };
  check.operator()<2, Window{.stride = 2}>();
  check.operator()<2, Window{.stride = 3}>();
  check.operator()<3, Window{.stride = 3, .padding = 1}>();
  check.operator()<3, Window{.stride = {3, 1}, .padding = 2}>();
}

TEST_CASE("image ops have first and second derivatives") {
  Draws draws(17);
  for (int round = 0; round < 6; ++round) {
    const Sizes in{round % 3, 2 + 2 * draws.below(3), 3 + draws.below(4), 2 + 2 * draws.below(3)};
    INFO(text(in));
    const Images x = spread_images(draws, in);
    const auto filter = [&](Index depth, Index filters) {
      return spread_images(draws, {2, 3, depth, filters}) - 1.0;
    };
    CHECK_SLOPES(conv<strided>(a, b), x, filter(in[3], 3));
    CHECK_SLOPES(conv<grouped>(a, b), x, filter(in[3] / 2, 4));
    CHECK_SLOPES(depthwise_conv<strided>(a, b), x, filter(in[3], 1 + round % 2));
    CHECK_SLOPES(conv_transpose<strided>(a, b), x, filter(3, in[3]));
    CHECK_SLOPES(conv_transpose<grouped>(a, b), x, filter(1, in[3]));
    CHECK_SLOPES((max_pool<3, strided>(a)), x);
    CHECK_SLOPES((avg_pool<3, strided>(a)), x);
    CHECK_SLOPES((resize_bilinear<5, 2>(a)), x);
    CHECK_SLOPES((batch_to_space<PerAxis{1, 2}>(sin(space_to_batch<PerAxis{2, 1}>(a)))), x);
  }
}
