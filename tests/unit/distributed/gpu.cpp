// It is hidden, since it needs a GPU for each rank, or the emulation.

#ifdef WITH_NCCL

#include <tfdsl/nccl.hpp>

#include "ranks.hpp"

namespace {

void choose_gpu(const mpi::Communicator& world) {
  // [choose-gpu]
  cuda::set_device(world.local_rank());
  // [/choose-gpu]
}

}  // namespace

TEST_CASE("ranks on GPUs follow one process on the CPU", "[.nccl]") {
  choose_gpu(world());
  auto model = to<Cuda>(start_of(world().rank()));
  mpi::DataParallel parallel(world(), make_adam(), model, {.bucket_bytes = 200});
  Tagger<> alone = start_of(0);
  auto adam = make_adam();
  for (const Words<>& step : data::batches(make_words(34), 11)) {
    const auto own = to<Cuda>(mpi::shard(world(), step));
    minimize_with(parallel.weighted(own.ids.size()), loss_on(own), model);
    minimize_with(adam, loss_on(step), alone);
  }
  check_close(numbers(model), numbers(alone), 1e-5);
  CHECK(mpi::all_sum(world(), to<Cuda>(scalar(1))).item() == world().size());
}

#endif
