#include "support/test.hpp"

namespace {

struct Ramp {
  Doubles<> slope = scalar(2.0);
  Variable<double, Shape<>> offset{scalar(3.0)};
  TFDSL_FIELDS(Ramp, slope, offset);
};

/// (r, angle) -> (x, y).
const auto from_polar = [](const Doubles<2>& point) {
  const auto [r, turn] = unstack(point);
  return stack(r * cos(turn), r * sin(turn));
};

const double cosine = std::cos(0.5);
const double sine = std::sin(0.5);

}  // namespace

TEST_CASE("vjp, jvp and jacobian agree with the Jacobian worked by hand, in one call each") {
  int calls = 0;
  const auto f = [&](const Doubles<2>& point) {
    ++calls;
    return from_polar(point);
  };
  const auto point = vector_of({2.0, 0.5});
  const auto v = vector_of({1.0, 10.0});
  CHECK(has_type<Doubles<2, 2>>(jacobian(from_polar, point)));
  check_close(jacobian(f, point), {cosine, -2 * sine, sine, 2 * cosine}, 1e-15);
  const auto [value, tangent] = jvp(f, point, v);
  check_close(value, {2 * cosine, 2 * sine}, 1e-15);
  check_close(tangent, {cosine - 20 * sine, sine + 20 * cosine}, 1e-15);
  check_close(vjp(f, point, v).gradient, {cosine + 10 * sine, -2 * sine + 20 * cosine}, 1e-15);
  CHECK(calls == 3);
}

TEST_CASE("jvp, jacobian and grad nest in any order") {
  const auto cube = [](const auto& x) { return x * x * x; };
  const auto forward = [&](const auto& x) { return jvp(cube, x, scalar(1.0)).tangent; };
  CHECK(grad(forward, scalar(2.0)).item() == 12);
  CHECK(jvp(forward, scalar(2.0), scalar(1.0)).tangent.item() == 12);
  CHECK(jacobian([&](const auto& x) { return hessian(cube, x); }, scalar(2.0)).item() == 6);
  CHECK(
      grad([&](const auto& v) { return jvp(cube, scalar(2.0), v).tangent; }, scalar(5.0)).item() ==
      12);
}

TEST_CASE("models go in and come out of vjp, jvp and hvp") {
  const Ramp line;
  const auto f = [](const Ramp& m) {
    const auto y = m.slope * m.offset.read_value();
    return std::tuple(y, y, m.slope);
  };
  const auto gradient = vjp(f, line, {scalar(1.0), scalar(10.0), scalar(100.0)}).gradient;
  CHECK(gradient.slope.item() == 133);
  CHECK(gradient.offset.read_value().item() == 22);
  CHECK(std::get<1>(jvp(f, line, line).tangent).item() == 12);
  const auto product = hvp([&](const Ramp& m) { return std::get<0>(f(m)); }, line, line);
  CHECK(product.slope.item() == 3);
  CHECK(product.offset.read_value().item() == 2);
  CHECK(line.offset.read_value().item() == 3);
}

TEST_CASE("jvp of a complex function is its derivative, and vjp the conjugate") {
  const auto z = scalar(std::complex(1.0, 2.0));
  const auto unit = scalar(std::complex(1.0));
  const auto f = [](const auto& x) { return x * x; };
  CHECK(jvp(f, z, unit).tangent.item() == std::complex(2.0, 4.0));
  CHECK(vjp(f, z, unit).gradient.item() == std::complex(2.0, -4.0));
}

TEST_CASE("a result that does not depend on the argument has zero derivatives") {
  const auto x = ones<double, Shape<batch>>(3);
  const auto fixed = [](const auto& /*x*/) { return ones<double, Shape<2>>(); };
  CHECK(has_type<Doubles<2, batch>>(jacobian(fixed, x)));
  check_close(jacobian(fixed, x), std::vector(6, 0.0), 0);
  check_close(jvp(fixed, x, x).tangent, {0, 0}, 0);
  CHECK(jacobian([](const auto& t) { return slice<0>(t, 0, 0); }, x).dims() ==
        std::array<Index, 2>{0, 3});
}

TEST_CASE("the gradients of many slices add up, under an outer tape too") {
  const auto x = ones<double, Shape<steps, 2>>(50);
  const auto f = [](const auto& t) { return std::pair(sum(stack(unstack(t * t))), t); };
  check_close(jvp(f, x, x).tangent.first, {200}, 0);
  check_close(hvp(f, x, x), std::vector(100, 2.0), 0);
}

TEST_CASE("a vector of the wrong sizes is refused") {
  const auto same = [](const auto& x) { return x; };
  const auto x = ones<double, Shape<batch>>(3);
  const auto other = ones<double, Shape<batch>>(1);
  CHECK_FAILS(ShapeError, "vjp: a tensor of sizes [3] was given a vector of sizes [1]",
              vjp(same, x, other));
  CHECK_FAILS(ShapeError, "jvp: ", jvp(same, x, other));
  CHECK_FAILS(ShapeError, "hvp: ", hvp([](const auto& t) { return sum(t * t); }, x, other));
}

TEST_CASE("the Hessian of softmax cross-entropy at equal logits is a quarter") {
  const auto logits = vector_of({0.5, 0.5});
  const std::vector expected{0.25, -0.25, -0.25, 0.25};
  check_close(hessian([](const auto& x) { return softmax_cross_entropy(x, vector_of({1.0, 0.0})); },
                      logits),
              expected);
  check_close(
      hessian([](const auto& x) { return sparse_softmax_cross_entropy(x, scalar(0)); }, logits),
      expected);
}

TEST_CASE("a loss hands on auxiliary outputs, which are constants") {
  const auto loss = [](const Doubles<2>& w) {
    return std::tuple(sum(w * w), 2 * w, std::string("note"));
  };
  auto w = vector_of({1.0, 2.0});
  const auto [value, gradient] = value_and_grad(loss, w);
  check_close(std::get<1>(value), {2, 4}, 0);
  check_close(gradient, {2, 4}, 0);
  check_close(grad([](const auto& x) { return make_list(sum(x), argmax(x)); }, w), {1, 1}, 0);

  optim::GradientDescent<double> descent{{.learning_rate = 0.25}};
  auto [before, doubled, note] = minimize_with(descent, loss, w);
  CHECK(before.item() == 5);
  CHECK(note == "note");
  check_close(w, {0.5, 1}, 0);
  doubled.mutate([](auto values) { values[0] = 0; });
  check_close(doubled, {0, 4}, 0);
}
