#include "support/test.hpp"

TEST_CASE("a size class holds its size and wastes at most a quarter") {
  std::size_t misfits = 0;
  for (std::size_t bytes = 1; bytes < detail::max_block_bytes; bytes += 1 + bytes / 50) {
    const std::size_t given = detail::class_bytes(detail::size_class(bytes));
    misfits += given < bytes || given > bytes + bytes / 4 + 64 ? 1 : 0;
  }
  CHECK(misfits == 0);
}

TEST_CASE("a freed buffer is used again") {
  const void* first = address(zeros<float, Shape<1000>>());
  CHECK(address(zeros<float, Shape<1000>>()) == first);
  CHECK(reinterpret_cast<std::uintptr_t>(first) % 64 == 0);
}

TEST_CASE("a tensor outlives the thread that made it") {
  Floats<1000> x;
  std::thread([&] { x = ones<float, Shape<1000>>(); }).join();
  release_cached_memory();
  CHECK(sum(x).item() == 1000);
}

TEST_CASE("sizes that keep changing leave the pool at twice the most in use, and 64 MiB") {
  constexpr std::size_t in_use = 100'000'000;
  std::size_t most = 0;
  std::thread([&] {
    // As a loader's thread does, it first gives away much that never comes back.
    for (int i = 0; i < 100; ++i) {
      std::thread([&, block = detail::pool_allocate(in_use)] {
        detail::pool_free(block, in_use);
      }).join();
    }
    for (std::size_t bytes = 100'000; bytes < in_use; bytes += bytes / 7) {
      std::vector<void*> blocks(in_use / bytes);
      for (void*& block : blocks) block = detail::pool_allocate(bytes);
      most = std::max(most, in_use + detail::thread_pool().kept());
      for (void* block : blocks) detail::pool_free(block, bytes);
    }
  }).join();
  CHECK(most > in_use + in_use / 2);
  CHECK(most <= 2 * (in_use + in_use / 4) + (64U << 20U));
}
