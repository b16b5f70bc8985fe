// cuBLASLt's product by its documentation: D = alpha op(A) op(B) + beta C + bias, column-major. The
// descriptors are the real library's.

#include <cublasLt.h>

#include <Eigen/Core>
#include <complex>

#include "device.hpp"

using namespace emulated;

namespace {

template <class X, class Getter, class Descriptor, class Attribute>
X read(Getter get, Descriptor descriptor, Attribute attribute) {
  X value;
  std::size_t written = 0;
  require(get(descriptor, attribute, static_cast<void*>(&value), sizeof(X[1]), &written) ==
              CUBLAS_STATUS_SUCCESS,
          "an attribute could not be read");
  return value;
}

template <class T>
constexpr bool is_complex = requires(T z) { z.imag(); };

template <class F>
void with_type(cudaDataType type, F f) {
  // clang-format off
  switch (type) {
    case CUDA_R_16F:  return f(Eigen::half{});
    case CUDA_R_16BF: return f(Eigen::bfloat16{});
    case CUDA_R_32F:  return f(float{});
    case CUDA_R_64F:  return f(double{});
    case CUDA_C_32F:  return f(std::complex<float>{});
    case CUDA_C_64F:  return f(std::complex<double>{});
    default:          require(false, "a matrix of this type");
  }
  // clang-format on
}

struct Layout {
  cudaDataType type;
  long rows, columns, leading, stride;
  int batch;

