#pragma once

// Tiny tokenizers, one of each kind. scripts/interop has the tokenizers package read them too.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <tfdsl/io/text.hpp>
#include <tfdsl/text.hpp>
#include <vector>

#include "support/test.hpp"

using Ids = std::vector<std::int32_t>;

inline std::string sample_file(const std::string& name) {
  return io::load_text(std::filesystem::path(TESTS_FOLDER) / "unit/text/files" / (name + ".json"));
}

inline text::Tokenizer tokenizer_of(std::string_view json, const text::Limits& limits = {}) {
  return text::Tokenizer(io::Source::from_memory(json, "sample"), limits);
}

inline text::Tokenizer sample(const std::string& name) { return tokenizer_of(sample_file(name)); }

/// With `after` in the first place that has `before`.
inline text::Tokenizer changed(const std::string& name, std::string_view before,
                               std::string_view after) {
  std::string json = sample_file(name);
  return tokenizer_of(json.replace(json.find(before), before.size(), after));
}

/// The tokens of a text, with a space between them.
inline std::string tokens_of(const text::Tokenizer& tokenizer, std::string_view line,
                             const text::EncodeOptions& options = {}) {
  std::string tokens;
  for (const std::int32_t id : tokenizer.encode(line, options))
    tokens += (tokens.empty() ? "" : " ") + tokenizer.token(id);
  return tokens;
}
