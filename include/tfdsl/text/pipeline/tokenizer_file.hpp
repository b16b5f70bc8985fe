#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/text/pipeline.hpp"
#include "tfdsl/text/pipeline/added_tokens.hpp"
#include "tfdsl/text/pipeline/bpe.hpp"
#include "tfdsl/text/pipeline/decoder.hpp"
#include "tfdsl/text/pipeline/normalizer.hpp"
#include "tfdsl/text/pipeline/post_processor.hpp"
#include "tfdsl/text/pipeline/pre_tokenizer.hpp"
#include "tfdsl/text/pipeline/truncation.hpp"
#include "tfdsl/text/pipeline/unigram.hpp"
#include "tfdsl/text/pipeline/word_piece.hpp"

namespace tfdsl::detail::tokenizing {

inline Model read_model(const Json& json, const Vocabulary& vocabulary) {
  // Older files do not name the type.
  std::string_view type = json["vocab"].is_array() ? "Unigram" : "WordPiece";
  if (json.find("merges")) type = "BPE";
  if (const auto named = json.find("type")) type = named->string();
  if (type == "BPE") return Bpe(json, vocabulary);
  if (type == "WordPiece") return WordPiece(json, vocabulary);
  if (type == "Unigram") return Unigram(json, vocabulary);
  json["type"].refuse_choice();
}

inline BatchSettings read_batch_settings(const Json& json, const Vocabulary& vocabulary) {
  BatchSettings settings;
  settings.pad_id = vocabulary.find("[PAD]").value_or(vocabulary.find("<pad>").value_or(0));
  if (const auto padding = json.find("padding")) {
    settings.pad_id = vocabulary.read_id((*padding)["pad_id"]);
    settings.pad_type_id = (*padding)["pad_type_id"].integer();
  }
  if (const auto truncation = json.find("truncation"))
    settings.max_length = (*truncation)["max_length"].integer();
  return settings;
}

/// The components of a tokenizer.json. Text goes through the added tokens, the normalizer, the
/// added tokens that are normalized, the pre-tokenizer, the model and the post-processor.
class TokenizerFile final : public Pipeline {
 public:
  TokenizerFile(const Json& json, const text::Limits& limits)
      : vocabulary_(json["model"]["vocab"], limits),
        model_(read_model(json["model"], vocabulary_)),
        normalizer_(json.find("normalizer")),
        pre_tokenizer_(json.find("pre_tokenizer"), !normalizer_.empty()),
        decoder_(json.find("decoder")) {
    json.allow_only({"version", "truncation", "padding", "added_tokens", "normalizer",
                     "pre_tokenizer", "post_processor", "decoder", "model"});
    if (const auto version = json.find("version"); version && version->string() != "1.0")
      version->refuse_choice();
    if (const auto tokens = json.find("added_tokens")) add_tokens(*tokens);
    post_processor_ = PostProcessor(json.find("post_processor"), vocabulary_);
    batch_settings_ = read_batch_settings(json, vocabulary_);
  }

  [[nodiscard]] text::Encoding encode(std::string_view op, const Input& input,
                                      const text::EncodeOptions& options) const override {
    const bool is_pair = input.second.has_value();
    check_utf8(op, is_pair ? "first text" : "text", input.first);
    check_utf8(op, "second text", input.second.value_or(""));
    std::array texts{ids_of(input.first, options.allow_special),
                     ids_of(input.second.value_or(""), options.allow_special)};
    if (options.max_length) {
      const Index added = options.add_special_tokens ? post_processor_.added_count(is_pair) : 0;
      if (*options.max_length < added) {
        fail<ValueError>("{}: max_length is {}, but {} special tokens are to be added", op,
                         *options.max_length, added);
      }
      truncate(op, texts, *options.max_length - added, options);
    }
    return post_processor_(texts, is_pair, options.add_special_tokens);
  }

