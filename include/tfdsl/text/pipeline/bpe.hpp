#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tfdsl/text/pipeline/characters.hpp"
#include "tfdsl/text/pipeline/merge_queue.hpp"
#include "tfdsl/text/pipeline/vocabulary.hpp"

namespace tfdsl::detail::tokenizing {

/// Byte-pair encoding (Sennrich, Haddow and Birch, 2016). A word starts as its characters, and the
/// neighbours that come first in the list of merges are joined, again and again.
class Bpe {
 public:
  Bpe(const Json& json, const Vocabulary& vocabulary)
      : fuses_unknown_(json.flag("fuse_unk", false)),
        has_byte_fallback_(json.flag("byte_fallback", false)),
        prefers_whole_words_(json.flag("ignore_merges", false)) {
    json.allow_only({"vocab", "merges", "dropout", "unk_token", "continuing_subword_prefix",
                     "end_of_word_suffix", "fuse_unk", "byte_fallback", "ignore_merges"});
    if (const auto dropout = json.find("dropout"); dropout && dropout->number() != 0)
      dropout->refuse("is not supported");
    for (const char* name : {"continuing_subword_prefix", "end_of_word_suffix"}) {
      if (const auto affix = json.find(name); affix && !affix->string().empty())
        affix->refuse_choice();
    }
    if (const auto token = json.find("unk_token"))
      unknown_ = vocabulary.piece_id(*token, token->string());

    const std::vector<Json> items = json["merges"].items();
    ranks_.reserve(items.size());
    for (const Json& item : items) {
      const auto [left, right] = halves_of(item);
      const Merge merge{vocabulary.piece_id(item, left), vocabulary.piece_id(item, right),
                        vocabulary.piece_id(item, std::string(left).append(right))};
      ranks_[key_of(merge.left, merge.right)] = static_cast<std::uint32_t>(merges_.size());
      merges_.push_back(merge);
    }
  }

  void operator()(std::string_view word, const AllowedPieces& pieces, Ids& ids) const {
    if (const auto whole = prefers_whole_words_ ? pieces.find(word) : std::nullopt)
      return ids.push_back(*whole);
    if (word.size() >= UINT32_MAX) fail<ValueError>("Tokenizer: a word has over 4 GiB");
    const std::size_t start = ids.size();
    append_characters(word, pieces, ids);
    const auto symbols = std::span(ids).subspan(start);
    const std::size_t count = symbols.size() > 1024 + merges_.size() / 8
                                  ? merge(symbols, pieces, BucketQueue(merges_.size()))
                                  : merge(symbols, pieces, HeapQueue());
    ids.resize(start + count);
  }

 private:
  struct Merge {
    std::int32_t left;
    std::int32_t right;
    std::int32_t joined;
  };

  /// From "a b" or ["a", "b"].
  static std::pair<std::string_view, std::string_view> halves_of(const Json& json) {
    if (json.is_string()) {
      const std::string_view text = json.string();
      const std::size_t space = text.find(' ');
      if (space != std::string_view::npos && space == text.rfind(' '))
        return {text.substr(0, space), text.substr(space + 1)};
    } else if (const auto halves = json.items(); halves.size() == 2) {
      return {halves[0].string(), halves[1].string()};
    }
    json.refuse("must be two tokens");
  }

  static std::uint64_t key_of(std::int32_t left, std::int32_t right) {
    return static_cast<std::uint64_t>(left) << 32U | static_cast<std::uint64_t>(right);
  }

  /// Where the model has no token for what it does not know, such a character is left out.
  void append_characters(std::string_view word, const AllowedPieces& pieces, Ids& ids) const {
    bool owes_unknown = false;
    const auto settle = [&] {
      if (std::exchange(owes_unknown, false) && unknown_) ids.push_back(*unknown_);
    };
    for_each_character(word, [&](const Character& next) {
      if (const auto id = pieces.find(next.bytes)) {
        settle();
        ids.push_back(*id);
      } else if (!has_byte_fallback_ || !pieces.append_bytes(next.bytes, ids)) {
        if (!fuses_unknown_) settle();
        owes_unknown = true;
      }
    });
    settle();
  }

  /// Leaves the result at the start of `symbols`, and returns its size.
  std::size_t merge(std::span<std::int32_t> symbols, const AllowedPieces& pieces,
                    auto queue) const {
    constexpr std::int32_t absorbed = -1;
    const auto size = static_cast<std::uint32_t>(symbols.size());
    if (size < 2) return size;
    // A neighbour is missing if its place is not below `size`.
    struct Neighbours {
      std::uint32_t previous;
      std::uint32_t next;
    };
    std::vector<Neighbours> links(size);
    const auto offer = [&](std::uint32_t place) {
      if (place >= size || links[place].next >= size) return;
      const auto found = ranks_.find(key_of(symbols[place], symbols[links[place].next]));
      if (found != ranks_.end() && pieces.contains(merges_[found->second].joined))
        queue.push({found->second, place});
    };
    for (std::uint32_t place = 0; place < size; ++place) {
      links[place] = {place - 1, place + 1};
      offer(place);
    }
    while (!queue.empty()) {
      const auto [rank, place] = queue.pop();
      const Merge& merge = merges_[rank];
      const std::uint32_t right = links[place].next;
      if (symbols[place] != merge.left || right >= size || symbols[right] != merge.right) continue;
      symbols[place] = merge.joined;
      symbols[right] = absorbed;
      const std::uint32_t next = links[place].next = links[right].next;
      if (next < size) links[next].previous = place;
      offer(links[place].previous);
      offer(place);
    }
    return size - std::ranges::remove(symbols, absorbed).size();
  }

  std::vector<Merge> merges_;
  std::unordered_map<std::uint64_t, std::uint32_t> ranks_;
  std::optional<std::int32_t> unknown_;
  bool fuses_unknown_;
  bool has_byte_fallback_;
  bool prefers_whole_words_;
};

}  // namespace tfdsl::detail::tokenizing
