// Loads the Llama in a folder and runs one token. Prints the seconds of loading, and the bytes of
// the weights.

#include <chrono>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "models/llama.hpp"
#include "timing.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const auto start = std::chrono::steady_clock::now();
  const auto model = llama::load_llama(words.at(1));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  bench::check_finite(model(hub::one_sequence({1})).at(0, 0, 0));
  fmt::print("{} {}\n", elapsed.count(), 4 * tfdsl::parameter_count(model));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
