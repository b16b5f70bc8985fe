#include "support/test.hpp"

using optim::StopReason;

namespace {

auto rosenbrock(const Doubles<10>& x) {
  const auto head = slice<0, 0, 9>(x);
  return sum(100 * square(slice<0, 1, 9>(x) - square(head)) + square(1 - head));
}

struct Curve {
  Floats<> height = scalar(1.0F);
  Variable<double, Shape<>> rate;
  Frozen<Doubles<>> offset{scalar(0.5)};
  TFDSL_FIELDS(Curve, height, rate, offset);
};

}  // namespace

TEST_CASE("L-BFGS crosses Rosenbrock's valley in ten dimensions, with few evaluations") {
  Doubles<10> x;
  const auto result = optim::lbfgs(rosenbrock, x);
  CHECK(result.converged());
  check_close(x, std::vector(10, 1.0), 1e-7);
  CHECK(result.loss == rosenbrock(x).item());
  CHECK(result.evaluations < 120);
}

TEST_CASE("L-BFGS fits a model of mixed dtypes") {
  const auto t = range<double>(0, 2, 0.1);
  const auto measured = 3 * exp(-1.5 * t) + 0.5;
  Curve curve;
  const auto shared = curve.rate;
  optim::lbfgs(
      [&](const Curve& m) {
        return mean_squared_error(cast<double>(m.height) * exp(m.rate.read_value() * t) + *m.offset,
                                  measured);
      },
      curve);
  check_close(curve.height, {3}, 1e-5);
  check_close(shared.read_value(), {-1.5}, 1e-5);
}

TEST_CASE("L-BFGS backs off from NaN") {
  int outside = 0;
  auto x = scalar(0.01);
  const auto result = optim::lbfgs(
      [&](const Doubles<>& p) {
        outside += p.item() < 0 ? 1 : 0;
        return 1000 * p - log(p);
      },
      x);
  CHECK((outside > 0 && result.converged()));
  check_close(1000 * x, {1}, 1e-6);
}

TEST_CASE("L-BFGS says why it stopped") {
  Doubles<10> x;
  const auto limited = optim::lbfgs(rosenbrock, x, {.max_iterations = 3});
  CHECK((limited.reason == StopReason::max_iterations && limited.iterations == 3 &&
         limited.loss < 9));
  CHECK(optim::lbfgs(rosenbrock, x, {.loss_tolerance = 0.5}).reason == StopReason::loss_settled);
  x = ones<double, Shape<10>>();
  CHECK(optim::lbfgs(rosenbrock, x).reason == StopReason::gradient_small);

  auto y = scalar(0.0);
  CHECK(optim::lbfgs([](const Doubles<>& p) { return log(p); }, y).reason ==
        StopReason::not_finite);
  const auto at_edge =
      optim::lbfgs([](const Doubles<>& p) { return where(p < 0, double{not_a_number}, p); }, y);
  CHECK(describe(at_edge.reason) == "no step lowers the loss");
  CHECK(y.item() == 0);
}

TEST_CASE("L-BFGS in float is not stopped by scale or rounding, and knows a good fit") {
  const auto solve = [](const auto& loss, Floats<2> x) {
    CHECK(optim::lbfgs(loss, x).converged());
    CHECK(optim::lbfgs(loss, x).converged());
    return x;
  };
  using Erased = std::function<Floats<>(const Floats<2>&)>;
  const auto scales = vector_of({1.0F, 1e-4F});
  check_close(solve(Erased([&](const auto& p) { return sum(square(p * scales - 1)); }), {}),
              {1, 1e4}, 1e-3);
  check_close(solve(Erased([](const auto& p) { return sum(square(p - 1e8F)); }), {}), {1e8, 1e8});
  check_close(solve(Erased([](const auto& p) { return sum(square(p / 1000 - 3)) + 1e6F; }), {}),
              {3e3, 3e3}, 1e-3);

  const auto t = range<float>(0, 3, 0.5F);
  Generator generator(1);
  for (int trial = 0; trial < 60; ++trial) {
    const float noise = std::pow(10.0F, static_cast<float>(-2 - trial % 6));
    const auto measured =
        2.3F * exp(-0.8F * t) + noise * random_normal<float, Shape<dynamic>>(generator, 6);
    const Erased misfit = [&](const auto& p) {
      const auto [height, rate] = unstack(p);
      return sum(square(height * exp(rate * t) - measured));
    };
    check_close(solve(misfit, vector_of({1.0F, 0.0F})), {2.3, -0.8}, 1e-5 + 2 * noise);
  }
}

