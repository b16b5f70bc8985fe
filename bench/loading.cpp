// `loading FOLDER WEIGHTS` loads a Llama, reads a prompt of 128 tokens and decodes 64. It prints
// the seconds of loading, and the bytes of the weights and the cache.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "models/llama.hpp"
#include "timing.hpp"

using namespace hub;

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const auto start = std::chrono::steady_clock::now();
  const auto model = llama::load_llama(words.at(1), words.at(2));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  constexpr Index tokens = 128 + 64;
  auto memory = model.memory(tokens);
  for (std::vector<std::int32_t> ids(128, 1); memory[0].steps() < tokens; ids = {1})
    bench::check_finite(model.next(one_sequence(ids), memory).at(0, 0));
  Index floats = 0;
  for (const auto& block : model.blocks) floats += tokens * 2 * block.attention.key.weight.dim(1);
  for (const detail::Leaf& leaf : detail::ModelView::of(model).leaves()) {
    const auto* const packed = detail::packed_weight(*leaf.array);
    floats += packed != nullptr ? packed->floats() : leaf.array->extents.count();
  }
  fmt::print("{} {}\n", elapsed.count(), 4 * floats);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
