#include "support/test.hpp"

namespace {

using Number = Doubles<>;

Number power(const Number& x, int exponent) {
  return exponent == 0 ? scalar(1.0) : x * power(x, exponent - 1);
}

bool is_lazy(const TypedTensor auto& x) {
  const auto& value = detail::Access::value(x);
  return value.is_deferred() && static_cast<detail::Deferred&>(*value.buffer).dense == nullptr;
}

struct Line {
  Number slope = scalar(2.0);
  Number unused;
  TFDSL_FIELDS(Line, slope, unused);
};

}  // namespace

TEST_CASE("branches, loops and recursion are differentiated") {
  const auto f = [](Number x) {
    while (x.item() < 10) x = x * x;
    return x.item() > 20 ? power(x, 2) : -x;
  };
  const auto [value, slope] = value_and_grad(f, scalar(3.0));
  CHECK((value.item() == 6561 && slope.item() == 8 * 2187));
  CHECK(grad(f, scalar(4.0)).item() == -8);
}

TEST_CASE("what a function captures is constant, even if it shares the argument's storage") {
  const auto x = scalar(3.0);
  CHECK(grad([&](const Number& t) { return t * x; }, x).item() == 3);
  CHECK(grad([&](const Number&) { return x * x; }, x).item() == 0);
  CHECK(grad([](const Number& t) { return t; }, x).item() == 1);
}

TEST_CASE("nothing is recorded outside grad") {
  const auto [value, slope] = value_and_grad([](const Number& t) { return tanh(t); }, scalar(1.0));
  const auto later = tanh(value * slope);
  CHECK(!detail::Access::value(later).node);
}

TEST_CASE("a tensor that escapes becomes a constant, after a throw too") {
  for (const bool throws : {false, true}) {
    Number escaped;
    const auto f = [&](const Number& t) {
      escaped = t * t;
      if (throws) throw ValueError("from the loss");
      return escaped;
    };
    CHECK(message_of<ValueError>([&] { grad(f, scalar(3.0)); }).empty() == !throws);
    CHECK(grad([&](const Number& t) { return t * escaped; }, scalar(3.0)).item() == 9);
    CHECK(grad([&](const Number& t) { return t * escaped; }, escaped).item() == 9);
    escaped.mutate([](auto values) { values[0] = 0; });
  }
}

TEST_CASE("nested gradients do not confuse their arguments") {
  // Siskind and Pearlmutter's example: d/dx (x * d/dy (x + y)) is 1, not 2.
  const auto outer = [](const Number& x) {
    return x * grad([&](const Number& y) { return x + y; }, scalar(1.0));
  };
  CHECK(grad(outer, scalar(1.0)).item() == 1);

  // d/dy (x y^2) at y = x is 2 x^2.
  const auto both = [](const Number& x) {
    return grad([&](const Number& y) { return x * y * y; }, x);
  };
  CHECK(grad(both, scalar(3.0)).item() == 12);
}

TEST_CASE("what escapes an inner grad stays on the outer tape") {
  const auto outer = [](const Number& x) {
    Number escaped;
    const auto inner = value_and_grad([&](const Number& y) { return escaped = y * y; }, x);
    return escaped + inner.value;
  };
  CHECK(grad(outer, scalar(3.0)).item() == 12);
}

TEST_CASE("a tracked tensor used on another thread throws") {
  std::string message;
  const auto f = [&](const Number& t) {
    std::thread([&] { message = message_of<ValueError>([&] { return t * t; }); }).join();
    return t * t;
  };
  CHECK(grad(f, scalar(3.0)).item() == 6);
  CHECK(message.find("used on another thread") != std::string::npos);
}

TEST_CASE("a tracked tensor cannot be written through a span") {
  const auto f = [](Number t) {
    t.mutate([](auto values) { values[0] = 0; });
    return t;
  };
  CHECK_FAILS(ValueError, "mutate: the tensor is being differentiated", grad(f, scalar(1.0)));
}

TEST_CASE("the tape keeps what it needs when an rvalue's buffer is reused") {
  const auto f = [](const Number& t) { return -exp(sin(t + 1) * 2); };
  check_close(grad(f, scalar(0.0)), {-std::exp(2 * std::sin(1.0)) * 2 * std::cos(1.0)}, 1e-14);
}

