#pragma once

// What a C++ programmer would write in place of an op: loops in memory order, with run-time sizes,
// into memory that is ready. They are compiled at -O3 for this machine.

#include <array>
#include <cstdint>

namespace plain {

using Index = std::int64_t;
using Sizes = std::array<Index, 3>;

/// `a` and `b` have the sizes `n`, or 1 in place of some.
void add(const float* a, const Sizes& a_sizes, const float* b, const Sizes& b_sizes, const Sizes& n,
         float* to);

/// Over the middle axis. A sum along a row keeps 16 partial sums, so that it is vectorised.
void sum(const float* from, const Sizes& n, float* to);
void maximum(const float* from, const Sizes& n, float* to);

/// Axis `i` of the result is axis `order[i]`. It goes in tiles of 32 by 32 where the last moves.
void transpose(const float* from, const Sizes& n, const Sizes& order, float* to);

/// Two inputs of the sizes `n`, along the middle axis.
void concat(const float* a, const float* b, const Sizes& n, float* to);

/// Along the middle axis, with as many indices as it has positions. It checks none.
void gather(const float* from, const Sizes& n, const Index* indices, float* to);

}  // namespace plain
