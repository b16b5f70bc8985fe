#include "operators/operators.hpp"

#include <cmath>
#include <ranges>

#include "limits.hpp"

namespace importer {
namespace {

Sequence<std::string_view> words_of(std::string_view text, char separator) {
  Sequence<std::string_view> words;
  for (const auto word : std::views::split(text, separator))
    words.emplace_back(word.begin(), word.end());
  return words;
}

}  // namespace

const onnx::Attribute& Site::attribute(std::string_view name) const {
  const auto found = attributes.find(name);
  if (found == attributes.end()) refuse("it lacks the attribute {}", name);
  return found->second;
}

Index Site::integer(std::string_view name) const {
  const Ints all = attribute(name).integers;
  if (all.count() != 1) refuse("its attribute {} is not one integer", name);
  // So that no sum or product of two overflows.
  return std::clamp(all[0], -Index{INT32_MAX}, Index{INT32_MAX});
}

Index Site::integer(std::string_view name, Index otherwise) const {
  return has(name) ? integer(name) : otherwise;
}

bool Site::flag(std::string_view name, bool otherwise) const {
  return has(name) ? integer(name) != 0 : otherwise;
}

Ints Site::integers(std::string_view name, const Ints& otherwise) const {
  if (!has(name)) return otherwise;
  const Ints& all = attribute(name).integers;
  const auto is_far = [](Index number) { return number < -INT32_MAX || number > INT32_MAX; };
  if (all.count() > max_folded_elements || std::ranges::any_of(all, is_far))
    refuse("its attribute {} is too large", name);
  return all;
}

Exact Site::real(std::string_view name, float otherwise) const {
  if (has(name) && attribute(name).reals.count() != 1)
    refuse("its attribute {} is not one float", name);
  return has(name) ? attribute(name).reals[0] : otherwise;
}

std::string Site::text(std::string_view name, std::string_view otherwise) const {
  if (has(name) && attribute(name).texts.count() != 1)
    refuse("its attribute {} is not one text", name);
  return has(name) ? attribute(name).texts[0] : std::string(otherwise);
}

DataType Site::dtype(std::string_view name, DataType otherwise) const {
  return integer(name, 0) != 0 ? onnx::dtype_of(integer(name)) : otherwise;
}

Values Site::run(std::string_view graph, const Values& arguments) const {
  if (!attribute(graph).graph) refuse("its attribute {} is not a graph", graph);
  return run_graph(*attribute(graph).graph, arguments);
}

Ints Site::integers_at(Index position, std::string_view name, const Ints& otherwise) const {
  const Value given = (*this)[position];
  return given ? integers_in(given, name) : integers(name, otherwise);
}

std::string Operator::flaw_of(const std::string& name, const onnx::Attribute& attribute) const {
  for (const std::string_view known : words_of(attributes, ' ')) {
    const auto sides = words_of(known, '=');
    if (sides[0] != name) continue;
    for (const std::string& text : attribute.texts) {
      if (sides.count() == 1 || words_of(sides[1], '|').contains(text)) continue;
      return fmt::format("its attribute {} is {:?}, which is not supported", name, text);
    }
    return {};
  }
  return fmt::format("its attribute {:?} is not supported", name);
}

Value tensor_value(Program& program, const onnx::Tensor& tensor) {
  if (!tensor.flaw.empty()) refuse("the tensor {:?} cannot be used: {}", tensor.name, tensor.flaw);
  return constant_value(program, tensor.value);
}

const Operators& all_operators() {
  static const Operators all = [] {
    Operators table;
    for (const auto add : {add_arithmetic, add_reductions, add_shaping, add_creation, add_indexing,
                           add_products, add_windows, add_images, add_norms, add_attention,
                           add_recurrent, add_quantization, add_signals, add_control}) {
      add(table);
    }
    return table;
  }();
  return all;
}

}  // namespace importer
