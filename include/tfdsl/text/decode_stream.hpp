#pragma once

#include <cstdint>
#include <string>

#include "tfdsl/text/tokenizer.hpp"

namespace tfdsl::text {

/// Decodes tokens as a model writes them. Each result is whole UTF-8 characters, and together they
/// are what `Tokenizer::decode` gives.
class DecodeStream {
 public:
  explicit DecodeStream(const Tokenizer& tokenizer, const DecodeOptions& options = {})
      : tokenizer_(tokenizer), options_(options) {}

  /// The text that this token completes, which may be none.
  std::string push(std::int32_t id) {
    std::string text;
    tokenizer_.pipeline_->decode(id, options_, state_, text);
    return text;
  }

  /// What was held back. The stream then starts a new text.
  std::string finish() {
    std::string text;
    tokenizer_.pipeline_->finish(state_, text);
    state_ = {};
    return text;
  }

 private:
  Tokenizer tokenizer_;
  DecodeOptions options_;
  detail::tokenizing::DecodeState state_;
};

}  // namespace tfdsl::text
