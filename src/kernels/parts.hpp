#pragma once

// A source file builds one part of the library, for the instruction set TFDSL_SET. `built` is all
// that the rest of a program sees of it: see cmake/Localize.cmake.

#include "tfdsl/backend/compiled/tables.hpp"

namespace tfdsl::detail::library {

/// From the plainest. Other processors than x86 have only that.
enum class InstructionSet { plain, avx2, avx512 };

/// The widest that the processor has and TFDSL_SIMD allows.
InstructionSet chosen_set();

template <class Part, InstructionSet Set = InstructionSet::TFDSL_SET>
const Part& built();

template <class... Tables>
constexpr void fill_in(Group<Tables...>& group) {
  (fill_in(static_cast<Tables&>(group)), ...);
}

template <class Part>
inline constexpr Part filled = [] {
  Part part{};
  fill_in(part);
  return part;
}();

template <class Part>
const Part& chosen() {
  using enum InstructionSet;
  [[maybe_unused]] const InstructionSet set = chosen_set();
  if constexpr (TFDSL_WIDE_SETS && is_among<Part, FloatPart, LoopPart, NarrowPart>) {
    if (set == avx512) return built<Part, avx512>();
  }
  if constexpr (TFDSL_WIDE_SETS && is_among<Part, FloatPart, LoopPart, NarrowPart, SolverPart>) {
    if (set != plain) return built<Part, avx2>();
  }
  return built<Part, plain>();
}

}  // namespace tfdsl::detail::library
