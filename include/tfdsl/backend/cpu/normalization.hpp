#pragma once

// Layer and RMS normalisation. A row stays in the first-level cache between its passes, so the
// gradient measures it again, and the forward pass saves nothing.

#include <cmath>

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/reduce.hpp"
#include "tfdsl/backend/primitives.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// A row's normal form is `(x - mean) * factor`.
template <class T>
struct Spread {
  Lanes<T> mean;
  Lanes<T> factor;
};

template <class T>
Spread<T> spread_of(const NormRows<T>& job, const T* x) {
  const auto count = static_cast<T>(job.width);
  const T mean =
      job.centers ? sum_of_lanes(fold_packets<formula::Add>(x, job.width, T{})) / count : T{};
  Lanes<T> squares = splat(T{});
  for_each_place<T>(job.width, [&](Place<T> at) {
    const Lanes<T> distance = at.load(x, mean) - splat(mean);
    squares = multiply_add(distance, distance, squares);
  });
  return {splat(mean), splat(1 / std::sqrt(sum_of_lanes(squares) / count + job.epsilon))};
}

template <class T>
[[gnu::flatten]] void normalize_row(const NormRows<T>& job, const T* x, const T* offset, T* y) {
  const Spread<T> spread = spread_of(job, x);
  for_each_place<T>(job.width, [&, scale = job.scale](Place<T> at) {
    at.store(y, multiply_add((at.load(x) - spread.mean) * spread.factor, at.load(scale),
                             offset != nullptr ? at.load(offset) : splat(T{})));
  });
}

/// With n the normal form and g = dy * scale: dx = factor * (g - mean(g) - n * mean(g n)).
template <class T>
[[gnu::flatten]] void normalize_row_gradient(const NormRows<T>& job, const T* x, const T* dy, T* dx,
                                             T* sums) {
  const Spread<T> spread = spread_of(job, x);
  const T* const scale = job.scale;
  T* const offset_sums = sums + job.width;
  Lanes<T> level = splat(T{});
  Lanes<T> tilt = splat(T{});
  for_each_place<T>(job.width, [&](Place<T> at) {
    const Lanes<T> upstream = at.load(dy);
    const Lanes<T> weighted = upstream * ((at.load(x) - spread.mean) * spread.factor);
    level = multiply_add(upstream, at.load(scale), level);
    tilt = multiply_add(weighted, at.load(scale), tilt);
    at.store(sums, at.load(sums) + weighted);
    at.store(offset_sums, at.load(offset_sums) + upstream);
  });
  const auto count = static_cast<T>(job.width);
  level = splat(job.centers ? sum_of_lanes(level) / count : T{});
  tilt = splat(sum_of_lanes(tilt) / count) * spread.factor;
  for_each_place<T>(job.width, [&](Place<T> at) {
    at.store(dx, spread.factor *
                     (at.load(dy) * at.load(scale) - level - (at.load(x) - spread.mean) * tilt));
  });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// `offset` may be null.
template <class T>
void normalize_rows(On<Cpu> /*device*/, const NormRows<T>& job, const T* offset, T* output) {
  cpu::parallel_for(job.rows, cpu::grain_for(2 * job.width), [&](Index begin, Index end) {
    for (Index at = begin * job.width; at < end * job.width; at += job.width) {
      cpu::normalize_row(job, job.input + at, offset, output + at);
    }
  });
}

/// `sums` is [2, width]: the gradients of the scale and of the offset.
template <class T>
void normalize_gradient_rows(On<Cpu> device, const NormRows<T>& job, const T* upstream, T* gradient,
                             T* sums) {
  const Index part = std::max<Index>(cpu::grain_for(2 * job.width), 32);
  const Index parts = divide_up(job.rows, part);
  const Index size = 2 * job.width;
  const cpu::Scratch<T> partial(parts * size);
  cpu::parallel_for(parts, 1, [&](Index begin, Index end) {
    cpu::fill_run(partial.data() + begin * size, (end - begin) * size, T{});
    for (; begin < end; ++begin) {
      for (Index row = begin * part; row < std::min(job.rows, (begin + 1) * part); ++row) {
        const Index at = row * job.width;
        cpu::normalize_row_gradient(job, job.input + at, upstream + at, gradient + at,
                                    partial.data() + begin * size);
      }
    }
  });
  reduce<formula::Add>(device, Fold<T>{partial.data(), sums, 1, parts, size}, T{});
}

}  // namespace tfdsl::detail
