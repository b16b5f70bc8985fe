#pragma once

// Branches and loops, whose bodies become lambdas.

#include <functional>

#include "values/value.hpp"

namespace importer {

Values branch(const Value& test, const std::function<Values()>& if_true,
              const std::function<Values()>& if_false);

struct Loop {
  /// At most this many turns.
  Size count;
  /// Whether to take the first turn. If it is null, the loop takes them all.
  Value goes_on;
  Values state;
  /// From the turn's number and the state. It gives whether to go on, if `goes_on` is not null;
  /// then the next state; and then values to collect.
  std::function<Values(const Size&, const Values&)> body;
};

/// The last state, and then each collected value, stacked along a first axis.
Values run_loop(Program& program, const Loop& loop);

}  // namespace importer
