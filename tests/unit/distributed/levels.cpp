// A program under an MPI that provides a given level of thread support.

#include "ranks.hpp"

namespace {

int highest_level = MPI_THREAD_MULTIPLE;

/// Rank 0 prints how each call ends on a second thread, and then a sum from the first.
void call_from_two_threads() {
  const mpi::Communicator ranks;
  Tagger<> model;
  mpi::DataParallel adam(ranks, make_adam(), model);
  const auto elsewhere = [&](auto call) {
    std::string message;
    std::jthread([&] { message = message_of<ValueError>(call); }).join();
    if (ranks.rank() == 0) fmt::print("{}\n", message.empty() ? "done" : message);
  };
  elsewhere([&] { mpi::barrier(ranks); });
  elsewhere([&] { minimize_with(adam, loss_on(make_words(5)), model); });
  elsewhere([] { const mpi::Communicator more(MPI_COMM_WORLD); });
  minimize_with(adam, loss_on(make_words(5)), model);
  const int total = mpi::all_sum(ranks, scalar(1)).item();
  if (ranks.rank() == 0) fmt::print("sum {}\n", total);
}

}  // namespace

/// MPI's profiling interface lets a program stand between its callers and the library.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return PMPI_Init_thread(argc, argv, std::min(required, highest_level), provided);
}

int run_at_level(std::string_view starter, std::string_view level) {
  if (level == "SINGLE") highest_level = MPI_THREAD_SINGLE;
  if (level == "FUNNELED") highest_level = MPI_THREAD_FUNNELED;
  int provided = 0;
  if (starter == "program") MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  call_from_two_threads();
  return starter == "program" ? MPI_Finalize() : 0;
}
