// Trains a classifier of Fashion-MNIST on several processes: mpirun -n 2 fashion_mpi

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <tfdsl/data.hpp>
#include <tfdsl/mpi.hpp>

#include "device.hpp"
#include "fashion.hpp"
#include "journal.hpp"

#ifdef EXAMPLES_HAVE_NCCL
#include <tfdsl/nccl.hpp>
#endif

using namespace tfdsl;
using namespace fashion;

namespace {

constexpr std::string_view usage = R"(usage: mpirun -n N fashion_mpi [OPTION...]
Trains a classifier on Fashion-MNIST, with each batch divided among the processes.

  --data DIR         the folder of the four IDX files
  --epochs N         passes over the training set (default: 5)
  --checkpoint FILE  save the run to FILE after each epoch
  --resume           first load it from there, on any number of processes
  --timeout SECONDS  end the job if a process waits this long for another (default: 600)
)";

template <class Device>
using Classifier =
    nn::Sequential<nn::Dense<float, 784, 500, Device>, nn::Relu, nn::Dense<float, 500, 10, Device>>;

template <class Device>
void train(const mpi::Communicator& world, const Arguments& arguments) {
  const int epochs = arguments.count("--epochs", 5);
  const auto path = arguments.text("--checkpoint");
  if (arguments.has("--resume") && !path)
    throw std::invalid_argument("--resume needs --checkpoint FILE");
  if (path) mpi::on_root(world, [&] { check_destination(*path); });
  const std::string folder = arguments.text("--data").value_or(usual_folder);
  const auto samples = to<Device>(load(folder, "train"));
  const auto test = to<Device>(mpi::shard(world, load(folder, "t10k")));

  // [data-parallel]
  Classifier<Device> model;
  mpi::DataParallel adam(world, optim::Adam<float>(), model);

  std::int64_t epoch = 0;
  const io::Checkpoint run(model, {{"adam", adam}, {"epoch", epoch}});
  if (path && arguments.has("--resume")) mpi::load(world, *path, run);

  while (epoch < epochs) {
    for (const auto& step : data::shuffled_batches(samples, 256)) {
      const auto own = mpi::shard(world, step);
      const auto loss = [&](const auto& m) { return cross_entropy(m(own.images), own.labels); };
      minimize_with(adam.weighted(own.labels.size()), loss, model);
    }
    ++epoch;
    if (path) mpi::save(world, *path, run);
    if (world.rank() == 0) fmt::print("epoch {}/{}\n", epoch, epochs);
  }

  const auto own_score = accuracy(model(test.images), test.labels);
  const auto score = mpi::all_mean(world, own_score, test.labels.size());
  // [/data-parallel]
  if (world.rank() == 0) fmt::print("test accuracy: {:.4f}\n", score);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"--data DIR", "--epochs N", "--checkpoint FILE", "--resume",
                             "--timeout SECONDS", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  // [communicator]
  const mpi::Communicator world;
  // [/communicator]
  world.set_timeout(std::chrono::seconds(arguments.count("--timeout", 600)));
#ifdef EXAMPLES_HAVE_NCCL
  if (arguments.text("--device") == "cuda" && cuda::device_count() > 0)
    cuda::set_device(world.local_rank());
#endif
  device::dispatch(arguments, [&]<class Device>(Device) { train<Device>(world, arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
