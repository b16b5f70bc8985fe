#include <memory>

#include "support/test.hpp"

namespace {

/// Takes a pair through every structural op, and gives it back swapped.
template <class T>
Tensor<T, Shape<2>> rearrange(const Tensor<T, Shape<2>>& pair) {
  auto rows = broadcast_to<Shape<dynamic, 2>>(pair, 1);
  append(rows, expand_dims<0>(gather(pair, vector_of({1, 0}))));
  assign_slice(rows, 0, slice<0>(rows, 1, 1));
  const auto flat = reshape<Shape<8>>(transpose(concat<0>(rows, rows)));
  return where(vector_of({true, false}), slice<0, 0, 2>(flat), slice<0, 4, 2>(flat));
}

constexpr auto add = [](auto a, auto b) -> decltype(a + b) { return a + b; };

}  // namespace

TEST_CASE("string tensors are rearranged and compared") {
  const std::string long_word(100, 'x');
  const auto words = vector_of<std::string>({"a", long_word});
  CHECK(rearrange(words).to_vector() == std::vector<std::string>{long_word, "a"});
  CHECK((words == scalar("a")).to_vector() == std::vector{true, false});
  CHECK((words != scalar("a")).to_vector() == std::vector{false, true});
}

TEST_CASE("bool tensors are rearranged and combined") {
  const auto flags = vector_of({true, false});
  CHECK(rearrange(flags).to_vector() == std::vector{false, true});
  CHECK((flags || rearrange(flags)).to_vector() == std::vector{true, true});
  CHECK((!flags && true).to_vector() == std::vector{false, true});
  STATIC_REQUIRE(!accepts<Tensor<bool, Shape<2>>, Tensor<bool, Shape<2>>>(add));
}

TEST_CASE("a Variant holds any copyable value, and lets go of it") {
  const auto shared = std::make_shared<int>(5);
  {
    const auto items = rearrange(vector_of({Variant(shared), Variant(std::string("text"))}));
    CHECK(items.at(0).get<std::string>() == "text");
    CHECK(*items.at(1).get<std::shared_ptr<int>>() == 5);
    CHECK(items.at(0).get_if<int>() == nullptr);
    CHECK_FAILS(ValueError, "another type", items.at(0).get<int>());
    CHECK(text(concat<0>(items, zeros<Variant, Shape<1>>())) == "[<variant>, <variant>, <empty>]");
  }
  CHECK(shared.use_count() == 1);
  STATIC_REQUIRE(!accepts<Tensor<Variant, Shape<2>>, Tensor<Variant, Shape<2>>>(add));
}

TEST_CASE("a ResourceHandle names a variable") {
  const Variable count(scalar(1));
  const Variable<float, Shape<batch>> weights;
  const auto handles =
      rearrange(vector_of({ResourceHandle(count, "count"), ResourceHandle(weights)}));
  CHECK(text(handles) == "[<resource float32>, <resource count>]");
  const ResourceHandle handle = handles.at(1);
  handle.variable<int, Shape<>>().assign_add(scalar(2));
  CHECK(count.read_value().item() == 3);
  CHECK((handle == ResourceHandle(count) && handle != handles.at(0)));

  CHECK_FAILS(ValueError, "'count': the variable holds int32, not float32",
              handle.variable<float, Shape<>>());
  CHECK_FAILS(ShapeError, "has shape [?], not [0]", handles.at(0).variable<float, Shape<0>>());
  CHECK_FAILS(ValueError, "names no variable", ResourceHandle().variable<int, Shape<>>());
  STATIC_REQUIRE(!accepts<Tensor<ResourceHandle, Shape<>>, Tensor<ResourceHandle, Shape<>>>(add));
}

TEMPLATE_TEST_CASE("float16 and bfloat16 compute in float", "", float16, bfloat16) {
  const auto x = vector_of<TestType>({1.5F, -2});
  check_close(rearrange(x) * x + 0.5F, {-2.5, -2.5}, 0);
  CHECK((scalar<TestType>(0.1F) == 0.1F).item());
  check_close(mean(ones<TestType, Shape<100'000>>()), {1}, 0);
  check_close(matmul(ones<TestType, Shape<1, 4096>>(), ones<TestType, Shape<4096, 1>>()), {4096},
              0);
  check_close(grad([](const auto& t) { return sum(t * t); }, x), {3, -4}, 0);
}

TEST_CASE("complex tensors do arithmetic") {
  using Complex = std::complex<double>;
  const auto z = vector_of<Complex>({{1, 2}, {0, 1}});
  CHECK((z * z + Complex(0, 1)).to_vector() == std::vector<Complex>{{-3, 5}, {-1, 1}});
  CHECK(mean(2 * z).item() == Complex(1, 3));
  CHECK(matmul(expand_dims<0>(z), expand_dims<1>(rearrange(z))).item() == Complex(-4, 2));
  CHECK(std::abs(exp(z * std::numbers::pi).at(1) + 1.0) < 1e-15);
}

TEST_CASE("a complex gradient is conjugated, as in TensorFlow") {
  using Complex = std::complex<double>;
  // Re(z^2) = x^2 - y^2 has the slopes 2x and -2y.
  const auto z = constant<Complex, Shape<1, 1>>({{3, 4}});
  const auto slope = [&](auto f) {
    return grad([&](const auto& t) { return sum(cast<double>(f(t))); }, z).item();
  };
  CHECK(slope([](const auto& t) { return t * t; }) == Complex(6, -8));
  CHECK(slope([](const auto& t) { return matmul(t, t); }) == Complex(6, -8));
  CHECK(std::abs(slope([](const auto& t) { return prod(concat<0>(t, t)); }) - Complex(6, -8)) <
        1e-14);
  CHECK(std::abs(slope([](const auto& t) { return pow(t, 2); }) - Complex(6, -8)) < 1e-14);
}
