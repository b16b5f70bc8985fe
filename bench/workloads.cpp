// Times the workloads of docs/performance.md on the CPU.

#include "workloads.hpp"

#include <utility>
#include <vector>

using namespace bench;

namespace {

auto policy_infer(Scale size) {
  const auto x = random_normal<float, Rows>(size.batches, size(16));
  return Job{[x, policy = Policy<Cpu>(size)] { return policy(x); },
             size.batches * size(64) * (size(16) + size(64) + 4)};
}

auto matmul_1024(Scale size) { return square_product<float, Cpu>(size(1024)); }

template <auto Make>
Task task(Scale size) {
  auto job = Make(size);
  return {[step = std::move(job.step)]() mutable { check_first(step()); }, job.work};
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [] {
    return std::vector<Workload>{
        {"policy_infer", task<policy_infer>},  {"policy_train", task<policy_train<Cpu>>},
        {"mlp_train", task<mlp_train<Cpu>>},   {"cnn_train", task<cnn_train<Cpu>>},
        {"lstm_train", task<lstm_train<Cpu>>}, {"gpt_train", task<gpt_train<Cpu>>},
        {"adam_16m", task<adam_16m<Cpu>>},     {"matmul_1024", task<matmul_1024>}};
  });
}
