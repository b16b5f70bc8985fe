// The formulas that have a loop of their own. Every primitive of floats must: the plans of all
// other formulas are made of these.

#include "catalog.hpp"
#include "parts.hpp"
#include "tfdsl/formula/activations.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/trigonometry.hpp"
#include "tfdsl/optim/adadelta.hpp"
#include "tfdsl/optim/adagrad.hpp"
#include "tfdsl/optim/adagrad_da.hpp"
#include "tfdsl/optim/adam.hpp"
#include "tfdsl/optim/adamax.hpp"
#include "tfdsl/optim/add_sign.hpp"
#include "tfdsl/optim/amsgrad.hpp"
#include "tfdsl/optim/centered_rmsprop.hpp"
#include "tfdsl/optim/ftrl.hpp"
#include "tfdsl/optim/gradient_descent.hpp"
#include "tfdsl/optim/lion.hpp"
#include "tfdsl/optim/momentum.hpp"
#include "tfdsl/optim/power_sign.hpp"
#include "tfdsl/optim/proximal_adagrad.hpp"
#include "tfdsl/optim/proximal_gradient_descent.hpp"
#include "tfdsl/optim/rmsprop.hpp"

namespace tfdsl::detail::library {
namespace {

using namespace formula;
using formula::Subtract;

using X = Argument<0>;
using Y = Argument<1>;
using Z = Argument<2>;

/// A condition is read as the number 0 or 1.
template <class Operand>
using Holds = Call<Truth, Operand>;

/// Of two tensors, and of a tensor and a number.
template <class C, class Functions>
constexpr void add_operators(Catalog<C>& catalog, Functions functions) {
  catalog.template add_functions<X, Y>(functions);
  catalog.template add_functions<X, Number<C>>(functions);
}

template <class C>
constexpr void add_arithmetic(Catalog<C>& catalog) {
  catalog.template add_functions<X>(Pack<Itself, Truth, Negate, Abs, Square>{});
  add_operators(catalog, Pack<Add, Subtract, Multiply, Maximum, Minimum>{});
  add_operators(catalog, Pack<Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual>{});
  catalog.template add_functions<Number<C>, Y>(Pack<Add, Subtract, Multiply>{});
  catalog.template add_with_gradients<Call<Where, Holds<X>, Y, Z>, 3>();
}

template <class C>
constexpr void add_functions_of_floats(Catalog<C>& catalog) {
  catalog.template add_functions<X>(
      Pack<Reciprocal, Sqrt, Rsqrt, Exp, Expm1, Log, Log1p, HasLogarithm, Floor, Ceil, Round, Sign,
           IsNan, IsInfinite, IsFinite, Erf, Erfc, LogGamma, Digamma>{});
  catalog.template add_functions<X>(
      Pack<Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh>{});
  catalog.template add_functions<X>(
      Pack<Relu, Relu6, Elu, Selu, Sigmoid, Softplus, Silu, Gelu, GeluTanh>{});
  add_operators(catalog, Pack<Divide, Pow, LeakyRelu>{});
  catalog.template add_functions<Number<C>, Y>(Pack<Divide>{});
  catalog.template add_functions<X, Y>(
      Pack<Atan2, FloorDivide, FloorModulo, Polygamma, SquaredDifference, SigmoidCrossEntropy,
           UnlessZero, GatedByBoth>{});
  catalog.template add_functions<X, Number<C>, Number<C>>(Pack<Clip>{});
  if constexpr (std::is_same_v<C, float>) {
    catalog.template add_functions<X>(Pack<RoundTo<float16>, RoundTo<bfloat16>>{});
  }
}

/// A plan names no `Truth`.
template <class C>
constexpr void add_steps(Catalog<C>& catalog) {
  using N = Number<C>;
  catalog.template add_step<Call<Where, X, Y, Z>, Call<Where, Holds<X>, Y, Z>>();
  catalog.template add_step<Call<And, X, Y>, Call<And, Holds<X>, Holds<Y>>>();
  catalog.template add_step<Call<Or, X, Y>, Call<Or, Holds<X>, Holds<Y>>>();
  catalog.template add_step<Call<Not, X>, Call<Not, Holds<X>>>();
  [&]<class... Operators>(Pack<Operators...>) {
    (catalog.template add_step<Call<Operators, X, Y>>(), ...);
    (catalog.template add_step<Call<Operators, X, N>>(), ...);
    (catalog.template add_step<Call<Operators, N, Y>>(), ...);
  }(Pack<Add, Subtract, Multiply>{});
  [&]<class... Formulas>(Pack<Formulas...>) {
    (catalog.template add_step<Formulas>(), ...);
  }(Pack<Call<Negate, X>, Call<Square, X>, Call<UnlessZero, X, Y>>{});
  [&]<class... Joined>(Pack<Joined...>) {
    (catalog.template add_step<Call<Joined, X, Y, Z>>(), ...);
    (catalog.template add_step<Call<Joined, N, Y, Z>>(), ...);
    (catalog.template add_step<Call<Joined, X, N, Z>>(), ...);
    (catalog.template add_step<Call<Joined, X, Y, N>>(), ...);
  }(Pack<ProductPlus, ProductMinus, MinusProduct>{});
}

template <class C>
constexpr void add_optimizers(Catalog<C>& catalog) {
  catalog.template add_rules<GradientDescentRule, MomentumRule, AdadeltaRule, AdagradRule,
                             AdagradDARule, ProximalGradientDescentRule, ProximalAdagradRule,
                             AdamRule, AmsGradRule, AdaMaxRule, RMSPropRule, CenteredRMSPropRule,
                             AddSignRule, PowerSignRule, LionRule>();
  catalog.template add_update<decltype(FtrlRule<C>().with_square_root()), FtrlRule<C>::slots>();
}

template <class C>
constexpr Catalog<C> catalog_of = [] {
  Catalog<C> catalog;
  if constexpr (std::is_same_v<C, bool>) {
    catalog.template add_functions<Holds<X>, Holds<Y>>(Pack<And, Or, Equal, NotEqual>{});
    catalog.template add_functions<Holds<X>>(Pack<Not>{});
  } else {
    add_arithmetic(catalog);
    catalog.template add_formula<X>();  // That of `cast`.
  }
  if constexpr (std::is_floating_point_v<C>) {
    add_functions_of_floats(catalog);
    add_optimizers(catalog);
    add_steps(catalog);
  }
  return catalog;
}();

}  // namespace

template <class C>
constexpr void fill_in(Loops<C>& table) {  // NOLINT(*-internal-linkage)
  table = {[](FormulaKey key) { return catalog_of<C>.find(key); }};
}

template <>
const LoopPart& built<LoopPart>() {
  return filled<LoopPart>;
}
template const LoopPart& chosen();

}  // namespace tfdsl::detail::library
