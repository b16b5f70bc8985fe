// Writes and parses the files of `scripts/bench --records`. peers/records_peer.py parses them too.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <tfdsl/data.hpp>
#include <tfdsl/io/features.hpp>
#include <tfdsl/io/tfrecord.hpp>
#include <vector>

#include "peak_memory.hpp"

using namespace tfdsl;

namespace {

io::Example draw(const std::string& kind, Generator& generator) {
  const auto ids = [&](int count, int bound) {
    return random_integers<std::int64_t, Shape<dynamic>>(generator, bound, count);
  };
  const auto floats = [&](int count) {
    return io::to_feature(random_uniform<float, Shape<dynamic>>(generator, count));
  };
  const io::Feature label = io::to_feature(ids(1, 10));
  if (kind == "images") return {{{"label", label}, {"image", floats(784)}}};
  const auto word = [&] { return io::BytesList{fmt::format("{:08x}", ids(1, 1 << 30).item())}; };
  const auto history = io::to_feature(ids(static_cast<int>(ids(1, 20).item()), 1'000'000));
  return {{{"label", label},
           {"counts", floats(13)},
           {"site", word()},
           {"ad", word()},
           {"history", history}}};
}

void write(const std::string& kind, const std::string& path, std::size_t bytes) {
  Generator generator(1);
  io::RecordWriter writer(path);
  for (std::size_t written = 0; written < bytes;) {
    const std::string record = io::to_proto(draw(kind, generator));
    writer.write(record);
    written += record.size() + 16;
  }
  writer.close();
}

/// The sum of the labels.
std::int64_t parse(const std::string& path, const auto&... features) {
  std::int64_t total = 0;
  for (const auto& records : io::read_records(path) | data::batch(256) | data::prefetch(2)) {
    total += sum(get<0>(io::parse_examples(records, io::FixedFeature<std::int64_t>{"label"},
                                           features...)))
                 .item();
  }
  return total;
}

}  // namespace

/// `records KIND FILE BYTES` writes. `records KIND FILE` parses, and prints the sum of the labels,
/// the seconds, and the peak memory in KiB.
int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3) {
    write(words[0], words[1], std::stoull(words[2]));
    return 0;
  }
  using Text = io::FixedFeature<std::string>;
  const auto start = std::chrono::steady_clock::now();
  const std::int64_t total =
      words.at(0) == "images"
          ? parse(words.at(1), io::FixedFeature<float, Shape<784>>{"image"})
          : parse(words.at(1), io::FixedFeature<float, Shape<13>>{"counts"}, Text{"site"},
                  Text{"ad"}, io::RaggedFeature<std::int64_t>{"history"});
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("{} {} {}\n", total, elapsed.count(), peak_kibibytes());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
