// Times the workloads on a GPU. gpu.py compares them with their peers.

#include <memory>
#include <string_view>
#include <tfdsl/cuda.hpp>
#include <utility>
#include <vector>

#include "gpu_timing.hpp"
#include "workloads.hpp"

#ifdef BENCH_HAS_CUDNN
#include <tfdsl/cudnn.hpp>
#endif

using namespace bench;

namespace {

struct Settings {
  bool graph = false;
  bool cudnn = false;
  cuda::Precision precision = cuda::Precision::float32;

  [[nodiscard]] std::string_view program() const {
    if (cudnn) return graph ? "tfdsl cudnn graph" : "tfdsl cudnn";
    return graph ? "tfdsl graph" : "tfdsl";
  }

  void apply() const {
    cuda::set_precision(precision);
#ifdef BENCH_HAS_CUDNN
    cuda::use_cudnn(cudnn);
#endif
  }
};

/// `small` is the share of its sizes that `--once` takes.
GpuWorkload workload(std::string_view name, auto make, double small, Settings settings = {}) {
  const auto queue = [=](bool is_small) -> Queued {
    settings.apply();
    const auto job = std::make_shared<decltype(make({}))>(make({is_small ? small : 1}));
    Step step = [job] { job->step(); };
    if (settings.graph) step = [step, graph = std::make_shared<cuda::Graph>()] { (*graph)(step); };
    return {std::move(step), cuda::synchronize, [job] { check_first(job->step()); }};
  };
  return {name, settings.program(), queue};
}

auto add_64m(Scale size) {
  const auto draw = [=] { return random_normal<float, Shape<dynamic>, Cuda>(size(1 << 26)); };
  return Job{[a = draw(), b = draw()] { return a + b; }, size(1 << 26)};
}

template <class T>
auto matmul_4096(Scale size) {
  return square_product<T, Cuda>(size(4096));
}

std::vector<GpuWorkload> workloads() {
  std::vector all{
      workload("add_64m", add_64m, 1e-4), workload("adam_16m", adam_16m<Cuda>, 1e-3),
      workload("matmul_4096", matmul_4096<float>, 0.01),
      workload("matmul_4096_tf32", matmul_4096<float>, 0.01, {.precision = cuda::Precision::tf32}),
      workload("matmul_4096_bfloat16", matmul_4096<bfloat16>, 0.01)};
  for (const bool graph : {false, true}) {
    all.push_back(workload("policy_train", policy_train<Cuda>, 0.15, {graph}));
    all.push_back(workload("mlp_train", mlp_train<Cuda>, 0.15, {graph}));
    all.push_back(workload("cnn_train", cnn_train<Cuda>, 0.15, {graph}));
    all.push_back(workload("gpt_train", gpt_train<Cuda>, 0.15, {graph}));
  }
#ifdef BENCH_HAS_CUDNN
  for (const bool graph : {false, true})
    all.push_back(workload("cnn_train", cnn_train<Cuda>, 0.15, {.graph = graph, .cudnn = true}));
#endif
  return all;
}

}  // namespace

int main(int argc, char** argv) { return run_on_gpu(argc, argv, workloads); }
