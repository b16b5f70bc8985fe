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
