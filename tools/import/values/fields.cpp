#include "values/fields.hpp"

#include "code/names.hpp"

namespace importer {
namespace {

std::string key_of(const Value& x, const Constant& constant) {
  return fmt::format("{:?} {:x} ", x->name, std::hash<std::string>()(*constant.bytes));
}

/// Its path in the original, unless an exporter made the name up.
Path original_path(const Value& x) {
  const std::string& name = x->name;
  const bool is_made_up = name.starts_with("onnx::") || name.starts_with("val_") ||
                          name.starts_with('/') || name.find(':') != std::string::npos ||
                          name.find("__") != std::string::npos;
  return is_made_up ? Path() : path_of(name);
}

}  // namespace

Expression* field_code(const Value& x, const Constant& constant) {
  Program& program = x.program();
  const Dims dims = dims_of(constant.dims);
  std::string type = Expression{.dtype = x.dtype(), .dims = dims}.type();
  if (!x->is_weight) type = fmt::format("State<{}>", type);
  Path path = original_path(x);
  if (path.count() > 1 && path.back() == "weight") path.pop_back();
  if (path.empty()) path = program.scope + Path{x->is_weight ? "weight" : "table"};
  return program.add(
      {.text = x->is_weight ? "@" : "*@",
       .binding = x->is_weight ? Binding::call : Binding::prefix,
       .field = program.field(key_of(x, constant) + type,
                              {.path = path, .type = type, .tensors = {{"", {constant}}}}),
       .dtype = x.dtype(),
       .dims = dims});
}

Field* layer_field(const Layer& layer) {
  Program& program = layer.tensors[0].second.program();
  Field field{.path = {}, .type = layer.type, .initializer = layer.initializer};
  std::string key = layer.type + layer.initializer;
  bool is_packed = false;
  for (const auto& [name, x] : layer.tensors) {
    if (!x || !x->constant) continue;
    const Constant& constant = *x->constant;
    key += key_of(x, constant);
    Stored& stored = field.tensors[fmt::format(".{}", name)] = {constant};
    if (x->is_quantized && name.ends_with("weight") && x.rank() > 1) {
      is_packed = true;
      stored.packing = layer.kind == "embedding" ? Stored::Packing::table : Stored::Packing::kernel;
    }
    if (const Path path = original_path(x); field.path.empty() && path.count() > 1) {
      field.path = path.part(0, path.count() - 1);
    }
  }
  if (is_packed) field.type = fmt::format("Packed<Int8, {}>", field.type);
  if (field.path.empty()) field.path = program.scope;
  if (std::ranges::all_of(field.path, is_index))
    field.path.insert(field.path.begin(), std::string(layer.kind));
  return program.field(key, std::move(field));
}

bool is_parameter(const Value& x) { return x->is_weight && !original_path(x).empty(); }

bool fit_for_layer(const Values& weights) {
  return std::ranges::all_of(weights, [](const Value& x) {
    return !x || (x->constant && is_float(x.dtype()) && x->constant->count() > 0);
  });
}

}  // namespace importer
