#pragma once

// A formula as TensorFlow's elementwise ops.

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/trigonometry.hpp"
#include "tfdsl/graph/definitions.hpp"
#include "tfdsl/io/graph/builder.hpp"

namespace tfdsl::detail::graph {

class FormulaLowering {
 public:
  /// For formulas that are computed in `dtype`.
  FormulaLowering(Builder& builder, DataType dtype) : builder_(builder), dtype_(dtype) {}

  /// One result for each formula.
  std::vector<Port> operator()(const Formula& whole, const std::vector<Port>& arguments) {
    const auto number = [&](std::size_t position) {
      const Formula::Step& step = whole.steps[position];
      return step.kind == Term::Kind::whole ? builder_.number(dtype_, step.value)
                                            : builder_.constant(step.number);
    };
    return whole.evaluate(arguments, number,
                          [&](const void* function, const std::vector<Port>& operands) {
                            return call(function, operands);
                          });
  }

 private:
  enum class Kind { number, test, logic };

  struct Counterpart {
    const void* function;
    const char* op;
    Kind kind = Kind::number;
  };

  static const Counterpart* counterpart_of(const void* function) {
    using namespace formula;
    static constexpr Counterpart all[] = {
        // clang-format off
        {id<Add>, "AddV2"}, {id<formula::Subtract>, "Sub"}, {id<Multiply>, "Mul"}, {id<Divide>, "Div"}, {id<Negate>, "Neg"},
        {id<Abs>, "Abs"}, {id<Sign>, "Sign"}, {id<Square>, "Square"}, {id<Reciprocal>, "Reciprocal"},
        {id<Sqrt>, "Sqrt"}, {id<Rsqrt>, "Rsqrt"}, {id<Pow>, "Pow"}, {id<SquaredDifference>, "SquaredDifference"},
        {id<Exp>, "Exp"}, {id<Expm1>, "Expm1"}, {id<Log>, "Log"}, {id<Log1p>, "Log1p"},
        {id<Sin>, "Sin"}, {id<Cos>, "Cos"}, {id<Tan>, "Tan"}, {id<Asin>, "Asin"}, {id<Acos>, "Acos"},
        {id<Atan>, "Atan"}, {id<Atan2>, "Atan2"}, {id<Sinh>, "Sinh"}, {id<Cosh>, "Cosh"}, {id<Tanh>, "Tanh"},
        {id<Asinh>, "Asinh"}, {id<Acosh>, "Acosh"}, {id<Atanh>, "Atanh"},
        {id<Erf>, "Erf"}, {id<Erfc>, "Erfc"}, {id<LogGamma>, "Lgamma"}, {id<Digamma>, "Digamma"},
        {id<Floor>, "Floor"}, {id<Ceil>, "Ceil"}, {id<Round>, "Round"},
        {id<FloorDivide>, "FloorDiv"}, {id<FloorModulo>, "FloorMod"},
        {id<Maximum>, "Maximum"}, {id<Minimum>, "Minimum"}, {id<Itself>, "Identity"},
        {id<Relu>, "Relu"}, {id<Relu6>, "Relu6"}, {id<Elu>, "Elu"}, {id<Selu>, "Selu"},
        {id<Sigmoid>, "Sigmoid"}, {id<Softplus>, "Softplus"},
        {id<Less>, "Less", Kind::test}, {id<LessEqual>, "LessEqual", Kind::test},
        {id<Greater>, "Greater", Kind::test}, {id<GreaterEqual>, "GreaterEqual", Kind::test},
        {id<Equal>, "Equal", Kind::test}, {id<NotEqual>, "NotEqual", Kind::test},
        {id<IsNan>, "IsNan", Kind::test}, {id<IsFinite>, "IsFinite", Kind::test}, {id<IsInfinite>, "IsInf", Kind::test},
        {id<And>, "LogicalAnd", Kind::logic}, {id<Or>, "LogicalOr", Kind::logic}, {id<Not>, "LogicalNot", Kind::logic},
        // clang-format on
    };
    const auto* const found = std::ranges::find(all, function, &Counterpart::function);
    return found != std::end(all) ? found : nullptr;
  }

  static Extents broadcast_of(const std::vector<Port>& operands) {
    Extents result;
    for (const Port& operand : operands) result.rank = std::max(result.rank, operand.extents.rank);
    for (int axis = 0; axis < result.rank; ++axis) {
      result[axis] = 1;
      for (const Port& operand : operands) {
        if (const Index size = operand.extents.aligned(axis, result.rank); size != 1) {
          result[axis] = size;
        }
      }
    }
    return result;
  }

  Port call(const void* function, std::vector<Port> operands) {
    using namespace formula;
    const Extents extents = broadcast_of(operands);
    builder_.check_broadcast(operands, extents);
    if (function == id<Truth>) return builder_.cast(operands[0], DataType::boolean);
    if (function == id<Where>) {
      const bool are_tests =
          operands[1].dtype == DataType::boolean && operands[2].dtype == DataType::boolean;
      const DataType dtype = are_tests ? DataType::boolean : dtype_;
      return builder_.add(
          "SelectV2",
          {operands[0], builder_.cast(operands[1], dtype), builder_.cast(operands[2], dtype)},
          {dtype, extents}, {{"T", dtype}});
    }
    const Counterpart* const own = counterpart_of(function);
    if (own != nullptr && own->kind == Kind::logic) {
      return builder_.add(own->op, operands, {DataType::boolean, extents}, {});
    }
    for (Port& operand : operands) operand = builder_.cast(operand, dtype_);
    if (own != nullptr) {
      for (Port& operand : operands) operand = builder_.widened(operand);
      const DataType wide = operands[0].dtype;
      if (own->kind == Kind::test) {
        return builder_.add(own->op, operands, {DataType::boolean, extents}, {{"T", wide}});
      }
      return builder_.cast(builder_.apply(own->op, operands, extents), dtype_);
    }
    if (const auto body = definition_of(function, dtype_)) return (*this)(*body, operands)[0];
    refuse(builder_.origin());
  }

  Builder& builder_;
  DataType dtype_;
};

}  // namespace tfdsl::detail::graph
