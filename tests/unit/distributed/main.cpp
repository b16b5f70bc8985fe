#include <cstdio>
#include <exception>

#include "ranks.hpp"
#include "support/runner.hpp"

int main(int argc, char** argv) try {
  if (argc == 4 && argv[1] == std::string_view("--level")) return run_at_level(argv[2], argv[3]);
  const mpi::Communicator ranks;
  all_ranks = &ranks;
  set_thread_count(1);
  if (argc == 4 && argv[1] == std::string_view("--job")) return run_job(argv[2], argv[3]);
  return run_tests(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
