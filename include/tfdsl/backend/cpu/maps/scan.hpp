#pragma once

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/long_sum.hpp"
#include "tfdsl/backend/cpu/threads.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// `output[k] = next(output[k - 1], inputs[k]...)`, where the first is that of `start`. Each result
/// is rounded from a total that is not.
template <class T, class Next, class... Inputs>
[[gnu::flatten]] void scan_strip(const Scan<T>& job, Index at, Index width, Total<T>* totals,
                                 const T* start, Next next, const Inputs*... inputs) {
  const Index step = job.reverse ? -job.inner : job.inner;
  const auto advance = [&](Total<T>& total, Index place) {
    total = next(total, convert<Total<T>>(inputs[place])...);
    job.output[place] = convert<T>(total);
  };
  copy_run(start + at, job.output + at, width);
  if (width == 1) {
    auto total = convert<Total<T>>(start[at]);
    for (Index k = 1; k < job.length; ++k) advance(total, at += step);
    return;
  }
  copy_run(start + at, totals, width);
  for (Index k = 1; k < job.length; ++k) {
    at += step;
    for_each_index(width, [&](Index i) { advance(totals[i], at + i); });
  }
}

template <class T, class Next, class... Inputs>
void scan_with(const Scan<T>& job, const T* start, Next next, const Inputs*... inputs) {
  constexpr Index strip = 1024;
  const Index strips = divide_up(job.inner, strip);
  const Index grain = grain_for(job.length * std::min(strip, job.inner));
  parallel_for(job.outer * strips, grain, [&](Index begin, Index end) {
    const Scratch<Total<T>> totals(std::min(strip, job.inner));
    for (Index task = begin; task < end; ++task) {
      const Index column = task % strips * strip;
      const Index first = task / strips * job.length + (job.reverse ? job.length - 1 : 0);
      scan_strip(job, first * job.inner + column, std::min(strip, job.inner - column),
                 totals.data(), start, next, inputs...);
    }
  });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void scan(On<Cpu> /*device*/, const Scan<T>& job) {
  if (job.length == 0) return;
  if (job.factors == nullptr) return cpu::scan_with(job, job.terms, cpu::add, job.terms);
  if (job.terms == nullptr) return cpu::scan_with(job, job.factors, cpu::multiply, job.factors);
  const auto next = [](cpu::Total<T> total, cpu::Total<T> factor, cpu::Total<T> term) {
    const bool is_zero = formula::Equal::scalar(total, cpu::Total<T>{});
    return is_zero ? term : cpu::multiply_add(total, factor, term);
  };
  cpu::scan_with(job, job.terms, next, job.factors, job.terms);
}

}  // namespace tfdsl::detail
