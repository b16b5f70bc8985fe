#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/text/pipeline/json_tree.hpp"
#include "tfdsl/text/pipeline/trie.hpp"

namespace tfdsl::detail::tokenizing {

using Ids = std::vector<std::int32_t>;

/// It bounds the work for each byte of a text.
inline constexpr std::size_t max_token_bytes = 4096;

/// The model's tokens and the added ones, by id and by spelling.
class Vocabulary {
 public:
  /// From an object of ids, or from an array of each token and its score.
  Vocabulary(const Json& json, const text::Limits& limits) : max_tokens_(limits.max_tokens) {
    std::vector<Trie::Entry> entries;
    for (const Json& item : json.is_array() ? json.items() : json.members()) {
      if (json.is_array() && item.items().size() != 2) item.refuse("must be a token and a score");
      entries.push_back(json.is_array() ? Trie::Entry{item.items()[0].string(), model_size_}
                                        : Trie::Entry{item.name(), item.integer()});
      define(item, entries.back().key, entries.back().id);
      ++model_size_;
    }
    pieces_ = Trie(entries);
    for (const auto& [piece, id] : entries) {
      if (!json.is_array() && pieces_.find(piece) != id)
        json.refuse(fmt::format("has {:?} twice", excerpt(piece)));
    }
  }

  /// Takes an element of "added_tokens". The tokenizers library numbers them anew, so a file that
  /// disagrees with that has no one meaning.
  void add(const Json& json) {
    const std::string_view content = json["content"].string();
    const std::int32_t id = json["id"].integer();
    const auto known = find(content);
    const std::int32_t expected =
        known.value_or(model_size_ + static_cast<std::int32_t>(added_.size()));
    if (id != expected) {
      json.refuse(fmt::format("gives {:?} the id {}, but by the vocabulary it has {}",
                              excerpt(content), id, expected));
    }
    if (!known) {
      define(json, content, id);
      added_.emplace(content, id);
    }
    tokens_[static_cast<std::size_t>(id)].is_special |= json["special"].boolean();
  }

  /// The model's own.
  [[nodiscard]] const Trie& pieces() const { return pieces_; }

  [[nodiscard]] std::int32_t piece_id(const Json& place, std::string_view piece) const {
    if (const auto id = pieces_.find(piece)) return *id;
    place.refuse(fmt::format("needs {:?}, which is not in the vocabulary", excerpt(piece)));
  }

  [[nodiscard]] std::int32_t read_id(const Json& json) const {
    const std::int32_t id = json.integer();
    if (!contains(id)) json.refuse(fmt::format("is {}, which is the id of no token", id));
    return id;
  }

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view token) const {
    const auto added = added_.find(token);
    return added == added_.end() ? pieces_.find(token) : added->second;
  }

  [[nodiscard]] Index size() const { return std::ssize(tokens_); }
  [[nodiscard]] bool contains(std::int32_t id) const {
    return id >= 0 && id < size() && at(id).exists;
  }
  [[nodiscard]] bool is_special(std::int32_t id) const { return at(id).is_special; }
  [[nodiscard]] const std::string& spelling(std::int32_t id) const { return at(id).spelling; }

 private:
  struct Token {
    std::string spelling;
    bool exists = false;
    bool is_special = false;
  };

  [[nodiscard]] const Token& at(std::int32_t id) const {
    return tokens_[static_cast<std::size_t>(id)];
  }

  void define(const Json& place, std::string_view spelling, std::int32_t id) {
    if (id >= max_tokens_) {
      place.refuse(fmt::format("has the id {}, past the limit of {} tokens (Limits::max_tokens)",
                               id, max_tokens_));
    }
    if (spelling.size() > max_token_bytes)
      place.refuse(fmt::format("is a token of over {} bytes", max_token_bytes));
    if (contains(id)) {
      place.refuse(fmt::format("has the id {}, as {:?} does", id, excerpt(at(id).spelling)));
    }
    const auto index = static_cast<std::size_t>(id);
    if (index >= tokens_.size()) tokens_.resize(index + 1);
    tokens_[index] = {std::string(spelling), true};
  }

  std::int32_t max_tokens_;
  std::int32_t model_size_ = 0;
  std::vector<Token> tokens_;
  Trie pieces_;
  std::map<std::string, std::int32_t, std::less<>> added_;
};

/// The model's tokens that one text may become.
class AllowedPieces {
 public:
  AllowedPieces(const Vocabulary& vocabulary, bool allows_special)
      : vocabulary_(vocabulary), allows_special_(allows_special) {}

  [[nodiscard]] bool contains(std::int32_t id) const {
    return allows_special_ || !vocabulary_.is_special(id);
  }

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view piece) const {
    const auto id = vocabulary_.pieces().find(piece);
    return id && contains(*id) ? id : std::nullopt;
  }

  /// As `Trie::for_each_match`.
  void for_each_match(std::string_view lead, std::string_view text, const auto& take) const {
    vocabulary_.pieces().for_each_match(lead, text, [&](const Trie::Match& match) {
      if (contains(match.id)) take(match);
    });
  }

  /// Appends a token such as "<0x41>" for each byte, if there is one for each.
  bool append_bytes(std::string_view bytes, Ids& ids) const {
    const std::size_t before = ids.size();
    for (const char byte : bytes) {
      const auto id = find(fmt::format("<0x{:02X}>", static_cast<unsigned char>(byte)));
      if (!id) {
        ids.resize(before);
        return false;
      }
      ids.push_back(*id);
    }
    return true;
  }

 private:
  const Vocabulary& vocabulary_;
  bool allows_special_;
};

/// Appends the ids of one word.
using Model = std::function<void(std::string_view word, const AllowedPieces& pieces, Ids& ids)>;

}  // namespace tfdsl::detail::tokenizing
