#include "surroundings.hpp"

namespace manual::dtypes_page {
namespace {

TEST_CASE("dtypes: a constraint") {
  // [dtypes-constraint]
  const auto halve = []<OneOf<Delete<bfloat16, FloatTypes>> T, class S>(const Tensor<T, S>& x) {
    return x / 2;
  };
  // [/dtypes-constraint]
  CHECK(halve(scalar(3.0F)).item() == 1.5F);
  CHECK(!accepts<Tensor<bfloat16, Shape<>>>(halve));
}

TEST_CASE("dtypes: a list") {
  const Printed printed;
  // [dtypes-list]
  const auto list = make_list(2.5, std::string("three")).prepend(1);
  const auto& [one, two, three] = list;
  const auto sizes = list.map([](const auto& item) { return sizeof(item); });
  fmt::print("{} {}\n", list, get<1>(list));  // (1, 2.5, three) 2.5
  // [/dtypes-list]
  CHECK(printed.finish() == "(1, 2.5, three) 2.5\n");
  CHECK(three == "three");
  CHECK(get<1>(sizes) == sizeof(double));
}

}  // namespace
}  // namespace manual::dtypes_page
