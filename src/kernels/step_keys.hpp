#pragma once

// What steps.cpp asks of loops.cpp, beyond the loops of the ops.

#include <cstddef>

#include "tfdsl/backend/compiled/formula_key.hpp"
#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::library {

inline constexpr std::size_t max_step_operands = 3;

/// That of a loop for blocks in the first-level cache.
constexpr FormulaKey step_key(FormulaKey key) { return ~key; }

// A product and the sum that takes it are one step.

struct ProductPlus {
  static auto define(auto a, auto b, auto c) { return a * b + c; }
};

struct ProductMinus {
  static auto define(auto a, auto b, auto c) { return a * b - c; }
};

struct MinusProduct {
  static auto define(auto a, auto b, auto c) { return c - a * b; }
};

}  // namespace tfdsl::detail::library
