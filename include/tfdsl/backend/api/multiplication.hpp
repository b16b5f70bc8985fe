#pragma once

// A matrix product as the CPU's kernels hand it to each other. It serves convolutions, attention
// and recurrent steps too.

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/storage/packed_matrix.hpp"

namespace tfdsl::detail::cpu {

/// A matrix anywhere in memory.
template <class T>
struct Strided {
  T* data;
  Index row_stride;
  Index column_stride;

  [[nodiscard]] Strided from(Index row, Index column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }

  [[nodiscard]] Strided transposed() const { return {data, column_stride, row_stride}; }
};

inline constexpr Index no_offset = 0;

/// How the depth leads through a row of `a`: `runs` of `length` elements, which lie `step` apart.
/// A matrix has one run. A convolution has one for each line of its window, and so needs no copy of
/// the patches.
struct Path {
  Index length;
  Index step;
  Index runs = 1;
  const Index* starts = &no_offset;

  [[nodiscard]] Index depth() const { return runs * length; }
};

/// Rows that lie `stride` apart, or at their `offsets`.
template <class T>
struct Rows {
  T* data;
  Index stride;
  const Index* offsets = nullptr;

  T* operator[](Index row) const {
    return data + (offsets != nullptr ? offsets[row] : row * stride);
  }

  /// `count` rows from `first`, each from its element `skip`; and then the last of them again.
  template <int Size>
  void list(Index first, Index count, Index skip, T* (&rows)[Size]) const {
    if (offsets == nullptr && count == Size) {
      T* row = data + first * stride + skip;
#pragma GCC unroll 8
      for (int i = 0; i < Size; ++i) rows[i] = row + i * stride;
    } else {
#pragma GCC unroll 8
      for (int i = 0; i < Size; ++i)
        rows[i] = (*this)[first + std::min<Index>(i, count - 1)] + skip;
    }
  }
};

/// `result = a * b`, plus a bias or what the result holds. No size is 0.
template <class T>
struct Multiplication {
  Rows<const T> a;
  Path path;
  /// Its rows or its columns are consecutive.
  Strided<const T> b;
  Rows<T> result;
  Index rows;
  Index columns;
  const T* bias = nullptr;
  bool accumulates = false;
  /// Whether `b` is what `pack_panels` gave.
  bool is_packed = false;
  const Epilogue* epilogue = nullptr;

  /// Hands a finished block of the result to the epilogue, in runs that are as long as can be.
  void finish(Index first_row, Index end_row, Index column, Index width) const {
    for (Index row = first_row, next = 0; row < end_row; row = next) {
      for (next = row + 1; next < end_row && result[next] == result[next - 1] + width;) ++next;
      epilogue->run(*epilogue, result[row] + column, (next - row) * width);
    }
  }
};

template <class T>
Multiplication<T> of_matrices(Strided<const T> a, Strided<const T> b, Strided<T> result, Index rows,
                              Index columns, Index depth) {
  return {{a.data, a.row_stride},
          {depth, a.column_stride},
          b,
          {result.data, result.row_stride},
          rows,
          columns};
}

/// By `b`, unless it is null. It says which.
template <class T>
bool multiplied_by(const PackedMatrix* b, const Multiplication<T>& job) {
  if constexpr (std::is_same_v<T, float>) {
    if (b != nullptr) b->multiply(*b, job);
  }
  return b != nullptr;
}

/// One of a batch.
template <class T>
Multiplication<T> of_product(const Product<T>& p, Index matrix) {
  const auto view = [matrix](const T* data, Index rows, Index columns, bool is_transposed) {
    data += matrix * rows * columns;
    return is_transposed ? Strided<const T>{data, 1, rows} : Strided<const T>{data, columns, 1};
  };
  auto job = of_matrices(
      view(p.a, p.rows, p.depth, p.transpose_a), view(p.b, p.depth, p.columns, p.transpose_b),
      Strided<T>{p.result + matrix * p.rows * p.columns, p.columns, 1}, p.rows, p.columns, p.depth);
  job.bias = p.bias;
  job.epilogue = p.epilogue;
  return job;
}

/// Multiplies with both factors rounded to bfloat16, unless that would be slower. It says which.
using RoundedProduct = bool (*)(const Multiplication<float>&);

/// Null but in mixed precision. Visible, so that it holds for shared libraries.
[[gnu::visibility("default")]] inline constinit std::atomic<RoundedProduct> rounded_product{
    nullptr};

/// [rows, depth] x [depth, columns], summed in 32 bits. No size is 0.
struct ByteProduct {
  const std::int8_t* a;
  const std::int8_t* b;
  std::int32_t* result;
  Index rows;
  Index columns;
  Index depth;
};

}  // namespace tfdsl::detail::cpu
