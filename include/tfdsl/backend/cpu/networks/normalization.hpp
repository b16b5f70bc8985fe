#pragma once

// Layer and RMS normalisation. A row stays in the first-level cache between its passes, so the
// gradient measures it again, and the forward pass saves nothing.

#include <cmath>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/maps/reduce.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/long_sum.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// A row's normal form is `(x - mean) * factor`.
template <class T>
struct Spread {
  Lanes<T> mean;
  Lanes<T> factor;
  bool is_finite;
};

template <class T>
Spread<T> spread_of(const NormRows<T>& job, const T* x) {
  const auto count = static_cast<T>(job.width);
  Total<T> total = 0;
  for_each_piece<T>(job.centers ? job.width : 0, [&](Index first, Index length) {
    total += sum_of_lanes(fold_packets<formula::Add>(x + first, length, T{}));
  });
  const T mean = static_cast<T>(total) / count;
  const T squares = sum_over_places<T>(job.width, [&](Place<T> at, Lanes<T> sum) {
    const Lanes<T> distance = at.load(x, mean) - splat(mean);
    return multiply_add(distance, distance, sum);
  });
  const T factor = 1 / std::sqrt(squares / count + job.epsilon);
  return {splat(mean), splat(factor), holds_finite(squares) && holds_finite(factor)};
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
  if (!spread.is_finite && is_all_zero(dy, job.width)) return fill_run(dx, job.width, T{});
  const T* const scale = job.scale;
  T* const offset_sums = sums + job.width;
  Total<T> total_level = 0;
  Total<T> total_tilt = 0;
  for_each_piece<T>(job.width, [&](Index first, Index length) {
    Lanes<T> level = splat(T{});
    Lanes<T> tilt = splat(T{});
    for_each_place<T>(length, [&](Place<T> place) {
      const Place<T> at = place.after(first);
      const Lanes<T> upstream = at.load(dy);
      const Lanes<T> weighted = upstream * ((at.load(x) - spread.mean) * spread.factor);
      level = multiply_add(upstream, at.load(scale), level);
      tilt = multiply_add(weighted, at.load(scale), tilt);
      at.store(sums, at.load(sums) + weighted);
      at.store(offset_sums, at.load(offset_sums) + upstream);
    });
    total_level += sum_of_lanes(level);
    total_tilt += sum_of_lanes(tilt);
  });
  const auto count = static_cast<T>(job.width);
  const Lanes<T> level = splat(job.centers ? static_cast<T>(total_level) / count : T{});
  const Lanes<T> tilt = splat(static_cast<T>(total_tilt) / count) * spread.factor;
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
  const Index part = std::clamp<Index>(cpu::grain_for(2 * job.width), 32, cpu::short_sum);
  const Index parts = divide_up(job.rows, part);
  const Index size = 2 * job.width;
  const cpu::Scratch<T> partial(parts * size);
  cpu::parallel_for(parts, cpu::grain_for(part * size), [&](Index begin, Index end) {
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
