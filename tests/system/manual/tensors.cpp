#include <mutex>

#include "surroundings.hpp"

namespace manual::tensors_page {
namespace {

TEST_CASE("tensors: making and printing") {
  const Printed printed;
  // [tensors-making]
  const auto a = constant<float, Shape<2, 2>>({1, 2, 3, 4});
  const auto b = constant<float, Shape<batch, 2>>(std::vector<float>{1, 2, 3, 4});  // 2 rows
  const auto c = zeros<float, Shape<batch, 3>>(32);                                 // also ones
  const auto d = fill<float, Shape<dynamic>>(0.5F, 10);
  fmt::print("{:.1f}\n", a * scalar(2.0F));  // [[2.0, 4.0], [6.0, 8.0]]
  // [/tensors-making]
  CHECK(printed.finish() == "[[2.0, 4.0], [6.0, 8.0]]\n");
  CHECK(b.dim(0) == 2);
  CHECK(c.dim(0) == 32);
  check_close(d, std::vector(10, 0.5));
}

TEST_CASE("tensors: a variable") {
  // [tensors-variable]
  Variable total(scalar(0.0F));
  const auto counts = Variable<float, Shape<batch>>::zeroed(4);
  total.assign_add(scalar(1.0F));  // also assign and assign_sub
  {
    const std::scoped_lock lock(total);
    total.assign(total.read_value() * 2);
  }
  // [/tensors-variable]
  CHECK(total.read_value().item() == 2);
  check_close(counts.read_value(), {0, 0, 0, 0});
}

TEST_CASE("tensors: run-time dtypes") {
  // [tensors-any]
  const AnyTensor any = ones<float, Shape<2, 3>>();
  const auto typed = any.as<Tensor<float, Shape<batch, 3>>>();
  const std::size_t bytes = visit<FloatTypes>(
      []<class T>(const TensorData<T>& data) { return data.values().size_bytes(); }, any);  // 24
  // [/tensors-any]
  CHECK(typed.dim(0) == 2);
  CHECK(bytes == 24);
}

TEST_CASE("tensors: bytes") {
  // [tensors-bytes]
  const TensorData<std::string> words({2}, {"a", "bc"});
  const std::vector<std::byte> encoded = words.encode();
  const auto back = TensorData<std::string>::decode({2}, encoded).to_tensor<Shape<2>>();
  // [/tensors-bytes]
  CHECK(encoded.size() == 2 * 8 + (1 + 1) + (1 + 2));
  CHECK(back.at(1) == "bc");
}

}  // namespace
}  // namespace manual::tensors_page
