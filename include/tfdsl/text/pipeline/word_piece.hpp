#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tfdsl/text/pipeline/characters.hpp"
#include "tfdsl/text/pipeline/vocabulary.hpp"

namespace tfdsl::detail::tokenizing {

/// BERT's model, which takes the longest token each time. A word that is too long, or that it
/// cannot finish, is one unknown token.
class WordPiece {
 public:
  WordPiece(const Json& json, const Vocabulary& vocabulary)
      : prefix_(json["continuing_subword_prefix"].string()),
        unknown_(vocabulary.piece_id(json["unk_token"], json["unk_token"].string())),
        max_characters_(json["max_input_chars_per_word"].integer()) {
    json.allow_only(
        {"vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"});
  }

  void operator()(std::string_view word, const AllowedPieces& pieces, Ids& ids) const {
    const std::size_t start = ids.size();
    if (std::ssize(word) - std::ranges::count_if(word, is_continuation) > max_characters_)
      return ids.push_back(unknown_);
    for (std::string_view lead; !word.empty(); lead = prefix_) {
      Trie::Match longest{};
      pieces.for_each_match(lead, word, [&](const Trie::Match& match) { longest = match; });
      if (longest.size == 0) {
        ids.resize(start);
        return ids.push_back(unknown_);
      }
      ids.push_back(longest.id);
      word.remove_prefix(longest.size);
    }
  }

 private:
  /// What begins each token of a word but the first.
  std::string prefix_;
  std::int32_t unknown_;
  std::int32_t max_characters_;
};

}  // namespace tfdsl::detail::tokenizing
