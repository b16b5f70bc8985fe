#pragma once

// What a chain of reshapes, transposes and slices comes to, so that a pattern can tell its effect
// however an exporter wrote it.

#include "values/value.hpp"

namespace importer {

/// So many positions, so far apart.
struct Run {
  Size count;
  Size stride;
  friend bool operator==(const Run&, const Run&) = default;
};

/// The outermost comes first.
using Runs = Sequence<Run>;

/// Where the elements of a value lie among those of `source`, both taken in row-major order.
struct View {
  Value source;
  Size offset;
  Runs runs;

  /// Whether these runs visit the same positions from the offset on.
  [[nodiscard]] bool walks(const Runs& others) const;
};

/// It follows the chain as far back as it can, which may be `x` itself.
View view_of(const Value& x);

}  // namespace importer
