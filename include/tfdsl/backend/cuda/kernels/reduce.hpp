#pragma once

// Folds. Where there are too few lines to fill the device, each is cut into pieces, and a second
// launch folds their totals. The order depends on the sizes alone, so results repeat.

#include "tfdsl/backend/cuda/kernels/print.hpp"
#include "tfdsl/backend/cuda/kernels/team.hpp"
#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr const char* value_total_source = R"cuda(
using Total = C;
Total nothing(T identity) { return convert<C>(identity); }
Total total_of(T x, I) { return convert<C>(x); }
Total combine(Total a, Total b) { return apply(a, b); }
U result_of(Total total) { return convert<U>(total); }
)cuda";

inline constexpr const char* position_total_source = R"cuda(
struct Total {
  C value;
  long long position;  // The two launches may count in different widths.
};
Total nothing(T) { return {C(0), -1}; }
Total total_of(T x, I position) { return {convert<C>(x), position}; }
Total combine(Total a, Total b) {
  if (a.position < 0 || b.position < 0) return a.position < 0 ? b : a;
  const Total early = a.position < b.position ? a : b, late = a.position < b.position ? b : a;
  const bool beats = apply(late.value, early.value) || !(late.value == late.value);
  return beats && early.value == early.value ? late : early;
}
U result_of(Total total) { return total.position; }
)cuda";

// Both kernels read `input` or else `earlier`, and write `output` or else `later`.

inline constexpr Source fold_rows_source{"fold_rows", team_source, R"cuda(
KERNEL void fold_rows(const T* input, const Total* earlier, U* output, Total* later, I outer,
                      I length, I, I pieces, I piece, int threads, T identity) {
  const Team team(threads, outer * pieces, piece);
  const I row = team.row / pieces * length, begin = team.row % pieces * piece;
  const I end = smaller(begin + team.width, length);
  Total total = nothing(identity);
  if (input == nullptr) {
    for (I k = begin + team.member; k < end; k += threads) total = combine(total, earlier[row + k]);
  } else {
    for (I k = begin + team.member * lanes; k < end; k += threads * lanes) {
      const Lanes<T> x = load(input + row + k, end - k);
      for (int lane = 0; lane < lanes; ++lane) {
        if (lane < end - k) total = combine(total, total_of(x.at[lane], k + lane));
      }
    }
  }
  total = team.combined(total, [](Total a, Total b) { return combine(a, b); });
  if (team.leads() && output != nullptr) output[team.row] = result_of(total);
  if (team.leads() && output == nullptr) later[team.row] = total;
}
)cuda"};

/// A block takes `block_threads / threads` results, and has `threads` for each.
inline constexpr Source fold_columns_source{"fold_columns", "", R"cuda(
KERNEL void fold_columns(const T* input, const Total* earlier, U* output, Total* later, I outer,
                         I length, I inner, I pieces, I piece, int threads, T identity) {
  __shared__ Total totals[block_threads];
  const int across = block_threads / threads, own = threadIdx.x, member = own / across;
  const I result = I(blockIdx.x) * across + own % across, part = result / inner;
  const bool exists = part < outer * pieces;
  Total total = nothing(identity);
  if (exists) {
    const I begin = part % pieces * piece, end = smaller(begin + piece, length);
    const I column = part / pieces * length * inner + result % inner;
    for (I k = begin + member; k < end; k += threads) {
      const I at = column + k * inner;
      total = combine(total, input != nullptr ? total_of(input[at], k) : earlier[at]);
    }
  }
  for (int half = threads / 2; half > 0; half /= 2) {
    if (member >= half && member < 2 * half) totals[own] = total;
    __syncthreads();
    if (member < half) total = combine(total, totals[own + half * across]);
  }
  if (exists && member == 0 && output != nullptr) output[result] = result_of(total);
  if (exists && member == 0 && output == nullptr) later[result] = total;
}
)cuda"};

struct Folding {
  DataType dtype;
  DataType result;
  std::string (*function)();
  /// One of the two sources of a `Total`, which takes at most 16 bytes.
  const char* total;
  Bits identity;

  void run(const void* input, const void* earlier, void* output, Index outer, Index length,
           Index inner) const {
    constexpr Index full_device = 1024 * block_threads;
    constexpr Index least_work = 64;
    const Index lines = outer * inner;
    if (lines == 0) return;
    const Index widest = widest_load / size_of(dtype);
    const bool is_aligned =
        common_size(widest_load, input, outer > 1 ? length * size_of(dtype) : 0) == widest_load;
    const Index lanes = inner == 1 && is_aligned ? widest : 1;
    const Index threads = inner == 1 ? team_for(length / lanes)
                                     : std::min<Index>(team_for(length / 4), inner < 8 ? 32 : 8);
    const Index wanted = std::clamp<Index>(length / (threads * least_work), 1,
                                           divide_up(full_device, lines * threads));
    const Index piece = round_up(divide_up(std::max<Index>(length, 1), wanted), widest);
    const Index pieces = divide_up(std::max<Index>(length, 1), piece);

    const auto fold_into = [&](void* results, void* later) {
      launch(inner == 1 ? fold_rows_source : fold_columns_source,
             {dtype, lines * (length + widest), lanes, result,
              [this] { return function() + total; }, total, std::bit_cast<std::uint64_t>(function)},
             lines * pieces * threads, input, earlier, results, later, outer, length, inner, pieces,
             piece, threads, identity);
    };
    if (pieces == 1) return fold_into(output, nullptr);
    const Room totals(lines * pieces * 16);
    fold_into(nullptr, totals.data());
    run(nullptr, totals.data(), output, outer, pieces, inner);
  }
};

/// The sum of `count` consecutive arrays of `size` elements.
inline void add_up(DataType dtype, const void* parts, void* sum, Index count, Index size) {
  Folding{dtype, dtype, print_binary<formula::Add>, value_total_source, {}}.run(parts, nullptr, sum,
                                                                                1, count, size);
}

}  // namespace gpu

template <class Function, class T>
void reduce(On<Cuda> /*device*/, const Fold<T>& job, T identity) {
  gpu::Folding{data_type<T>, data_type<T>, gpu::print_binary<Function>, gpu::value_total_source,
               gpu::Bits::of(identity)}
      .run(job.input, nullptr, job.output, job.outer, job.length, job.inner);
}

template <class Beats, class T>
void arg_reduce(On<Cuda> /*device*/, const Fold<T, Index>& job) {
  gpu::Folding{
      data_type<T>, data_type<Index>, gpu::print_binary<Beats>, gpu::position_total_source, {}}
      .run(job.input, nullptr, job.output, job.outer, job.length, job.inner);
}

}  // namespace tfdsl::detail
