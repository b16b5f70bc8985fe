#include "runner.hpp"

namespace conformance {
namespace {

template <class From, class To>
void add_cast() {
  add<Of<From, 1>>("Cast", fmt::format(R"("DstT":"{}")", data_type<To>), OP(cast<To>));
}

void add_casts() {
  add_cast<float, std::int32_t>();
  add_cast<float, bool>();
  add_cast<float, double>();
  add_cast<float, float16>();
  add_cast<float, bfloat16>();
  add_cast<float, std::complex<float>>();
  add_cast<double, float>();
  add_cast<float16, float>();
  add_cast<bfloat16, float>();
  add_cast<std::complex<float>, float>();
  add_cast<std::int32_t, float>();
  add_cast<std::int32_t, std::int64_t>();
  add_cast<std::int64_t, std::int32_t>();
  add_cast<bool, float>();
}

}  // namespace

void add_unary_ops() {
  using F = F32<1>;
  using D = F64<1>;
  using C = C64<1>;
  using Z = C128<1>;
  add_each<F, I32<1>>("Abs", "", OP(abs));
  add_each<F, I32<1>, C>("Neg", "", [](auto x) { return -std::move(x); });
  add_each<F, I32<1>, C>("Sign", "", OP(sign));
  add_each<F, I64<1>, C>("Square", "", OP(square));
  add_each<F, D, C, F16<1>, BF16<1>>("Sqrt", "", OP(sqrt));
  add_each<F, C>("Rsqrt", "", OP(rsqrt));
  add_each<F, C>("Reciprocal", "", OP(reciprocal));
  add_each<F, D, C, Z, F16<1>, BF16<1>>("Exp", "", OP(exp));
  add_each<F, C>("Expm1", "", OP(expm1));
  add_each<F, D, C>("Log", "", OP(log));
  add_each<F, C, Z>("Log1p", "", OP(log1p));

  add_each<F, D, C>("Sin", "", OP(sin));
  add_each<F, C>("Cos", "", OP(cos));
  add_each<F, C>("Tan", "", OP(tan));
  add_each<F>("Asin", "", OP(asin));
  add_each<F>("Acos", "", OP(acos));
  add_each<F>("Atan", "", OP(atan));
  add_each<F, C>("Sinh", "", OP(sinh));
  add_each<F, C>("Cosh", "", OP(cosh));
  add_each<F, D, C, Z, F16<1>, BF16<1>>("Tanh", "", OP(tanh));
  add_each<F, C>("Asinh", "", OP(asinh));
  add_each<F>("Acosh", "", OP(acosh));
  add_each<F, C>("Atanh", "", OP(atanh));
  add_each<F, D>("Erf", "", OP(erf));
  add_each<F>("Erfc", "", OP(erfc));
  add_each<F, D>("Lgamma", "", OP(lgamma));
  add_each<F, D>("Digamma", "", OP(digamma));

  add_each<F>("Floor", "", OP(floor));
  add_each<F>("Ceil", "", OP(ceil));
  add_each<F, D>("Round", "", OP(round));
  add_each<F>("IsNan", "", OP(is_nan));
  add_each<F>("IsInf", "", OP(is_inf));
  add_each<F>("IsFinite", "", OP(is_finite));
  add_each<Bool<1>>("LogicalNot", "", [](auto x) { return !std::move(x); });

  add_each<F, F16<1>, BF16<1>>("Relu", "", OP(relu));
  add_each<F>("Relu6", "", OP(relu6));
  add_each<F>("LeakyRelu", R"("alpha":0.2)", [](auto x) { return leaky_relu(std::move(x), 0.2); });
  add_each<F>("Elu", "", OP(elu));
  add_each<F>("Selu", "", OP(selu));
  add_each<F, D, C>("Sigmoid", "", OP(sigmoid));
  // [op-row]
  add_each<F>("Softplus", "", OP(softplus));
  // [/op-row]
  add_each<F>("Silu", "", OP(silu));
  add_each<F>("Gelu", R"("approximate":false)", OP(gelu));
  add_each<F>("Gelu", R"("approximate":true)", OP(gelu_tanh));

  add_each<C, Z>("Conj", "", OP(conj));
  add_each<C, Z>("Real", "", OP(real));
  add_each<C, Z>("Imag", "", OP(imag));
  add_each<C, Z>("Angle", "", OP(angle));
  add_each<C, Z>("ComplexAbs", "", OP(abs));

  add<F32<2>>("Identity", "", OP(identity));
  add<F32<2>>("ZerosLike", "", OP(zeros_like));
  add<F32<2>>("TimesStopGradient", "", [](auto x) { return x * stop_gradient(x); });
  add_casts();
}

}  // namespace conformance
