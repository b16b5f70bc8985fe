#pragma once

#include <cstdint>
#include <optional>

#include "tfdsl/types/extents.hpp"

namespace tfdsl::text {

/// A tokenizer.json that is past one of these is refused with a `FormatError`.
struct Limits {
  std::uint64_t max_bytes = std::uint64_t{128} << 20U;
  /// All the numbers, strings, names, arrays and objects of the JSON.
  std::uint32_t max_values = 1U << 23U;
  /// Every token id is below this.
  std::int32_t max_tokens = 1 << 22;
};

enum class Side { left, right };

/// Which text of a pair loses tokens.
enum class Truncation { longest_first, only_first, only_second };

struct EncodeOptions {
  /// Whether to put the model's own tokens, such as [CLS] and [SEP], around the text.
  bool add_special_tokens = true;
  /// Whether a special token that is spelled out in the text becomes that token.
  bool allow_special = false;
  /// The most tokens, counting those of `add_special_tokens`.
  std::optional<Index> max_length = {};
  Side truncation_side = Side::right;
  Truncation truncation = Truncation::longest_first;

  // The rest is for batches.
  Side padding_side = Side::right;
  /// The length of every row, in place of that of the longest.
  std::optional<Index> pad_to = {};
  Index pad_to_multiple_of = 1;
  /// In place of `Tokenizer::pad_id()`.
  std::optional<std::int32_t> pad_id = {};
};

struct DecodeOptions {
  bool skip_special = true;
};

}  // namespace tfdsl::text
