#include "support/test.hpp"

namespace manual::errors_page {
namespace {

// [errors-requires]
template <class A, class B>
concept Subtractable = requires(A a, B b) { a - b; };

static_assert(Subtractable<Tensor<float, Shape<5, 3>>, Tensor<float, Shape<3>>>);
static_assert(!Subtractable<Tensor<float, Shape<5, 1>>, Tensor<float, Shape<5>>>);
// [/errors-requires]

TEST_CASE("errors: a message at run time") {
  const auto a = zeros<float, Shape<32, dynamic>>(784);
  CHECK_FAILS(ShapeError, "matmul: inner sizes differ: [32, 784] x [500, 10]",
              matmul(a, Floats<500, 10>()));
}

}  // namespace
}  // namespace manual::errors_page