TEST_CASE("a tape of 100,000 steps unwinds without recursion") {
  const auto f = [](Number x) {
    for (int i = 0; i < 100'000; ++i) x = x + 1;
    return x;
  };
  CHECK(grad(f, scalar(0.0)).item() == 1);
}

TEST_CASE("a gradient has the model's type, and a lazy zero where the loss does not reach") {
  const auto gradients = grad([](const Line& m) { return m.slope * m.slope; }, Line());
  CHECK((has_type<Line>(gradients) && is_lazy(gradients.unused)));
  CHECK((gradients.slope.item() == 4 && gradients.unused.item() == 0));
}

TEST_CASE("a gradient of gathered rows is sparse until it is read") {
  const auto f = [](const auto& table) {
    return sum(gather(table, vector_of({1, 1}))) + 3 * sum(gather(table, scalar(2)));
  };
  auto gradient = grad(f, Floats<4, 2>());
  CHECK(is_lazy(gradient));
  const auto copy = gradient;
  gradient.mutate([](auto values) { values[0] = 7; });
  check_close(copy, {0, 0, 2, 2, 3, 3, 0, 0});
  check_close(gradient, {7, 0, 2, 2, 3, 3, 0, 0});
  check_close(grad([&](const auto& t) { return f(t) + sum(t); }, copy), {1, 1, 3, 3, 4, 4, 1, 1});
}

TEST_CASE("making gradients runs no initializer and aliases no variable") {
  static int made = 0;
  struct Counted {
    Variable<double, Shape<>> weight{scalar(3.0 + 0 * made++)};
    TFDSL_FIELDS(Counted, weight);
  };
  const Counted model;
  auto gradients = grad([](const Counted& m) { return square(m.weight.read_value()); }, model);
  CHECK((made == 1 && gradients.weight.read_value().item() == 6));
  gradients.weight.assign(scalar(0.0));
  CHECK(model.weight.read_value().item() == 3);
}

TEST_CASE("a tie is differentiated as a tuple") {
  auto a = scalar(2.0);
  Line line;
  const auto f = [](const std::tuple<Number&, Line&>& both) {
    return std::get<0>(both) * square(std::get<1>(both).slope);
  };
  const auto [da, dline] = grad(f, std::tie(a, line));
  CHECK((da.item() == 4 && dline.slope.item() == 8 && a.item() == 2));
}

TEST_CASE("the rules of grad are visible to requires") {
  constexpr auto differentiate = [](auto f, auto x) -> decltype(grad(f, x)) { return grad(f, x); };
  const auto total = [](const auto& t) { return sum(t); };
  const auto same = [](const auto& t) { return t; };
  STATIC_REQUIRE(accepts<decltype(total), Floats<3>>(differentiate));
  STATIC_REQUIRE(!accepts<decltype(same), Floats<3>>(differentiate));
  STATIC_REQUIRE(!accepts<decltype(total), Tensor<int, Shape<3>>>(differentiate));
  STATIC_REQUIRE(!accepts<decltype(total), std::string>(differentiate));
}

TEST_CASE("an op needs a gradient or an explicit none") {
  struct Silent {};
  struct Explicit {
    using Gradient [[maybe_unused]] = detail::None;
  };
  STATIC_REQUIRE(!detail::Operation<Silent> && detail::Operation<Explicit>);
  STATIC_REQUIRE(detail::Operation<detail::MatMul<float, Cpu>>);
}

TEST_CASE("a variable that escapes, or is frozen on the way, is a constant") {
  using Cell = Variable<double, Shape<>>;
  Cell escaped;
  const auto f = [&](const Cell& v) {
    escaped = v;
    return v.read_value() * 2 + Frozen(v)->read_value();
  };
  CHECK(grad(f, Cell(scalar(3.0))).read_value().item() == 2);
  CHECK(escaped.read_value().item() == 3);
}

TEST_CASE("a function that changes the structure of a tie is refused") {
  std::vector<Number> layers(1);
  const auto f = [](const auto& tied) { return std::get<0>(tied).emplace_back(); };
  CHECK_FAILS(ValueError, "added, removed or moved fields", grad(f, std::tie(layers)));
}
