#pragma once

// Whether what a file holds suits a field, where either is packed.

#include <algorithm>
#include <string>

#include "tfdsl/backend/cpu/narrow/packing.hpp"
#include "tfdsl/core/reflection/packing.hpp"
#include "tfdsl/io/checkpoints/joined_parts.hpp"

namespace tfdsl::detail {

/// `AsStored` takes that of the file. Parts of several formats are joined as `float`, or as Q8_0 if
/// all have blocks.
inline PackedFormat format_for(const Packing& packing, const StoredField& stored) {
  if (packing.format != PackedFormat::none) return packing.format;
  const auto own = [](const StoredTensor& piece) {
    if (piece.row_type != nullptr) return piece.row_type->format;
    if (piece.dtype == DataType::bfloat16) return PackedFormat::bfloat16;
    return piece.dtype == DataType::float16 ? PackedFormat::float16 : PackedFormat::float32;
  };
  const auto all = [&](auto holds) { return std::ranges::all_of(stored.pieces, holds, own); };
  const PackedFormat first = own(stored.pieces[0]);
  if (all([&](PackedFormat each) { return each == first; })) return first;
  return all([](PackedFormat each) { return facts_of(each).block > 1; }) ? PackedFormat::q8_0
                                                                         : PackedFormat::float32;
}

/// A field that the file holds as rows.
struct RowMatch {
  /// A packed field's channels are its first axis if `wants_table`, and else its last.
  RowMatch(const StoredField& stored, const Declared& field, bool is_kernel, bool wants_table,
           const Packing* packing, bool may_cast)
      : is_table(stored.pieces[0].is_table.value_or(!is_kernel)),
        rows(stored.extents),
        extents(rows) {
    for (const StoredTensor& piece : stored.pieces) {
      if (problem.empty()) problem = flaw_of(piece, field.dtype, packing, may_cast);
    }
    if (!problem.empty()) return;
    if (packing != nullptr && is_table != wants_table) {
      problem = "was packed along its other axis";
    } else if (rows.rank != 2) {
      // Only a plain tensor can take such rows, in their order.
      const bool are_whole = rows.rank > 2 || stored.pieces.size() == 1;
      if (!is_table || packing != nullptr || !are_whole) problem = misfit(field.extents);
    } else if (field.extents.rank > 2 && matrix_for({}, field.extents, is_table).depth == rows[1]) {
      // The file does not say how a row divides into taps.
      extents = field.extents.with(is_table ? 0 : field.extents.rank - 1, rows[0]);
    } else if (!is_table) {
      extents = extents_of(rows[1], rows[0]);
    }
  }

  [[nodiscard]] std::string misfit(const Extents& wanted) const {
    return fmt::format("has the rows {} in the file, which do not make the sizes {}", Sizes{rows},
                       Sizes{wanted});
  }

  bool is_table;
  Extents rows;
  /// Those that the field would have.
  Extents extents;
  /// It follows the field's name. Empty if the types suit.
  std::string problem;

 private:
  static std::string flaw_of(const StoredTensor& piece, DataType dtype, const Packing* packing,
                             bool may_cast) {
    if (piece.row_type == nullptr)
      return "has some parts that are quantized in the file, and some that are not";
    const RowType& type = *piece.row_type;
    const bool is_exact = packing == nullptr
                              ? type.format == PackedFormat::float32
                              : !type.is_quantized() || packing->format == PackedFormat::none ||
                                    packing->format == type.format;
    if (dtype == DataType::float32 && (is_exact || may_cast)) return {};
    return fmt::format(
        "is {} in the file, but {} here{}", type.name,
        packing != nullptr ? std::string(facts_of(packing->format).name) : fmt::format("{}", dtype),
        dtype == DataType::float32 ? "; .cast_dtypes would convert it" : "");
  }
};

}  // namespace tfdsl::detail
