#pragma once

#include <memory>
#include <optional>
#include <string>

#include "basics.hpp"

namespace importer {

/// In bytes.
Index width_of(DataType dtype);

/// The product of sizes, which it checks.
Index count_of(const Ints& dims);

Ints strides_of(const Ints& dims);

/// A tensor whose elements the importer knows. Copies share them.
struct Constant {
  DataType dtype = DataType::invalid;
  Ints dims;
  std::shared_ptr<const std::string> bytes;

  /// Floats are rounded. It gives nothing if a number would change by more.
  static std::optional<Constant> of(DataType dtype, Ints dims, const Sequence<Exact>& numbers);

  /// The parts have the same dtype, and the same sizes but along `axis`.
  static Constant joined(Index axis, const Sequence<Constant>& parts);

  [[nodiscard]] Index count() const { return count_of(dims); }
  [[nodiscard]] Exact at(Index position) const;
  [[nodiscard]] Sequence<Exact> numbers() const;
  [[nodiscard]] Constant reshaped(Ints to) const;
  /// Axis `i` of the result is axis `order[i]`.
  [[nodiscard]] Constant transposed(const Ints& order) const;
  [[nodiscard]] Constant sliced(Index axis, Index begin, Index size, Index step = 1) const;
  [[nodiscard]] Constant stretched(const Ints& to) const;
  /// `(x - zero) * scale` as float32, with both of those stretched to `x`.
  [[nodiscard]] Constant dequantized(const Constant& scale, const Constant& zero) const;

 private:
  [[nodiscard]] Constant viewed(Ints sizes, const Ints& strides, Index offset) const;
};

}  // namespace importer
