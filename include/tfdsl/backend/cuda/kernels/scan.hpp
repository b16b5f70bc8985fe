#pragma once

// A thread scans one piece of a line, or some threads together if it is consecutive. For a sum, a
// shorter scan of the pieces' totals gives each its start. A line with factors stays whole: a
// piece's product can overflow where the line's does not.

#include "tfdsl/backend/cuda/kernels/team.hpp"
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

/// The same for sums along rows, whose `length` is a multiple of `lanes`.
inline constexpr Source scan_rows_source{"scan_rows", team_source, R"cuda(
KERNEL void scan_rows(int threads, const T* terms, I outer, I length, bool reverse, I pieces,
                      I piece, const T* ends, T* output, T* totals) {
  using Total = Summed<C>::type;
  const Team team(threads, outer * pieces, piece);
  const I row = team.row / pieces * length, begin = team.row % pieces * piece;
  const I end = smaller(begin + team.width, length), step = threads * lanes;
  // Only -0 leaves every number as it is.
  const Total nothing = negate(Total(0));
  const auto place = [&](I k) { return row + (reverse ? length - lanes - k : k); };
  const auto read = [&](I k) { return k < end ? load(terms + place(k), lanes) : repeat(convert<T>(nothing)); };
  const auto turned = [&](const Lanes<T>& x, int lane) { return reverse ? x.at[lanes - 1 - lane] : x.at[lane]; };

  Total total = ends != nullptr && begin > 0 ? convert<Total>(ends[team.row - 1]) : nothing;
  I k = begin + team.member * lanes;
  Lanes<T> x = read(k), next = read(k + step);
  for (I done = 0; done < piece; done += step, k += step) {
    const Lanes<T> later = read(k + 2 * step);
    Total sums[lanes], all = nothing, before = total;
    for (int lane = 0; lane < lanes; ++lane) sums[lane] = all = add(all, convert<Total>(turned(x, lane)));
    for (int distance = 1; distance < threads; distance *= 2) {
      const Total other = from_lane_across(all, distance);
      if (team.member & distance) before = add(before, other);
      all = add(all, other);
    }
    total = add(total, all);
    if (output != nullptr && k < end) {
      Lanes<T> y;
      for (int lane = 0; lane < lanes; ++lane) x.at[lane] = convert<T>(add(before, sums[lane]));
      for (int lane = 0; lane < lanes; ++lane) y.at[lane] = turned(x, lane);
      store(output + place(k), y, lanes);
    }
    x = next;
    next = later;
  }
  if (totals != nullptr && team.leads()) totals[team.row] = convert<T>(total);
}
)cuda"};

inline void scan_lines(DataType dtype, const Scan<void>& job) {
  const Index lines = job.outer * job.inner;
  if (lines * job.length == 0) return;
  const bool has_teams = job.factors == nullptr && job.inner == 1;
  const Index widest = widest_load / size_of(dtype);
  const bool is_aligned =
      common_size(widest_load, job.terms, job.output, job.length * size_of(dtype)) == widest_load;
  const Index lanes = has_teams && is_aligned ? widest : 1;
  const Index threads = has_teams ? std::min<Index>(team_for(job.length / lanes), 32) : 1;
  const Index usual_piece = has_teams ? 16 * threads * lanes : 128;
  const bool is_whole = job.factors != nullptr || job.length <= 4 * usual_piece ||
                        lines * threads >= (has_teams ? 65536 : 16384);
  const Index piece = is_whole ? job.length : usual_piece;
  const Index pieces = divide_up(job.length, piece);
  const auto pass = [&](const void* ends, void* output, void* totals) {
    const Variant variant{dtype, lines * job.length, lanes};
    if (has_teams) {
      return launch(scan_rows_source, variant, lines * pieces * threads, threads, job.terms,
                    job.outer, job.length, job.reverse, pieces, piece, ends, output, totals);
    }
    launch(scan_source, variant, lines * pieces, job.factors, job.terms, job.outer, job.length,
           job.inner, job.reverse, pieces, piece, ends, output, totals);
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
