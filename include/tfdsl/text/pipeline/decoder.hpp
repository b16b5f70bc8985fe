#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/common/text.hpp"
#include "tfdsl/text/pipeline.hpp"
#include "tfdsl/text/pipeline/byte_level.hpp"
#include "tfdsl/text/pipeline/metaspace.hpp"

namespace tfdsl::detail::tokenizing {

/// Takes back the spaces that BERT's tokenizer puts before punctuation and contractions.
inline std::string cleaned_up(std::string token) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 11> rules{
      {{" .", "."},
       {" ?", "?"},
       {" !", "!"},
       {" ,", ","},
       {" ' ", "'"},
       {" n't", "n't"},
       {" 'm", "'m"},
       {" do not", " don't"},
       {" 's", "'s"},
       {" 've", "'ve"},
       {" 're", "'re"}}};
  for (const auto& [before, after] : rules) {
    if (token.find(before) != std::string::npos)
      token = replaced(token, string_finder(before), after);
  }
  return token;
}

/// Turns tokens into text, one at a time. It rewrites each token, then makes characters of bytes,
/// and then strips the start of the whole.
class Decoder {
 public:
  explicit Decoder(const std::optional<Json>& json) {
    if (!json) {
      rewrites_.emplace_back(
          [](const std::string& token, bool is_first) { return is_first ? token : " " + token; });
    }
    std::optional<Json> previous;
    for (const Json& step : steps_of(json, "decoders")) {
      if (previous && stage_of(step) <= stage_of(*previous)) {
        step.refuse(fmt::format("is {} after {}, which is not supported", step["type"].string(),
                                (*previous)["type"].string()));
      }
      add(step);
      previous = step;
    }
  }

  void push(std::string token, DecodeState& state, std::string& output) const {
    const bool is_first = std::exchange(state.is_at_start, false);
    for (const auto& rewrite : rewrites_) token = rewrite(token, is_first);
    if (bytes_ == ByteSpelling::letters) {
      state.pending += bytes_of_letters(token);
      return release_characters(state, output);
    }
    if (const auto byte = bytes_ == ByteSpelling::fallback ? byte_in(token) : std::nullopt)
      return state.pending.push_back(*byte);
    finish(state, output);
    emit(token, state, output);
  }

  /// A run of fallback bytes that is not all UTF-8 gives a U+FFFD for each, so it waits for its
  /// end.
  void finish(DecodeState& state, std::string& output) const {
    const std::string bytes = std::exchange(state.pending, {});
    if (valid_size(bytes) == bytes.size()) return emit(bytes, state, output);
    const std::size_t count = bytes_ == ByteSpelling::fallback ? bytes.size() : 1;
    for (std::size_t i = 0; i < count; ++i) emit(replacement_character, state, output);
  }

 private:
  enum class ByteSpelling { none, letters, fallback };

  /// The order in which steps can work on a stream.
  static std::size_t stage_of(const Json& step) {
    constexpr std::array<std::size_t, 7> stages{0, 1, 1, 2, 2, 3, 4};
    return stages[step["type"].choice(
        {"Replace", "WordPiece", "Metaspace", "ByteFallback", "ByteLevel", "Fuse", "Strip"})];
  }

  void add(const Json& json) {
    const std::string_view type = json["type"].string();
    if (type == "WordPiece") return add_word_piece(json);
    if (type == "Metaspace") return add_metaspace(Metaspace(json));
    if (type == "Replace") {
      json.allow_only({"pattern", "content"});
      rewrites_.emplace_back(
          [find = read_finder(json["pattern"]), content = read_insertion(json["content"])](
              const std::string& token, bool) { return replaced(token, find, content); });
    } else if (type == "ByteLevel") {
      json.allow_only({"add_prefix_space", "trim_offsets", "use_regex"});
      bytes_ = ByteSpelling::letters;
      is_fused_ = true;
    } else if (type == "ByteFallback") {
      json.allow_only({});
      bytes_ = ByteSpelling::fallback;
    } else if (type == "Fuse") {
      json.allow_only({});
      is_fused_ = true;
    } else if (type == "Strip") {
      json.allow_only({"content", "start", "stop"});
      if (!is_fused_) json.refuse("is Strip with no Fuse before it, which is not supported");
      if (json["stop"].integer() != 0) json["stop"].refuse("is not 0, which is not supported");
      stripped_ = read_character(json["content"]);
      most_stripped_ = json["start"].integer();
    } else {
      json["type"].refuse_choice();
    }
  }

  void add_word_piece(const Json& json) {
    json.allow_only({"prefix", "cleanup"});
    rewrites_.emplace_back([prefix = std::string(json["prefix"].string()),
                            cleans = json["cleanup"].boolean()](std::string token, bool is_first) {
      if (!is_first) token = token.starts_with(prefix) ? token.substr(prefix.size()) : " " + token;
      return cleans ? cleaned_up(token) : token;
    });
  }

  void add_metaspace(const Metaspace& space) {
    const bool is_prepended = space.prepend != Metaspace::Prepend::never;
    rewrites_.emplace_back(
        [find = string_finder(space.mark), is_prepended](const std::string& token, bool is_first) {
          return replaced(token, find, is_first && is_prepended ? "" : " ");
        });
  }

  /// Of a token such as "<0x41>".
  static std::optional<char> byte_in(std::string_view token) {
    unsigned char byte = 0;
    const bool is_byte = token.size() == 6 && token.starts_with("<0x") && token.ends_with('>') &&
                         read_whole(token.substr(3, 2), byte, 16) == std::errc{};
    return is_byte ? std::optional(static_cast<char>(byte)) : std::nullopt;
  }

  /// Holds back only the start of a character.
  void release_characters(DecodeState& state, std::string& output) const {
    std::string_view rest = state.pending;
    while (!rest.empty()) {
      const Opening next = opening_of(rest);
      if (next.kind == Opening::cut) break;
      emit(next.kind == Opening::whole ? rest.substr(0, next.size) : replacement_character, state,
           output);
      rest.remove_prefix(next.size);
    }
    state.pending.erase(0, state.pending.size() - rest.size());
  }

  void emit(std::string_view text, DecodeState& state, std::string& output) const {
    while (!state.has_text && state.stripped < most_stripped_ && take_prefix(text, stripped_))
      ++state.stripped;
    state.has_text = state.has_text || !text.empty();
    output += text;
  }

  std::vector<std::function<std::string(const std::string& token, bool is_first)>> rewrites_;
  ByteSpelling bytes_ = ByteSpelling::none;
  bool is_fused_ = false;
  std::string stripped_;
  std::int32_t most_stripped_ = 0;
};

}  // namespace tfdsl::detail::tokenizing
