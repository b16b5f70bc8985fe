// Models as vectors.

#include <sstream>
#include <tfdsl/array.hpp>

#include "support/test.hpp"

namespace {

struct Mixed {
  Doubles<2> pair = vector_of({1.0, 2.0});
  State<Tensor<int, Shape<>>> count = scalar(7);
  Frozen<Doubles<>> fixed{scalar(5.0)};
  Variable<double, Shape<>> shared{scalar(3.0)};
  TFDSL_FIELDS(Mixed, pair, count, fixed, shared);
};

}  // namespace

TEST_CASE("ravel and unravel take the trainable tensors in order") {
  const Mixed model;
  check_close(ravel(model), {1, 2, 3});
  CHECK(text(unravel(vector_of({4.0, 5.0, 6.0}), model)) ==
        "{pair: [4, 5], count: 7, fixed: 5, shared: 6}");
  CHECK(text(zeros_like(model)) == "{pair: [0, 0], count: 0, fixed: 0, shared: 0}");
  CHECK(text(model) == "{pair: [1, 2], count: 7, fixed: 5, shared: 3}");
  CHECK(ravel(std::vector<Floats<2>>()).size() == 0);
  CHECK_FAILS(ShapeError, "the model has 3 trainable numbers, but the vector 2",
              unravel(model.pair, model));
  STATIC_REQUIRE(!WeightsShareDtypeAndDevice<std::pair<Floats<>, Doubles<>>>);
}

TEST_CASE("the Hessian and Jacobian of a model are in the order of ravel") {
  const auto f = [](const Mixed& m) {
    return m.pair[0] * square(m.pair[1]) * m.shared.read_value() * *m.fixed;
  };
  const auto second = hessian(f, Mixed());
  CHECK(second.dims() == std::array<Index, 2>{3, 3});
  check_close(second, {0, 60, 20, 60, 30, 20, 20, 20, 0});
  check_close(jacobian([](const Mixed& m) { return m.pair * m.shared.read_value(); }, Mixed()),
              {3, 0, 1, 0, 3, 2});
  auto a = scalar(2.0);
  auto b = scalar(3.0);
  const auto product = [](const auto& both) { return get<0>(both) * get<1>(both); };
  check_close(hessian(product, std::tie(a, b)), {0, 1, 1, 0});
}

TEST_CASE("models add and scale in their trainable tensors, with gradients") {
  Mixed model;
  const auto cell = model.shared;
  CHECK(text(-(2 * model + model * 4 - model / 0.5)) ==
        "{pair: [-4, -8], count: 7, fixed: 5, shared: -12}");
  model += model;
  model *= 0.25;
  CHECK(cell.read_value().item() == 1.5);
  std::ostringstream out;
  out << std::as_const(model);
  CHECK(out.str() == "{pair: [0.5, 1], count: 7, fixed: 5, shared: 1.5}");
  CHECK(fmt::format("{:.1f}", nn::LayerNorm<float, 1>()) == "{weight: [1.0], bias: [0.0]}");
  using Two = std::array<Floats<dynamic>, 2>;
  const Two two{ones<float, Shape<dynamic>>(1), zeros<float, Shape<dynamic>>(1)};
  check_close(ravel(grad([](const Two& m) { return sum(ravel(m + 2 * m)); }, two)), {3, 3});
  CHECK_FAILS(ShapeError, "add: field '0' has sizes [1] in one model and [0] in the other",
              two + Two());
}
