#pragma once

// ONNX's operators, each as a function from the values of its inputs to those of its outputs.

#include <functional>
#include <map>

#include "onnx/model.hpp"
#include "values/elementwise.hpp"
#include "values/structure.hpp"

namespace importer {

/// One node, with the values of its inputs.
struct Site {
  Program& program;
  Index opset;
  Values inputs;
  const Sequence<std::string>& outputs;
  const onnx::Attributes& attributes;
  /// Imports a subgraph, which sees the values around it.
  std::function<Values(const onnx::Graph&, const Values&)> run_graph;

  /// Null, if the input is left out.
  Value operator[](Index position) const {
    return position < inputs.count() ? inputs[position] : Value();
  }
  [[nodiscard]] bool wants(Index output) const {
    return output < outputs.count() && !outputs[output].empty();
  }

  [[nodiscard]] bool has(std::string_view name) const { return attributes.contains(name); }
  [[nodiscard]] const onnx::Attribute& attribute(std::string_view name) const;
  [[nodiscard]] Index integer(std::string_view name) const;
  [[nodiscard]] Index integer(std::string_view name, Index otherwise) const;
  [[nodiscard]] bool flag(std::string_view name, bool otherwise = false) const;
  [[nodiscard]] Ints integers(std::string_view name, const Ints& otherwise = {}) const;
  [[nodiscard]] Exact real(std::string_view name, float otherwise) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view otherwise) const;
  /// The dtype that this attribute names.
  [[nodiscard]] DataType dtype(std::string_view name, DataType otherwise) const;
  [[nodiscard]] Values run(std::string_view graph, const Values& arguments) const;

  /// An input, which in older opsets was the attribute `name`.
  [[nodiscard]] Ints integers_at(Index position, std::string_view name,
                                 const Ints& otherwise = {}) const;
};

struct Operator {
  /// The attributes that it knows, with the choices of a text: "axis mode=edge|wrap".
  std::string_view attributes;
  std::function<Values(const Site&)> import;

  /// Why it cannot take this attribute. Empty if it can.
  [[nodiscard]] std::string flaw_of(const std::string& name,
                                    const onnx::Attribute& attribute) const;
};

struct Operators : std::map<std::string, Operator, std::less<>> {
  /// `f` gives one value, or several.
  template <class F>
  void add(const std::string& name, std::string_view attributes, F f) {
    emplace(name, Operator{attributes, [f](const Site& node) { return Values{f(node)}; }});
  }
};

const Operators& all_operators();

void add_arithmetic(Operators& table);
void add_reductions(Operators& table);
void add_shaping(Operators& table);
void add_creation(Operators& table);
void add_indexing(Operators& table);
void add_products(Operators& table);
void add_windows(Operators& table);
void add_images(Operators& table);
void add_norms(Operators& table);
void add_attention(Operators& table);
void add_recurrent(Operators& table);
void add_quantization(Operators& table);
void add_signals(Operators& table);
void add_control(Operators& table);

/// What a tensor of the file holds.
Value tensor_value(Program& program, const onnx::Tensor& tensor);

}  // namespace importer
