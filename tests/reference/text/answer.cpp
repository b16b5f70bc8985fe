// usage: beside_tokenizers TOKENIZER
// Answers each line of JSON on its input with one on its output, for test_tokenizers.py.

#include <cstdint>
#include <cstdio>
#include <exception>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <tfdsl/text.hpp>
#include <vector>

using namespace tfdsl;
using nlohmann::json;

namespace {

text::EncodeOptions options_of(const json& request) {
  const auto side = [&](const char* name) {
    return request.value(name, "right") == "left" ? text::Side::left : text::Side::right;
  };
  text::EncodeOptions options{.add_special_tokens = request.value("add_special_tokens", true),
                              .allow_special = request.value("allow_special", false),
                              .truncation_side = side("truncation_side"),
                              .padding_side = side("padding_side"),
                              .pad_to_multiple_of = request.value("pad_to_multiple_of", 1)};
  if (request.contains("max_length")) options.max_length = request["max_length"].get<Index>();
  return options;
}

json decoded(const text::Tokenizer& tokenizer, const std::vector<std::int32_t>& ids) {
  text::DecodeStream stream(tokenizer);
  std::vector<std::string> parts;
  parts.reserve(ids.size() + 1);
  for (const std::int32_t id : ids) parts.push_back(stream.push(id));
  parts.push_back(stream.finish());
  return {{"ids", ids},
          {"text", tokenizer.decode(ids)},
          {"with_special", tokenizer.decode(ids, {.skip_special = false})},
          {"parts", parts}};
}

json answer(const text::Tokenizer& tokenizer, const json& request) {
  using Texts = std::vector<std::string>;
  const text::EncodeOptions options = options_of(request);
  if (request.contains("ids")) return decoded(tokenizer, request["ids"]);
  if (request.contains("text"))
    return decoded(tokenizer, tokenizer.encode(request["text"].get<std::string>(), options));
  const auto firsts = request["firsts"].get<Texts>();
  const auto rows = request.contains("seconds")
                        ? tokenizer.encode_pairs(firsts, request["seconds"].get<Texts>(), options)
                        : tokenizer.encode_batch(firsts, options);
  return {{"ids", rows.ids.to_vector()},
          {"type_ids", rows.type_ids.to_vector()},
          {"attention_mask", rows.mask.to_vector()}};
}

}  // namespace

int main(int argc, char** argv) try {
  const text::Tokenizer tokenizer(argc == 2 ? argv[1] : "");
  // `dump` throws for a string that is not whole UTF-8.
  for (std::string line; std::getline(std::cin, line);)
    std::puts(answer(tokenizer, json::parse(line)).dump().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
