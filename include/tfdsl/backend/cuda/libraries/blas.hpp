#pragma once

// Products through cuBLASLt. It is column-major, so it is asked for the transposed result, b' a',
// which has the same bytes.

#include <cublasLt.h>

#include <complex>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::detail::gpu {

/// Row-major matrices, as they are stored.
template <class Data>
struct Matrices {
  Data* data;
  Index row_stride;
  Index batch_stride = 0;
};

/// `result = a b + bias`, or `result += a b`. The kernel of gemm.hpp reads it too.
struct Gemm {
  enum Flag : std::uint64_t {
    plain = 0,
    transpose_a = 1,
    transpose_b = 2,
    accumulate = 4,
    tf32 = 8
  };

  Matrices<const void> a;
  Matrices<const void> b;
  Matrices<void> result;
  Index rows;
  Index columns;
  Index depth;
  Index batch = 1;
  std::uint64_t flags = 0;
  /// Only for a result with no gaps.
  const void* bias = nullptr;
  DataType factor_type = DataType::invalid;
  DataType result_type = DataType::invalid;

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }

  /// The rows and columns in which each is stored.
  [[nodiscard]] std::pair<Index, Index> sizes_of_a() const {
    return has(transpose_a) ? std::pair(depth, rows) : std::pair(rows, depth);
  }
  [[nodiscard]] std::pair<Index, Index> sizes_of_b() const {
    return has(transpose_b) ? std::pair(columns, depth) : std::pair(depth, columns);
  }
};

/// It calls some combinations that it lacks invalid, and a grid that is too large fails to launch.
constexpr bool is_refusal(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE ||
         status == CUBLAS_STATUS_ARCH_MISMATCH || status == CUBLAS_STATUS_EXECUTION_FAILED;
}

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  constexpr const char* message = "cuda: cuBLASLt failed: {}";
  if (is_refusal(status)) fail<Refusal>(message, cublasLtGetStatusString(status));
  fail<DeviceError>(message, cublasLtGetStatusString(status));
}

constexpr std::optional<cudaDataType> library_type(DataType dtype) {
  switch (dtype) {
      // clang-format off
    case DataType::float16:    return CUDA_R_16F;
    case DataType::bfloat16:   return CUDA_R_16BF;
    case DataType::float32:    return CUDA_R_32F;
    case DataType::float64:    return CUDA_R_64F;
    case DataType::complex64:  return CUDA_C_32F;
    case DataType::complex128: return CUDA_C_64F;
    default:                   return std::nullopt;
      // clang-format on
  }
}

/// A `Gemm` in cuBLASLt's terms.
struct Descriptors {
  explicit Descriptors(const Gemm& job) {
    using enum DataType;
    const DataType summed = size_of(job.result_type) == 2 ? float32 : job.result_type;
    is_double = summed == float64 || summed == complex128;
    const cublasComputeType_t single =
        job.has(Gemm::tf32) ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    check(cublasLtMatmulDescInit(&product, is_double ? CUBLAS_COMPUTE_64F : single,
                                 library_type(summed).value_or(CUDA_R_32F)));
    set(CUBLASLT_MATMUL_DESC_TRANSA, job.has(Gemm::transpose_b) ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, job.has(Gemm::transpose_a) ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (job.bias != nullptr) {
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, job.bias);
    }
    describe(left, job.b, job.sizes_of_b(), job.factor_type, job.batch);
    describe(right, job.a, job.sizes_of_a(), job.factor_type, job.batch);
    describe(result, job.result, {job.rows, job.columns}, job.result_type, job.batch);
  }

  bool is_double;
  cublasLtMatmulDescOpaque_t product{};
  cublasLtMatrixLayoutOpaque_t left{};
  cublasLtMatrixLayoutOpaque_t right{};
  cublasLtMatrixLayoutOpaque_t result{};

 private:
  template <class X>
  void set(cublasLtMatmulDescAttributes_t attribute, X value) {
    check(cublasLtMatmulDescSetAttribute(&product, attribute, static_cast<const void*>(&value),
                                         sizeof(X[1])));
  }

  template <class Data>
  static void describe(cublasLtMatrixLayoutOpaque_t& layout, const Matrices<Data>& matrices,
                       std::pair<Index, Index> sizes, DataType dtype, Index batch) {
    check(cublasLtMatrixLayoutInit(&layout, library_type(dtype).value_or(CUDA_R_32F),
                                   static_cast<std::uint64_t>(sizes.second),
                                   static_cast<std::uint64_t>(sizes.first), matrices.row_stride));
    if (batch == 1) return;
    const auto count = static_cast<std::int32_t>(batch);
    check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count,
                                           sizeof count));
    check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                           &matrices.batch_stride, sizeof(Index)));
  }
};

