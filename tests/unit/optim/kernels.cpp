#include "support/test.hpp"

TEST_CASE("Adadelta reads its slots before it writes them") {
  auto [weight, squares, past_steps] = std::array<Floats<>, 3>{};
  apply_adadelta(weight, squares, past_steps, 1, 0, 1, scalar(1.0F));
  check_close(weight, {-0.70711}, 1e-5);
}

TEST_CASE("Ftrl has its known answers") {
  auto [weight, squares, linear] = std::array{scalar(1.0), scalar(0.0), scalar(0.0)};
  apply_ftrl_v2(weight, squares, linear, scalar(0.1), 3, 0, 0, 0.5, -0.5);
  check_close(stack(squares, linear, weight), {0.01, 1.06667, -32}, 1e-5);

  weight = squares = linear = scalar(0.0);
  apply_ftrl(weight, squares, linear, scalar(0.0), 3, 0, 0, -0.5);
  CHECK(weight.item() == 0);
}

TEST_CASE("the elastic net shrinks, and then scales") {
  auto weights = vector_of({3.0, -0.4, -3.0});
  apply_fobos_elastic_net(weights, 0.5, 1, 2, vector_of({1.0, 0.0, 0.0}));
  check_close(weights, {1, 0, -1.25}, 0);
}

TEST_CASE("a sparse kernel sums the gradients of equal rows first, and leaves other rows alone") {
  auto weights = zeros<float, Shape<2>>();
  auto velocity = vector_of({0.0F, 5.0F});
  sparse_apply_momentum(weights, velocity, 1, vector_of({1.0F, 1.0F}), vector_of({0, 0}), 0.9);
  check_close(weights, {-2, 0}, 0);
  check_close(velocity, {2, 5}, 0);
}

TEST_CASE("a dense kernel updates every row of a gradient that is held as some") {
  auto weights = zeros<float, Shape<2>>();
  auto velocity = vector_of({0.0F, 4.0F});
  apply_momentum(weights, velocity, 1,
                 grad([](const auto& w) { return gather(w, scalar(0)); }, weights), 0.5);
  check_close(weights, {-1, -2}, 0);
}

TEST_CASE("a kernel keeps the slots of float16 and bfloat16 in float, and leaves copies alone") {
  auto weights = ones<bfloat16, Shape<2>>();
  const auto before = weights;
  auto m = zeros<float, Shape<2>>();
  auto v = m;
  apply_adamax(weights, m, v, 0.9, scalar(0.25F), 0.9, 0.999, 0, ones<bfloat16, Shape<2>>());
  check_close(weights, {0.75, 0.75}, 0);
  check_close(stack(m, v), {0.1, 0.1, 1, 1});
  check_close(before, {1, 1}, 0);
}

TEST_CASE("a kernel refuses by name before it writes") {
  const auto rows = [](int count) { return ones<float, Shape<dynamic, 2>>(count); };
  auto [weights, m, v, small] = std::array{rows(3), rows(3), rows(3), rows(2)};
  const auto g = rows(3);
  CHECK_FAILS(ValueError, "apply_adam: learning_rate must be finite and not negative",
              apply_adam(weights, m, v, 0.9, 0.9, -1, 0.9, 0.9, 0, g));
  CHECK_FAILS(ValueError, "beta2 must be in [0, 1), but is 1",
              apply_adam(weights, m, v, 0.9, 0.9, 1, 0.9, 1, 0, g));
  CHECK_FAILS(ValueError, "beta1_power", apply_adamax(weights, m, v, 1, 1, 0.9, 0.9, 0, g));
  CHECK_FAILS(ValueError, "sign_decay must be finite and not negative, but is nan",
              apply_add_sign(weights, m, 1, 1, not_a_number, 0.9, g));
  CHECK_FAILS(ShapeError, "apply_rmsprop: sizes differ: [3, 2] and [2, 2]",
              apply_rmsprop(weights, m, small, 1, 0.9, 0.9, 0, g));
  CHECK_FAILS(ValueError, "arguments 1 and 2 are the same",
              apply_adadelta(weights, m, m, 1, 0.9, 0, g));
  CHECK_FAILS(ValueError, "sparse_apply_adagrad: index 3 at position 2",
              sparse_apply_adagrad(weights, m, 1, g, vector_of({0, 1, 3})));
  CHECK_FAILS(ShapeError, "must have sizes [1, 2]",
              sparse_apply_adagrad(weights, m, 1, g, vector_of({0})));
  CHECK(reduce_all(stack(weights, m, v) == 1).item());
}

TEST_CASE("with use_locking, concurrent updates lose nothing") {
  constexpr int rounds = 300;
  auto weights = Variable<double, Shape<2, 9>>::zeroed();
  auto sums = Variable<double, Shape<2, 9>>::zeroed();
  const auto unit = ones<double, Shape<2, 9>>();
  std::vector<std::thread> threads;
  threads.reserve(4);
  // Half of them name the two variables in the opposite order.
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([=, a = i < 2 ? weights : sums, b = i < 2 ? sums : weights]() mutable {
      for (int round = 0; round < rounds; ++round) {
        resource_apply_adagrad(a, b, 0, unit, {.use_locking = true});
        sparse_apply_adagrad(a, b, 0, unit, vector_of({1, 0}), {.use_locking = true});
        resource_apply_gradient_descent(a, 1, -unit, {.use_locking = true});
        static_cast<void>(sum(a.read_value()));
      }
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(reduce_all(stack(weights.read_value(), sums.read_value()) == 6 * rounds).item());
}
