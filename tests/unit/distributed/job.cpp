// A run that saves after every step, and that the last rank may end in some way.

#include <csignal>
#include <tfdsl/data.hpp>

#include "ranks.hpp"

namespace {

bool goes_on_after(std::string_view ending, Words<>& own) {
  if (ending == "kill") static_cast<void>(std::raise(SIGKILL));
  if (ending == "throw") throw std::runtime_error("the disk is on fire");
  if (ending == "label") own.tags = own.tags + 3;
  return ending != "return";
}

}  // namespace

int run_job(std::string_view ending, const std::filesystem::path& checkpoint) {
  Tagger<> model = start_of(world().rank());
  mpi::DataParallel adam(world(), make_adam(), model);
  data::Position position;
  const io::Checkpoint run(model, {{"adam", adam}, {"position", position}});
  if (exists(checkpoint)) mpi::load(world(), checkpoint, run);
  if (world().rank() == 0) fmt::print("from step {}\n", adam.inner.step_count());

  const Words<> words = make_words(47);
  while (position.epoch < 4) {
    const auto batches = data::shuffled_batches(words, 10, Generator(0).fold_in(position.epoch));
    for (const Words<>& step : batches | data::track(position)) {
      Words<> own = mpi::shard(world(), step);
      if (is_last() && adam.inner.step_count() == 7 && !goes_on_after(ending, own)) return 0;
      minimize_with(adam.weighted(own.ids.size()), loss_on(own), model);
      mpi::save(world(), checkpoint, run);
    }
  }
  if (world().rank() == 0) fmt::print("{}\n", model.output.bias);
  return 0;
}
