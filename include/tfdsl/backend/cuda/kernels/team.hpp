#pragma once

// Threads that share a row: part of a warp for a short one, and a block for a long one.

#include "tfdsl/backend/cuda/runtime/launch.hpp"

namespace tfdsl::detail::gpu {

inline constexpr const char* team_source = R"cuda(
template <class X>
X from_lane_across(X x, int distance) {
  int words[(sizeof(X) + 3) / 4] = {};
  memcpy(words, &x, sizeof(X));
  for (int& word : words) word = __shfl_xor_sync(0xFFFFFFFF, word, distance);
  memcpy(&x, words, sizeof(X));
  return x;
}

template <class X>
X unless_zero(X factor, X product) { return factor == 0 ? X(0) : product; }

// A team past the last row has no elements, but stays for the shuffles of its warp.
struct Team {
  int size, member;
  I row, width;
  bool has_row;

  Team(int threads, I rows, I elements) : size(threads), member(threadIdx.x & (threads - 1)) {
    row = I(blockIdx.x) * (block_threads / size) + I(threadIdx.x) / size;
    has_row = row < rows;
    width = has_row ? elements : 0;
    if (!has_row) row = 0;
  }

  bool leads() const { return has_row && member == 0; }

  template <class F>
  void for_each(F f) const {
    for (I k = member; k < width; k += size) f(k);
  }

  // Every member gets the result.
  template <class X, class F>
  X combined(X x, F combine) const {
    for (int distance = smaller(size, 32) / 2; distance > 0; distance /= 2) {
      x = combine(x, from_lane_across(x, distance));
    }
    if (size <= 32) return x;
    __shared__ X warps[block_threads / 32];
    __syncthreads();
    if (member % 32 == 0) warps[member / 32] = x;
    __syncthreads();
    x = warps[0];
    for (int warp = 1; warp < block_threads / 32; ++warp) x = combine(x, warps[warp]);
    return x;
  }

  template <class F>
  auto sum(F term) const {
    using X = decltype(term(0));
    // Doubles are slow on most GPUs, so only the sums of pieces are added in them.
    double total = 0;
    for (I k = member; k < width;) {
      X piece = 0;
      for (int count = 0; count < 256 && k < width; ++count, k += size) piece += term(k);
      total += piece;
    }
    return combined(X(total), [](X a, X b) { return a + b; });
  }

  // It passes over NaN.
  template <class X, class F>
  X largest(X floor, F value) const {
    for_each([&](I k) { floor = fmax(floor, value(k)); });
    return combined(floor, [](X a, X b) { return fmax(a, b); });
  }
};
)cuda";

inline Index team_for(Index width) {
  if (width > 1024) return block_threads;
  return static_cast<Index>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<Index>(width / 2, 1, 32))));
}

/// For a kernel whose first arguments make its `Team`.
template <class... Values>
void launch_rows(const Source& source, DataType dtype, Index rows, Index width,
                 const Values&... values) {
  const Index team = team_for(width);
  launch(source, {dtype, rows * width}, rows * team, team, rows, width, values...);
}

}  // namespace tfdsl::detail::gpu
