// Reads the files of `scripts/bench --csv`. peers/csv_peer.py writes them, and reads them too.

#include <chrono>
#include <cstdio>
#include <exception>
#include <span>
#include <string>
#include <tfdsl/io/csv.hpp>
#include <vector>

#include "peak_memory.hpp"

using namespace tfdsl;

namespace {

double total_of(std::span<const float> numbers) {
  double total = 0;
  for (const float each : numbers) total += static_cast<double>(each);
  return total;
}

double total_of(std::span<const std::string> texts) {
  double total = 0;
  for (const std::string& each : texts) total += static_cast<double>(each.size());
  return total;
}

template <class T>
void report(const std::string& path, const std::string& encoding) {
  const io::CsvColumns<T> columns{{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}};
  const auto start = std::chrono::steady_clock::now();
  const auto [table] = io::load_csv(path, {.encoding = encoding}, columns);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("{} {} {}\n", total_of(table.values()), elapsed.count(), peak_kibibytes());
}

}  // namespace

/// `csv KIND FILE` prints the sum of the numbers or of the strings' lengths, the seconds, and the
/// peak memory in KiB.
int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "strings") {
    report<std::string>(words.at(1), "UTF-8");
  } else {
    report<float>(words.at(1), words[0] == "windows-1252" ? words[0] : "UTF-8");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
