#include <algorithm>
#include <tfdsl/storage/stack.hpp>

#include "support/test.hpp"

TEST_CASE("a stack keeps what it gave, across blocks and for sizes past a block's") {
  detail::Stack stack;
  std::vector<std::span<std::byte>> taken;
  Generator generator(1);
  std::size_t damaged = 0;
  for (int turn = 0; turn < 3000; ++turn) {
    const auto mark = [&] { return static_cast<std::byte>(taken.size()); };
    if (taken.empty() || detail::Draw::below(generator, 5) < 3) {
      const std::size_t bytes =
          8 + 8 * detail::Draw::below(generator, turn % 50 == 0 ? 20'000 : 99);
      taken.emplace_back(stack.push(bytes), bytes);
      std::ranges::fill(taken.back(), mark());
    } else {
      damaged += std::ranges::count(taken.back(), mark()) == std::ssize(taken.back()) ? 0U : 1U;
      stack.pop(taken.back().data());
      taken.pop_back();
    }
  }
  CHECK(damaged == 0);
}
