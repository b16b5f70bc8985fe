#include "runner.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is an operator
#define INFIX(symbol) [](auto a, auto b) { return std::move(a) symbol std::move(b); }

namespace conformance {

void add_binary_ops() {
  using F = F32<2>;
  using D = F64<2>;
  using I = I32<2>;
  using L = I64<2>;
  using C = C64<2>;
  using Z = C128<2>;
  add_pairs<F, D, I, L, C, F16<2>, BF16<2>>("AddV2", "", INFIX(+));
  add_pairs<F, I>("Sub", "", INFIX(-));
  add_pairs<F, D, I, C, Z, F16<2>, BF16<2>>("Mul", "", INFIX(*));
  add_pairs<F, D, C, Z, F16<2>, BF16<2>>("RealDiv", "", INFIX(/));
  add_pairs<F, I, L>("FloorDiv", "", OP(floor_div));
  add_pairs<F, I, L>("FloorMod", "", OP(floor_mod));
  add_pairs<F, D, I, C, Z, F16<2>, BF16<2>>("Pow", "", OP(pow));
  add_pairs<F, I>("Maximum", "", OP(maximum));
  add_pairs<F>("Minimum", "", OP(minimum));
  add_pairs<F, C64<1>>("SquaredDifference", "", OP(squared_difference));
  add_pairs<F>("Atan2", "", OP(atan2));
  add_pairs<F32<1>, F64<1>>("Complex", "", OP(complex));

  add_pairs<F, I, Bool<2>, Text<1>>("Equal", "", INFIX(==));
  add_pairs<F>("NotEqual", "", INFIX(!=));
  add_pairs<F, L>("Less", "", INFIX(<));
  add_pairs<F>("LessEqual", "", INFIX(<=));
  add_pairs<F>("Greater", "", INFIX(>));
  add_pairs<F>("GreaterEqual", "", INFIX(>=));
  add_pairs<Bool<2>>("LogicalAnd", "", INFIX(&&));
  add_pairs<Bool<2>>("LogicalOr", "", INFIX(||));

  add<Text<2>, Text<1>>("Equal", "", INFIX(==));
  add<F32<3>, F32<1>>("AddV2", "", INFIX(+));
  add<F32<0>, F32<2>>("AddV2", "", INFIX(+));
  add<F32<1>, F32<3>>("Sub", "", INFIX(-));
  add<F32<2>, F32<0>>("Mul", "", INFIX(*));
  add<F32<4>, F32<3>>("Mul", "", INFIX(*));
  add<F32<0>, F32<1>>("RealDiv", "", INFIX(/));
  add<F32<1>, F32<0>>("Maximum", "", OP(maximum));
  add<F32<1>, F32<0>>("Pow", "", OP(pow));

  add<Bool<2>, F, F>("SelectV2", "", OP(where));
  add<Bool<1>, F, F32<0>>("SelectV2", "", OP(where));
  add<Bool<0>, I32<1>, I32<1>>("SelectV2", "", OP(where));
  add<F32<1>, F32<0>, F32<0>>("ClipByValue", "", OP(clip_by_value));
  add<F32<1>, F32<1>, F32<1>>("ClipByValue", "", OP(clip_by_value));
  add<I32<1>, I32<0>, I32<0>>("ClipByValue", "", OP(clip_by_value));
  add<C64<1>, C64<0>, C64<0>>("ClipByValue", "", OP(clip_by_value));
  add<F32<1>, F32<1>, F32<1>>("AddN", "", OP(add_n));
  add<I32<1>, I32<1>>("AddN", "", OP(add_n));
  add<F32<2>, F32<1>>("BiasAdd", "", OP(bias_add));
  add<F32<4>, F32<1>>("BiasAdd", "", OP(bias_add));
}

}  // namespace conformance
