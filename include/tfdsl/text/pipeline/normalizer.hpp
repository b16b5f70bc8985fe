#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/text/pipeline/charsmap.hpp"
#include "tfdsl/text/pipeline/finder.hpp"
#include "tfdsl/text/pipeline/unicode_forms.hpp"

namespace tfdsl::detail::tokenizing {

inline std::string without_category(std::string_view text, std::string_view category) {
  std::string result;
  for_each_character(text, [&](const Character& next) {
    if (!has_category(next.code, category)) result += next.bytes;
  });
  return result;
}

/// Drops control characters, and makes every space a plain one.
inline std::string cleaned_for_bert(std::string_view text) {
  std::string result;
  for_each_character(text, [&](const Character& next) {
    const bool is_kept = next.code == '\t' || next.code == '\n' || next.code == '\r';
    const bool is_control = has_category(next.code, "C") && !has_category(next.code, "Cn");
    if (!is_kept && (is_control || next.bytes == replacement_character)) return;
    result += is_space(next.code) ? " " : next.bytes;
  });
  return result;
}

/// Puts spaces around each character of the blocks that BERT's tokenizer takes for Chinese.
inline std::string with_ideographs_apart(std::string_view text) {
  static constexpr std::array<std::pair<Code, Code>, 7> blocks{{{0x3400, 0x4DBF},
                                                                {0x4E00, 0x9FFF},
                                                                {0xF900, 0xFAFF},
                                                                {0x20000, 0x2A6DF},
                                                                {0x2A700, 0x2B81F},
                                                                {0x2B920, 0x2CEAF},
                                                                {0x2F800, 0x2FA1F}}};
  std::string result;
  for_each_character(text, [&](const Character& next) {
    const auto holds = [&](auto block) {
      return block.first <= next.code && next.code <= block.second;
    };
    if (std::ranges::none_of(blocks, holds)) return void(result += next.bytes);
    result.append(" ").append(next.bytes).append(" ");
  });
  return result;
}

/// Rewrites text before it is cut into words.
class Normalizer {
 public:
  explicit Normalizer(const std::optional<Json>& json) {
    for (const Json& step : steps_of(json, "normalizers")) add(step);
  }

  [[nodiscard]] bool empty() const { return steps_.empty(); }

  std::string operator()(std::string_view text) const {
    constexpr std::size_t most_growth = 64;
    std::string result(text);
    for (const auto& step : steps_) {
      result = step(result);
      if (result.size() > most_growth * (text.size() + 1)) {
        fail<FormatError>("Tokenizer: the normalizer makes a text over {} times as long",
                          most_growth);
      }
    }
    return result;
  }

 private:
  using Step = std::function<std::string(std::string_view)>;

  void add(const Json& json) {
    const std::string_view type = json["type"].string();
    if (type == "BertNormalizer") return add_bert(json);
    if (type == "Precompiled") {
      json.allow_only({"precompiled_charsmap"});
      steps_.emplace_back(Charsmap(json["precompiled_charsmap"]));
    } else if (type == "Replace") {
      json.allow_only({"pattern", "content"});
      steps_.emplace_back([find = read_finder(json["pattern"]),
                           content = read_insertion(json["content"])](std::string_view text) {
        return replaced(text, find, content);
      });
    } else if (type == "Prepend") {
      json.allow_only({"prepend"});
      steps_.emplace_back([prefix = read_insertion(json["prepend"])](std::string_view text) {
        return text.empty() ? std::string() : prefix + std::string(text);
      });
    } else if (type == "Strip") {
      json.allow_only({"strip_left", "strip_right"});
      if (json["strip_left"].boolean()) steps_.push_back(copying(without_leading_spaces));
      if (json["strip_right"].boolean()) steps_.push_back(copying(without_trailing_spaces));
    } else {
      steps_.push_back(without_options(json["type"]));
      json.allow_only({});
    }
  }

  static Step copying(std::string_view (*part_of)(std::string_view)) {
    return [part_of](std::string_view text) { return std::string(part_of(text)); };
  }

  static Step without_options(const Json& json) {
    const std::string_view type = json.string();
    if (type == "Lowercase") return lowercased;
    if (type == "StripAccents")
      return [](std::string_view text) { return without_category(text, "M"); };
    if (type != "NFC" && type != "NFD" && type != "NFKC" && type != "NFKD") json.refuse_choice();
    return NormalForm{.is_composed = type.ends_with('C'), .is_compatible = type.starts_with("NFK")};
  }

  void add_bert(const Json& json) {
    json.allow_only({"clean_text", "handle_chinese_chars", "strip_accents", "lowercase"});
    const bool is_uncased = json["lowercase"].boolean();
    if (json["clean_text"].boolean()) steps_.emplace_back(cleaned_for_bert);
    if (json["handle_chinese_chars"].boolean()) steps_.emplace_back(with_ideographs_apart);
    if (json.flag("strip_accents", is_uncased)) {
      steps_.emplace_back(
          [](std::string_view text) { return without_category(NormalForm{}(text), "Mn"); });
    }
    if (is_uncased) steps_.emplace_back(lowercased);
  }

  std::vector<Step> steps_;
};

}  // namespace tfdsl::detail::tokenizing
