#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/text/pipeline/regex.hpp"
#include "tfdsl/text/pipeline/trie.hpp"

namespace tfdsl::detail::tokenizing {

/// One that is found in the text before the model sees it.
struct AddedToken {
  std::string content;
  std::int32_t id;
  bool is_special;
  /// It does not match inside a word.
  bool is_single_word;
  /// It takes the spaces before it, or after it.
  bool strips_left;
  bool strips_right;
};

/// Finds added tokens from left to right, and the longest where several begin at one place.
class AddedTokens {
 public:
  explicit AddedTokens(std::vector<AddedToken> tokens = {}) : tokens_(std::move(tokens)) {
    // Where two are normalized to the same, a special one counts, and then the lower id.
    std::ranges::sort(tokens_, {}, [](const AddedToken& token) {
      return std::pair(token.is_special, -token.id);
    });
    std::vector<Trie::Entry> entries;
    entries.reserve(tokens_.size());
    for (const AddedToken& token : tokens_)
      entries.push_back({token.content, static_cast<std::int32_t>(entries.size())});
    trie_ = Trie(std::move(entries));
  }

  /// Gives `take_id` each token, and `take_text` the text between them and whether it is first.
  void split(std::string_view text, bool allows_special, const auto& take_text,
             const auto& take_id) const {
    std::size_t done = 0;
    std::size_t spaces_end = 0;
    for (std::size_t start = 0, end = 0; start < text.size() && !trie_.empty(); start = end) {
      const AddedToken* token = longest_at(text.substr(start));
      end = start + (token ? token->content.size() : 1);
      if (!token || (token->is_special && !allows_special)) continue;
      if (token->is_single_word && !stands_alone(text, start, end)) continue;

      std::string_view before = text.substr(done, start - std::min(start, done));
      if (token->strips_left) before = without_trailing_spaces(before);
      if (!before.empty()) take_text(before, done == 0);
      take_id(token->id);
      if (token->strips_right && end > spaces_end)
        spaces_end = text.size() - without_leading_spaces(text.substr(end)).size();
      done = token->strips_right ? spaces_end : end;
    }
    if (done < text.size()) take_text(text.substr(done), done == 0);
  }

 private:
  [[nodiscard]] const AddedToken& at(std::int32_t index) const {
    return tokens_[static_cast<std::size_t>(index)];
  }

  [[nodiscard]] const AddedToken* longest_at(std::string_view text) const {
    const AddedToken* longest = nullptr;
    trie_.for_each_match("", text, [&](const Trie::Match& match) { longest = &at(match.id); });
    return longest;
  }

  static bool stands_alone(std::string_view text, std::size_t start, std::size_t end) {
    return (start == 0 || !is_of_a_word(last_character(text.substr(0, start)))) &&
           (end == text.size() || !is_of_a_word(first_character(text.substr(end))));
  }

  std::vector<AddedToken> tokens_;
  Trie trie_;
};

}  // namespace tfdsl::detail::tokenizing
