#pragma once

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/evaluate.hpp"
#include "tfdsl/backend/cpu/threads.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// Independent chains of a fold, which hide the latency of its function.
inline constexpr int fold_chains = 4;

/// Folds a row into one packet.
template <class Function, class T>
Lanes<T> fold_packets(const T* row, Index length, T identity) {
  constexpr Index lanes = lane_count<T>;
  const auto combine = [](const Lanes<T>& a, const Lanes<T>& b) -> Lanes<T> {
    return apply_function<T, Function>(a, b);
  };
  Lanes<T> total = splat(identity);
  Index i = 0;
  if (length >= fold_chains * lanes) {
    Lanes<T> chains[fold_chains] = {total, total, total, total};
    for (; i + fold_chains * lanes <= length; i += fold_chains * lanes) {
#pragma GCC unroll 4
      for (int k = 0; k < fold_chains; ++k) {
        chains[k] = combine(chains[k], load(row + i + k * lanes));
      }
    }
    total = combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
  }
  for (; i + lanes <= length; i += lanes) total = combine(total, load(row + i));
  if (i < length) total = combine(total, load_first(row + i, length - i, identity));
  return total;
}

template <class Function, class T>
[[gnu::flatten]] T fold_row(const T* row, Index length, T identity) {
  return fold_lanes<T, Function>(fold_packets<Function>(row, length, identity));
}

/// As `fold_row` for each of `count` consecutive rows. It folds the lanes of as many rows at once
/// as a packet has, which is most of the work if they are short.
template <class Function, class T>
[[gnu::flatten]] void fold_rows(const T* from, Index count, Index length, T* to, T identity) {
  constexpr Index lanes = lane_count<T>;
  T totals[lanes][lanes];
  T columns[lanes][lanes];
  for (Index first = 0; first < count; first += lanes) {
    const Index rows = std::min(lanes, count - first);
    if (length <= lanes && (count - first - lanes) * length >= lanes) {
      // Whole packets are read, and what lies past each row is dropped.
      transpose_square(from + first * length, length, columns[0], lanes);
      for (Index i = length; i < lanes; ++i) store(columns[i], splat(identity));
    } else {
      for (Index row = 0; row < lanes; ++row) {
        store(totals[row],
              row < rows ? fold_packets<Function>(from + (first + row) * length, length, identity)
                         : splat(identity));
      }
      transpose_square(totals[0], lanes, columns[0], lanes);
    }
#pragma GCC unroll 4
    for (Index half = lanes / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
      for (Index i = 0; i < half; ++i) {
        store(columns[i], apply_function<T, Function>(load(columns[i]), load(columns[i + half])));
      }
    }
    rows == lanes ? store(to + first, load(columns[0]))
                  : store_first(to + first, load(columns[0]), rows);
  }
}

/// Folds `length` rows, `stride` apart, into the `width` elements of `to`.
template <class Function, class T>
[[gnu::flatten]] void fold_columns(const T* from, Index length, Index stride, Index width, T* to,
                                   T identity) {
  constexpr Index lanes = lane_count<T>;
  constexpr Index rows_at_once = 8;
  const auto fold = [stride](Lanes<T> total, const T* column, Index rows, const auto& read) {
#pragma GCC unroll 8
    for (Index row = 0; row < rows; ++row) {
      total = apply_function<T, Function>(total, read(column + row * stride));
    }
    return total;
  };
  const Index whole = width / lanes * lanes;
  const bool is_streamed = width == stride && length * width > parallel_grain / 2;
  fill_run(to, whole, identity);
  Lanes<T> tail = splat(identity);
  for (Index row = 0; row < length; row += rows_at_once) {
    const Index rows = std::min(rows_at_once, length - row);
    const T* top = from + row * stride;
    for (Index i = 0; i < whole; i += lanes) {
      if (is_streamed) prefetch(top + rows * (stride + i), rows * lanes);
      store(to + i, fold(load(to + i), top + i, rows, [](const T* at) { return load(at); }));
    }
    if (whole == width) continue;
    tail =
        fold(tail, top + whole, rows, [&](const T* at) { return load_first(at, width - whole); });
  }
  if (whole < width) store_first(to + whole, tail, width - whole);
}

/// As `fold_columns` of consecutive rows that are narrower than a packet. Several rows are first
/// taken for one, which fills whole packets.
template <class Function, class T>
void fold_tall(const T* from, Index length, Index width, T* to, T identity) {
  constexpr Index together = 2 * lane_count<T>;
  const Index groups = length / together;
  const Index rest = length % together;
  T partial[2 * together * lane_count<T>];
  fold_columns<Function>(from, groups, together * width, together * width, partial, identity);
  copy_run(from + groups * together * width, partial + together * width, rest * width);
  fold_columns<Function>(partial, together + rest, width, width, to, identity);
}

