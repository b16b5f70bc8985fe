// Training in mixed precision, beside the same in float32, and a product of bfloat16 tensors. Their
// peer is PyTorch.

#include <tfdsl/precision.hpp>
#include <utility>
#include <vector>

#include "workloads.hpp"

using namespace bench;

namespace {

auto gpt_wide_train(Scale size) { return gpt_of<Cpu, 8>(size, {4, 256, 64}); }

auto matmul_1024(Scale size) { return square_product<bfloat16, Cpu>(size(1024)); }

template <auto Make, Precision Chosen>
Task task(Scale size) {
  set_precision<Cpu>(Chosen);
  auto job = Make(size);
  return {[step = std::move(job.step)]() mutable { check_first(step()); }};
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [] {
    return std::vector<Workload>{{"gpt_wide_train", task<gpt_wide_train, Precision::float32>},
                                 {"gpt_wide_train_bf16", task<gpt_wide_train, Precision::bfloat16>},
                                 {"cnn_train_bf16", task<cnn_train<Cpu>, Precision::bfloat16>},
                                 {"matmul_1024_bf16", task<matmul_1024, Precision::float32>}};
  });
}