class Blas {
 public:
  /// A larger batch takes several calls.
  static constexpr Index largest_batch = 65535;

  /// Queues the product, unless cuBLASLt has no algorithm that will run it.
  static bool multiply(const Gemm& job) {
    Blas& blas = instance();
    const Locked context;
    const Form form = form_of(job);
    for (auto& [algorithm, trial] : blas.candidates_for(job, form)) {
      const Call call{job, algorithm, &blas};
      if (context->offer(Command::of_library(call, form, algorithm), trial)) return true;
    }
    return false;
  }

 private:
  /// What NVIDIA advises for Hopper and later.
  static constexpr std::uint64_t workspace_size = std::uint64_t{32} << 20U;

  /// A `Gemm` with alignments in place of addresses. No more than that decides the algorithm.
  using Form = std::array<Index, sizeof(Gemm) / 8>;

  struct Candidate {
    cublasLtMatmulAlgo_t algorithm;
    Trial trial = Trial::none;
  };

  struct Call {
    Gemm job;
    cublasLtMatmulAlgo_t algorithm;
    const Blas* blas;

    void run(cudaStream_t stream) const {
      Descriptors all(job);
      // A real number is the first half of a complex one.
      const auto number = [&](bool is_one) {
        return all.is_double ? Bits::of(is_one ? 1.0 : 0.0) : Bits::of(is_one ? 1.0F : 0.0F);
      };
      alignas(16) const Bits alpha = number(true);
      alignas(16) const Bits beta = number(job.has(Gemm::accumulate));
      check(cublasLtMatmul(blas->handle_, &all.product, &alpha, job.b.data, &all.left, job.a.data,
                           &all.right, &beta, job.result.data, &all.result, job.result.data,
                           &all.result, &algorithm, blas->workspace_.data(), workspace_size,
                           stream));
    }
  };

  Blas() {
    const Locked context;
    check(cublasLtCreate(&handle_));
  }

  static Blas& instance() {
    static Blas& only = *new Blas;
    return only;
  }

  template <class Data>
  static std::uint32_t alignment_of(const Matrices<Data>& matrices, DataType dtype) {
    return static_cast<std::uint32_t>(common_size(256, matrices.data,
                                                  matrices.row_stride * size_of(dtype),
                                                  matrices.batch_stride * size_of(dtype)));
  }

  static Form form_of(const Gemm& job) {
    auto form = std::bit_cast<Form>(job);
    form[offsetof(Gemm, a) / 8] = alignment_of(job.a, job.factor_type);
    form[offsetof(Gemm, b) / 8] = alignment_of(job.b, job.factor_type);
    form[offsetof(Gemm, result) / 8] = alignment_of(job.result, job.result_type);
    form[offsetof(Gemm, bias) / 8] = job.bias != nullptr ? common_size(256, job.bias) : 0;
    return form;
  }

  std::vector<Candidate>& candidates_for(const Gemm& job, const Form& form) {
    if (const auto known = candidates_.find(form); known != candidates_.end()) return known->second;
    if (candidates_.size() >= most_remembered) candidates_.clear();
    return candidates_[form] = search(job);
  }

  /// The best first.
  [[nodiscard]] std::vector<Candidate> search(const Gemm& job) const {
    cublasLtMatmulPreferenceOpaque_t wishes{};
    check(cublasLtMatmulPreferenceInit(&wishes));
    const auto wish = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check(cublasLtMatmulPreferenceSetAttribute(&wishes, attribute, &value, sizeof value));
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_size);
    // Partial sums are not rounded to the result's dtype.
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(job.b, job.factor_type));
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(job.a, job.factor_type));
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(job.result, job.result_type));
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(job.result, job.result_type));

    Descriptors all(job);
    cublasLtMatmulHeuristicResult_t best[most_candidates]{};
    int found = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle_, &all.product, &all.left, &all.right, &all.result,
                                       &all.result, &wishes, most_candidates, best, &found);
    if (is_refusal(status)) return {};
    check(status);
    std::vector<Candidate> candidates;
    for (const auto& each : std::span(best, static_cast<std::size_t>(found))) {
      if (each.state == CUBLAS_STATUS_SUCCESS) candidates.push_back({each.algo});
    }
    return candidates;
  }

  static constexpr int most_candidates = 4;
  static constexpr std::size_t most_remembered = 8192;

  Room workspace_{workspace_size};
  cublasLtHandle_t handle_ = nullptr;
  std::map<Form, std::vector<Candidate>> candidates_;
};

}  // namespace tfdsl::detail::gpu
