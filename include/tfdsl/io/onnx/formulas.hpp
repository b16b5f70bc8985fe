#pragma once

// A formula as ONNX's elementwise ops.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/trigonometry.hpp"
#include "tfdsl/graph/definitions.hpp"
#include "tfdsl/io/onnx/writer.hpp"

namespace tfdsl::detail::onnx {

class FormulaPrinter {
 public:
  using Wires = std::vector<Wire>;

  /// For formulas that are computed in `dtype`.
  FormulaPrinter(Writer& writer, DataType dtype) : writer_(writer), dtype_(dtype) {}

  /// One result for each formula. `number(position)` gives that of a step which is not whole.
  Wires operator()(const graph::Formula& whole, const Wires& arguments,
                   const std::function<Wire(std::size_t)>& number) {
    return whole.evaluate(
        arguments,
        [&](std::size_t i) {
          return whole.steps[i].kind == Term::Kind::whole
                     ? writer_.number(dtype_, whole.steps[i].value)
                     : number(i);
        },
        [&](const void* function, const Wires& operands) { return call(function, operands); });
  }

 private:
  template <class Function>
  static constexpr const void* id = graph::id<Function>;
  static constexpr DataType boolean = DataType::boolean;

  struct Counterpart {
    const void* function;
    const char* op;
    bool is_test = false;
  };

  static const Counterpart* counterpart_of(const void* function) {
    using namespace formula;
    static constexpr Counterpart all[] = {
        // clang-format off
        {id<Add>, "Add"}, {id<formula::Subtract>, "Sub"}, {id<Multiply>, "Mul"}, {id<Divide>, "Div"}, {id<Negate>, "Neg"},
        {id<Abs>, "Abs"}, {id<Sign>, "Sign"}, {id<Reciprocal>, "Reciprocal"}, {id<Sqrt>, "Sqrt"}, {id<Pow>, "Pow"},
        {id<Exp>, "Exp"}, {id<Log>, "Log"}, {id<Sin>, "Sin"}, {id<Cos>, "Cos"}, {id<Tan>, "Tan"},
        {id<Asin>, "Asin"}, {id<Acos>, "Acos"}, {id<Atan>, "Atan"}, {id<Sinh>, "Sinh"}, {id<Cosh>, "Cosh"},
        {id<Tanh>, "Tanh"}, {id<Asinh>, "Asinh"}, {id<Acosh>, "Acosh"}, {id<Atanh>, "Atanh"}, {id<Erf>, "Erf"},
        {id<Floor>, "Floor"}, {id<Ceil>, "Ceil"}, {id<Round>, "Round"}, {id<Maximum>, "Max"}, {id<Minimum>, "Min"},
        {id<Itself>, "Identity"}, {id<Elu>, "Elu"}, {id<Selu>, "Selu"}, {id<Sigmoid>, "Sigmoid"},
        {id<Softplus>, "Softplus"}, {id<Gelu>, "Gelu"}, {id<HardSwish>, "HardSwish"}, {id<Mish>, "Mish"},
        {id<Less>, "Less", true}, {id<LessEqual>, "LessOrEqual", true}, {id<Greater>, "Greater", true},
        {id<GreaterEqual>, "GreaterOrEqual", true}, {id<Equal>, "Equal", true},
        {id<IsNan>, "IsNaN", true}, {id<IsInfinite>, "IsInf", true},
        // clang-format on
    };
    const auto* const found = std::ranges::find(all, function, &Counterpart::function);
    return found != std::end(all) ? found : nullptr;
  }

  Wire add(const char* op, const Wires& operands) { return writer_.add(op, operands); }
  Wire test(const char* op, const Wires& operands) { return writer_.add(op, operands, boolean); }

  Wire chosen(const Wire& flag, const Wire& a, const Wire& b) {
    if (a.dtype == boolean && b.dtype == boolean)
      return add("Or", {add("And", {flag, a}), add("And", {add("Not", {flag}), b})});
    const Wire first = writer_.widened(writer_.cast(a, dtype_));
    return writer_.cast(
        writer_.add("Where", {flag, first, writer_.widened(writer_.cast(b, dtype_))}, first.dtype),
        dtype_);
  }

  /// Those that ONNX has no op for, or has one with an attribute.
  std::optional<Wire> composed(const void* function, const Wires& all) {
    using namespace formula;
    const Wire& x = all[0];
    const bool is_float = is_dtype_in<FloatTypes>(x.dtype);
    const auto number = [&](Exact value) { return writer_.number(x.dtype, value); };
    if (function == id<Square>) return add("Mul", {x, x});
    if (function == id<Rsqrt>) return add("Reciprocal", {add("Sqrt", {x})});
    if (function == id<Relu>) return is_float ? add("Relu", {x}) : add("Max", {x, number(0)});
    if (function == id<Relu6>) return add("Clip", {x, number(0), number(6)});
    if (function == id<Silu>) return add("Mul", {x, add("Sigmoid", {x})});
    if (function == id<GeluTanh>) return writer_.add("Gelu", {x}, {{"approximate", "tanh"}});
    if (function == id<Erfc>) return add("Sub", {number(1), add("Erf", {x})});
    if (function == id<NotEqual>) return add("Not", {test("Equal", all)});
    if (function == id<IsFinite>)
      return add("Not", {add("Or", {test("IsNaN", all), test("IsInf", all)})});
    // These two keep their digits near 0.
    if (function == id<Expm1>)
      return add("Mul", {add("Tanh", {add("Div", {x, number(2)})}),
                         add("Add", {add("Exp", {x}), number(1)})});
    if (function == id<Log1p>) {
      const Wire nearby =
          add("Mul", {number(2), add("Atanh", {add("Div", {x, add("Add", {x, number(2)})})})});
      return chosen(test("Less", {add("Abs", {x}), number(0.5)}), nearby,
                    add("Log", {add("Add", {x, number(1)})}));
    }
    if (function != id<FloorModulo> && function != id<FloorDivide>) return std::nullopt;
    const Wire whole = is_float ? add("Floor", {add("Div", all)})
                                : add("Div", {add("Sub", {x, add("Mod", all)}), all[1]});
    return function == id<FloorDivide> ? whole : add("Sub", {x, add("Mul", {whole, all[1]})});
  }

  Wire defined(const void* function, const Wires& operands) {
    const auto body = graph::definition_of(function, dtype_);
    if (!body) refuse(writer_.origin);
    return (*this)(*body, operands, [&, &steps = body->steps](std::size_t i) {
      return writer_.constant(steps[i].number);
    })[0];
  }

  Wire call(const void* function, Wires operands) {
    using namespace formula;
    if (function == id<Truth>) return writer_.cast(operands[0], boolean);
    if (function == id<Where>) return chosen(operands[0], operands[1], operands[2]);
    if (function == id<And> || function == id<Or>)
      return add(function == id<And> ? "And" : "Or", operands);
    if (function == id<Not>) return add("Not", operands);
    const Wires given = operands;
    for (Wire& operand : operands) operand = writer_.widened(writer_.cast(operand, dtype_));
    std::optional<Wire> result = composed(function, operands);
    if (const Counterpart* const own = counterpart_of(function)) {
      const bool is_whole = function == id<Floor> || function == id<Ceil> || function == id<Round>;
      if (is_whole && !is_dtype_in<FloatTypes>(dtype_)) return given[0];
      result = own->is_test ? test(own->op, operands) : add(own->op, operands);
    }
    if (!result) return defined(function, given);
    return result->dtype == boolean ? *result : writer_.cast(*result, dtype_);
  }

  Writer& writer_;
  DataType dtype_;
};

}  // namespace tfdsl::detail::onnx
