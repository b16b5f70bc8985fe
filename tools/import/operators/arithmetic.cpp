// The elementwise operators.

#include <cmath>

#include "operators/operators.hpp"

namespace importer {
namespace {

/// Those that are one function of `call`.
constexpr std::pair<const char*, std::string_view> unary[] = {
    // clang-format off
    {"Acos", "acos"}, {"Acosh", "acosh"}, {"Asin", "asin"}, {"Asinh", "asinh"}, {"Atan", "atan"},
    {"Atanh", "atanh"}, {"BitwiseNot", "bit_not"}, {"Ceil", "ceil"}, {"Cos", "cos"}, {"Cosh", "cosh"},
    {"Erf", "erf"}, {"Exp", "exp"}, {"Expm1", "expm1"}, {"Floor", "floor"}, {"HardSwish", "hard_swish"},
    {"IsNaN", "is_nan"}, {"Log", "log"}, {"Log1p", "log1p"}, {"Mish", "mish"}, {"Neg", "negate"},
    {"Not", "not"}, {"Reciprocal", "reciprocal"}, {"Relu", "relu"}, {"Round", "round"},
    {"Sigmoid", "sigmoid"}, {"Sin", "sin"}, {"Sinh", "sinh"}, {"Softplus", "softplus"},
    {"Sqrt", "sqrt"}, {"Tan", "tan"}, {"Tanh", "tanh"},
    // clang-format on
};
constexpr std::pair<const char*, std::string_view> binary[] = {
    // clang-format off
    {"Add", "add"}, {"And", "and"}, {"BitwiseAnd", "bit_and"}, {"BitwiseOr", "bit_or"},
    {"BitwiseXor", "bit_xor"}, {"Equal", "equal"}, {"Greater", "greater"},
    {"GreaterOrEqual", "greater_equal"}, {"Less", "less"}, {"LessOrEqual", "less_equal"},
    {"Mul", "multiply"}, {"Or", "or"}, {"Sub", "subtract"}, {"Xor", "not_equal"},
    // clang-format on
};

Value of_all(std::string_view function, const Site& node) {
  Value result = node[0];
  for (const Value& next : node.inputs.from(1)) result = call(function, {result, next});
  return result;
}

Value power(const Site& node) {
  const Value x = node[0];
  const Value exponent = node[1];
  if (exponent.number() == 2 && exponent.rank() <= x.rank()) return call("square", {x});
  if (is_float(x.dtype()) || !is_float(exponent.dtype()))
    return call("pow", {x, cast(exponent, x.dtype())});
  return cast(call("pow", {cast(x, DataType::float64), cast(exponent, DataType::float64)}),
              x.dtype());
}

Value clip(const Site& node) {
  const auto bound = [&](Index position, std::string_view name) {
    return node.has(name) ? number_like(node[0], node.real(name, 0)) : node[position];
  };
  const Value low = bound(1, "min");
  const Value high = bound(2, "max");
  if (low.number() == 0 && high.number() == 6) return call("relu6", {node[0]});
  const Value raised = low ? call("maximum", {node[0], low}) : node[0];
  return high ? call("minimum", {raised, high}) : raised;
}

Value is_infinite(const Site& node) {
  const bool positive = node.flag("detect_positive", true);
  const bool negative = node.flag("detect_negative", true);
  if (positive != negative) return call("equal", node[0], positive ? infinity : -infinity);
  return positive ? call("is_inf", {node[0]})
                  : filled(node.program, DataType::boolean, node[0].dims(), 0);
}

/// `f` of the inputs in float32 or wider, rounded once.
template <class F>
auto rounded_once(F f) {
  return [f](const Site& node) {
    require_floats(node[0]);
    return cast(f(widened(node[0]), node), node[0].dtype());
  };
}

Value exponential_unit(const Value& x, Exact alpha) {
  if (alpha == 1) return call("elu", {x});
  return call("relu", {x}) + call("expm1", {call("minimum", x, 0)}) * alpha;
}

Value swish(const Value& x, const Site& node) {
  const Exact alpha = node.real("alpha", 1);
  return alpha == 1 ? call("silu", {x}) : x * call("sigmoid", {x * alpha});
}

Value gelu(const Value& x, const Site& node) {
  return call(node.text("approximate", "none") == "tanh" ? "gelu_tanh" : "gelu", {x});
}

Value hard_sigmoid(const Value& x, const Site& node) {
  const Exact alpha = node.real("alpha", 0.2F);
  const Exact beta = node.real("beta", 0.5F);
  if (alpha == 1.0F / 6 && beta == 0.5) return call("hard_sigmoid", {x});
  return call("clip_by_value", {x * alpha + beta, number_like(x, 0), number_like(x, 1)});
}

Value shrink(const Value& x, const Site& node) {
  const Exact bias = node.real("bias", 0);
  const Exact limit = node.real("lambd", 0.5F);
  return where(call("less", x, -limit), x + bias, where(call("greater", x, limit), x - bias, 0));
}

Value bit_cast(const Site& node) {
  const DataType dtype = onnx::dtype_of(node.integer("to"));
  if (width_of(dtype) != width_of(node[0].dtype()) || dtype == DataType::boolean)
    refuse("it cannot give {}", tfdsl::name_of(dtype));
  return emit_like(node[0], fmt::format("imported::bit_cast<{}>($0)", type_of(dtype)), dtype);
}

void add_activations(Operators& table) {
  table.add("Celu", "alpha", rounded_once([](const Value& x, const Site& node) {
              return call("elu", {x / node.real("alpha", 1)}) * node.real("alpha", 1);
            }));
  table.add("Elu", "alpha", rounded_once([](const Value& x, const Site& node) {
              return exponential_unit(x, node.real("alpha", 1));
            }));
  table.add("Selu", "alpha gamma", rounded_once([](const Value& x, const Site& node) {
              return exponential_unit(x, node.real("alpha", 1.67326319F)) *
                     node.real("gamma", 1.05070102F);
            }));
  table.add("Gelu", "approximate=none|tanh", [](const Site& node) { return gelu(node[0], node); });
  table.add("GeGLU", "approximate=none|tanh", rounded_once([](const Value& x, const Site& node) {
              return gelu(x, node) * widened(node[1]);
            }));
  table.add("Swish", "alpha", rounded_once(swish));
  table.add("SwiGLU", "alpha", rounded_once([](const Value& x, const Site& node) {
              return swish(x, node) * widened(node[1]);
            }));
  table.add("HardSigmoid", "alpha beta", rounded_once(hard_sigmoid));
  table.add("Shrink", "bias lambd", rounded_once(shrink));
  table.add("Softsign", "",
            rounded_once([](const Value& x, const Site&) { return x / (call("abs", {x}) + 1); }));
  table.add("LeakyRelu", "alpha", [](const Site& node) {
    return call("leaky_relu", node[0], node.real("alpha", 0.01F));
  });
  table.add("PRelu", "", [](const Site& node) {
    return where(call("less", node[0], 0), node[0] * node[1], node[0]);
  });
  table.add("ThresholdedRelu", "alpha", [](const Site& node) {
    return where(call("greater", node[0], node.real("alpha", 1)), node[0], 0);
  });
}

}  // namespace

void add_arithmetic(Operators& table) {
  for (const auto& [op, function] : unary) {
    table.add(op, "", [own = function](const Site& node) { return call(own, {node[0]}); });
  }
  for (const auto& [op, function] : binary) {
    table.add(op, "", [own = function](const Site& node) { return call(own, {node[0], node[1]}); });
  }
  table.add("Div", "", [](const Site& node) { return node[0] / node[1]; });
  table.add("Mod", "fmod", [](const Site& node) {
    return call(node.flag("fmod") ? "remainder" : "floor_mod", {node[0], node[1]});
  });
  table.add("Pow", "", power);
  table.add("Abs", "", [](const Site& node) {
    return is_unsigned(node[0].dtype()) ? node[0] : call("abs", {node[0]});
  });
  table.add("Sign", "", [](const Site& node) {
    return is_unsigned(node[0].dtype()) ? call("minimum", node[0], 1) : call("sign", {node[0]});
  });
  table.add("BitShift", "direction=LEFT|RIGHT", [](const Site& node) {
    return call(node.text("direction", "") == "LEFT" ? "shift_left" : "shift_right",
                {node[0], node[1]});
  });
  table.add("Max", "", [](const Site& node) { return of_all("maximum", node); });
  table.add("Min", "", [](const Site& node) { return of_all("minimum", node); });
  table.add("Sum", "", [](const Site& node) { return of_all("add", node); });
  table.add("Mean", "", [](const Site& node) {
    return of_all("add", node) / static_cast<Exact>(node.inputs.count());
  });
  table.add("Clip", "min max", clip);
  table.add("IsInf", "detect_negative detect_positive", is_infinite);
  table.add("Where", "", [](const Site& node) { return where(node[0], node[1], node[2]); });
  // The other attributes are for dtypes of 8 bits, which no tensor holds.
  table.add("Cast", "to saturate round_mode",
            [](const Site& node) { return cast(node[0], onnx::dtype_of(node.integer("to"))); });
  table.add("CastLike", "saturate round_mode",
            [](const Site& node) { return cast(node[0], node[1].dtype()); });
  table.add("BitCast", "to", bit_cast);
  add_activations(table);
}

}  // namespace importer
