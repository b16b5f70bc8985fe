#include <mutex>

#include "support/test.hpp"

TEST_CASE("a variable starts initialized or zeroed") {
  check_close(Variable(vector_of({1.0F, 2.0F})).read_value(), {1, 2});
  check_close(Variable<float, Shape<2>>().read_value(), {0, 0});
  check_close(Variable<int, Shape<batch>>::zeroed(3).read_value(), {0, 0, 0});
}

TEST_CASE("copies of a variable share its cell, and a value read from it stays") {
  Variable variable(vector_of({1, 2}));
  const auto alias = variable;
  const auto before = variable.read_value();
  variable.assign_add(vector_of({10, 10}));
  check_close(alias.read_value(), {11, 12});
  variable.assign_sub(before);
  check_close(alias.read_value(), {10, 10});
  variable.assign(before);
  check_close(alias.read_value(), {1, 2});
}

TEST_CASE("assign_add writes in place, or not at all") {
  auto variable = Variable<float, Shape<dynamic>>::zeroed(2);
  const void* buffer = address(variable.read_value());
  variable.assign_add(ones<float, Shape<dynamic>>(2));
  CHECK(address(variable.read_value()) == buffer);
  CHECK_FAILS(ShapeError, "assign_add: sizes differ: [2] and [1]",
              variable.assign_add(ones<float, Shape<dynamic>>(1)));
  check_close(variable.read_value(), {1, 1});
}

TEST_CASE("concurrent updates of a variable lose nothing") {
  Variable<int, Shape<>> count;
  {
    std::vector<std::jthread> writers(4);
    for (auto& writer : writers) {
      writer = std::jthread([&] {
        for (int i = 0; i < 2000; ++i) {
          count.assign_add(scalar(1));
          const std::scoped_lock lock(count);
          count.assign(count.read_value() + 1);
        }
      });
    }
  }
  CHECK(count.read_value().item() == 16'000);
}
