#include "plain_loops.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>

namespace plain {
namespace {

Sizes strides_of(const Sizes& n) {
  return {n[0] > 1 ? n[1] * n[2] : 0, n[1] > 1 ? n[2] : 0, n[2] > 1 ? 1 : 0};
}

template <Index StepA, Index StepB>
void add_rows(const float* a, const Sizes& sa, const float* b, const Sizes& sb, const Sizes& n,
              float* __restrict to) {
  for (Index i = 0; i < n[0]; ++i) {
    for (Index j = 0; j < n[1]; ++j, to += n[2]) {
      const float* left = a + i * sa[0] + j * sa[1];
      const float* right = b + i * sb[0] + j * sb[1];
      for (Index k = 0; k < n[2]; ++k) to[k] = left[k * StepA] + right[k * StepB];
    }
  }
}

template <class F>
float fold_row(const float* row, Index length, float identity, F f) {
  constexpr Index chains = 16;
  float total = identity;
  Index k = 0;
  if (length >= chains) {
    float partial[chains];
    std::ranges::fill(partial, identity);
    for (; k + chains <= length; k += chains) {
#pragma GCC unroll 1
      for (Index c = 0; c < chains; ++c) partial[c] = f(partial[c], row[k + c]);
    }
    for (const float part : partial) total = f(total, part);
  }
  for (; k < length; ++k) total = f(total, row[k]);
  return total;
}

template <class F>
void fold(const float* from, const Sizes& n, float* __restrict to, float identity, F f) {
  if (n[2] == 1) {
    for (Index i = 0; i < n[0]; ++i) to[i] = fold_row(from + i * n[1], n[1], identity, f);
    return;
  }
  std::fill_n(to, n[0] * n[2], identity);
  for (Index i = 0; i < n[0]; ++i, to += n[2]) {
    for (Index j = 0; j < n[1]; ++j, from += n[2]) {
      for (Index k = 0; k < n[2]; ++k) to[k] = f(to[k], from[k]);
    }
  }
}

}  // namespace

void add(const float* a, const Sizes& a_sizes, const float* b, const Sizes& b_sizes, const Sizes& n,
         float* to) {
  const Sizes sa = strides_of(a_sizes);
  const Sizes sb = strides_of(b_sizes);
  if (sa[2] == 0) return add_rows<0, 1>(a, sa, b, sb, n, to);
  if (sb[2] == 0) return add_rows<1, 0>(a, sa, b, sb, n, to);
  add_rows<1, 1>(a, sa, b, sb, n, to);
}

void sum(const float* from, const Sizes& n, float* to) { fold(from, n, to, 0, std::plus()); }

void maximum(const float* from, const Sizes& n, float* to) {
  fold(from, n, to, -std::numeric_limits<float>::infinity(),
       [](float a, float b) { return a > b ? a : b; });
}

void transpose(const float* from, const Sizes& n, const Sizes& order, float* __restrict to) {
  const auto permuted = [&](const Sizes& all) {
    Sizes result{};
    std::ranges::transform(order, result.begin(),
                           [&](Index axis) { return all.at(static_cast<std::size_t>(axis)); });
    return result;
  };
  const Sizes m = permuted(n);
  const Sizes step = permuted({n[1] * n[2], n[2], 1});
  if (order[2] == 2) {
    for (Index i = 0; i < m[0]; ++i) {
      for (Index j = 0; j < m[1]; ++j) to = std::copy_n(from + i * step[0] + j * step[1], m[2], to);
    }
    return;
  }
  constexpr Index tile = 32;
  const std::size_t rows = order[0] == 2 ? 0 : 1;
  const Sizes place{m[1] * m[2], m[2], 1};
  const auto copy_tile = [&](const float* source, float* target, Index height, Index width) {
    for (Index i = 0; i < height; ++i) {
      for (Index k = 0; k < width; ++k) target[i * place[rows] + k] = source[i + k * step[2]];
    }
  };
  for (Index plane = 0; plane < m[1 - rows]; ++plane) {
    for (Index i = 0; i < m[rows]; i += tile) {
      for (Index k = 0; k < m[2]; k += tile) {
        copy_tile(from + plane * step[1 - rows] + i + k * step[2],
                  to + plane * place[1 - rows] + i * place[rows] + k, std::min(tile, m[rows] - i),
                  std::min(tile, m[2] - k));
      }
    }
  }
}

void concat(const float* a, const float* b, const Sizes& n, float* to) {
  const Index run = n[1] * n[2];
  for (Index i = 0; i < n[0]; ++i) {
    to = std::copy_n(b + i * run, run, std::copy_n(a + i * run, run, to));
  }
}

void gather(const float* from, const Sizes& n, const Index* indices, float* __restrict to) {
  for (Index i = 0; i < n[0]; ++i, from += n[1] * n[2]) {
    if (n[2] == 1) {
      for (Index j = 0; j < n[1]; ++j) *to++ = from[indices[j]];
    } else {
      for (Index j = 0; j < n[1]; ++j) to = std::copy_n(from + indices[j] * n[2], n[2], to);
    }
  }
}

}  // namespace plain
