// What test_gdb_printer.py looks at.

#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

namespace {

constexpr struct Batch : NamedDim {
} batch;

struct Exhibits {
  Tensor<float, Shape<batch, 2>> matrix = constant<float, Shape<batch, 2>>({1, 2.5F, -3, 0.1F});
  Tensor<int, Shape<dynamic>> long_vector = range<int>(0, 1000);
  Tensor<bfloat16, Shape<>> half = scalar(bfloat16(1.5F));
  Tensor<std::complex<double>, Shape<>> number = scalar(std::complex(1.0, -2.0));
  Tensor<std::string, Shape<1>> words = fill<std::string, Shape<1>>("hello");
  Tensor<float, Shape<batch, 3>> empty;
  Variable<double, Shape<2>> variable{ones<double, Shape<2>>()};
  AnyTensor flags = constant<bool, Shape<2>>({true, false});
};

[[gnu::noinline]] int look_here(Index size) { return size == 4 ? 0 : 1; }

}  // namespace

int main() try {
  const Exhibits exhibits;
  const auto& by_reference = exhibits.matrix;
  return look_here(by_reference.size());
} catch (const std::exception&) {
  return 1;
}
