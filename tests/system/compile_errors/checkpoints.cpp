// Mistakes in saving a training run.

#include <tfdsl/io/checkpoint.hpp>

#include "prelude.hpp"

auto run_of(Net& net, std::string& note) {
#ifdef CHECKPOINT_PART  // PartMustBeModelMinimizerGeneratorOrNumber
  return io::Checkpoint(net, {{"note", note}});
#else
  return io::Checkpoint(net, {{"length", note.size()}});
#endif
}
