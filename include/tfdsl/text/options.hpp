#pragma once

#include <cstdint>
#include <optional>

#include "tfdsl/types/extents.hpp"

namespace tfdsl::text {

/// A tokenizer.json that is past one of these is refused with a `FormatError`.
struct Limits {
  /// The largest file. The default is 128 MiB.
  std::uint64_t max_bytes = std::uint64_t{128} << 20U;
  /// All the numbers, strings, names, arrays and objects of the JSON.
  std::uint32_t max_values = 1U << 23U;
  /// Every token id is below this.
  std::int32_t max_tokens = 1 << 22;
};

/// Where a sequence is truncated or padded.
enum class Side {
  left,   ///< Its start.
  right,  ///< Its end.
};

/// Which text of a pair loses tokens.
enum class Truncation {
  longest_first,  ///< Whichever is longer.
  only_first,     ///< The first alone.
  only_second,    ///< The second alone.
};

/// Special tokens, truncation and padding. The file's own truncation and padding lengths do not
/// apply by themselves.
struct EncodeOptions {
  /// Whether to put the model's own tokens, such as [CLS] and [SEP], around the text.
  bool add_special_tokens = true;
  /// Whether a special token that is spelled out in the text becomes that token.
  bool allow_special = false;
  /// The most tokens, counting those of `add_special_tokens`.
  std::optional<Index> max_length = {};
  /// The end that loses tokens when a text exceeds `max_length`.
  Side truncation_side = Side::right;
  /// Which text of a pair loses tokens when the two exceed `max_length`.
  Truncation truncation = Truncation::longest_first;

  // The rest is for batches.

  /// The end of each row of a batch that gets the padding.
  Side padding_side = Side::right;
  /// The length of every row, in place of that of the longest.
  std::optional<Index> pad_to = {};
  /// The row length of a batch is rounded up to a multiple of this, which must be positive.
  Index pad_to_multiple_of = 1;
  /// In place of `Tokenizer::pad_id()`.
  std::optional<std::int32_t> pad_id = {};
};

/// How `Tokenizer::decode` and `DecodeStream` turn ids into text.
struct DecodeOptions {
  /// Whether special tokens, such as `[CLS]`, are left out of the text.
  bool skip_special = true;
};

}  // namespace tfdsl::text