TEST_CASE("L-BFGS does not call the edge of a domain a minimum") {
  auto x = vector_of({1.0, 1.0});
  const auto loss = [](const Doubles<2>& p) {
    const auto [a, b] = unstack(p);
    return square(sqrt(a)) + 0.01 * square(b - 10);
  };
  CHECK(optim::lbfgs(loss, x).reason == StopReason::no_lower_loss);
}

TEST_CASE("L-BFGS changes nothing if it throws") {
  Doubles<10> x;
  int calls = 0;
  CHECK_FAILS(std::runtime_error, "tired",
              optim::lbfgs(
                  [&](const Doubles<10>& p) {
                    return ++calls < 9 ? rosenbrock(p) : throw std::runtime_error("tired");
                  },
                  x));
  CHECK_FAILS(ValueError, "lbfgs: the loss does not reach",
              optim::lbfgs([&](const Doubles<10>&) { return rosenbrock(x); }, x));
  CHECK_FAILS(ValueError, "lbfgs: history", optim::lbfgs(rosenbrock, x, {.history = 0}));
  CHECK(reduce_all(x == 0).item());
}

TEST_CASE("L-BFGS fits a Gaussian process, past points where its matrix has no factor") {
  const auto x = range<double>(0, 100) * 5 / 99;
  const auto distances = expand_dims<1>(x) - expand_dims<0>(x);
  const auto eye = one_hot<double, dynamic>(range<Index>(0, 100), 100);
  // The least losses are SciPy's.
  for (const auto& [noise, least] : {std::pair(1e-3, -602.478807), std::pair(1e-2, -397.177707)}) {
    const auto y = expand_dims<1>(sin(2 * x) + noise * sin(square(range<double>(1, 101))));
    const auto loss = [&](const Doubles<3>& logs) {
      const auto [length, height, spread] = unstack(logs);
      const auto root =
          cholesky(exp(2 * height - 0.5 * square(distances / exp(length))) + exp(2 * spread) * eye);
      return 0.5 * sum(square(triangular_solve(root, y))) + sum(log(einsum<"ii->i">(root)));
    };
    auto logs = vector_of({0.0, 0.0, -1.0});
    const auto result = optim::lbfgs(loss, logs);
    CHECK(result.converged());
    CHECK(std::abs(result.loss - least) < 1e-5);
  }
}

TEST_CASE("L-BFGS backs off however a loss refuses a point") {
  using Refusal = std::function<Doubles<>()>;
  for (const Refusal& refuse :
       {Refusal([] { return logdet(-ones<double, Shape<1, 1>>()); }),
        Refusal([]() -> Doubles<> { throw std::domain_error("negative"); }),
        Refusal([] { return scalar(double{inf}); }), Refusal([] { return scalar(-double{inf}); }),
        Refusal([] { return scalar(1e10); })}) {
    int outside = 0;
    auto x = scalar(0.01);
    const auto loss = [&](const Doubles<>& p) {
      outside += p.item() <= 0 ? 1 : 0;
      return p.item() <= 0 ? refuse() : 1000 * p - log(p);
    };
    CHECK((optim::lbfgs(loss, x).converged() && outside > 0));
    check_close(1000 * x, {1}, 1e-6);
  }
}

TEST_CASE("L-BFGS passes on an error that does not go with the weights") {
  Doubles<10> x;
  for (const auto& [first, last] : {std::pair(1, 1), std::pair(5, 5), std::pair(5, 1000)}) {
    auto loss = [calls = 0, from = first, to = last](const Doubles<10>& p) mutable {
      ++calls;
      return rosenbrock(p) + 0 * gather(p, scalar(calls >= from && calls <= to ? 10 : 0));
    };
    CHECK_FAILS(ValueError, "gather: index 10", optim::lbfgs(loss, x));
  }
  CHECK(reduce_all(x == 0).item());
}

TEST_CASE("L-BFGS tells a rough loss from a wrong gradient") {
  const auto rough = [](const Doubles<10>& p) {
    return (rosenbrock(p) + 1e7) - 1e7 + 1e-9 * stop_gradient(sin(1e12 * sum(p)));
  };
  Doubles<10> x;
  CHECK(optim::lbfgs(rough, x).converged());
  check_close(x, std::vector(10, 1.0), 1e-3);

  x = {};
  const auto wrong = [](const Doubles<10>& p) {
    return 2 * stop_gradient(rosenbrock(p)) - rosenbrock(p);
  };
  CHECK(optim::lbfgs(wrong, x).reason == StopReason::no_lower_loss);
}
