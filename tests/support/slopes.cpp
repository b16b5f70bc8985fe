#include "support/slopes.hpp"

#include <tfdsl/graph.hpp>

void check_flat_slopes(const FlatFunction& f, const Flat& x) {
  constexpr double step = 1e-6;
  constexpr double tolerance = 2e-6;
  Generator generator(1);
  const Flat direction = random_uniform<double, Shape<dynamic>>(generator, x.size()) - 0.5;
  const auto difference = [&](const FlatFunction& g) {
    return doubles((g(x + step * direction) - g(x - step * direction)) / (2 * step));
  };

  const auto [y, tangent] = jvp(f, x, direction);
  REQUIRE(reduce_all(is_finite(y)).item());
  check_close(tangent, difference(f), tolerance);

  // The sine gives a linear `f` too a second derivative.
  const Flat phases = random_normal<double, Shape<dynamic>>(generator, y.size());
  const auto loss = [&](const Flat& at) { return sum(sin(f(at) + phases)); };
  const FlatFunction gradient = [&](const Flat& at) { return grad(loss, at); };
  check_close(sum(gradient(x) * direction), doubles(sum(cos(y + phases) * tangent)), 1e-9);
  check_close(hvp(loss, x, direction), difference(gradient), tolerance);

  const auto sparing = [&](const Flat& at) { return recompute(loss, at); };
  check_close(grad(sparing, x), doubles(gradient(x)), 0);
  check_close(hvp(sparing, x, direction), doubles(hvp(loss, x, direction)), 0);

  const Flat beside = x + 1e-3 * direction;
  const auto both = [&](const Flat& at) { return concat<0>(f(at), gradient(at)); };
  const auto points = stack(x, beside);
  const Flat expected = both(beside);
  check_close(vmap(both)(points), doubles(stack(both(x), expected)), 1e-10);
  check_close(grad([&](const auto& all) { return sum(vmap(loss)(all)); }, points)[1],
              doubles(gradient(beside)), 1e-10);

  // `f` captures, which `compile` would refuse; what it captures does not change here.
  detail::plan::Cache recordings;
  const auto compiled = [&](const Flat& at, const Flat& shifts) {
    const auto shifted = [&](const Flat& own) { return sum(sin(f(own) + shifts)); };
    return concat<0>(f(at), grad(shifted, at));
  };
  recordings.call(compiled, x, phases);
  check_close(recordings.call(compiled, beside, phases), doubles(expected), 1e-13);
}
