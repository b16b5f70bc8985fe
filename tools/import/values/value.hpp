#pragma once

// A tensor of the ONNX graph, as the importer knows it: a constant, a few sizes, or an expression.
// An expression may hold its axes in another order. So a Transpose costs nothing until an op needs
// some order, and a model whose channels come first runs with them last.

#include <optional>
#include <string>

#include "code/program.hpp"

namespace importer {

class Value;
using Values = Sequence<Value>;

/// It is null for an input that is left out.
class Value {
 public:
  Value() = default;
  explicit Value(Facts facts);

  explicit operator bool() const { return facts_ != nullptr; }
  const Facts* operator->() const;

  [[nodiscard]] Program& program() const;
  [[nodiscard]] DataType dtype() const;
  [[nodiscard]] const Dims& dims() const;
  [[nodiscard]] Index rank() const { return dims().count(); }
  /// `position` counted from the front. It may be negative.
  [[nodiscard]] Index axis(Index position) const;
  [[nodiscard]] const Size& dim(Index position) const { return dims()[axis(position)]; }
  /// The axis of its expression that holds this one.
  [[nodiscard]] Index place_of(Index position) const;

  /// The same value, marked for patterns as the result of `op`.
  [[nodiscard]] Value made_by(std::string_view op, Values inputs) const;
  [[nodiscard]] bool is(std::string_view op) const;
  [[nodiscard]] Value input(Index position) const;

  /// Its one element, if it is a constant that is not trained.
  [[nodiscard]] std::optional<Exact> number() const;

  /// Whether they are known to be the same tensor.
  friend bool operator==(const Value& a, const Value& b);

 private:
  const Facts* facts_ = nullptr;
};

struct Facts {
  Program* program = nullptr;
  DataType dtype = DataType::invalid;
  Dims dims = {};

  // It has one of these three.
  std::optional<Constant> constant = {};
  Dims elements = {};
  Expression* expression = nullptr;

  /// Axis `i` of the expression is axis `order[i]` of the value.
  Ints order = {};

  /// For a constant: its name in the file, whether it is trained, and whether it came in 8 bits.
  std::string name = {};
  bool is_weight = false;
  bool is_quantized = false;

  std::string_view op = {};
  Values inputs = {};
};

/// Stands for a size that only the result of an expression tells.
inline constexpr Index open_size = -1;

/// An expression that gives a tensor.
struct Call {
  std::string text;
  Expressions operands;
  DataType dtype;
  Dims dims;
  /// If it is empty, the axes are in order.
  Ints order = {};
  /// The axes that are `dynamic` in its type, whatever is known of their sizes.
  Ints unnamed = {};
  Binding binding = Binding::call;
  Field* field = nullptr;
  bool is_reshape = false;
  bool is_random = false;
};

Value emit(Program& program, Call call);
/// `text` of `x` alone, which keeps its sizes and its order.
Value emit_like(const Value& x, const std::string& text, DataType dtype);
/// A parameter or a part, with the axes in order. Its `open_size`s become its own.
Value value_of(Expression* expression);

Value constant_value(Program& program, Constant constant);
/// A constant with the name and the kind of `like`.
Value constant_like(const Value& like, Constant constant);
Value number_value(Program& program, DataType dtype, Exact number);
Value number_like(const Value& like, Exact number);
Value sizes_value(Program& program, DataType dtype, const Ints& dims, const Dims& elements);
Value size_value(Program& program, const Size& size);

/// The expression whose axis `i` is axis `order[i]` of `x`.
Expression* code_of(const Value& x, const Ints& order);
/// With the axes in order.
Expression* code_of(const Value& x);
/// As a number beside a tensor, if it can be one. Otherwise null.
Expression* number_code(const Value& x);
/// A literal of the dtype itself.
std::string element_literal(DataType dtype, Exact number);

/// ", $2, $3" for the sizes that are not static, which it appends to the operands.
std::string run_time_sizes(Program& program, const Dims& dims, Expressions& operands);

/// Its elements, if it holds a few integers that the importer knows.
std::optional<Dims> known_elements(const Value& x);
/// The same, or else code that reads them, for use as sizes and bounds. `what` names the input in
/// an error.
Dims sizes_in(const Value& x, std::string_view what);
Size size_in(const Value& x, std::string_view what);
/// It must be a constant.
Sequence<Exact> numbers_in(const Value& x, std::string_view what);
Ints integers_in(const Value& x, std::string_view what);

/// The number that all its elements are, if that is known and training cannot change it.
std::optional<Exact> uniform_number(const Value& x);

/// `x` with sizes that the op requires it to have. Where one is `open_size`, it forgets a name.
Value conformed(const Value& x, const Dims& dims);
/// Of two sizes that must be equal, the one that says more.
Size best_known(const Size& a, const Size& b);

}  // namespace importer
