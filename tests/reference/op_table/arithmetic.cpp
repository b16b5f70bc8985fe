#include "reference/op_table/row.hpp"

void print_arithmetic() {
  // clang-format off
  ROW("+", "AddV2", m<T> + m<T>);
  ROW("-", "Sub", m<T> - m<T>);
  ROW("*", "Mul", m<T> * m<T>);
  ROW("/", "RealDiv", m<T> / m<T>);
  ROW("==", "Equal", m<T> == m<T>);
  ROW("!=", "NotEqual", m<T> != m<T>);
  ROW("<", "Less", m<T> < m<T>);
  ROW("<=", "LessEqual", m<T> <= m<T>);
  ROW(">", "Greater", m<T> > m<T>);
  ROW(">=", "GreaterEqual", m<T> >= m<T>);
  ROW("&&", "", m<T> && m<T>);
  ROW("||", "", m<T> || m<T>);
  ROW("-x", "Neg", -m<T>);
  ROW("!x", "", !m<T>);
  ROW("floor_div", "FloorDiv", floor_div(m<T>, m<T>));
  ROW("floor_mod", "FloorMod", floor_mod(m<T>, m<T>));
  ROW("pow", "Pow", pow(m<T>, m<T>));
  ROW("maximum", "Maximum", maximum(m<T>, m<T>));
  ROW("minimum", "Minimum", minimum(m<T>, m<T>));
  ROW("squared_difference", "SquaredDifference", squared_difference(m<T>, m<T>));
  ROW("atan2", "Atan2", atan2(m<T>, m<T>));
  ROW("add_n", "AddN", add_n(m<T>, m<T>));
  ROW("complex", "Complex", complex(m<T>, m<T>));
  ROW("bias_add", "BiasAdd", bias_add(m<T>, v<T>));
  ROW("clip_by_value", "ClipByValue", clip_by_value(m<T>, m<T>, m<T>));
  ROW("where", "SelectV2 OneHot", where(one_hot<bool, 2>(v<int>), m<T>, m<T>));
  ROW("cast (from)", "Cast.SrcT", cast<float>(m<T>));
  ROW("cast (to)", "Cast.DstT", cast<T>(m<float>));
  ROW("abs", "Abs ComplexAbs", abs(m<T>));
  ROW("sign", "Sign", sign(m<T>));
  ROW("floor", "Floor", floor(m<T>));
  ROW("ceil", "Ceil", ceil(m<T>));
  ROW("round", "Round", round(m<T>));
  ROW("is_nan", "IsNan", is_nan(m<T>));
  ROW("is_inf", "IsInf", is_inf(m<T>));
  ROW("is_finite", "IsFinite", is_finite(m<T>));
  ROW("conj", "Conj", conj(m<T>));
  ROW("real", "Real", real(m<T>));
  ROW("imag", "Imag", imag(m<T>));
  ROW("angle", "Angle", angle(m<T>));
  // clang-format on
}
