#pragma once

// The primitives of the formula language in CUDA. Each means what its `scalar` does.

#include "tfdsl/formula/bits.hpp"
#include "tfdsl/formula/complex_parts.hpp"
#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/special.hpp"
#include "tfdsl/formula/trigonometry.hpp"

#include "tfdsl/types/data_type.hpp"

namespace tfdsl::detail::gpu {

// clang-format off
constexpr const char* expression(formula::Add)          { return "add({0}, {1})"; }
constexpr const char* expression(formula::Subtract)     { return "subtract({0}, {1})"; }
constexpr const char* expression(formula::Multiply)     { return "multiply({0}, {1})"; }
constexpr const char* expression(formula::Divide)       { return "C({0} / {1})"; }
constexpr const char* expression(formula::Negate)       { return "negate({0})"; }
constexpr const char* expression(formula::Conjugate)    { return "C({0}.re, -{0}.im)"; }
constexpr const char* expression(formula::Less)         { return "{0} < {1}"; }
constexpr const char* expression(formula::LessEqual)    { return "{0} <= {1}"; }
constexpr const char* expression(formula::Equal)        { return "{0} == {1}"; }
constexpr const char* expression(formula::And)          { return "{0} && {1}"; }
constexpr const char* expression(formula::Or)           { return "{0} || {1}"; }
constexpr const char* expression(formula::Not)          { return "!{0}"; }
constexpr const char* expression(formula::Truth)        { return "convert<bool>({0})"; }
constexpr const char* expression(formula::Where)        { return "{0} ? {1} : {2}"; }
constexpr const char* expression(formula::Abs)          { return "absolute({0})"; }
constexpr const char* expression(formula::BitAnd)       { return "C({0} & {1})"; }
constexpr const char* expression(formula::BitOr)        { return "C({0} | {1})"; }
constexpr const char* expression(formula::BitXor)       { return "C({0} ^ {1})"; }
constexpr const char* expression(formula::ShiftLeft)    { return "shift_left({0}, {1})"; }
constexpr const char* expression(formula::ShiftRight)   { return "shift_right({0}, {1})"; }
constexpr const char* expression(formula::RealOf)       { return "C({0}.re)"; }
constexpr const char* expression(formula::ImaginaryOf)  { return "C({0}.im)"; }
constexpr const char* expression(formula::FromParts)    { return "C({0}.re, {1}.re)"; }
constexpr const char* expression(formula::Modulus)      { return "absolute({0})"; }
constexpr const char* expression(formula::RealLess)     { return "{0}.re < {1}.re"; }
constexpr const char* expression(formula::Sqrt)         { return "sqrt({0})"; }
constexpr const char* expression(formula::Exp)          { return "exp({0})"; }
constexpr const char* expression(formula::Expm1)        { return "expm1({0})"; }
constexpr const char* expression(formula::Log)          { return "log({0})"; }
constexpr const char* expression(formula::Log1p)        { return "log1p({0})"; }
constexpr const char* expression(formula::HasLogarithm) { return "has_logarithm({0})"; }
constexpr const char* expression(formula::Pow)          { return "power({0}, {1}, fault)"; }
constexpr const char* expression(formula::Floor)        { return "rounded_down({0})"; }
constexpr const char* expression(formula::Round)        { return "rounded({0})"; }
constexpr const char* expression(formula::RoundTo<float16>)  { return "float16::from({0}).widened()"; }
constexpr const char* expression(formula::RoundTo<bfloat16>) { return "bfloat16::from({0}).widened()"; }
constexpr const char* expression(formula::FloorModulo)  { return "floor_modulo({0}, {1}, fault)"; }
constexpr const char* expression(formula::FloorDivide)  { return "floor_divide({0}, {1}, fault)"; }
constexpr const char* expression(formula::Erf)          { return "erf({0})"; }
constexpr const char* expression(formula::Erfc)         { return "erfc({0})"; }
constexpr const char* expression(formula::Polygamma)    { return "polygamma({0}, {1})"; }
constexpr const char* expression(formula::LogGamma)     { return "lgamma({0})"; }
constexpr const char* expression(formula::Sin)          { return "sin({0})"; }
constexpr const char* expression(formula::Cos)          { return "cos({0})"; }
constexpr const char* expression(formula::Tan)          { return "tan({0})"; }
constexpr const char* expression(formula::Asin)         { return "asin({0})"; }
constexpr const char* expression(formula::Acos)         { return "acos({0})"; }
constexpr const char* expression(formula::Atan)         { return "atan({0})"; }
constexpr const char* expression(formula::Atan2)        { return "atan2({0}, {1})"; }
constexpr const char* expression(formula::Sinh)         { return "sinh({0})"; }
constexpr const char* expression(formula::Cosh)         { return "cosh({0})"; }
constexpr const char* expression(formula::Tanh)         { return "tanh({0})"; }
constexpr const char* expression(formula::Asinh)        { return "asinh({0})"; }
constexpr const char* expression(formula::Acosh)        { return "acosh({0})"; }
constexpr const char* expression(formula::Atanh)        { return "atanh({0})"; }
// clang-format on

inline constexpr const char* integer_functions_source = R"cuda(
constexpr bool is_signed = C(-1) < C(1);

C absolute(C x) { return is_signed && x < C(1) ? negate(x) : x; }
C rounded_down(C x) { return x; }
C rounded(C x) { return x; }
bool has_logarithm(C x) { return x > C(0); }

C shift_left(C x, C count) { return uint64(count) < 8 * sizeof(C) ? C(uint64(x) << count) : C(0); }

C shift_right(C x, C count) {
  if (uint64(count) < 8 * sizeof(C)) return C(x >> count);
  return is_signed && int64(x) < 0 ? C(-1) : C(0);
}

C power(C base, C exponent, Fault* fault) {
  if (is_signed && int64(exponent) < 0) fault->note(Fault::bad_power);
  C product = 1;
  for (; exponent > C(0); exponent = C(exponent / 2), base = multiply(base, base)) {
    if (exponent % 2 == 1) product = multiply(product, base);
  }
  return product;
}

C floor_modulo(C a, C b, Fault* fault) {
  if (b == C(0)) fault->note(Fault::bad_remainder);
  if (b == C(0) || (is_signed && b == C(-1))) return 0;
  const C rest = C(a % b);
  return rest != C(0) && (rest > C(0)) != (b > C(0)) ? C(rest + b) : rest;
}

C floor_divide(C a, C b, Fault* fault) {
  if (b == C(0)) fault->note(Fault::bad_quotient);
  if (b == C(0) || (is_signed && b == C(-1))) return negate(a);
  return C(a / b - C(a % b != 0 && (a > C(0)) != (b > C(0))));
}
)cuda";

