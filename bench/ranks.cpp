// Times gpt_train on the ranks of an MPI job beside one process, each with one thread, and prints
// what docs/mpi.md estimates from.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <tfdsl/mpi.hpp>
#include <thread>
#include <utility>
#include <vector>

#include "workloads.hpp"

using namespace bench;

namespace {

using Ids = Tensor<std::int32_t, Rows>;
using Batches = std::vector<std::pair<Ids, Ids>>;

/// As gpt_train's.
optim::Adam<float> dense_adam() {
  optim::Adam<float> adam;
  adam.sparse_updates = false;
  return adam;
}

Step stepper(Gpt<Cpu>& model, auto& minimizer, const Batches& batches) {
  return [&, count = std::size_t{0}]() mutable {
    const auto& [x, y] = batches[++count % batches.size()];
    const auto loss = [&, &ids = x, &next = y](const Gpt<Cpu>& m) {
      return classify(m(ids), next);
    };
    check_first(minimize_with(minimizer, loss, model));
  };
}

/// A barrier would spin, and take from a core that it shares with another.
void sleep_until_all_are_here() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

/// Of one step, on the slowest rank.
double milliseconds(const mpi::Communicator& world, const Step& step) {
  constexpr int steps = 10;
  step();
  mpi::barrier(world);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < steps; ++i) step();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  sleep_until_all_are_here();
  return mpi::all_max(world, scalar(time.count() / steps)).item();
}

}  // namespace

int main() try {
  const mpi::Communicator world;
  set_thread_count(1);
  Batches whole(64);
  Batches shards;
  for (auto& pair : whole) {
    pair = {random_integers<std::int32_t, Rows>(256, 16, 64),
            random_integers<std::int32_t, Rows>(256, 16, 64)};
    shards.push_back(mpi::shard(world, pair));
  }
  std::vector models(4, Gpt<Cpu>(256, 64, 128, 512));
  std::vector adams(3, dense_adam());
  mpi::DataParallel parallel(world, dense_adam(), models[3]);
  auto weighted = parallel.weighted(shards[0].first.dim(0));
  const auto gradients =
      grad([&](const auto& m) { return classify(m(whole[0].first), whole[0].second); }, models[2]);

  const std::pair<const char*, Step> programs[] = {
      {"one process", world.rank() == 0 ? stepper(models[0], adams[0], whole) : [] {}},
      {"all ranks", stepper(models[3], weighted, shards)},
      {"the same shards, with no exchange", stepper(models[1], adams[1], shards)},
      {"Adam alone", [&] { adams[2](models[2], gradients); }}};
  std::vector<std::vector<double>> times(std::size(programs));
  std::vector<double> ratios;
  for (int round = 0; round < 15; ++round) {
    for (std::size_t i = 0; i < times.size(); ++i)
      times[i].push_back(milliseconds(world, programs[i].second));
    ratios.push_back(times[0].back() / times[1].back());
  }

  if (world.rank() > 0) return 0;
  for (std::size_t i = 0; i < times.size(); ++i)
    fmt::print("{:36}{:8.2f} ms\n", programs[i].first, median(times[i]));
  fmt::print("{} ranks are {:.2f} times as fast as one ({:.2f} to {:.2f}), with {} weights\n",
             world.size(), median(ratios), std::ranges::min(ratios), std::ranges::max(ratios),
             parameter_count(models[0]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
