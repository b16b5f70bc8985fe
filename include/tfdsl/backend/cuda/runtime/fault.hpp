#pragma once

// A kernel cannot throw. The first to meet a bad value notes it in device memory, where the host
// looks whenever it waits.

#include <cstdint>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/rounding.hpp"

namespace tfdsl::detail::gpu {

/// As `Fault` of the prelude.
struct Fault {
  enum class Cause : std::int64_t { none, index, power, remainder, quotient };

  Cause cause;
  const char* op;
  const char* noun;
  Index index;
  Index position;
  Index bound;

  [[noreturn]] void raise() const {
    if (cause == Cause::index) refuse_index(op, noun, index, position, bound);
    if (cause == Cause::power) fail<ValueError>("{}", formula::Pow::fault(0, -1));
    fail<ValueError>("{}", cause == Cause::remainder ? formula::FloorModulo::fault(0, 0)
                                                     : formula::FloorDivide::fault(0, 0));
  }
};

}  // namespace tfdsl::detail::gpu
