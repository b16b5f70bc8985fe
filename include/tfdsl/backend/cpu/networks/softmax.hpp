#pragma once

#include <cmath>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/maps/reduce.hpp"
#include "tfdsl/backend/cpu/simd/evaluate.hpp"
#include "tfdsl/backend/cpu/simd/long_sum.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/formula/functions.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// A row's softmax is `exp(x - largest) / total`.
template <class T>
struct Normalizer {
  T largest;
  T total;
};

/// Also writes the numerators, unless `numerators` is null.
template <class T>
[[gnu::flatten, gnu::noinline]] Normalizer<T> exponentiate_row(const T* row, Index count,
                                                               T* numerators) {
  const T largest = fold_row<formula::Maximum>(row, count, lowest<T>);
  const T total = sum_over_places<T>(count, [&](Place<T> at, Lanes<T> sum) {
    const Lanes<T> numerator = compute(formula::Exp{}, at.load(row, lowest<T>) - splat(largest));
    if (numerators != nullptr) at.store(numerators, numerator);
    return sum + numerator;
  });
  return {largest, total};
}

/// Writes `scale * softmax(row)`.
template <class T>
[[gnu::flatten]] void scaled_softmax_row(const T* row, Index count, T scale, T* to) {
  const Lanes<T> factor = splat(scale / exponentiate_row(row, count, to).total);
  for_each_place<T>(count, [&](Place<T> at) { at.store(to, at.load(to) * factor); });
}

template <class T>
[[gnu::flatten]] void log_softmax_row(const T* row, Index count, T* to) {
  const Normalizer<T> normalizer = exponentiate_row<T>(row, count, nullptr);
  const Lanes<T> largest = splat(normalizer.largest);
  // Where one class has nearly all the probability, the total has lost the digits of the others.
  const auto add_other = [&](Place<T> at, Lanes<T> sum) {
    const Lanes<T> gap = at.load(row, lowest<T>) - largest;
    return sum - compute(formula::Exp{}, gap) * apply_function<T, formula::Sign>(gap);
  };
  const Lanes<T> log_total = splat(normalizer.total < static_cast<T>(1.001)
                                       ? std::log1p(sum_over_places<T>(count, add_other))
                                       : std::log(normalizer.total));
  for_each_place<T>(count, [&](Place<T> at) { at.store(to, at.load(row) - largest - log_total); });
}

/// As `softmax_gradient_row`, for a row with NaN or infinity. A class of no probability takes no
/// part, and a row whose result is not used gets zeros.
template <class T>
[[gnu::cold, gnu::noinline]] void non_finite_softmax_gradient_row(const T* p, const T* upstream,
                                                                  Index count, T scale, T* to) {
  if (is_all_zero(upstream, count)) return fill_run(to, count, T{});
  const auto weighted = [p](Place<T> at, Lanes<T> x) {
    return apply_function<T, formula::UnlessZero>(at.load(p), at.load(p) * x);
  };
  const Lanes<T> mean = splat(sum_over_places<T>(
      count, [&](Place<T> at, Lanes<T> sum) { return sum + weighted(at, at.load(upstream)); }));
  for_each_place<T>(count, [&](Place<T> at) {
    at.store(to, weighted(at, splat(scale) * (at.load(upstream) - mean)));
  });
}

/// `to = scale * p * (upstream - sum(p * upstream))`. `to` may be `upstream`.
template <class T>
[[gnu::flatten]] void softmax_gradient_row(const T* p, const T* upstream, Index count, T scale,
                                           T* to) {
  const T mean = sum_over_places<T>(count, [&](Place<T> at, Lanes<T> sum) {
    return multiply_add(at.load(p), at.load(upstream), sum);
  });
  if (!holds_finite(mean)) return non_finite_softmax_gradient_row(p, upstream, count, scale, to);
  for_each_place<T>(count, [&](Place<T> at) {
    at.store(to, at.load(p) * splat(scale) * (at.load(upstream) - splat(mean)));
  });
}

template <class T, class Work>
void for_each_row(const SoftmaxRows<T>& job, const Work& work) {
  parallel_for(job.rows, grain_for(4 * job.classes), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) work(row, job.logits + row * job.classes);
  });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void softmax_rows(On<Cpu> /*device*/, const SoftmaxRows<T>& job, bool logarithm) {
  cpu::for_each_row(job, [&](Index row, const T* logits) {
    T* to = job.output + row * job.classes;
    logarithm ? cpu::log_softmax_row(logits, job.classes, to)
              : cpu::scaled_softmax_row(logits, job.classes, T{1}, to);
  });
}

/// The gradient of the logits. Here `job.logits` are their softmax.
template <class T>
void softmax_gradient_rows(On<Cpu> /*device*/, const SoftmaxRows<T>& job, const T* upstream) {
  cpu::for_each_row(job, [&](Index row, const T* p) {
    cpu::softmax_gradient_row(p, upstream + row * job.classes, job.classes, T{1},
                              job.output + row * job.classes);
  });
}

/// `output[row] = -log(softmax(logits[row])[labels[row]])`.
template <class T>
void cross_entropy_rows(On<Cpu> /*device*/, const SoftmaxRows<T>& job, const Index* labels) {
  cpu::for_each_row(job, [&](Index row, const T* logits) {
    const auto normalizer = cpu::exponentiate_row<T>(logits, job.classes, nullptr);
    // In packets, whose sums no compiler flag regroups.
    const auto gap = cpu::splat(logits[labels[row]]) - cpu::splat(normalizer.largest);
    cpu::store_first(job.output + row, cpu::splat(std::log(normalizer.total)) - gap, 1);
  });
}

/// `output[row] = upstream[row] * (softmax(logits[row]) - one_hot(labels[row]))`.
template <class T>
void cross_entropy_gradient_rows(On<Cpu> /*device*/, const SoftmaxRows<T>& job, const Index* labels,
                                 const T* upstream) {
  cpu::for_each_row(job, [&](Index row, const T* logits) {
    T* to = job.output + row * job.classes;
    if (cpu::is_all_zero(upstream + row, 1)) return cpu::fill_run(to, job.classes, T{});
    cpu::scaled_softmax_row(logits, job.classes, upstream[row], to);
    to[labels[row]] -= upstream[row];
  });
}

}  // namespace tfdsl::detail
