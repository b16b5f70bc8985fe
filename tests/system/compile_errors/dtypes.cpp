// Mistakes with dtypes and devices.

#include "prelude.hpp"

auto mixed_operands(const Floats<3>& a, const Doubles<3>& b) {
#ifdef MIXED_OPERANDS  // DtypesMustMatch<float, double>
  return sum(a + b).item();
#else
  return sum(a + cast<float>(b)).item();
#endif
}

auto double_literal(const Floats<3>& x) {
#ifdef DOUBLE_LITERAL  // NumberMustNotWidenDtype<double, float>
  return x * 0.5;
#else
  return x * 0.5F;
#endif
}

auto fraction_of_integers(const Ints<3>& x) {
#ifdef FRACTION_OF_INTEGERS  // NumberMustNotWidenDtype<float, int>
  return x - 0.5F;
#else
  return cast<float>(x) - 0.5F;
#endif
}

auto integer_sqrt(const Ints<3>& x) {
#ifdef INTEGER_SQRT  // is_one_of; Tensor<int; TypeList<float, double
  return sqrt(x);
#else
  return sqrt(cast<float>(x));
#endif
}

auto integer_division(const Ints<3>& x) {
#ifdef INTEGER_DIVISION  // DtypeMustBeOneOf<int, TypeList<float
  return x / 255;
#else
  return cast<float>(x) / 255;
#endif
}

auto arithmetic_on_a_mask(const Floats<3>& x) {
#ifdef ARITHMETIC_ON_A_MASK  // DtypesMustMatch<float, bool>
  return x * (x > 0);
#else
  return x * cast<float>(x > 0);
#endif
}

auto sum_of_bools(const Ints<3>& a, const Ints<3>& b) {
#ifdef SUM_OF_BOOLS  // OneOf<; bool
  return sum(a == b);
#else
  return sum(cast<int>(a == b));
#endif
}

auto labels_of_another_width(const Floats<batch, 3>& logits, const Ints<batch>& labels) {
#ifdef LABELS_OF_ANOTHER_WIDTH  // DtypesMustMatch<long; int>
  return argmax(logits) == labels;
#else
  return argmax(logits) == cast<std::int64_t>(labels);
#endif
}

auto order_of_complex_numbers(const Tensor<std::complex<float>, Shape<3>>& z) {
#ifdef ORDER_OF_COMPLEX_NUMBERS  // DtypeMustBeOneOf<complex<float>
  return z < z;
#else
  return z == z;
#endif
}

auto adding_strings(const Tensor<std::string, Shape<3>>& words) {
#ifdef ADDING_STRINGS  // DtypeMustBeOneOf<; string
  return words + words;
#else
  return concat<0>(words, words);
#endif
}

auto adding_variants(const Tensor<Variant, Shape<3>>& items) {
#ifdef ADDING_VARIANTS  // DtypeMustBeOneOf<Variant
  return items + items;
#else
  return reshape<Shape<3, 1>>(items);
#endif
}

auto half_times_float(const Tensor<float16, Shape<3>>& a, const Floats<3>& b) {
#ifdef HALF_TIMES_FLOAT  // DtypesMustMatch<float16, float>
  return a * b;
#else
  return cast<float>(a) * b;
#endif
}

auto mixed_matmul(const Floats<2, 3>& a, const Doubles<3, 4>& b) {
#ifdef MIXED_MATMUL  // SameDtype<; float; double
  return matmul(a, b);
#else
  return matmul(a, cast<float>(b));
#endif
}

auto bytes_into_a_layer(const Net& net, const Tensor<std::uint8_t, Shape<batch, 8>>& pixels) {
#ifdef BYTES_INTO_A_LAYER  // SameDtype<; unsigned char; float
  return net.layer(pixels);
#else
  return net.layer(cast<float>(pixels));
#endif
}

auto float_labels(const Floats<batch, 3>& logits, const Floats<batch>& labels) {
#ifdef FLOAT_LABELS  // OneOf<; float
  return sparse_softmax_cross_entropy(logits, labels);
#else
  return sparse_softmax_cross_entropy(logits, cast<int>(labels));
#endif
}

auto where_without_a_condition(const Floats<3>& x) {
#ifdef WHERE_WITHOUT_A_CONDITION  // DtypeMustBeOneOf<float, TypeList<bool>>
  return sum(where(x, x, 0)).item();
#else
  return sum(where(x > 0, x, 0)).item();
#endif
}

void tensor_of_char() {
#ifdef TENSOR_OF_CHAR  // TensorType; char
  using Text = Tensor<char, Shape<3>>;
#else
  const Tensor<std::int8_t, Shape<3>> text;
#endif
}

auto list_of_a_pointer() {
#ifdef LIST_OF_A_POINTER  // TensorType; void*
  using Allowed = TypeList<float, void*>;
#else
  return TypeList<float, double>();
#endif
}

auto double_literal_inside_fuse(const Floats<3>& x) {
#ifdef DOUBLE_LITERAL_INSIDE_FUSE  // NumberMustNotWidenDtype<double, float>
  return fuse([](auto t) { return 0.5 * tanh(t); }, x);
#else
  return fuse([](auto t) { return 0.5F * tanh(t); }, x);
#endif
}

auto tensor_captured_by_fuse(const Floats<3>& x, const Floats<3>& y) {
#ifdef TENSOR_CAPTURED_BY_FUSE  // TensorMustBePassedToFuse<Tensor<float, Shape<3>
  return fuse([&](auto t) { return t * y; }, x);
#else
  return fuse([](auto t, auto u) { return t * u; }, x, y);
#endif
}

auto mixed_operands_of_fuse(const Floats<3>& x, const Doubles<3>& y) {
#ifdef MIXED_OPERANDS_OF_FUSE  // DtypesMustMatch<float, double>
  return fuse([](auto t, auto u) { return t * u; }, x, y);
#else
  return fuse([](auto t, auto u) { return t * u; }, x, cast<float>(y));
#endif
}

auto mixed_devices(const Floats<3>& a, [[maybe_unused]] const OnGpu<3>& b) {
#ifdef MIXED_DEVICES  // DevicesMustMatch<Cpu, Cuda>
  return a + b;
#else
  return a + a;
#endif
}

auto mixed_devices_in_matmul(const Floats<3, 3>& a, [[maybe_unused]] const OnGpu<3, 3>& b) {
#ifdef MIXED_DEVICES_IN_MATMUL  // SameDevice<; Cpu; Cuda
  return matmul(a, b);
#else
  return matmul(a, a);
#endif
}

auto layer_on_another_device(const Net& net, [[maybe_unused]] const OnGpu<batch, 8>& x) {
#ifdef LAYER_ON_ANOTHER_DEVICE  // SameDevice<; Cpu; Cuda
  return net.layer(x);
#else
  return net.layer(Floats<batch, 8>());
#endif
}
