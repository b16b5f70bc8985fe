#include <memory>

#include "support/lambert_w.hpp"
#include "support/slopes.hpp"

namespace {

/// `factor * a * b`, where `b` holds integers, with a straight-through gradient for `a`.
struct Scaled {
  static constexpr auto name = "scaled";
  double factor;

  [[nodiscard]] auto forward(const auto& a, const auto& b) const {
    return round(factor * a * cast<double>(b));
  }
  [[nodiscard]] auto backward(const auto& gradient, const auto& /*output*/, const auto& /*a*/,
                              const auto& b) const {
    return std::pair(factor * gradient * cast<double>(b), no_gradient);
  }
};

struct WrongSizes {
  static constexpr auto name = "wrong_sizes";
  static Flat forward(const Flat& x) { return x; }
  static Flat backward(const Flat& gradient, const Flat& /*output*/, const Flat& /*x*/) {
    return tile<0>(gradient, 2);
  }
};

struct Raw {
  static constexpr auto name = "raw";
  static Doubles<> forward(const Doubles<>& x) { return 2 * x; }
  static Doubles<> backward(const Doubles<>& gradient, const Doubles<>& /*output*/,
                            const Doubles<>& /*x*/) {
    return scalar(2 * gradient.item());
  }
};

/// Notes how many copies of its token live when its turn comes.
struct Probe {
  static constexpr auto name = "probe";
  std::shared_ptr<std::vector<long>> token;

  static Doubles<> forward(const Doubles<>& x) { return x; }
  [[nodiscard]] Doubles<> backward(const Doubles<>& gradient, const Doubles<>& /*output*/,
                                   const Doubles<>& /*x*/) const {
    token->push_back(token.use_count());
    return gradient;
  }
};

}  // namespace

TEST_CASE("a custom op has first and second derivatives from its own rule") {
  const auto x = vector_of({0.5, 1.0, 7.0});
  const auto w = custom_op(LambertW{}, x);
  check_close(w * exp(w), doubles(x), 1e-14);
  CHECK_SLOPES(custom_op(LambertW{}, a * a), x);
}

TEST_CASE("a custom op has settings, several inputs, and inputs without gradients") {
  const auto f = [](const auto& a) { return sum(custom_op(Scaled{0.5}, a, vector_of({2, 6}))); };
  const auto [value, gradient] = value_and_grad(f, vector_of({1.2, 1.1}));
  CHECK(value.item() == 4);
  check_close(gradient, {1, 3}, 0);
}

TEST_CASE("a custom gradient of the wrong sizes is refused by name") {
  const auto f = [](const Flat& x) { return sum(custom_op(WrongSizes{}, x)); };
  CHECK_FAILS(ShapeError,
              "wrong_sizes: input 0 has sizes [2], but backward gave it a gradient of [4]",
              grad(f, ones<double, Shape<dynamic>>(2)));
}

TEST_CASE("a backward on raw numbers serves grad, and is refused where it would give zeros") {
  const auto f = [](const Doubles<>& x) { return custom_op(Raw{}, x); };
  CHECK(grad(f, scalar(1.0)).item() == 2);
  CHECK_FAILS(ValueError, "raw: jvp and higher derivatives need", jvp(f, scalar(1.0), scalar(1.0)));
}

TEST_CASE("the tape frees each op as it unwinds past it") {
  const auto token = std::make_shared<std::vector<long>>();
  const auto chain = [&](Doubles<> x) {
    for (int i = 0; i < 3; ++i) x = custom_op(Probe{token}, x);
    return x;
  };
  CHECK(grad(chain, scalar(1.0)).item() == 1);
  CHECK(*token == std::vector<long>{4, 3, 2});
  CHECK(token.use_count() == 1);
}

namespace {

/// `3 x^2`, with a gradient that is computed on the host.
struct ThreeSquares {
  static constexpr auto name = "three_squares";
  static Floats<> forward(const Floats<>& x) { return 3 * x * x; }
  static Floats<> backward(const Floats<>& gradient, const Floats<>& /*y*/, const Floats<>& x) {
    return scalar(6 * gradient.item() * x.item());
  }
};

struct Cubed {
  static constexpr auto name = "cubed";
  static Floats<> forward(const Floats<>& x) { return x * x * x; }
  static Floats<> backward(const Floats<>& gradient, const Floats<>& /*y*/, const Floats<>& x) {
    return gradient * custom_op(ThreeSquares{}, x);
  }
};

}  // namespace

TEST_CASE("an op with no tangent stops jvp only if that is needed, and not hvp of one around it") {
  const auto x = scalar(2.0F);
  const auto one = scalar(1.0F);
  const auto fixed = [](const Floats<>& at) {
    return at * stop_gradient(custom_op(ThreeSquares{}, at));
  };
  check_close(jvp(fixed, x, one).tangent, {12});
  CHECK_FAILS(ValueError, "three_squares: jvp and higher derivatives need",
              jvp([](const Floats<>& at) { return at * custom_op(ThreeSquares{}, at); }, x, one));
  check_close(hvp([](const Floats<>& at) { return custom_op(Cubed{}, at); }, x, one), {12});
}
