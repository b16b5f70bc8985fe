#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/text/pipeline/byte_level.hpp"
#include "tfdsl/text/pipeline/finder.hpp"
#include "tfdsl/text/pipeline/metaspace.hpp"

namespace tfdsl::detail::tokenizing {

using TakeWord = std::function<void(std::string_view)>;

/// Cuts text at what `find` finds, or if it is inverted at all the rest.
struct Split {
  enum class Behavior { removed, isolated, merged_with_previous, merged_with_next, contiguous };

  static Behavior read_behavior(const Json& json) {
    return static_cast<Behavior>(
        json.choice({"Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"}));
  }

  Finder find;
  Behavior behavior;
  bool is_inverted = false;

  void operator()(std::string_view text, const TakeWord& take) const {
    // The word so far is [start, end), and its last part was a delimiter or not.
    std::size_t start = 0;
    std::size_t end = 0;
    bool was_delimiter = false;
    const auto end_word = [&] {
      if (behavior != Behavior::removed || !was_delimiter) take(text.substr(start, end - start));
      start = end;
    };
    const auto add_part = [&](std::size_t part_end, bool is_delimiter) {
      if (!joins(was_delimiter, is_delimiter)) end_word();
      end = part_end;
      was_delimiter = is_delimiter;
    };
    find(text, [&](std::size_t match_start, std::size_t match_end) {
      if (match_start > end) add_part(match_start, is_inverted);
      add_part(match_end, !is_inverted);
    });
    if (end < text.size()) add_part(text.size(), is_inverted);
    end_word();
  }

  [[nodiscard]] bool joins(bool was_delimiter, bool is_delimiter) const {
    switch (behavior) {
      case Behavior::merged_with_previous: return is_delimiter && !was_delimiter;
      case Behavior::merged_with_next: return was_delimiter && !is_delimiter;
      case Behavior::contiguous: return was_delimiter == is_delimiter;
      default: return false;
    }
  }
};

/// Cuts text into the words that no token reaches across.
class PreTokenizer {
 public:
  PreTokenizer(const std::optional<Json>& json, bool follows_normalizer) {
    for (const Json& step : steps_of(json, "pretokenizers")) {
      if (step["type"].string() == "Metaspace") {
        add_metaspace(step, follows_normalizer);
      } else {
        add(step);
      }
    }
  }

  /// `is_first` says whether `text` is at the start of the input. No word is empty.
  void operator()(std::string_view text, bool is_first, const TakeWord& take) const {
    // Each step hands its words to the next.
    std::vector<TakeWord> stages(steps_.size() + 1);
    stages.back() = [&take](std::string_view word) {
      if (!word.empty()) take(word);
    };
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      stages[i] = [&step = steps_[i], &next = stages[i + 1]](std::string_view word) {
        if (!word.empty()) step(word, next);
      };
    }
    if (!is_first || !first_prefix_ || text.empty()) return stages[0](text);
    first_prefix_(text, stages[0]);
  }

 private:
  using Step = std::function<void(std::string_view, const TakeWord&)>;
  using enum Split::Behavior;

  /// Puts `mark` before a word that has neither it nor a space there.
  static Step prefixing(std::string mark) {
    return [mark = std::move(mark)](std::string_view word, const TakeWord& take) {
      if (word.starts_with(' ') || word.starts_with(mark)) return take(word);
      take(mark + std::string(word));
    };
  }

  void add_split(Finder find, Split::Behavior behavior, bool is_inverted = false) {
    steps_.emplace_back(Split{std::move(find), behavior, is_inverted});
  }

  void add(const Json& json) {
    const std::string_view type = json["type"].string();
    if (type == "ByteLevel") return add_byte_level(json);
    if (type == "Split") {
      json.allow_only({"pattern", "behavior", "invert"});
      add_split(read_finder(json["pattern"]), Split::read_behavior(json["behavior"]),
                json["invert"].boolean());
    } else if (type == "Digits") {
      json.allow_only({"individual_digits"});
      add_split(class_finder(is_number),
                json["individual_digits"].boolean() ? isolated : contiguous);
    } else if (type == "Punctuation") {
      json.allow_only({"behavior"});
      const auto behavior = json.find("behavior");
      add_split(class_finder(is_punctuation),
                behavior ? Split::read_behavior(*behavior) : isolated);
    } else if (type == "CharDelimiterSplit") {
      json.allow_only({"delimiter"});
      add_split(string_finder(read_character(json["delimiter"])), removed);
    } else if (type == "Whitespace") {
      json.allow_only({});
      const Regex words(fmt::format(R"([{0}]+|[^{0}\p{{White_Space}}]+)", word_class));
      add_split(regex_finder(words), removed, true);
    } else if (type == "WhitespaceSplit" || type == "BertPreTokenizer") {
      json.allow_only({});
      add_split(class_finder(is_space), removed);
      if (type == "BertPreTokenizer") add_split(class_finder(is_punctuation), isolated);
    } else {
      json["type"].refuse_choice();
    }
  }

  void add_byte_level(const Json& json) {
    json.allow_only({"add_prefix_space", "trim_offsets", "use_regex"});
    if (std::exchange(is_byte_level_, true))
      json.refuse("is a second ByteLevel, which is not supported");
    if (json["add_prefix_space"].boolean()) steps_.push_back(prefixing(" "));
    if (json.flag("use_regex", true)) {
      // GPT-2's: contractions, and runs of one class with the space before them.
      const Regex words(fmt::format(
          R"('(?:[stmd]|re|ve|ll)| ?\p{{L}}+| ?\p{{N}}+| ?[^\p{0}\p{{L}}\p{{N}}]+|\p{0}+(?!\P{0})|\p{0}+)",
          "{White_Space}"));
      add_split(regex_finder(words), isolated);
    }
    steps_.emplace_back(
        [](std::string_view word, const TakeWord& take) { take(letters_of_bytes(word)); });
  }

  void add_metaspace(const Json& json, bool follows_normalizer) {
    const Metaspace space(json);
    if (space.prepend == Metaspace::Prepend::always) steps_.push_back(prefixing(space.mark));
    if (space.prepend == Metaspace::Prepend::first) {
      // What is first would depend on where each character came from.
      if (follows_normalizer || !steps_.empty())
        json["prepend_scheme"].refuse("is \"first\" after another step, which is not supported");
      first_prefix_ = prefixing(space.mark);
    }
    steps_.emplace_back(
        [mark = space.mark, find = string_finder(" ")](
            std::string_view word, const TakeWord& take) { take(replaced(word, find, mark)); });
    if (space.splits) add_split(string_finder(space.mark), merged_with_next);
  }

  std::vector<Step> steps_;
  /// A step before the others, for the start of the input only.
  Step first_prefix_;
  bool is_byte_level_ = false;
};

}  // namespace tfdsl::detail::tokenizing
