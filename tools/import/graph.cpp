#include "graph.hpp"

#include <cmath>
#include <set>

#include "code/names.hpp"
#include "limits.hpp"
#include "operators/operators.hpp"
#include "values/patterns.hpp"

namespace importer {
namespace {

/// A value is lost to a problem that is already on the list.
struct Lost : std::exception {};

/// The values that the nodes of a graph can name. One that is lost is null.
struct Scope {
  const Scope* outer = nullptr;
  std::map<std::string, Value> values = {};
  std::map<std::string, const onnx::Tensor*> flawed = {};
  /// The inputs of a function that its call leaves out.
  std::set<std::string> left_out = {};
  Index opset = 0;
  /// Within a function: the attributes of its call.
  const onnx::Attributes* arguments = nullptr;
  /// Within a function: the module that its call is in.
  Path module = {};
};

/// The module of the original that a node is from. Nothing, if the file does not tell.
std::optional<Path> module_of(const onnx::Node& node) {
  // As in "['', 'encoder', 'encoder.layers.0', 'add_1']", which ends with the op.
  if (const auto end = node.scopes.rfind("', '"); end != std::string::npos) {
    const std::string outer = node.scopes.substr(0, end);
    return path_of(outer.substr(outer.rfind('\'') + 1));
  }
  const auto end = node.name.rfind('/');
  if (end == std::string::npos) return std::nullopt;
  // As in "/layer1/layer1.0/conv1/Conv", where an element of a list repeats the list's name.
  Path path = path_of(node.name.substr(0, end));
  for (Index k = 1; k + 1 < path.count(); ++k) {
    if (path[k] == path[k - 1] && is_index(path[k + 1])) path = path.splice(k, k + 1, {});
  }
  return path;
}

bool holds_weights(const Constant& constant) {
  if (!is_float(constant.dtype) || constant.count() < 2) return false;
  // A table with an infinity is a mask, and has one among its first rows.
  const Index looked_at = std::min(constant.count(), max_folded_elements);
  for (Index i = 0; i < looked_at; ++i) {
    if (!(std::abs(constant.at(i)) < 1e30)) return false;
  }
  return true;
}

class Walk {
 public:
  Walk(Program& program, const onnx::Model& model, Path problems)
      : program_(program), model_(model), problems_(std::move(problems)) {}

  Values run(const std::map<std::string, Value>& inputs) {
    check(model_.graph);
    Scope scope{.opset = model_.opset};
    add_initializers(model_.graph, scope);
    for (const auto& [name, value] : inputs) scope.values[name] = value;
    try {
      const Values outputs = run(model_.graph, scope);
      if (problems_.empty()) return outputs;
    } catch (const Refusal& refusal) {
      problems_.emplace_back(refusal.what());
    } catch (const Lost&) {  // NOLINT(bugprone-empty-catch): the list tells why
    }
    refuse("{} problem{}:\n  {}", problems_.size(), problems_.size() == 1 ? "" : "s",
           fmt::join(problems_, "\n  "));
  }

 private:
  void note(const onnx::Node& node, std::string_view reason) {
    const std::string where = !node.name.empty() || node.outputs.empty()
                                  ? fmt::format("node {:?}", node.name)
                                  : fmt::format("the node that gives {:?}", node.outputs[0]);
    const std::string op = fmt::format("{:?}", node.op);
    std::string line = fmt::format("{} ({}): {}", where, op.substr(1, op.size() - 2), reason);
    if (noted_.insert(line).second) problems_.push_back(std::move(line));
    failed_.insert(&node);
  }

  /// Finds the ops and attributes that are not supported, also where no value will reach them.
  void check(const onnx::Graph& body) {
    for (Sequence<const onnx::Graph*> left{&body}; !left.empty();) {
      const onnx::Graph& graph = *left.back();
      left.pop_back();
      if (!checked_.insert(&graph).second) continue;
      for (const onnx::Node& node : graph.nodes) {
        const auto function = model_.functions.find(node.op);
        function != model_.functions.end() ? left.push_back(&function->second.body) : check(node);
        for (const auto& [name, attribute] : node.attributes) {
          if (attribute.graph) left.push_back(attribute.graph.get());
        }
      }
    }
  }

  void check(const onnx::Node& node) {
    const auto op = all_operators().find(node.op);
    if (op == all_operators().end()) return note(node, "the op is not supported");
    for (const auto& [name, attribute] : node.attributes) {
      if (const std::string flaw = op->second.flaw_of(name, attribute); !flaw.empty())
        note(node, flaw);
    }
  }

  void add_initializers(const onnx::Graph& graph, Scope& scope) {
    for (const onnx::Tensor& tensor : graph.initializers) {
      if (!tensor.flaw.empty() || tensor.value.dims.count() > tfdsl::max_rank) {
        scope.flawed[tensor.name] = &tensor;
        continue;
      }
      Facts facts = *tensor_value(program_, tensor).operator->();
      facts.name = tensor.name;
      facts.is_weight = holds_weights(tensor.value);
      scope.values[tensor.name] = Value(std::move(facts));
    }
  }

