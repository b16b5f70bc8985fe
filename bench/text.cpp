// usage: text TOKENIZER...
// How the time to encode and decode one line grows from 1 MB to 10 MB. It fails if that takes over
// twenty times as long, which leaves room for the caches and none for a quadratic cost.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <limits>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/text.hpp>
#include <vector>

using namespace tfdsl;

namespace {

constexpr double most_ratio = 20;

/// A line is these parts in a random order.
struct Line {
  const char* name;
  std::vector<std::string_view> parts;

  [[nodiscard]] std::string of_size(std::size_t size) const {
    std::minstd_rand draw(size);
    std::string line;
    while (line.size() < size) line += parts[draw() % parts.size()];
    return line;
  }
};

double best_seconds(const auto& work) {
  double best = std::numeric_limits<double>::max();
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed.count());
  }
  return best;
}

double seconds_for(const text::Tokenizer& tokenizer, const std::string& line) {
  return best_seconds([&] { return tokenizer.decode(tokenizer.encode(line)); });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("give one or more tokenizer.json files, or their folders");
  const std::vector<Line> lines{
      {"words", {" the", " tokenizer", " reads", " of", " Unbelievable", " café", ",", " 2048"}},
      {"no spaces", {"e", "t", "a", "o", "i", "n", "s", "h", "r", "d", "l", "u"}},
      {"all spaces", {" "}},
      {"one letter", {"a"}},
      {"ideographs", {"日", "本", "語", "的"}},
      {"marks", {"\u0301", "\u0323"}}};
  bool is_linear = true;
  for (const char* path : std::span(argv + 1, argv + argc)) {
    fmt::print("{}: read in {:.3f} s\n", path, best_seconds([&] { return text::Tokenizer(path); }));
    const text::Tokenizer tokenizer(path);
    for (const Line& line : lines) {
      const double small = seconds_for(tokenizer, line.of_size(1'000'000));
      const double large = seconds_for(tokenizer, line.of_size(10'000'000));
      fmt::print("  {:<10}  1 MB {:.3f} s  10 MB {:.3f} s  ratio {:.1f}\n", line.name, small, large,
                 large / small);
      std::fflush(stdout);
      is_linear = is_linear && large <= most_ratio * small;
    }
  }
  return is_linear ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
