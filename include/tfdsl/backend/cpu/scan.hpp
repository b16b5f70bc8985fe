#pragma once

#include <algorithm>

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/backend/primitives.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// `output[k] = next(output[k - 1], inputs[k]...)`, where the first is that of `start`.
template <class T, class Next, class... Inputs>
void scan_with(const Scan<T>& job, const T* start, Next next, const Inputs*... inputs) {
  constexpr Index strip = 1024;
  const Index strips = divide_up(job.inner, strip);
  const Index step = job.reverse ? -job.inner : job.inner;
  const Index grain = grain_for(job.length * std::min(strip, job.inner));
  parallel_for(job.outer * strips, grain, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const Index column = task % strips * strip;
      const Index width = std::min(strip, job.inner - column);
      const Index first = task / strips * job.length + (job.reverse ? job.length - 1 : 0);
      Index at = first * job.inner + column;
      copy_run(start + at, job.output + at, width);
      if (width == 1) {
        T total = start[at];
        for (Index k = 1; k < job.length; ++k) {
          at += step;
          job.output[at] = total = next(total, inputs[at]...);
        }
        continue;
      }
      for (Index k = 1; k < job.length; ++k, at += step) {
        map_run(next, job.output + at + step, width, job.output + at, inputs + at + step...);
      }
    }
  });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void scan(On<Cpu> /*device*/, const Scan<T>& job) {
  if (job.length == 0) return;
  if (job.factors == nullptr) return cpu::scan_with(job, job.terms, cpu::add, job.terms);
  if (job.terms == nullptr) return cpu::scan_with(job, job.factors, cpu::multiply, job.factors);
  cpu::scan_with(job, job.terms, cpu::multiply_then_add, job.factors, job.terms);
}

}  // namespace tfdsl::detail
