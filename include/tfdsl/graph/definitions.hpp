#pragma once

// The functions that an exporter may write out in others.

#include <optional>

#include "tfdsl/formula/activations.hpp"
#include "tfdsl/formula/extra_math.hpp"
#include "tfdsl/formula/functions.hpp"
#include "tfdsl/graph/formula.hpp"

namespace tfdsl::detail::graph {

/// The formula of a function's operands that defines it, for those that have one here.
inline std::optional<Formula> definition_of(const void* function, DataType dtype) {
  using namespace formula;
  if (function == id<Silu>) return Formula::defining<Silu, 0>(dtype);
  if (function == id<Gelu>) return Formula::defining<Gelu, 0>(dtype);
  if (function == id<GeluTanh>) return Formula::defining<GeluTanh, 0>(dtype);
  if (function == id<HardSigmoid>) return Formula::defining<HardSigmoid, 0>(dtype);
  if (function == id<formula::Truncate>) return Formula::defining<formula::Truncate, 0>(dtype);
  if (function == id<LeakyRelu>) return Formula::defining<LeakyRelu, 0, 1>(dtype);
  if (function == id<UnlessZero>) return Formula::defining<UnlessZero, 0, 1>(dtype);
  if (function == id<GatedByBoth>) return Formula::defining<GatedByBoth, 0, 1>(dtype);
  if (function == id<Gated>) return Formula::defining<Gated, 0, 1>(dtype);
  if (function == id<Gap>) return Formula::defining<Gap, 0, 1>(dtype);
  if (function == id<formula::SquaredDifference>)
    return Formula::defining<formula::SquaredDifference, 0, 1>(dtype);
  if (function == id<SigmoidCrossEntropy>)
    return Formula::defining<SigmoidCrossEntropy, 0, 1>(dtype);
  if (function == id<Clip>) return Formula::defining<Clip, 0, 1, 2>(dtype);
  return std::nullopt;
}

}  // namespace tfdsl::detail::graph
