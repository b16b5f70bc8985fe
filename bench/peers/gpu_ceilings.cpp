// What a GPU can do: a copy of 2^26 floats within its memory, and the products of
// gpu_workloads.cpp by plain cuBLAS.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <Eigen/Core>
#include <cstddef>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

#include "../gpu_timing.hpp"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

void finish() { check(cudaDeviceSynchronize()); }

std::shared_ptr<void> allocate(std::size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return {data, cudaFree};
}

/// A GPU multiplies zeros faster than other numbers.
template <class T>
std::shared_ptr<void> random_normal(std::size_t count) {
  static std::minstd_rand engine;
  std::normal_distribution<float> normal;
  std::vector<T> values(count);
  for (T& value : values) value = T(normal(engine));
  const auto data = allocate(count * sizeof(T));
  check(cudaMemcpy(data.get(), values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  return data;
}

bench::Queued copy(bool is_small) {
  const std::size_t count = is_small ? 1 << 12 : 1 << 26;
  const std::size_t bytes = count * sizeof(float);
  const auto step = [bytes, from = random_normal<float>(count), to = allocate(bytes)] {
    check(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice, nullptr));
  };
  return {step, finish};
}

template <class T, cudaDataType Type, cublasComputeType_t Compute>
bench::Queued product(bool is_small) {
  const int side = is_small ? 41 : 4096;
  const auto count = static_cast<std::size_t>(side * side);
  const auto a = random_normal<T>(count);
  const auto b = random_normal<T>(count);
  const auto c = allocate(count * sizeof(T));
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created));
  const auto step = [=, handle = std::shared_ptr<cublasContext>(created, cublasDestroy)] {
    const float one = 1;
    const float zero = 0;
    check(cublasGemmEx(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, b.get(),
                       Type, side, a.get(), Type, side, &zero, c.get(), Type, side, Compute,
                       CUBLAS_GEMM_DEFAULT));
  };
  return {step, finish};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_on_gpu(argc, argv, [] {
    return std::vector<bench::GpuWorkload>{
        {"copy_64m", "cudaMemcpy", copy},
        {"matmul_4096", "cublas", product<float, CUDA_R_32F, CUBLAS_COMPUTE_32F>},
        {"matmul_4096_tf32", "cublas", product<float, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32>},
        {"matmul_4096_bfloat16", "cublas",
         product<Eigen::bfloat16, CUDA_R_16BF, CUBLAS_COMPUTE_32F>}};
  });
}