inline constexpr const char* real_functions_source = R"cuda(
template <class X> X absolute(X x) { return fabs(x); }
template <class X> X rounded_down(X x) { return floor(x); }
template <class X> X rounded(X x) { return rint(x); }
template <class X> bool has_logarithm(X x) { return x > 0; }
template <class X> X power(X base, X exponent, Fault*) { return pow(base, exponent); }
template <class X> X floor_divide(X a, X b, Fault*) { return floor(a / b); }

template <class X>
X floor_modulo(X a, X b, Fault*) {
  const X rest = fmod(a, b);
  return rest != 0 && (rest > 0) != (b > 0) ? rest + b : rest;
}

// By Euler and Maclaurin's summation of Hurwitz's zeta function.
template <class X>
X polygamma_right_of_zero(X n, X x) {
  const X bernoulli[] = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730};
  X zeta = 0;
  while (x < 16 + n) zeta += pow(x++, -n - 1);
  X term = pow(x, -n - 1);
  zeta += (n == 0 ? -log(x) : pow(x, -n) / n) + term / 2;
  term *= (n + 1) / (2 * x);
  for (int k = 2; k <= 12; k += 2) {
    zeta += bernoulli[k / 2 - 1] * term;
    term *= (n + k) * (n + k + 1) / ((k + 1) * (k + 2) * x * x);
  }
  return -pow(-1.0, n) * tgamma(n + 1) * zeta;
}

