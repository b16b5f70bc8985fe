// The time and the memory of a deep transformer's gradient, with `recompute` around each block.

#include <cstdio>
#include <exception>
#include <functional>
#include <tfdsl/graph.hpp>
#include <vector>

#include "timing.hpp"

using namespace tfdsl;

namespace {

using Block = nn::TransformerBlock<float, 128, 4, 512, nn::Causal, nn::GeluTanh>;
using Series = Tensor<float, Shape<dynamic, dynamic, 128>>;

bench::Step gradient_by(auto call) {
  return [call, blocks = std::vector<Block>(16),
          x = random_normal<float, Series::shape_type>(16, 64)] {
    const auto loss = [&](const std::vector<Block>& own) {
      Series y = x;
      for (const Block& block : own) y = call(block, y, Mode::training);
      return mean(square(y));
    };
    bench::check_finite(value_and_grad(loss, blocks).value.item());
  };
}

double megabytes_of(const bench::Step& step) {
  std::vector<std::byte> memory(std::size_t{1} << 29U);
  Arena arena(memory);
  arena.run(step);
  return static_cast<double>(arena.peak_size()) / 1e6;
}

}  // namespace

int main() try {
  const auto plain = gradient_by([](const auto&... all) { return std::invoke(all...); });
  const auto sparing = gradient_by([](const auto&... all) { return recompute(all...); });
  std::vector<double> ratios(7);
  for (double& ratio : ratios) {
    ratio = bench::median_microseconds(sparing);
    ratio /= bench::median_microseconds(plain);
  }
  fmt::print("megabytes\t{:.1f}\twithout\t{:.1f}\n", megabytes_of(sparing), megabytes_of(plain));
  fmt::print("time over that without\t{:.2f}\t({:.2f} to {:.2f})\n", bench::median(ratios),
             std::ranges::min(ratios), std::ranges::max(ratios));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
