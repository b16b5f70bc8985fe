#pragma once

// ChatML, in which a turn is <|im_start|>, a role, a newline, the text, <|im_end|> and a newline.
// The marks are put in by their ids, so no text that a user types can become one.

#include <cstdint>
#include <string>
#include <tfdsl/text.hpp>
#include <vector>

struct Ids : std::vector<std::int32_t> {
  using vector::vector;

  friend Ids operator+(Ids ids, const std::vector<std::int32_t>& more) {
    ids.insert(ids.end(), more.begin(), more.end());
    return ids;
  }
};

struct ChatFormat {
  /// What SmolLM2 was trained to hear first.
  static constexpr const char* system =
      "You are a helpful AI assistant named SmolLM, trained by Hugging Face";

  tfdsl::text::Tokenizer tokenizer;
  std::int32_t start = tokenizer.id("<|im_start|>");
  std::int32_t end = tokenizer.id("<|im_end|>");

  [[nodiscard]] Ids opening(const std::string& role, const std::string& text = {}) const {
    return Ids{start} + plain(role + '\n' + text);
  }

  [[nodiscard]] Ids closing() const { return Ids{end} + plain("\n"); }

  [[nodiscard]] Ids turn(const std::string& role, const std::string& text) const {
    return opening(role, text) + closing();
  }

  [[nodiscard]] std::vector<std::int32_t> plain(const std::string& text) const {
    return tokenizer.encode(text, {.add_special_tokens = false});
  }
};
