#pragma once

// A thread scans one piece of a line. A piece acts on what comes before it as one factor and one
// term, so a shorter scan of those gives each piece its start.

#include "tfdsl/backend/cuda/memory.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source scan_source{"scan", "", R"cuda(
KERNEL void scan(const T* factors, const T* terms, I outer, I length, I inner, bool reverse,
                 I pieces, I piece, const T* ends, T* output, T* piece_factors, T* piece_terms) {
  const I own = thread_number();
  if (own >= outer * pieces * inner) return;
  const I begin = own / inner % pieces * piece, end = smaller(begin + piece, length);
  const I line = own / inner / pieces * length * inner + own % inner;
  bool has_total = ends != nullptr && begin > 0;
  C total = has_total ? convert<C>(ends[own - inner]) : C(0), product = C(1);
  for (I k = begin; k < end; ++k, has_total = true) {
    const I at = line + (reverse ? length - 1 - k : k) * inner;
    if (factors != nullptr) {
      const C factor = convert<C>(factors[at]);
      total = has_total ? multiply(total, factor) : factor;
      product = multiply(product, factor);
    }
    if (terms != nullptr)
      total = has_total ? add(total, convert<C>(terms[at])) : convert<C>(terms[at]);
    if (output != nullptr) output[at] = convert<T>(total);
  }
  if (piece_factors != nullptr) piece_factors[own] = convert<T>(product);
  if (piece_terms != nullptr) piece_terms[own] = convert<T>(total);
}
)cuda"};

inline void scan_lines(DataType dtype, const Scan<void>& job) {
  const Index lines = job.outer * job.inner;
  if (lines * job.length == 0) return;
  const Index piece = job.length <= 512 || lines >= 16384 ? job.length : 128;
  const Index pieces = divide_up(job.length, piece);
  const auto pass = [&](const void* ends, void* output, void* factors, void* terms) {
    launch(scan_source, {dtype, lines * job.length}, lines * pieces, job.factors, job.terms,
           job.outer, job.length, job.inner, job.reverse, pieces, piece, ends, output, factors,
           terms);
  };
  if (pieces == 1) return pass(nullptr, job.output, nullptr, nullptr);
  const Index bytes = lines * pieces * size_of(dtype);
  const Room room(3 * bytes);
  void* const factors = job.factors != nullptr ? advanced(room.data(), bytes) : nullptr;
  void* const terms = job.terms != nullptr ? advanced(room.data(), 2 * bytes) : nullptr;
  pass(nullptr, nullptr, factors, terms);
  scan_lines(dtype, {factors, terms, room.data(), job.outer, pieces, job.inner, false});
  pass(room.data(), job.output, nullptr, nullptr);
}

}  // namespace gpu

template <class T>
void scan(On<Cuda> /*device*/, const Scan<T>& job) {
  gpu::scan_lines(data_type<T>, {job.factors, job.terms, job.output, job.outer, job.length,
                                 job.inner, job.reverse});
}

}  // namespace tfdsl::detail