  Value value_named(const std::string& name, const Scope& within) {
    if (name.empty()) return {};
    for (const Scope* scope = &within; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->values.find(name); found != scope->values.end()) {
        if (!found->second) throw Lost();
        return found->second;
      }
      if (scope->left_out.contains(name)) return {};
      if (const auto found = scope->flawed.find(name); found != scope->flawed.end())
        return tensor_value(program_, *found->second);
    }
    refuse("nothing before it gives {:?}", name);
  }

  Values run(const onnx::Graph& graph, Scope& scope) {
    for (const onnx::Node& node : graph.nodes) {
      program_.spend();
      if (const auto module = module_of(node); module && scope.outer == nullptr)
        program_.scope = scope.module + *module;
      const Values results = results_of(node, scope);
      for (Index k = 0; k < node.outputs.count(); ++k)
        scope.values[node.outputs[k]] = k < results.count() ? results[k] : Value();
    }
    return graph.outputs.map([&](const onnx::Port& port) {
      const Value output = value_named(port.name, scope);
      if (!output) refuse("an output has no name");
      return output;
    });
  }

  /// None, if it fails.
  Values results_of(const onnx::Node& node, const Scope& scope) {
    if (failed_.contains(&node)) return {};
    try {
      Values results = import(node, scope).map(recognised);
      for (Index k = results.count(); k < node.outputs.count(); ++k) {
        if (!node.outputs[k].empty()) refuse("its output {} is not supported", k);
      }
      if (!std::ranges::all_of(results, &Value::operator bool))
        refuse("it lacks an input that it needs");
      return results;
    } catch (const Refusal& refusal) {
      note(node, refusal.what());
    } catch (const Lost&) {  // NOLINT(bugprone-empty-catch): the list tells why
    }
    return {};
  }

  static onnx::Attributes attributes_of(const onnx::Node& node, const Scope& scope) {
    onnx::Attributes own;
    for (const auto& [name, attribute] : node.attributes) {
      if (attribute.reference.empty()) {
        own[name] = attribute;
      } else if (scope.arguments != nullptr && scope.arguments->contains(attribute.reference)) {
        own[name] = scope.arguments->at(attribute.reference);
      }
    }
    return own;
  }

  Values import(const onnx::Node& node, const Scope& scope) {
    const Values inputs =
        node.inputs.map([&](const std::string& name) { return value_named(name, scope); });
    onnx::Attributes attributes = attributes_of(node, scope);
    if (const auto function = model_.functions.find(node.op); function != model_.functions.end()) {
      attributes.insert(function->second.defaults.begin(), function->second.defaults.end());
      const Index opset = function->second.opset != 0 ? function->second.opset : scope.opset;
      return enter(function->second.body, inputs,
                   {.opset = opset, .arguments = &attributes, .module = program_.scope});
    }
    const Operator& op = all_operators().at(node.op);
    // Those that a function's call gave have not been checked yet.
    for (const auto& [name, attribute] : attributes) {
      if (const std::string flaw = op.flaw_of(name, attribute); !flaw.empty()) refuse("{}", flaw);
    }
    const auto run_graph = [&](const onnx::Graph& graph, const Values& arguments) {
      if (graph.inputs.count() != arguments.count())
        refuse("its subgraph must have {} inputs", arguments.count());
      return enter(graph, arguments,
                   {.outer = &scope, .opset = scope.opset, .arguments = scope.arguments});
    };
    return op.import({program_, scope.opset, inputs, node.outputs, attributes, run_graph});
  }

  Values enter(const onnx::Graph& graph, const Values& arguments, Scope scope) {
    if (depth_ == max_call_depth)
      refuse("functions and subgraphs are nested past the limit of {}", max_call_depth);
    struct Depth {
      int& count;
      ~Depth() { --count; }
    } const depth{++depth_};
    add_initializers(graph, scope);
    for (Index k = 0; k < graph.inputs.count(); ++k) {
      const std::string& name = graph.inputs[k].name;
      k < arguments.count() && arguments[k] ? void(scope.values[name] = arguments[k])
                                            : void(scope.left_out.insert(name));
    }
    return run(graph, scope);
  }

  Program& program_;
  const onnx::Model& model_;
  Path problems_;
  std::set<std::string> noted_;
  std::set<const onnx::Node*> failed_;
  std::set<const onnx::Graph*> checked_;
  int depth_ = 0;
};

}  // namespace

Values import_graph(Program& program, const onnx::Model& model,
                    const std::map<std::string, Value>& inputs, const Path& problems) {
  if (model.opset > max_opset)
    refuse("it has opset {}, and the newest that is known is {}", model.opset, max_opset);
  return Walk(program, model, problems).run(inputs);
}

}  // namespace importer
