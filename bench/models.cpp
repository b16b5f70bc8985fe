// The published models of the examples, at their sizes, with random weights.

#include <cstdint>
#include <vector>

#include "models/gpt.hpp"
#include "models/resnet.hpp"
#include "timing.hpp"

using namespace tfdsl;

namespace {

bench::Task resnet18(bench::Scale /*size*/) {
  const auto image = random_normal<float, resnet::Images::shape_type>(1, 224, 224);
  return {[=, model = resnet::ResNet18()] {
    bench::check_finite(model(image, Mode::evaluation).at(0, 0));
  }};
}

/// The likeliest 32 tokens after 16, one at a time.
bench::Task distilgpt2(bench::Scale /*size*/) {
  return {[model = gpt::Gpt(
               {.vocabulary = 50257, .context = 1024, .width = 768, .heads = 12, .layers = 6})] {
    gpt::Gpt::Memory memory;
    std::vector<std::int64_t> unread(16, 1);
    for (int i = 0; i < 32; ++i)
      unread = argmax(model.next(gpt::one_sequence(unread), memory)).to_vector();
  }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [] {
    return std::vector<bench::Workload>{{"resnet18", resnet18}, {"distilgpt2", distilgpt2}};
  });
}
