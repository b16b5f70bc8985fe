#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/text/pipeline.hpp"

namespace tfdsl::text {

/// A row for each text or pair, padded to one length.
struct EncodedBatch {
  /// The token ids, [texts, steps], with the padding id in unused positions.
  Tensor<std::int32_t, Shape<dynamic, dynamic>> ids;
  /// The segment of each token, [texts, steps], which Transformers calls `token_type_ids`.
  Tensor<std::int32_t, Shape<dynamic, dynamic>> type_ids;
  /// The attention mask, [texts, steps]: true at tokens and false at padding.
  Tensor<bool, Shape<dynamic, dynamic>> mask;
  /// The number of tokens in each row, without the padding.
  Tensor<std::int32_t, Shape<dynamic>> lengths;
};

}  // namespace tfdsl::text

namespace tfdsl::detail::tokenizing {

inline Index padded_length(const char* op, const std::vector<text::Encoding>& rows,
                           const text::EncodeOptions& options) {
  Index longest = 0;
  for (const text::Encoding& row : rows) longest = std::max<Index>(longest, std::ssize(row.ids));
  const Index length = options.pad_to.value_or(longest);
  if (length < longest) {
    fail<ValueError>("{}: pad_to is {}, but a row has {} tokens; give max_length to truncate it",
                     op, length, longest);
  }
  const Index multiple = options.pad_to_multiple_of;
  check_positive(op, "pad_to_multiple_of", multiple);
  if (std::max(length, multiple) > INT32_MAX) {
    fail<ValueError>("{}: a row of {} tokens is too long", op, std::max(length, multiple));
  }
  return (length + multiple - 1) / multiple * multiple;
}

inline text::EncodedBatch padded(const char* op, const std::vector<text::Encoding>& rows,
                                 const BatchSettings& settings,
                                 const text::EncodeOptions& options) {
  using Integers = Value<std::int32_t, Cpu>;
  const Index count = std::ssize(rows);
  const Index length = padded_length(op, rows, options);
  const Extents extents = extents_of(count, length);
  const auto ids = Integers::filled(op, extents, options.pad_id.value_or(settings.pad_id));
  const auto type_ids = Integers::filled(op, extents, settings.pad_type_id);
  const auto mask = Value<bool, Cpu>::filled(op, extents, false);
  const auto lengths = Integers::make(op, extents_of(count));
  for (Index i = 0; i < count; ++i) {
    const text::Encoding& row = rows[static_cast<std::size_t>(i)];
    const Index size = std::ssize(row.ids);
    const Index start = i * length + (options.padding_side == text::Side::left ? length - size : 0);
    std::copy_n(row.ids.data(), size, ids.writable() + start);
    std::copy_n(row.type_ids.data(), size, type_ids.writable() + start);
    std::fill_n(mask.writable() + start, size, true);
    lengths.writable()[i] = static_cast<std::int32_t>(size);
  }
  using Rows = Shape<dynamic, dynamic>;
  return {Access::tensor<Rows>(ids), Access::tensor<Rows>(type_ids), Access::tensor<Rows>(mask),
          Access::tensor<Shape<dynamic>>(lengths)};
}

}  // namespace tfdsl::detail::tokenizing
