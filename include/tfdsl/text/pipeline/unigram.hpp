#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tfdsl/text/pipeline/characters.hpp"
#include "tfdsl/text/pipeline/vocabulary.hpp"

namespace tfdsl::detail::tokenizing {

/// The unigram model (Kudo, 2018): the tokens whose log-probabilities have the largest sum, by
/// Viterbi's algorithm.
class Unigram {
 public:
  Unigram(const Json& json, const Vocabulary& vocabulary)
      : has_byte_fallback_(json.flag("byte_fallback", false)) {
    json.allow_only({"vocab", "unk_id", "byte_fallback"});
    for (const Json& item : json["vocab"].items()) scores_.push_back(item.items()[1].number());
    if (scores_.empty()) json["vocab"].refuse("is empty");
    if (const auto id = json.find("unk_id")) unknown_ = vocabulary.read_id(*id);
    constexpr double penalty = 10;  // SentencePiece's.
    unknown_score_ = std::ranges::min(scores_) - penalty;
  }

  void operator()(std::string_view word, const AllowedPieces& pieces, Ids& ids) const {
    const std::vector<Path> best = best_paths(word, pieces);
    const auto first = std::ssize(ids);
    for (std::size_t end = word.size(), start = end; end > 0; end = start) {
      start -= best[end].last_size;
      if (best[end].last_id != unknown_) {
        ids.push_back(best[end].last_id);
        continue;
      }
      while (start > 0 && best[start].last_id == unknown_) start -= best[start].last_size;
      const auto before = std::ssize(ids);
      append_unknown(word.substr(start, end - start), pieces, ids);
      std::reverse(ids.begin() + before, ids.end());
    }
    std::reverse(ids.begin() + first, ids.end());
  }

 private:
  struct Path {
    double score = 0;
    /// 0 until one is found.
    std::uint32_t last_size = 0;
    std::int32_t last_id = 0;
  };

  /// For each number of the word's first bytes.
  [[nodiscard]] std::vector<Path> best_paths(std::string_view word,
                                             const AllowedPieces& pieces) const {
    std::vector<Path> best(word.size() + 1);
    std::size_t start = 0;
    const auto offer = [&](const Trie::Match& match, double score) {
      Path& path = best[start + match.size];
      const double sum = best[start].score + score;
      if (path.last_size == 0 || sum > path.score)
        path = {sum, static_cast<std::uint32_t>(match.size), match.id};
    };
    for_each_character(word, [&](const Character& next) {
      bool is_known = false;
      pieces.for_each_match("", word.substr(start), [&](const Trie::Match& match) {
        offer(match, scores_[static_cast<std::size_t>(match.id)]);
        is_known = is_known || match.size == next.bytes.size();
      });
      if (!is_known) offer({next.bytes.size(), unknown_}, unknown_score_);
      start += next.bytes.size();
    });
    return best;
  }

  /// A run of unknown characters is one token.
  void append_unknown(std::string_view run, const AllowedPieces& pieces, Ids& ids) const {
    if (const auto id = pieces.find(run)) return ids.push_back(*id);
    if (has_byte_fallback_ && pieces.append_bytes(run, ids)) return;
    if (unknown_ < 0)
      fail<ValueError>("Tokenizer: the model has no token for {:?}, and no unk_id", excerpt(run));
    ids.push_back(unknown_);
  }

  std::vector<double> scores_;
  double unknown_score_ = 0;
  std::int32_t unknown_ = -1;
  bool has_byte_fallback_;
};

}  // namespace tfdsl::detail::tokenizing
