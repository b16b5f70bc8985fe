#ifdef __linux__
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <thread>

#include "support/test.hpp"

namespace {

bool lies_in(const std::vector<std::byte>& memory, const auto& x) {
  return std::less<>()(static_cast<const void*>(memory.data()), address(x)) &&
         std::less<>()(address(x), static_cast<const void*>(&memory.back()));
}

}  // namespace

TEST_CASE("a tensor made in an arena lies in its memory, and outlives the run") {
  std::vector<std::byte> memory(1 << 14);
  Arena arena(memory);
  const auto x = arena.run([] { return ones<float, Shape<100>>() * 2; });
  CHECK(lies_in(memory, x));
  CHECK(sum(x).item() == 200);
  CHECK_FALSE(lies_in(memory, x * 2));
}

TEST_CASE("an arena reuses what any thread frees") {
  std::vector<std::byte> memory(6000);
  Arena arena(memory);
  for (int round = 0; round < 20; ++round) {
    auto x = arena.run([] { return ones<float, Shape<1000>>(); });
    std::thread([moved = std::move(x)] {}).join();
  }
  CHECK(arena.peak_size() > 4000);
}

TEST_CASE("an arena goes on after it was too small") {
  std::vector<std::byte> memory(2000);
  Arena arena(memory);
  Floats<batch> kept;
  const auto make = [&](int size) { arena.run([&] { kept = ones<float, Shape<batch>>(size); }); };
  for (int round = 0; round < 3; ++round) {
    CHECK_FAILS(ArenaError, "it has 2000 bytes, but needs", make(1000));
    CHECK(arena.peak_size() > 4000);
    make(10);
    CHECK(lies_in(memory, kept));
  }
}

TEST_CASE("arenas nest, and one runs on one thread at a time") {
  std::vector<std::byte> first(2000);
  std::vector<std::byte> second(2000);
  Arena outer(first);
  Arena inner(second);
  outer.run([&] {
    CHECK(lies_in(second, inner.run([] { return scalar(1.0F); })));
    CHECK(lies_in(first, outer.run([] { return scalar(1.0F); })));
    CHECK(lies_in(first, scalar(1.0F)));
    CHECK(thread_count() == 1);
    std::string refusal;
    std::thread([&] { refusal = message_of<ValueError>([&] { outer.run([] {}); }); }).join();
    CHECK(refusal.starts_with("Arena: it is already running"));
  });
}

#ifdef __linux__
TEST_CASE("an arena that ends before its tensors calls the error handler") {
  const pid_t child = fork();
  if (child == 0) {
    set_error_handler([](const Error& error) {
      _exit(std::string_view(error.what()).find("declare it before") != std::string::npos ? 7 : 1);
    });
    std::vector<std::byte> memory(2000);
    [[maybe_unused]] const auto x = Arena(memory).run([] { return scalar(1.0F); });
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 7);
}
#endif
