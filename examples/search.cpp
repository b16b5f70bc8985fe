// Ranks the lines of a file by how near their meaning is to a query's.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/text.hpp>
#include <tfdsl/text.hpp>
#include <vector>

#include "device.hpp"
#include "models/bert.hpp"
#include "terminal.hpp"
#include "weights_option.hpp"

using namespace bert;

namespace {

constexpr std::string_view usage = R"(usage: search FILE --model DIR --query TEXT [OPTION...]
Prints the lines of FILE that are nearest in meaning, with their cosines and numbers. DIR holds the
files of https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2, or of another BERT that is
pooled by its mean. Only the first 256 tokens of a line count.

  --top N            how many to print (default: 5)
  --encoding NAME    of FILE, such as windows-1252 (default: UTF-8)
)";

struct Line {
  std::string text;
  int number;
  float score = 0;
};

std::vector<Line> read_lines(const std::string& path, const std::string& encoding) {
  std::istringstream file(io::load_text(path, {.encoding = encoding}));
  std::vector<Line> lines;
  int number = 1;
  for (std::string text; std::getline(file, text); ++number) {
    if (text.find_first_not_of(" \t") != std::string::npos) lines.push_back({text, number});
  }
  if (lines.empty()) throw std::runtime_error(fmt::format("{} has no text", path));
  return lines;
}

template <class Device>
void run(const Arguments& arguments) {
  const std::string query = arguments.required("--query");
  if (query.empty()) throw std::invalid_argument("--query is empty");
  const auto top = static_cast<std::size_t>(arguments.count("--top", 5));
  std::vector<Line> lines =
      read_lines(arguments.required("FILE"), arguments.text("--encoding").value_or("UTF-8"));
  const std::filesystem::path folder = arguments.required("--model");
  const Bert model = load_bert<Device>(folder, weights_in(arguments));
  const text::Tokenizer tokenizer(folder);
  const auto embed = [&](const std::vector<std::string>& texts) {
    const auto tokens =
        tokenizer.encode_batch(texts, {.max_length = std::min<Index>(256, model.context())});
    return model.embed(to<Device>(with_shape<Shape<batch, steps>>(tokens.ids)),
                       to<Device>(with_shape<Shape<batch, steps>>(tokens.mask)));
  };

  const auto wanted = embed({query})[0];
  // Lines of like lengths need little padding.
  std::ranges::sort(lines, {}, [](const Line& line) { return line.text.size(); });
  for (std::span<Line> left = lines; !left.empty();) {
    const std::span<Line> some = left.first(std::min<std::size_t>(32, left.size()));
    std::vector<std::string> texts;
    for (const Line& line : some) texts.push_back(line.text);
    const auto scores = to<Cpu>(matmul(embed(texts), wanted));
    for (Index i = 0; Line& line : some) line.score = scores.at(i++);
    left = left.subspan(some.size());
    if (terminal::is_interactive())
      terminal::progress("reading", std::ssize(lines) - std::ssize(left), std::ssize(lines), "");
  }

  std::ranges::sort(lines, {},
                    [](const Line& line) { return std::pair(-line.score, line.number); });
  for (const Line& line : std::span(lines).first(std::min(top, lines.size())))
    fmt::print("{:6.3f}  {}: {}\n", line.score, line.number, line.text);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"FILE", "--model DIR", "--query TEXT", "--top N", "--encoding NAME",
                             "--weights NAME", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}{}", usage, weights_usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
