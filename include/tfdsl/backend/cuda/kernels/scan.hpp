#pragma once

// A thread scans one piece of a line. For a sum, a shorter scan of the pieces' totals gives each
// its start. A line with factors stays whole: a piece's product can overflow where the line's does
// not.

#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source scan_source{"scan", "", R"cuda(
KERNEL void scan(const T* factors, const T* terms, I outer, I length, I inner, bool reverse,
                 I pieces, I piece, const T* ends, T* output, T* totals) {
  const I own = thread_number();
  if (own >= outer * pieces * inner) return;
  const I begin = own / inner % pieces * piece, end = smaller(begin + piece, length);
  const I line = own / inner / pieces * length * inner + own % inner;
  bool has_total = ends != nullptr && begin > 0;
  using Total = Summed<C>::type;
  Total total = has_total ? convert<Total>(ends[own - inner]) : Total(0);
  for (I k = begin; k < end; ++k, has_total = true) {
    const I at = line + (reverse ? length - 1 - k : k) * inner;
    if (factors != nullptr && (terms == nullptr || !(total == Total(0))))
      total = has_total ? multiply(total, convert<Total>(factors[at])) : convert<Total>(factors[at]);
    if (terms != nullptr)
      total = has_total ? add(total, convert<Total>(terms[at])) : convert<Total>(terms[at]);
    if (output != nullptr) output[at] = convert<T>(total);
  }
  if (totals != nullptr) totals[own] = convert<T>(total);
}
)cuda"};

inline void scan_lines(DataType dtype, const Scan<void>& job) {
  const Index lines = job.outer * job.inner;
  if (lines * job.length == 0) return;
  const bool is_whole = job.factors != nullptr || job.length <= 512 || lines >= 16384;
  const Index piece = is_whole ? job.length : 128;
  const Index pieces = divide_up(job.length, piece);
  const auto pass = [&](const void* ends, void* output, void* totals) {
    launch(scan_source, {dtype, lines * job.length}, lines * pieces, job.factors, job.terms,
           job.outer, job.length, job.inner, job.reverse, pieces, piece, ends, output, totals);
  };
  if (pieces == 1) return pass(nullptr, job.output, nullptr);
  const Room totals(lines * pieces * size_of(dtype));
  const Room ends(lines * pieces * size_of(dtype));
  pass(nullptr, nullptr, totals.data());
  scan_lines(dtype, {nullptr, totals.data(), ends.data(), job.outer, pieces, job.inner, false});
  pass(ends.data(), job.output, nullptr);
}

}  // namespace gpu

template <class T>
void scan(On<Cuda> /*device*/, const Scan<T>& job) {
  gpu::scan_lines(data_type<T>, {job.factors, job.terms, job.output, job.outer, job.length,
                                 job.inner, job.reverse});
}

}  // namespace tfdsl::detail
