#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/text/pipeline.hpp"
#include "tfdsl/text/pipeline/vocabulary.hpp"

namespace tfdsl::detail::tokenizing {

/// Puts the model's special tokens around one text or a pair, and gives each token its type.
class PostProcessor {
 public:
  PostProcessor(const std::optional<Json>& json, const Vocabulary& vocabulary) {
    bool has_template = false;
    for (const Json& step : steps_of(json, "processors")) {
      const std::string_view type = step["type"].string();
      if (type == "ByteLevel") {
        // It only moves the tokens' offsets.
        step.allow_only({"add_prefix_space", "trim_offsets", "use_regex"});
        continue;
      }
      if (type == "TemplateProcessing") {
        step.allow_only({"single", "pair", "special_tokens"});
        single_ = read_template(step["single"], 1, step["special_tokens"], vocabulary);
        pair_ = read_template(step["pair"], 2, step["special_tokens"], vocabulary);
      } else if (type == "BertProcessing" || type == "RobertaProcessing") {
        read_bert(step, type == "RobertaProcessing", vocabulary);
      } else {
        step["type"].refuse_choice();
      }
      if (std::exchange(has_template, true))
        step.refuse("is a second template, which is not supported");
    }
  }

  [[nodiscard]] Index added_count(bool is_pair) const {
    Index count = 0;
    for (const Part& part : is_pair ? pair_ : single_) count += part.text ? 0 : 1;
    return count;
  }

  text::Encoding operator()(const std::array<Ids, 2>& texts, bool is_pair, bool adds_tokens) const {
    text::Encoding result;
    for (const Part& part : is_pair ? pair_ : single_) {
      if (part.text) {
        result.ids.insert(result.ids.end(), texts[*part.text].begin(), texts[*part.text].end());
      } else if (adds_tokens) {
        result.ids.push_back(part.id);
      }
      result.type_ids.resize(result.ids.size(), part.type_id);
    }
    return result;
  }

 private:
  /// One of the texts, or else one token.
  struct Part {
    std::optional<std::size_t> text = {};
    std::int32_t id = 0;
    std::int32_t type_id = 0;
  };

  static std::vector<Part> read_template(const Json& json, std::size_t texts, const Json& tokens,
                                         const Vocabulary& vocabulary) {
    constexpr std::size_t most = 256;
    std::vector<Part> parts;
    std::array<bool, 2> is_used{false, texts < 2};
    for (const Json& item : json.items()) {
      item.allow_only({"Sequence", "SpecialToken"});
      if (const auto sequence = item.find("Sequence")) {
        const std::size_t text = (*sequence)["id"].choice({"A", "B"});
        if (std::exchange(is_used[text], true))
          item.refuse("repeats a text, which is not supported");
        parts.push_back({.text = text, .type_id = (*sequence)["type_id"].integer()});
        continue;
      }
      const Json token = item["SpecialToken"];
      for (const Json& id : tokens[token["id"].string()]["ids"].items())
        parts.push_back({.id = vocabulary.read_id(id), .type_id = token["type_id"].integer()});
      if (parts.size() > most) json.refuse(fmt::format("has over {} tokens", most));
    }
    if (!is_used[0] || !is_used[1]) json.refuse("leaves out a text");
    return parts;
  }

  void read_bert(const Json& json, bool is_roberta, const Vocabulary& vocabulary) {
    json.allow_only({"cls", "sep", "trim_offsets", "add_prefix_space"});
    const auto id_of = [&](const char* name) {
      const auto both = json[name].items();
      if (both.size() != 2) json[name].refuse("must be a token and an id");
      return vocabulary.read_id(both[1]);
    };
    const std::int32_t separator = id_of("sep");
    const std::int32_t second = is_roberta ? 0 : 1;
    pair_ = single_ = {{.id = id_of("cls")}, {.text = 0}, {.id = separator}};
    if (is_roberta) pair_.push_back({.id = separator});
    pair_.push_back({.text = 1, .type_id = second});
    pair_.push_back({.id = separator, .type_id = second});
  }

  std::vector<Part> single_{{.text = 0}};
  std::vector<Part> pair_{{.text = 0}, {.text = 1, .type_id = 1}};
};

}  // namespace tfdsl::detail::tokenizing
