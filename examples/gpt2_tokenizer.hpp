#pragma once

// GPT-2's tokenizer, from tokenizer.json or from the two files that came before that format.

#include <cstddef>
#include <filesystem>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/text.hpp>
#include <tfdsl/text.hpp>

#include "gpt2_files.hpp"

namespace gpt {

inline constexpr std::string_view end_of_text = "<|endoftext|>";

/// The tokenizer.json that says the same as vocab.json and merges.txt.
inline std::string joined_files(const std::filesystem::path& folder) {
  const auto ids = io::load_json(folder / "vocab.json", json_limits);
  std::istringstream lines(io::load_text(folder / "merges.txt", {.limits = json_limits}));
  std::ostringstream merges;
  std::size_t count = 0;
  for (std::string line; std::getline(lines, line);) {
    std::string left;
    std::string right;
    if (line.starts_with("#version") || !(std::istringstream(line) >> left >> right)) continue;
    merges << (count++ == 0 ? "[" : ", [") << std::quoted(left) << ", " << std::quoted(right)
           << "]";
  }
  // A token is a byte, a merge, or the end of a text.
  if (count == 0 || ids.members().size() > 256 + count + 1) {
    throw std::runtime_error(
        fmt::format("merges.txt has {} merges, too few for the {} tokens of vocab.json", count,
                    ids.members().size()));
  }
  return fmt::format(
      R"({{"added_tokens": [{{"id": {}, "content": "{}", "special": true, "normalized": false,
                              "single_word": false, "lstrip": false, "rstrip": false}}],
           "pre_tokenizer": {{"type": "ByteLevel", "add_prefix_space": false}},
           "decoder": {{"type": "ByteLevel"}},
           "model": {{"type": "BPE", "vocab": {}, "merges": [{}]}}}})",
      ids.get<Index>(std::string(end_of_text)), end_of_text, io::load_text(folder / "vocab.json"),
      merges.str());
}

inline text::Tokenizer load_tokenizer(const std::filesystem::path& folder) {
  if (exists(folder / "tokenizer.json") || !exists(folder / "vocab.json"))
    return text::Tokenizer(folder / "tokenizer.json");
  return text::Tokenizer(
      io::Source::from_memory(joined_files(folder), "vocab.json and merges.txt"));
}

}  // namespace gpt
