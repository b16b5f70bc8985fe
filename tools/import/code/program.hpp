#pragma once

// The generated code before it is printed: a graph of C++ expressions. Only those that a result
// needs are printed, so a pattern replaces its parts by simply not using them.

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "code/size.hpp"
#include "onnx/constant.hpp"

namespace importer {

class Program;
struct Facts;

/// A tensor of the weights file.
struct Stored {
  /// Whether it is held in 8 bits, as [..., in, out] or as the rows of an embedding.
  enum class Packing { none, kernel, table };

  Constant value;
  Packing packing = Packing::none;
};

/// A member of a generated struct.
struct Field {
  Path path;
  std::string type;
  std::string initializer = {};
  /// What the weights file holds for it, by what follows its name, such as ".weight".
  std::map<std::string, Stored> tensors = {};
  /// The printer chooses it.
  std::string name = {};
};

enum class Kind {
  tensor,
  size,
  mode,
  /// Several results, which `part`s name.
  tuple,
  /// A lambda, whose operands are its results.
  function,
};

/// How tightly an expression holds together, and so where it needs parentheses.
enum class Binding { member, call, prefix, product, quotient, sum, loose };

using Expressions = Sequence<Expression*>;

struct Expression {
  Kind kind = Kind::tensor;
  /// With `$0` for the first operand and so on, and `@` for the field. A parameter has none.
  std::string text = {};
  Expressions operands = {};
  Binding binding = Binding::call;
  Field* field = nullptr;

  DataType dtype = DataType::invalid;
  Dims dims = {};

  /// For a size: whether it cannot be negative, and its name as a dimension.
  bool is_natural = false;
  std::string dimension = {};

  /// Its position among the results of its one operand, which has `part_count` of them.
  Index part = -1;
  Index part_count = 0;
  /// For a function, with the region of its statements.
  Expressions parameters = {};
  Index body = 0;
  /// For a loop over the blocks in `field`: the operand that each block replaces by its result.
  Index carried = -1;
  /// Whether each evaluation gives another value.
  bool is_random = false;
  /// Whether it only gives its operand other sizes.
  bool is_reshape = false;
  /// What to call its variable.
  std::string hint = {};

  // These are set by `Program::add`.
  Program* program = nullptr;
  Index id = 0;
  /// The module of the original that it is in.
  Path scope = {};
  /// The lambda that it is in, or 0.
  Index region = 0;

  [[nodiscard]] bool is_parameter() const {
    return text.empty() && part < 0 && kind != Kind::function;
  }
  /// For what can be a parameter.
  [[nodiscard]] std::string type() const;
};

std::string type_of(DataType dtype);

class Program {
 public:
  Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Gives an equal expression instead, if one can be seen from here.
  Expression* add(Expression expression);
  /// A C++ expression that is an `Index`, or converts to one.
  Expression* index(const Size& size);
  /// `tensor.dim(axis)`.
  Size dim(Expression* tensor, Index axis);
  Expression* mode();

  /// Uses with the same `key` share one field, as tied weights must.
  Field* field(const std::string& key, Field field);

  const Facts* keep(Facts facts);
  /// Counts toward `max_values`.
  void spend();

  /// What is added between these is within a lambda. The id of the last expression before it.
  Index begin_region();
  /// Gives the region that it ends.
  Index end_region();

  /// That of the node that is being imported.
  Path scope;
  /// The embeddings, to which an output layer may be tied.
  Sequence<Field*> tables;

 private:
  std::deque<Expression> expressions_;
  std::map<std::string, Expression*> known_;
  std::map<std::string, Field> fields_;
  std::vector<std::unique_ptr<Facts>> values_;
  Ints regions_{0};
  Index last_region_ = 0;
  Index spent_ = 0;
  Index constant_bytes_ = 0;
  Expression* mode_ = nullptr;
};

/// All that the results need, each after its operands. It stops at those for which `is_given`.
Expressions needed_for(const Expressions& results,
                       const std::function<bool(const Expression*)>& is_given = {});

}  // namespace importer