template <class X>
__noinline__ X polygamma(X n, X x) {
  const auto right = [n](double at) { return polygamma_right_of_zero<double>(n, at); };
  if (!(x <= 0)) return X(right(x));
  const double fraction = x - floor(double(x));
  if (!(fraction > 0)) return X(__uint_as_float(0x7FC00000));
  return X(right(fraction) + pow(-1.0, double(n)) * (right(1.0 - x) - right(1 - fraction)));
}
)cuda";

/// The inverse functions are Kahan's (Branch cuts for complex elementary functions, 1987).
inline constexpr const char* complex_functions_source = R"cuda(
using R = decltype(C::re);

inline C times_i(C z) { return {-z.im, z.re}; }
inline C over_i(C z) { return {z.im, -z.re}; }
inline C absolute(C z) { return hypot(z.re, z.im); }
inline bool has_logarithm(C z) { return !(z == C(0)); }
inline C log(C z) { return {log(hypot(z.re, z.im)), atan2(z.im, z.re)}; }
inline C sinh(C z) { return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)}; }
inline C cosh(C z) { return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)}; }
inline C sin(C z) { return over_i(sinh(times_i(z))); }
inline C cos(C z) { return cosh(times_i(z)); }

inline C sqrt(C z) {
  if (z == C(0)) return {0, z.im};
  const R large = sqrt(fabs(z.re) / 2 + hypot(z.re / 2, z.im / 2)), little = z.im / (2 * large);
  return z.re >= 0 ? C(large, little) : C(fabs(little), copysign(large, z.im));
}

inline C exp(C z) {
  const R size = exp(z.re);
  return {size * cos(z.im), z.im == 0 ? z.im : size * sin(z.im)};
}

inline C expm1(C z) {
  const R half_sine = sin(z.im / 2);
  return {expm1(z.re) * cos(z.im) - 2 * half_sine * half_sine, exp(z.re) * sin(z.im)};
}

inline C log1p(C z) {
  if (hypot(z.re, z.im) > R(0.5)) return log(C(1 + z.re, z.im));
  return {log1p(2 * z.re + (z.re * z.re + z.im * z.im)) / 2, atan2(z.im, 1 + z.re)};
}

inline C power(C base, C exponent, Fault*) {
  if (exponent == C(0)) return 1;
  return base == C(0) && exponent.re > 0 ? C(0) : exp(exponent * log(base));
}

inline C tanh(C z) {
  if (fabs(z.re) > 20) return {copysign(R(1), z.re), 2 * sin(2 * z.im) * exp(-2 * fabs(z.re))};
  const R slope = tan(z.im), secant = 1 + slope * slope, s = sinh(z.re), size = 1 + secant * s * s;
  return {secant * sqrt(1 + s * s) * s / size, slope / size};
}

inline C asin(C z) {
  const C a = sqrt(C(1 - z.re, -z.im)), b = sqrt(C(1 + z.re, z.im));
  return {atan2(z.re, a.re * b.re - a.im * b.im), asinh(a.re * b.im - a.im * b.re)};
}

inline C acos(C z) {
  const C a = sqrt(C(1 - z.re, -z.im)), b = sqrt(C(1 + z.re, z.im));
  return {2 * atan2(a.re, b.re), asinh(b.re * a.im - b.im * a.re)};
}

inline C acosh(C z) {
  const C a = sqrt(C(z.re - 1, z.im)), b = sqrt(C(z.re + 1, z.im));
  return {asinh(a.re * b.re + a.im * b.im), 2 * atan2(a.im, b.re)};
}

inline C atanh(C z) {
  const C twice = log1p(z) - log1p(-z);
  return {twice.re / 2, twice.im / 2};
}

inline C tan(C z) { return over_i(tanh(times_i(z))); }
inline C atan(C z) { return over_i(atanh(times_i(z))); }
inline C asinh(C z) { return over_i(asin(times_i(z))); }
)cuda";

/// The source that the expressions need, where `C` has this dtype.
constexpr const char* functions_for(DataType computed) {
  using enum DataType;
  if (computed == complex64 || computed == complex128) return complex_functions_source;
  if (computed == float32 || computed == float64) return real_functions_source;
  return computed == boolean ? "" : integer_functions_source;
}

}  // namespace tfdsl::detail::gpu