  void decode(std::int32_t id, const text::DecodeOptions& options, DecodeState& state,
              std::string& output) const override {
    const std::string& spelling = token("decode", id);
    if (!options.skip_special || !vocabulary_.is_special(id))
      decoder_.push(spelling, state, output);
  }

  void finish(DecodeState& state, std::string& output) const override {
    decoder_.finish(state, output);
  }

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view token) const override {
    return vocabulary_.find(token);
  }

  [[nodiscard]] const std::string& token(const char* op, std::int32_t id) const override {
    if (vocabulary_.contains(id)) return vocabulary_.spelling(id);
    fail<ValueError>("{}: no token has the id {}; the tokenizer has {}", op, id, size());
  }

  [[nodiscard]] bool is_special(std::int32_t id) const override {
    return vocabulary_.contains(id) && vocabulary_.is_special(id);
  }

  [[nodiscard]] Index size() const override { return vocabulary_.size(); }
  [[nodiscard]] const BatchSettings& batch_settings() const override { return batch_settings_; }

 private:
  static void check_utf8(std::string_view op, const char* what, std::string_view text) {
    const std::size_t place = valid_size(text);
    if (place == text.size()) return;
    fail<ValueError>("{}: the {} is not UTF-8: byte {} is {:#04x}", op, what, place,
                     static_cast<unsigned char>(text[place]));
  }

  void add_tokens(const Json& list) {
    // A token that is listed twice is special if either entry says so.
    for (const Json& json : list.items()) {
      if (!json["content"].string().empty()) vocabulary_.add(json);
    }
    std::vector<AddedToken> plain;
    std::vector<AddedToken> normalized;
    for (const Json& json : list.items()) {
      json.allow_only(
          {"id", "content", "single_word", "lstrip", "rstrip", "normalized", "special"});
      const std::string_view content = json["content"].string();
      if (content.empty()) continue;
      const bool is_normalized = json["normalized"].boolean();
      const std::int32_t id = json["id"].integer();
      (is_normalized ? normalized : plain)
          .push_back({.content = is_normalized ? normalizer_(content) : std::string(content),
                      .id = id,
                      .is_special = vocabulary_.is_special(id),
                      .is_single_word = json["single_word"].boolean(),
                      .strips_left = json["lstrip"].boolean(),
                      .strips_right = json["rstrip"].boolean()});
    }
    plain_tokens_ = AddedTokens(std::move(plain));
    normalized_tokens_ = AddedTokens(std::move(normalized));
  }

  [[nodiscard]] Ids ids_of(std::string_view text, bool allows_special) const {
    Ids ids;
    const AllowedPieces pieces(vocabulary_, allows_special);
    const TakeWord take_word = [&](std::string_view word) { model_(word, pieces, ids); };
    const auto take_id = [&](std::int32_t id) { ids.push_back(id); };
    const auto take_plain = [&](std::string_view plain, bool opens_text) {
      const auto take_normalized = [&](std::string_view normalized, bool opens_plain) {
        pre_tokenizer_(normalized, opens_text && opens_plain, take_word);
      };
      normalized_tokens_.split(normalizer_(plain), allows_special, take_normalized, take_id);
    };
    plain_tokens_.split(text, allows_special, take_plain, take_id);
    return ids;
  }

  Vocabulary vocabulary_;
  Model model_;
  Normalizer normalizer_;
  PreTokenizer pre_tokenizer_;
  Decoder decoder_;
  AddedTokens plain_tokens_;
  AddedTokens normalized_tokens_;
  PostProcessor post_processor_{std::nullopt, vocabulary_};
  BatchSettings batch_settings_;
};

/// The one entry point, which src/text.cpp compiles.
inline std::shared_ptr<const Pipeline> read_pipeline(const io::Source& source,
                                                     const text::Limits& limits) {
  const SourceFile file("Tokenizer", source);
  const JsonTree tree(file, limits);
  return std::make_shared<const TokenizerFile>(Json(tree), limits);
}

}  // namespace tfdsl::detail::tokenizing
