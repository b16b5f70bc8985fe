#pragma once

// The numbered modules of the original, such as "encoder.layer.3", as structs of their own. Those
// whose code is the same share a struct, an array and, where each feeds the next, a loop.

#include "code/names.hpp"
#include "code/program.hpp"

namespace importer {

/// Puts calls in the place of the blocks' expressions, and gives the structs, each after those that
/// it uses. They take their names from `names`.
Path outline_blocks(Program& program, const Expressions& results, Names& names);

}  // namespace importer
