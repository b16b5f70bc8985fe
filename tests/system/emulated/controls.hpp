#pragma once

// What a test may see of the emulated GPU, and set. `emulated_controls` is found with dlsym.

#include <cstddef>

namespace emulated {

struct Controls {
  /// Outside graphs.
  long kernel_launches = 0;
  long products = 0;
  long convolutions = 0;
  long graph_launches = 0;
  long node_updates = 0;
  long waits = 0;
  long allocations = 0;
  long copies_to_host = 0;
  std::size_t memory = std::size_t{8} << 30U;
  bool has_algorithms = true;
  /// The libraries suggest three algorithms, and then refuse to run this many of the best.
  int refused_algorithms = 0;
  /// cuBLASLt suggests algorithms for a product with more rows, and runs none of them.
  long most_rows = 65535L * 64;
  bool updates_nodes = true;
};

}  // namespace emulated
