// Times the workloads on a GPU. gpu.py compares them with their peers.

#include <memory>
#include <stdexcept>
#include <string_view>
#include <tfdsl/cuda.hpp>
#include <tuple>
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
    const auto check = [job, before = cuda::fallbacks()] {
      check_first(job->step());
      const cuda::Fallbacks after = cuda::fallbacks();
      if (after.products > before.products || after.convolutions > before.convolutions)
        throw std::runtime_error("cuBLASLt or cuDNN declined some of the work");
    };
    return {std::move(step), cuda::synchronize, check};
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

/// Both passes of causal attention, on [batch, tokens, heads, width].
auto attention_1024(Scale size) {
  const auto draw = [=] {
    return random_normal<float, Shape<dynamic, dynamic, dynamic, dynamic>, Cuda>(
        size(8), size(1024), size(12), 64);
  };
  const auto attend = [](const auto& all) {
    const auto& [queries, keys, values] = all;
    return attention(queries, keys, values, {.causal = true});
  };
  auto step = [attend, inputs = std::tuple(draw(), draw(), draw()), upstream = draw()] {
    return std::get<0>(vjp(attend, inputs, upstream).gradient);
  };
  // Six products, each with the half of the scores that is not masked.
  return Job{std::move(step), 3 * size(8) * size(12) * size(1024) * size(1024) * 64};
}

/// Both passes of a convolution in the first stage of a ResNet.
auto conv_56(Scale size) {
  using Images = Shape<dynamic, dynamic, dynamic, dynamic>;
  const auto draw = [=] {
    return random_normal<float, Images, Cuda>(size(64), size(56), size(56), size(64));
  };
  const auto filter = random_normal<float, Images, Cuda>(3, 3, size(64), size(64));
  const auto convolve = [](const auto& both) {
    return conv<Window{.padding = 1}>(std::get<0>(both), std::get<1>(both));
  };
  auto step = [convolve, inputs = std::tuple(draw(), filter), upstream = draw()] {
    return std::get<0>(vjp(convolve, inputs, upstream).gradient);
  };
  return Job{std::move(step), 3 * size(64) * size(56) * size(56) * filter.size()};
}

/// `f` of a matrix of normal numbers.
auto along_rows(int rows, int columns, auto f) {
  return [=](Scale size) {
    const auto x = random_normal<float, Shape<dynamic, dynamic>, Cuda>(size(rows), size(columns));
    return Job{[=] { return f(x); }, x.size()};
  };
}

auto normal_64m(Scale size) {
  return Job{[=] { return random_normal<float, Shape<dynamic>, Cuda>(size(1 << 26)); },
             size(1 << 26)};
}

/// Its products are large enough that the GPU, and not the host, sets the pace.
auto wide_train(Scale size) {
  const Index rows = size.batch(4096);
  const Index narrow = size(1024);
  const Index wide = size(4096);
  return train<Running::eager>(
      nn::Sequential(Linear<Cuda>(narrow, wide), nn::Relu(), Linear<Cuda>(wide, narrow), nn::Relu(),
                     Linear<Cuda>(narrow, 10)),
      [=] { return std::pair(random_normal<float, Rows, Cuda>(rows, narrow), labels<Cuda>(rows)); },
      classify, rows * narrow * (2 * wide + 10), rows * narrow * wide);
}

std::vector<GpuWorkload> workloads() {
  constexpr auto mixed = cuda::Precision::bfloat16;
  constexpr auto tf32 = cuda::Precision::tf32;
  const auto sorted = [](const auto& x) { return sort(x); };
  const auto largest = [](const auto& x) { return top_k(x, 50).values; };
  const auto summed = [](const auto& x) { return cumsum<1>(x); };
  std::vector all{workload("add_64m", add_64m, 1e-4),
                  workload("adam_16m", adam_16m<Cuda>, 1e-3),
                  workload("matmul_4096", matmul_4096<float>, 0.01),
                  workload("matmul_4096_tf32", matmul_4096<float>, 0.01, {.precision = tf32}),
                  workload("matmul_4096_bfloat16", matmul_4096<bfloat16>, 0.01),
                  workload("attention_1024", attention_1024, 0.02),
                  workload("attention_1024_mixed", attention_1024, 0.02, {.precision = mixed}),
                  workload("conv_56", conv_56, 0.1, {.precision = tf32}),
                  workload("sort_4m", along_rows(1, 1 << 22, sorted), 1e-3),
                  workload("sort_rows", along_rows(4096, 1024, sorted), 0.02),
                  workload("top_k_rows", along_rows(64, 1 << 17, largest), 0.02),
                  workload("cumsum_16m", along_rows(1, 1 << 24, summed), 1e-3),
                  workload("cumsum_rows", along_rows(4096, 4096, summed), 0.02),
                  workload("normal_64m", normal_64m, 1e-4)};
  for (const bool graph : {false, true}) {
    all.push_back(workload("policy_train", policy_train<Cuda>, 0.15, {graph}));
    all.push_back(workload("mlp_train", mlp_train<Cuda>, 0.15, {graph}));
    all.push_back(workload("cnn_train", cnn_train<Cuda>, 0.15, {graph}));
    all.push_back(workload("lstm_train", lstm_train<Cuda>, 0.15, {graph}));
    all.push_back(workload("gpt_train", gpt_train<Cuda>, 0.15, {graph}));
    all.push_back(
        workload("gpt_train_mixed", gpt_train<Cuda>, 0.15, {.graph = graph, .precision = mixed}));
    all.push_back(
        workload("wide_train_mixed", wide_train, 0.01, {.graph = graph, .precision = mixed}));
  }
#ifdef BENCH_HAS_CUDNN
  all.push_back(workload("conv_56", conv_56, 0.1, {.cudnn = true, .precision = tf32}));
  for (const bool graph : {false, true})
    all.push_back(workload("cnn_train", cnn_train<Cuda>, 0.15, {.graph = graph, .cudnn = true}));
#endif
  return all;
}

}  // namespace

int main(int argc, char** argv) { return run_on_gpu(argc, argv, workloads); }
