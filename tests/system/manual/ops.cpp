#include "support/test.hpp"

namespace manual::ops_page {
namespace {

TEST_CASE("ops: fuse") {
  // [ops-fuse]
  const auto x = constant<float, Shape<3>>({0, 1, 2});
  const auto sinc = fuse([](auto t) { return where(abs(t) > 1e-6F, sin(t) / t, 1); }, x);
  const auto [low, high] = fuse([](auto t, auto d) { return outputs(t - d, t + d); }, x, 0.1F);
  // [/ops-fuse]
  check_close(sinc, {1, std::sin(1), std::sin(2) / 2});
  check_close(low, {-0.1, 0.9, 1.9});
  check_close(high, {0.1, 1.1, 2.1});
}

TEST_CASE("ops: convolution and pooling") {
  // [ops-convolution]
  const auto images = random_normal<float, Shape<8, 28, 28, 3>>();
  const auto filter = random_normal<float, Shape<3, 3, 3, 16>>();
  const auto features = conv<Window{.stride = 2, .padding = 1}>(images, filter);  // [8, 14, 14, 16]
  const auto pooled = max_pool<2>(features);                                      // [8, 7, 7, 16]
  // [/ops-convolution]
  CHECK(has_type<Floats<8, 14, 14, 16>>(features));
  CHECK(has_type<Floats<8, 7, 7, 16>>(pooled));
}

}  // namespace
}  // namespace manual::ops_page
