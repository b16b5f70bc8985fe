#include "translate.hpp"

#include <set>

#include "code/blocks.hpp"
#include "code/printer.hpp"
#include "code/vocabulary.hpp"
#include "graph.hpp"
#include "limits.hpp"

namespace importer {
namespace {

/// The headers beyond the core that the code needs, by a word that shows it.
constexpr std::pair<std::string_view, std::string_view> headers[] = {{"grid_sample(", "layers"},
                                                                     {"det(", "linalg"},
                                                                     {"Packed<", "packed"},
                                                                     {"matmul_int32(", "packed"},
                                                                     {"fft(", "signal"}};

class Translator {
 public:
  Translator(const onnx::Model& model, const Options& options) : model_(model), options_(options) {
    names_.avoid(used_types);
    dimension_names_.avoid(used_names);
  }

  Translation run() {
    add_inputs();
    const Values outputs = import_graph(program_, model_, inputs_, problems_);
    if (outputs.empty()) refuse("it has no outputs");
    program_.scope = {};
    module_.results = outputs.map([](const Value& output) { return code_of(output); });
    const Path blocks = outline_blocks(program_, module_.results, names_);
    for (Expression* const own : needed_for(module_.results)) {
      if (own->kind == Kind::mode) module_.parameters.push_back(own);
    }
    const Path output_names = model_.graph.outputs.map(std::mem_fn(&onnx::Port::name));
    module_.result_names = output_names.map(snake_case);
    module_.more = '\n' + list_of_names("input_names", input_names_) +
                   list_of_names("output_names", output_names);
    Printed model = print_module(module_, names_);
    return {header(fmt::format("{}", fmt::join(blocks + Path{model.text}, "\n"))),
            std::move(model.tensors)};
  }

 private:
  static std::string list_of_names(std::string_view member, const Path& names) {
    return wrapped_line(fmt::format("static constexpr std::array<const char*, {}> {}{{{}}};",
                                    names.count(), member, listed(names.map(string_literal))),
                        2);
  }

  void add_inputs() {
    std::set<std::string> initialized;
    for (const onnx::Tensor& tensor : model_.graph.initializers) initialized.insert(tensor.name);
    for (const onnx::Port& port : model_.graph.inputs) {
      if (initialized.contains(port.name) && !options_.bindings.contains(port.name)) continue;
      try {
        if (port.dtype == 0) refuse("it is not a tensor");
        if (!port.dims) refuse("its rank is not stated");
        inputs_[port.name] = options_.bindings.contains(port.name) ? bound(port, *port.dims)
                                                                   : parameter(port, *port.dims);
      } catch (const Refusal& refusal) {
        inputs_[port.name] = {};
        problems_.push_back(fmt::format("input {:?}: {}", port.name, refusal.what()));
      }
    }
    for (const auto& [name, numbers] : options_.bindings) {
      if (inputs_.contains(name)) continue;
      problems_.push_back(
          fmt::format("--bind: the model has no input {:?}; it has {}", name, input_names_));
    }
    for (const auto& [name, size] : options_.sizes) {
      if (seen_sizes_.contains(name)) continue;
      problems_.push_back(
          fmt::format("--size: no input has a size {:?}; they have {}", name, open_sizes_));
    }
  }

  /// As the options have it.
  onnx::Dimension dimension_at(const onnx::Port& port, Index axis, const onnx::Dimension& own) {
    const std::string place = fmt::format("{}:{}", port.name, axis);
    if (own.size < 0) open_sizes_.insert(own.name.empty() ? place : own.name);
    for (const std::string& key : {place, own.name}) {
      const auto found = options_.sizes.find(key);
      if (found == options_.sizes.end()) continue;
      seen_sizes_.insert({key, own.name});
      if (is_index(found->second)) return {std::stoll(found->second), ""};
      return {-1, found->second};
    }
    return own;
  }

  Value parameter(const onnx::Port& port, const Sequence<onnx::Dimension>& dims) {
    Expression* const own =
        program_.add({.dtype = onnx::dtype_of(port.dtype), .hint = snake_case(port.name)});
    for (Index axis = 0; axis < dims.count(); ++axis) {
      const onnx::Dimension dimension = dimension_at(port, axis, dims[axis]);
      if (dimension.size >= 0 || dimension.name.empty()) {
        own->dims.push_back(dimension.size >= 0 ? dimension.size : open_size);
        continue;
      }
      const auto [named, is_new] =
          named_sizes_.try_emplace(dimension.name, program_.dim(own, axis));
      if (is_new) {
        dimensions_.push_back(dimension_names_.take(snake_case(dimension.name), "size"));
        names_.avoid(named->second.unknown()->dimension = dimensions_.back());
      }
      own->dims.push_back(named->second);
    }
    const Value value = value_of(own);
    module_.parameters.push_back(own);
    input_names_.push_back(port.name);
    return value;
  }

  Value bound(const onnx::Port& port, const Sequence<onnx::Dimension>& dims) {
    const Sequence<Exact>& numbers = options_.bindings.at(port.name);
    Ints sizes = counting(0, dims.count()).map([&](Index axis) {
      return std::max<Index>(dimension_at(port, axis, dims[axis]).size, -1);
    });
    if (const Index open = sizes.find(-1); open < sizes.count()) {
      sizes[open] = 1;
      if (sizes.contains(-1))
        refuse(
            "--bind can tell only one open size from the count of its numbers; fix the others with "
            "--size");
      sizes[open] = numbers.count() / std::max<Index>(count_of(sizes), 1);
    }
    const DataType dtype = onnx::dtype_of(port.dtype);
    const auto constant = Constant::of(dtype, numbers.count() == 1 ? Ints() : sizes, numbers);
    if (!constant) refuse("{} cannot hold the numbers of --bind", tfdsl::name_of(dtype));
    return constant_value(program_, constant->stretched(sizes));
  }

  [[nodiscard]] std::string header(const std::string& structs) {
    std::set<std::string_view> included{"imported"};
    for (const auto& [word, name] : headers) {
      if (structs.find(word) != std::string::npos) included.insert(name);
    }
    std::string text = fmt::format(
        "#pragma once\n\n// Written by tfdsl-import. To load the weights, with "
        "<tfdsl/io/checkpoint.hpp>:\n"
        "//   tfdsl::io::load_new<{}::Model<>>({})\n\n",
        options_.name, string_literal(options_.weights_file));
    for (const std::string_view name : included)
      text += fmt::format("#include <tfdsl/{}.hpp>\n", name);
    text += fmt::format("\nnamespace {} {{\n\nusing namespace tfdsl;\n\n", options_.name);
    for (const std::string& name : dimensions_) {
      text += fmt::format("inline constexpr struct {} : NamedDim {{}} {};\n",
                          names_.take(camel_case(name), "Size"), name);
    }
    return text + fmt::format("{}{}\n}}  // namespace {}\n", dimensions_.empty() ? "" : "\n",
                              structs, options_.name);
  }

  const onnx::Model& model_;
  const Options& options_;
  Program program_;
  Names names_;
  Names dimension_names_;
  Module module_{"Model", {}, {}};
  std::map<std::string, Value> inputs_;
  Path input_names_;
  std::map<std::string, Size> named_sizes_;
  Path dimensions_;
  /// What `--size` may name, and what it has named.
  std::set<std::string> open_sizes_;
  std::set<std::string> seen_sizes_;
  Path problems_;
};

}  // namespace

Translation translate(const onnx::Model& model, const Options& options) {
  return Translator(model, options).run();
}

}  // namespace importer
