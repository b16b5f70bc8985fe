#pragma once

// The CPU's primitives as calls into the library. Their namespace keeps them apart from those of a
// header-only source file in the same program.

#include <bit>
#include <span>
#include <type_traits>

#include "tfdsl/backend/compiled/tables.hpp"
#include "tfdsl/storage/pool.hpp"

namespace tfdsl::detail::inline compiled {

template <class T>
void fill(On<Cpu> on, T* to, Index count, const T& value) {
  library::table<library::Moves<T>>().fill(on, to, count, value);
}

template <class T>
void read_view(On<Cpu> on, const T* from, const Layout& view, T* to) {
  library::table<library::Moves<T>>().read_view(on, from, view, to);
}

template <class T>
void write_view(On<Cpu> on, const T* from, T* to, const Layout& view) {
  library::table<library::Moves<T>>().write_view(on, from, to, view);
}

template <class T>
void join_columns(On<Cpu> on, std::span<const Columns<T>> parts, Index rows, T* to) {
  library::table<library::Moves<T>>().join_columns(on, parts, rows, to);
}

template <class T>
void put_rows(On<Cpu> on, const IndexedRows<T>& job) {
  library::table<library::Moves<T>>().put_rows(on, job);
}

template <class T, class I>
bool gather_rows(On<Cpu> on, const IndexedRows<T, I>& job) {
  if constexpr (std::is_same_v<I, Index>) {
    return library::table<library::Moves<T>>().gather_rows(on, job);
  } else {
    const PoolVector<Index> wide(job.indices, job.indices + job.count);
    return gather_rows(on, IndexedRows<T>{job.input, job.output, wide.data(), job.count,
                                          job.row_size, job.tables, job.table_rows});
  }
}

template <class Function, class T>
void reduce(On<Cpu> on, const Fold<T>& job, T identity) {
  library::table<library::Folds<Function, T>>().reduce(on, job, identity);
}

template <class T>
void scan(On<Cpu> on, const Scan<T>& job) {
  library::table<library::Sums<T>>().scan(on, job);
}

template <class T>
void scatter_add_rows(On<Cpu> on, const IndexedRows<T>& job) {
  library::table<library::Sums<T>>().scatter_add_rows(on, job);
}

/// Integers wrap, so the products of signed ones serve the unsigned too.
template <class T>
using Multiplied = typename std::conditional_t<std::is_integral_v<T>, std::make_signed<T>,
                                               std::type_identity<T>>::type;

template <class T>
void gemm(On<Cpu> on, const Product<T>& job) {
  using U = Multiplied<T>;
  if constexpr (std::is_same_v<T, U>) {
    library::table<library::Products<T>>().gemm(on, job);
  } else {
    gemm(on, std::bit_cast<Product<U>>(job));
  }
}

template <PackedFormat Format>
PackedProduct packed_product(On<Cpu> on) {
  return library::table<library::NarrowPart>().packed_product[static_cast<int>(Format)](on);
}

inline cpu::RoundedProduct mixed_product(On<Cpu> on) {
  return library::table<library::NarrowPart>().mixed_product(on);
}

inline void gemm_halves(On<Cpu> on, const Product<bfloat16>& job) {
  library::table<library::NarrowPart>().gemm_bfloat16(on, job);
}

inline void gemm_halves(On<Cpu> on, const Product<float16>& job) {
  library::table<library::NarrowPart>().gemm_float16(on, job);
}

inline void gemm_bytes(On<Cpu> on, const cpu::ByteProduct& job) {
  library::table<library::NarrowPart>().gemm_bytes(on, job);
}

template <class T>
void convolve(On<Cpu> on, const Convolution<T>& job, const T* a, const T* b, T* result) {
  using U = Multiplied<T>;
  library::table<library::Products<U>>().convolve(
      on, std::bit_cast<Convolution<U>>(job), reinterpret_cast<const U*>(a),
      reinterpret_cast<const U*>(b), reinterpret_cast<U*>(result));
}

template <class T>
void max_windows(On<Cpu> on, const Windows& windows, const T* input, T* output) {
  library::table<library::Extremes<T>>().max_windows(on, windows, input, output);
}

template <class Beats, class T>
void arg_reduce(On<Cpu> on, const Fold<T, Index>& job) {
  const auto& searches = library::table<library::Searches<T>>();
  (std::is_same_v<Beats, formula::Less> ? searches.argmin : searches.argmax)(on, job);
}

template <class T>
void sort_positions(On<Cpu> on, const Fold<T, Index>& job, Index kept, bool descending) {
  library::table<library::Searches<T>>().sort_positions(on, job, kept, descending);
}

template <class T>
void count_from(On<Cpu> on, T* to, Index count, Wide<T> start, Wide<T> step) {
  library::table<library::Sources<T>>().count_from(on, to, count, start, step);
}

template <class T>
void random_fill(On<Cpu> on, const RandomFill<T>& job) {
  library::table<library::Sources<T>>().random_fill(on, job);
}

inline void random_fill(On<Cpu> on, const RandomFill<bool>& job) {
  library::table<library::IndicesAndMasks>().toss_coins(on, job);
}

template <class T>
void max_windows_gradient(On<Cpu> on, const Windows& windows, const T* input, const T* largest,
                          const T* upstream, T* gradient) {
  library::table<library::Networks<T>>().max_windows_gradient(on, windows, input, largest, upstream,
                                                              gradient);
}

template <class T>
void find_in_windows(On<Cpu> on, const Windows& windows, const T* input, const T* largest,
                     Index* positions) {
  library::table<library::Networks<T>>().find_in_windows(on, windows, input, largest, positions);
}

template <class T>
void softmax_rows(On<Cpu> on, const SoftmaxRows<T>& job, bool logarithm) {
  library::table<library::Networks<T>>().softmax_rows(on, job, logarithm);
}

template <class T>
void softmax_gradient_rows(On<Cpu> on, const SoftmaxRows<T>& job, const T* upstream) {
  library::table<library::Networks<T>>().softmax_gradient_rows(on, job, upstream);
}

template <class T>
void cross_entropy_rows(On<Cpu> on, const SoftmaxRows<T>& job, const Index* labels) {
  library::table<library::Networks<T>>().cross_entropy_rows(on, job, labels);
}

template <class T>
void cross_entropy_gradient_rows(On<Cpu> on, const SoftmaxRows<T>& job, const Index* labels,
                                 const T* upstream) {
  library::table<library::Networks<T>>().cross_entropy_gradient_rows(on, job, labels, upstream);
}

template <class T>
void normalize_rows(On<Cpu> on, const NormRows<T>& job, const T* offset, T* output) {
  library::table<library::Networks<T>>().normalize_rows(on, job, offset, output);
}

template <class T>
void normalize_gradient_rows(On<Cpu> on, const NormRows<T>& job, const T* upstream, T* gradient,
                             T* sums) {
  library::table<library::Networks<T>>().normalize_gradient_rows(on, job, upstream, gradient, sums);
}

template <class T>
void attend(On<Cpu> on, const Attention<T>& job, const AttentionParts<const T>& inputs, T* output) {
  library::table<library::Networks<T>>().attend(on, job, inputs, output);
}

template <class T>
void attend_gradient(On<Cpu> on, const Attention<T>& job, const AttentionParts<const T>& inputs,
                     const T* upstream, const AttentionParts<T>& gradients) {
  library::table<library::Networks<T>>().attend_gradient(on, job, inputs, upstream, gradients);
}

template <class T>
void recur(On<Cpu> on, const RecurrentSteps<T>& job, const T* bias, T* output) {
  library::table<library::Networks<T>>().recur(on, job, bias, output);
}

template <class T>
void recur_gradient(On<Cpu> on, const RecurrentSteps<T>& job, const RecurrentGradient<T>& pass) {
  library::table<library::Networks<T>>().recur_gradient(on, job, pass);
}

inline void check_range(On<Cpu> on, const IndexCheck& job) {
  library::table<library::IndicesAndMasks>().check_range(on, job);
}

inline void find_all(On<Cpu> on, const bool* mask, Index count, Index* positions) {
  library::table<library::IndicesAndMasks>().find_all(on, mask, count, positions);
}

inline void sort_by_id(On<Cpu> on, const Index* ids, Index count, Index bound, Index* positions,
                       Index* ends) {
  library::table<library::IndicesAndMasks>().sort_by_id(on, ids, count, bound, positions, ends);
}

inline void invert_indices(On<Cpu> on, const Index* indices, Index count, Index first,
                           Index* output, Index size) {
  library::table<library::IndicesAndMasks>().invert_indices(on, indices, count, first, output,
                                                            size);
}

inline Index group_indices(On<Cpu> on, Index* indices, Index count, Index* groups) {
  return library::table<library::IndicesAndMasks>().group_indices(on, indices, count, groups);
}

template <class T>
Index factor_cholesky(On<Cpu> on, const Systems<T>& job) {
  return library::table<library::Solvers<T>>().factor_cholesky(on, job);
}

template <class T>
Index solve_triangular(On<Cpu> on, const Systems<T>& job, bool is_lower) {
  return library::table<library::Solvers<T>>().solve_triangular(on, job, is_lower);
}

template <class T>
Index solve_general(On<Cpu> on, const Systems<T>& job) {
  return library::table<library::Solvers<T>>().solve_general(on, job);
}

template <class T>
Index find_pivots(On<Cpu> on, const Systems<T>& job) {
  return library::table<library::Solvers<T>>().find_pivots(on, job);
}

template <class T>
Index decompose(On<Cpu> on, const Factoring<T>& job) {
  return library::table<library::Factorings<T>>().decompose(on, job);
}

template <class T>
void fourier_rows(On<Cpu> on, const Fourier<T>& job) {
  library::table<library::Transforms<T>>().fourier_rows(on, job);
}

}  // namespace tfdsl::detail::inline compiled