/// As `fold_columns` for each of `count` consecutive matrices that are narrower than a packet.
template <class Function, class T>
[[gnu::flatten]] void fold_narrow(const T* from, Index count, Index length, Index width, T* to,
                                  T identity) {
  // Whole packets are read and written, and their spare lanes are the next matrix's to mend.
  for (; count * width >= width + lane_count<T> && length > 0; --count, to += width) {
    Lanes<T> total = splat(identity);
    for (Index row = 0; row < length; ++row, from += width) {
      total = apply_function<T, Function>(total, load(from));
    }
    store(to, total);
  }
  for (; count > 0; --count, from += length * width, to += width) {
    fold_columns<Function>(from, length, width, width, to, identity);
  }
}

/// Whether `x` takes the place of `best`. It has no branch, so short lines cost no misprediction.
template <class Beats, class C>
bool replaces(C x, C best) {
  const int is_number = formula::Equal::scalar(x, x);
  return ((int{apply_function<C, Beats>(x, best)} | (is_number ^ 1)) &
          int{formula::Equal::scalar(best, best)}) != 0;
}

/// Searches the lines from `first` side by side, so that strided ones share their cache lines.
template <class Beats, class T>
void search_lines(const Fold<T, Index>& job, Index first, Index count) {
  constexpr Index at_once = 128;
  Index column = first % job.inner;
  const T* block = job.input + first / job.inner * job.length * job.inner;
  for (Index* winners = job.output + first; count > 0; count -= at_once, winners += at_once) {
    const Index lines = std::min(at_once, count);
    const T* line[at_once] = {};
    for (Index i = 0; i < lines; ++i) {
      line[i] = block + column;
      winners[i] = 0;
      if (++column < job.inner) continue;
      column = 0;
      block += job.length * job.inner;
    }
    for (Index k = 1; k < job.length; ++k) {
      for (Index i = 0; i < lines; ++i) {
        const Index wins =
            replaces<Beats, Compute<T>>(line[i][k * job.inner], line[i][winners[i] * job.inner]);
        winners[i] += wins * (k - winners[i]);
      }
    }
  }
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// A long axis is folded in pieces of a fixed length, and then the pieces are. That keeps rounding
/// errors small, and makes the order independent of the thread count.
template <class Function, class T>
void reduce(On<Cpu> device, const Fold<T>& job, T identity) {
  const bool is_narrow = job.inner < std::max(cpu::lane_count<T>, 2);
  const Index piece = is_narrow ? 4096 : 256;
  const Index pieces = job.length <= piece ? 1 : divide_up(job.length, piece);
  const Shared<Buffer> partial =
      pieces > 1 ? allocate<T>(device, job.outer * pieces * job.inner) : Shared<Buffer>();
  T* const output = pieces > 1 ? static_cast<T*>(partial->data) : job.output;

  constexpr Index strip = 2048;
  const Index strips = divide_up(job.inner, strip);
  const auto fold_part = [&](Index outer, Index part, Index column) {
    const T* from = job.input + (outer * job.length + part * piece) * job.inner + column;
    T* to = output + (outer * pieces + part) * job.inner + column;
    const Index length = std::min(piece, job.length - part * piece);
    if (job.inner == 1) {
      *to = cpu::fold_row<Function>(from, length, identity);
    } else if (is_narrow) {
      if constexpr (cpu::Vectorised<T>) {
        cpu::fold_tall<Function>(from, length, job.inner, to, identity);
      }
    } else {
      cpu::fold_columns<Function>(from, length, job.inner, std::min(strip, job.inner - column), to,
                                  identity);
    }
  };
  const Index grain = 2 * cpu::grain_for(std::min(piece, job.length) * std::min(strip, job.inner));
  cpu::parallel_for(job.outer * pieces * strips, grain, [&](Index begin, Index end) {
    if (job.inner == 1 && pieces == 1) {
      return cpu::fold_rows<Function>(job.input + begin * job.length, end - begin, job.length,
                                      output + begin, identity);
    }
    if (is_narrow && job.length <= 128) {
      return cpu::fold_narrow<Function>(job.input + begin * job.length * job.inner, end - begin,
                                        job.length, job.inner, output + begin * job.inner,
                                        identity);
    }
    for (Index task = begin; task < end; ++task) {
      if (pieces * strips == 1) {
        fold_part(task, 0, 0);
      } else {
        fold_part(task / (pieces * strips), task / strips % pieces, task % strips * strip);
      }
    }
  });
  if (pieces > 1) {
    reduce<Function>(device, Fold<T>{output, job.output, job.outer, pieces, job.inner}, identity);
  }
}

/// The first position whose element no other beats. A NaN beats every number.
template <class Beats, class T>
void arg_reduce(On<Cpu> /*device*/, const Fold<T, Index>& job) {
  using C = Compute<T>;
  cpu::parallel_for(job.outer * job.inner, cpu::grain_for(job.length), [&](Index begin, Index end) {
    if (job.inner > 1 || job.length < 32) return cpu::search_lines<Beats>(job, begin, end - begin);
    for (Index i = begin; i < end; ++i) {
      const T* line = job.input + i * job.length;
      Index winner = 0;
      C best = line[0];
      for (Index k = 1; k < job.length; ++k) {
        if (!cpu::replaces<Beats, C>(line[k], best)) [[likely]]
          continue;
        winner = k;
        best = line[k];
      }
      job.output[i] = winner;
    }
  });
}

}  // namespace tfdsl::detail
