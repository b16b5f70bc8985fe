#pragma once

// Chooses how a product is computed: in which precision, and by whose kernel.

#include "tfdsl/backend/cuda/kernels/copy.hpp"
#include "tfdsl/backend/cuda/kernels/map.hpp"
#include "tfdsl/backend/cuda/libraries/blas.hpp"

namespace tfdsl::detail {
namespace gpu {

/// For integers, and whatever else cuBLASLt declines. A block makes 16 by 16 results.
inline constexpr Source gemm_source{"gemm", "", R"cuda(
template <class X>
struct Matrices {
  X* data;
  int64 row_stride, batch_stride;
  X& at(I matrix, I row, I column, bool is_transposed = false) const {
    return data[matrix * batch_stride + (is_transposed ? column : row) * row_stride +
                (is_transposed ? row : column)];
  }
};

KERNEL void gemm(Matrices<const T> a, Matrices<const T> b, Matrices<U> result, I rows, I columns,
                 I depth, bool transpose_a, bool transpose_b, bool accumulates) {
  __shared__ C left[16][17], right[16][17];
  const I across = (columns + 15) / 16, down = (rows + 15) / 16, block = blockIdx.x;
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const I column = block % across * 16 + x, row = block / across % down * 16 + y;
  const I matrix = block / across / down;
  C total = C(0);
  for (I k = 0; k < depth; k += 16) {
    left[y][x] =
        row < rows && k + x < depth ? convert<C>(a.at(matrix, row, k + x, transpose_a)) : C(0);
    right[y][x] = column < columns && k + y < depth
                      ? convert<C>(b.at(matrix, k + y, column, transpose_b))
                      : C(0);
    __syncthreads();
    for (int i = 0; i < 16; ++i) total = add(total, multiply(left[y][i], right[i][x]));
    __syncthreads();
  }
  if (row >= rows || column >= columns) return;
  U& own = result.at(matrix, row, column);
  own = convert<U>(accumulates ? add(total, convert<C>(own)) : total);
}
)cuda"};

/// A grid has at most 65535 blocks along its second axis, which for some of cuBLASLt's kernels is
/// that of the rows. This many fit even with small tiles.
inline constexpr Index safe_rows = Index{1} << 18U;

inline Gemm rows_from(Index first, Gemm job) {
  const Index step = job.has(Gemm::transpose_a) ? 1 : job.a.row_stride;
  job.a.data = advanced(job.a.data, first * step * size_of(job.factor_type));
  job.result.data =
      advanced(job.result.data, first * job.result.row_stride * size_of(job.result_type));
  job.rows = std::min(job.rows - first, safe_rows);
  return job;
}

/// What cuBLASLt declines is offered again without its bias, and then some rows at a time.
inline void multiply_batch(Gemm job) {
  const bool is_offered = job.depth > 0 && library_type(job.factor_type);
  if (is_offered && Blas::multiply(job)) return;
  if (job.bias != nullptr) {
    if (is_offered) ++Locked()->fallbacks().biases;
    copy_view(job.bias, job.result.data,
              {extents_of(job.batch * job.rows, job.columns), extents_of(0, 1)},
              size_of(job.result_type), false);
    job.bias = nullptr;
    job.flags |= Gemm::accumulate;
    return multiply_batch(job);
  }
  if (is_offered && job.rows > safe_rows) {
    for (Index row = 0; row < job.rows; row += safe_rows) multiply_batch(rows_from(row, job));
    return;
  }
  if (is_offered) ++Locked()->fallbacks().products;
  launch(gemm_source, {job.factor_type, job.depth, 1, job.result_type},
         job.batch * divide_up(job.rows, 16) * divide_up(job.columns, 16) * block_threads, job.a,
         job.b, job.result, job.rows, job.columns, job.depth, job.has(Gemm::transpose_a),
         job.has(Gemm::transpose_b), job.has(Gemm::accumulate));
}

/// The factors are read as they are. Only TF32 applies.
inline void multiply_in_place(Gemm job, DataType factors, DataType result) {
  if (job.rows == 0 || job.columns == 0) return;
  job.factor_type = factors;
  job.result_type = result;
  if (factors == DataType::float32 && process.precision != cuda::Precision::float32)
    job.flags |= Gemm::tf32;
  for (Index left = job.batch; left > 0; left -= job.batch) {
    job.batch = std::min(left, Blas::largest_batch);
    multiply_batch(job);
    job.a.data = advanced(job.a.data, job.batch * job.a.batch_stride * size_of(factors));
    job.b.data = advanced(job.b.data, job.batch * job.b.batch_stride * size_of(factors));
    job.result.data =
        advanced(job.result.data, job.batch * job.result.batch_stride * size_of(result));
  }
}

/// A copy of `float` matrices in a half format, with their gaps.
class Narrowed : public Room {
 public:
  Narrowed(const Matrices<const void>& matrices, std::pair<Index, Index> sizes, Index count,
           DataType dtype)
      : Narrowed(static_cast<const float*>(matrices.data),
                 (count - 1) * matrices.batch_stride + (sizes.first - 1) * matrices.row_stride +
                     sizes.second,
                 dtype) {}

 private:
  Narrowed(const float* from, Index count, DataType dtype) : Room(2 * count) {
    dtype == DataType::float16 ? convert_all(On<Cuda>{}, from, data<float16>(), extents_of(count))
                               : convert_all(On<Cuda>{}, from, data<bfloat16>(), extents_of(count));
  }
};

[[gnu::noinline]] inline void multiply(Gemm job, DataType dtype) {
  const cuda::Precision precision = process.precision;
  const bool narrows =
      precision == cuda::Precision::bfloat16 || precision == cuda::Precision::float16;
  if (dtype != DataType::float32 || !narrows || job.batch * job.rows * job.columns == 0 ||
      job.depth == 0) {
    return multiply_in_place(job, dtype, dtype);
  }
  const DataType half =
      precision == cuda::Precision::float16 ? DataType::float16 : DataType::bfloat16;
  const Narrowed a(job.a, job.sizes_of_a(), job.batch, half);
  const Narrowed b(job.b, job.sizes_of_b(), job.batch, half);
  job.a.data = a.data();
  job.b.data = b.data();
  multiply_in_place(job, half, dtype);
}

}  // namespace gpu

template <class T>
void gemm(On<Cuda> /*device*/, const Product<T>& p) {
  using gpu::Gemm;
  gpu::multiply({{p.a, p.transpose_a ? p.rows : p.depth, p.rows * p.depth},
                 {p.b, p.transpose_b ? p.depth : p.columns, p.depth * p.columns},
                 {p.result, p.columns, p.rows * p.columns},
                 p.rows,
                 p.columns,
                 p.depth,
                 p.batch,
                 (p.transpose_a ? Gemm::transpose_a : Gemm::plain) |
                     (p.transpose_b ? Gemm::transpose_b : Gemm::plain),
                 p.bias},
                data_type<T>);
}

}  // namespace tfdsl::detail