  explicit Layout(cublasLtMatrixLayout_t own) {
    const auto get = [own]<class X>(X& value, cublasLtMatrixLayoutAttribute_t attribute) {
      value = read<X>(cublasLtMatrixLayoutGetAttribute, own, attribute);
    };
    get(type, CUBLASLT_MATRIX_LAYOUT_TYPE);
    get(rows, CUBLASLT_MATRIX_LAYOUT_ROWS);
    get(columns, CUBLASLT_MATRIX_LAYOUT_COLS);
    get(leading, CUBLASLT_MATRIX_LAYOUT_LD);
    get(stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
    get(batch, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
    require(rows > 0 && columns > 0 && leading >= rows && batch > 0, "a matrix of these sizes");
  }

  void check(const void* data, std::uint64_t alignment) const {
    with_type(type, [&]<class T>(T) {
      const auto bytes = [](long count) { return static_cast<std::size_t>(count) * sizeof(T); };
      require(
          device().memory.holds(data, bytes((batch - 1) * stride + (columns - 1) * leading + rows)),
          "a matrix outside device memory");
      require((std::bit_cast<std::size_t>(data) | bytes(leading) | bytes(stride)) % alignment == 0,
              "a matrix less aligned than promised");
    });
  }

  /// `f(element, position in a dense column-major copy of it, or of its transpose)`.
  template <class C, class F>
  void for_each(const void* data, long matrix, bool transposes, F f) const {
    with_type(type, [&]<class T>(T) {
      if constexpr (is_complex<T> == is_complex<C>) {
        T* const first = static_cast<T*>(const_cast<void*>(data)) + matrix * stride;
        for (long j = 0; j < columns; ++j) {
          for (long i = 0; i < rows; ++i)
            f(first[j * leading + i],
              static_cast<std::size_t>(transposes ? i * columns + j : j * rows + i));
        }
      }
    });
  }

  template <class C>
  std::vector<C> dense(const void* data, long matrix, bool transposes) const {
    std::vector<C> all(static_cast<std::size_t>(rows * columns));
    for_each<C>(data, matrix, transposes,
                [&](auto x, std::size_t at) { all[at] = static_cast<C>(x); });
    return all;
  }
};

struct Product {
  Layout a, b, d;
  cublasComputeType_t computed;
  cudaDataType scale;
  cublasOperation_t of_a, of_b;
  cublasLtEpilogue_t epilogue;
  const void* bias;

  Product(cublasLtMatmulDesc_t own, cublasLtMatrixLayout_t left, cublasLtMatrixLayout_t right,
          cublasLtMatrixLayout_t result)
      : a(left), b(right), d(result) {
    const auto get = [own]<class X>(X& value, cublasLtMatmulDescAttributes_t attribute) {
      value = read<X>(cublasLtMatmulDescGetAttribute, own, attribute);
    };
    get(computed, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
    get(scale, CUBLASLT_MATMUL_DESC_SCALE_TYPE);
    get(of_a, CUBLASLT_MATMUL_DESC_TRANSA);
    get(of_b, CUBLASLT_MATMUL_DESC_TRANSB);
    get(epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE);
    get(bias, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
    const bool of_halves = a.type == CUDA_R_16F || a.type == CUDA_R_16BF;
    require(a.type == b.type && (d.type == a.type || (of_halves && d.type == CUDA_R_32F)) &&
                scale == (of_halves ? CUDA_R_32F : a.type) &&
                (computed == CUBLAS_COMPUTE_64F) == (scale == CUDA_R_64F || scale == CUDA_C_64F),
            "a product of these types");
    require((of_a == CUBLAS_OP_N ? a.rows : a.columns) == d.rows &&
                (of_b == CUBLAS_OP_N ? b.columns : b.rows) == d.columns &&
                (of_b == CUBLAS_OP_N ? b.rows : b.columns) == depth() && a.batch == d.batch &&
                b.batch == d.batch,
            "sizes that do not fit");
    require(epilogue == (bias != nullptr ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT),
            "this epilogue");
  }

  [[nodiscard]] long depth() const { return of_a == CUBLAS_OP_N ? a.columns : a.rows; }

  template <class C>
  std::vector<C> factor(const Layout& layout, const void* data, long matrix,
                        cublasOperation_t operation) const {
    std::vector<C> all = layout.dense<C>(data, matrix, operation != CUBLAS_OP_N);
    if constexpr (std::is_same_v<C, float>) {
      if (computed != CUBLAS_COMPUTE_32F_FAST_TF32) return all;
      for (float& x : all)
        x = std::bit_cast<float>((std::bit_cast<unsigned>(x) + 0x1000U) & ~0x1FFFU);
    }
    return all;
  }

  template <class C>
  void run(C alpha, const void* left, const void* right, C beta, void* result, long matrix) const {
    const std::vector<C> x = factor<C>(a, left, matrix, of_a);
    const std::vector<C> y = factor<C>(b, right, matrix, of_b);
    std::vector<C> sums(static_cast<std::size_t>(d.rows * d.columns));
    for (long j = 0; j < d.columns; ++j) {
      for (long k = 0; k < depth(); ++k) {
        const C weight = alpha * *(y.data() + j * depth() + k);
        const C* const from = x.data() + k * d.rows;
        C* const to = sums.data() + j * d.rows;
        for (long i = 0; i < d.rows; ++i) to[i] += from[i] * weight;
      }
    }
    d.for_each<C>(result, matrix, false, [&]<class T>(T& own, std::size_t at) {
      if (beta != C{}) sums[at] += beta * static_cast<C>(own);
      if (bias != nullptr)
        sums[at] +=
            static_cast<C>(static_cast<const T*>(bias)[at % static_cast<std::size_t>(d.rows)]);
      own = static_cast<T>(sums[at]);
    });
  }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  *handle = reinterpret_cast<cublasLtHandle_t>(&device());
  return CUBLAS_STATUS_SUCCESS;
}

/// An algorithm is the alignments that it was promised, and its rank.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t wishes, int wanted, cublasLtMatmulHeuristicResult_t* results,
    int* found) {
  const Product product(operation, a, b, d);
  if (!emulated_controls.has_algorithms || (product.bias != nullptr && product.scale != CUDA_R_32F))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  *found = std::min(wanted, algorithm_count);
  *results = {};
  for (int i = 0; const auto attribute : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                                          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                                          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    results->algo.data[i++] =
        read<std::uint32_t>(cublasLtMatmulPreferenceGetAttribute, wishes, attribute);
  }
  for (int rank = 1; rank < *found; ++rank) {
    results[rank] = results[rank - 1];
    ++results[rank].algo.data[3];
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t of_a,
                              const void* b, cublasLtMatrixLayout_t of_b, const void* beta,
                              const void* c, cublasLtMatrixLayout_t of_c, void* d,
                              cublasLtMatrixLayout_t of_d, const cublasLtMatmulAlgo_t* algorithm,
                              void* workspace, std::size_t workspace_size, cudaStream_t stream) {
  const Product product(operation, of_a, of_b, of_d);
  require(c == d && of_c == of_d, "a product that is not in place");
  require(device().memory.holds(workspace, workspace_size), "a workspace outside device memory");
  product.a.check(a, algorithm->data[0]);
  product.b.check(b, algorithm->data[1]);
  product.d.check(d, algorithm->data[2]);
  if (std::cmp_less(algorithm->data[3], emulated_controls.refused_algorithms) ||
      product.d.columns > emulated_controls.most_rows)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  ++emulated_controls.products;
  with_type(product.scale, [&]<class C>(C) {
    if constexpr (sizeof(C) >= sizeof(float)) {
      device().submit(
          stream,
          [=, times = *static_cast<const C*>(alpha), kept = *static_cast<const C*>(beta)] {
            for (long matrix = 0; matrix < product.d.batch; ++matrix)
              product.run(times, a, b, kept, d, matrix);
          },
          cluster_for(product.d.columns));
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
