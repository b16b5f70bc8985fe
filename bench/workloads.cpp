// Times the workloads of docs/performance.md on the CPU.

#include "workloads.hpp"

#include <utility>
#include <vector>

using namespace bench;

namespace {

template <Running How>
auto policy_infer(Scale size) {
  const auto x = random_normal<float, Rows>(size.batches, size(16));
  const auto act =
      as<How>([](const Policy<Cpu>& policy, const auto& state) { return policy(state); });
  return Job{[x, act, policy = Policy<Cpu>(size)] { return act(policy, x); },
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
    using enum Running;
    return std::vector<Workload>{{"policy_infer", task<policy_infer<compiled>>},
                                 {"policy_infer_eager", task<policy_infer<eager>>},
                                 {"policy_train", task<policy_train<Cpu, compiled>>},
                                 {"policy_train_eager", task<policy_train<Cpu, eager>>},
                                 {"mlp_train", task<mlp_train<Cpu, compiled>>},
                                 {"mlp_train_eager", task<mlp_train<Cpu, eager>>},
                                 {"cnn_train", task<cnn_train<Cpu, compiled>>},
                                 {"cnn_train_eager", task<cnn_train<Cpu, eager>>},
                                 {"lstm_train", task<lstm_train<Cpu, compiled>>},
                                 {"lstm_train_eager", task<lstm_train<Cpu, eager>>},
                                 {"gpt_train", task<gpt_train<Cpu, compiled>>},
                                 {"gpt_train_eager", task<gpt_train<Cpu, eager>>},
                                 {"adam_16m", task<adam_16m<Cpu>>},
                                 {"matmul_1024", task<matmul_1024>}};
  });
}
