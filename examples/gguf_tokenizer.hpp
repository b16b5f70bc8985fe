#pragma once

// Between a tokenizer.json of byte-level BPE and the same in a GGUF file's metadata. GGUF only
// names the way in which text is first cut, so this knows those of GPT-2 and SmolLM.

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <tfdsl/io/gguf.hpp>
#include <tfdsl/io/text.hpp>
#include <tfdsl/text.hpp>
#include <vector>

namespace gguf_tokenizer {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;

enum Kind : std::int32_t { normal = 1, control = 3, user_defined = 4 };

inline Json byte_level() {
  return {{"type", "ByteLevel"},
          {"add_prefix_space", false},
          {"trim_offsets", true},
          {"use_regex", true}};
}

inline std::map<std::string, Json> pre_tokenizers() {
  const Json digits{{"type", "Digits"}, {"individual_digits", true}};
  return {{"gpt-2", byte_level()},
          {"smollm", {{"type", "Sequence"}, {"pretokenizers", {digits, byte_level()}}}}};
}

inline tfdsl::text::Tokenizer from(const tfdsl::io::GgufMetadata& metadata) {
  const auto kind = metadata.get<std::string>("tokenizer.ggml.model");
  const auto cutting = metadata.get<std::string>("tokenizer.ggml.pre", "gpt-2");
  if (kind != "gpt2" || !pre_tokenizers().contains(cutting)) {
    throw std::runtime_error(fmt::format(
        "its tokenizer is {:?} with {:?}, but only gpt2 with gpt-2 or smollm is supported", kind,
        cutting));
  }
  const auto kinds = metadata.get<std::vector<std::int32_t>>("tokenizer.ggml.token_type", {});
  Json vocabulary = Json::object();
  Json added = Json::array();
  for (std::size_t id = 0;
       const std::string& token : metadata.get<Strings>("tokenizer.ggml.tokens")) {
    vocabulary[token] = id;
    if (id < kinds.size() && (kinds[id] == control || kinds[id] == user_defined))
      added.push_back({{"id", id},
                       {"content", token},
                       {"special", kinds[id] == control},
                       {"normalized", false},
                       {"single_word", false},
                       {"lstrip", false},
                       {"rstrip", false}});
    ++id;
  }
  const Json file{{"added_tokens", added},
                  {"pre_tokenizer", pre_tokenizers().at(cutting)},
                  {"decoder", byte_level()},
                  {"model",
                   {{"type", "BPE"},
                    {"vocab", vocabulary},
                    {"merges", metadata.get<Strings>("tokenizer.ggml.merges")}}}};
  return tfdsl::text::Tokenizer(
      tfdsl::io::Source::from_memory(file.dump(), "the tokenizer of the GGUF file"));
}

/// The metadata of a folder's tokenizer, for a model of `size` tokens.
inline tfdsl::io::GgufMetadata describe(const std::filesystem::path& folder, std::size_t size) {
  const tfdsl::text::Tokenizer checked(folder);
  const Json file = Json::parse(tfdsl::io::load_text(folder / "tokenizer.json"));
  std::string cutting;
  for (const auto& [name, steps] : pre_tokenizers())
    cutting = file.value("pre_tokenizer", Json()) == steps ? name : cutting;
  if (cutting.empty() || !file.value("normalizer", Json()).is_null() ||
      !file.at("model").contains("merges"))
    throw std::runtime_error("only a tokenizer like GPT-2's or SmolLM's can be written");

  Strings tokens;
  while (tokens.size() < size) tokens.push_back(fmt::format("[unused {}]", tokens.size()));
  std::vector<std::int32_t> kinds(size, normal);
  const auto place = [&](const Json& id) {
    if (id >= size) throw std::runtime_error("the tokenizer has more tokens than the model");
    return id.get<std::size_t>();
  };
  for (const auto& [token, id] : file.at("model").at("vocab").items()) tokens[place(id)] = token;
  for (const Json& token : file.value("added_tokens", Json::array())) {
    tokens[place(token.at("id"))] = token.at("content");
    kinds[place(token.at("id"))] = token.value("special", false) ? control : user_defined;
  }
  Strings merges;
  for (const Json& pair : file.at("model").at("merges"))
    merges.push_back(pair.is_string() ? pair.get<std::string>()
                                      : fmt::format("{} {}", pair.at(0).get<std::string>(),
                                                    pair.at(1).get<std::string>()));
  return {{"tokenizer.ggml.model", std::string("gpt2")},
          {"tokenizer.ggml.pre", cutting},
          {"tokenizer.ggml.tokens", tokens},
          {"tokenizer.ggml.token_type", kinds},
          {"tokenizer.ggml.merges", merges}};
}

}  // namespace gguf_tokenizer
