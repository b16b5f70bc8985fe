#include "support/test.hpp"

namespace manual::shapes_page {
namespace {

namespace declaring {

// clang-format off
// [shapes-naming]
inline constexpr struct Batch : NamedDim {} batch;  // at namespace scope
// [/shapes-naming]
// clang-format on

TEST_CASE("shapes: a name is sized at run time") {
  CHECK(zeros<float, Shape<batch, 3>>(32).dim(0) == 32);
}

}  // namespace declaring

TEST_CASE("shapes: generic code") {
  // [shapes-generic]
  const auto gram = []<auto Rows, auto Columns>(const Tensor<float, Shape<Rows, Columns>>& x) {
    return matmul(transpose(x), x);  // Shape<Columns, Columns>
  };
  // [/shapes-generic]
  CHECK(has_type<Floats<2, 2>>(gram(ones<float, Shape<3UL, 2UL>>())));
}

TEST_CASE("shapes: merging and splitting") {
  // [shapes-merging]
  const auto x = zeros<float, Shape<batch, steps, 128>>(16, 64);
  const auto heads = split_axis<2, 4, 32>(x);               // (batch, steps, 4, 32)
  const auto rows = merge_axes<0>(x);                       // (merged<batch, steps>, 128)
  const auto back = split_axis<0, batch, steps>(rows, 16);  // <0, steps, batch> does not compile
  // [/shapes-merging]
  CHECK(has_type<Floats<batch, steps, 4, 32>>(heads));
  CHECK(has_type<Floats<merged<batch, steps>, 128>>(rows));
  CHECK(back.dim(1) == 64);
}

}  // namespace
}  // namespace manual::shapes_page
