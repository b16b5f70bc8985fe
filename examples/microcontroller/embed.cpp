// Runs on the host. It turns the weights of the imported model into a header.

#include <cstdio>
#include <exception>
#include <tfdsl/io.hpp>

#include "monitor.hpp"

int main(int argc, char** argv) try {
  const auto model = tfdsl::io::load_new<monitor::Model<>>(MONITOR_WEIGHTS);
  tfdsl::io::save_embedded(argc > 1 ? argv[1] : "monitor_weights.h", model, "monitor_weights");
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
