#include "values/layers.hpp"

#include <cmath>

#include "code/names.hpp"
#include "values/attention.hpp"
#include "values/elementwise.hpp"
#include "values/fields.hpp"
#include "values/structure.hpp"

namespace importer {
namespace {

const Constant& tensor_of(const Field& field, const std::string& name) {
  return field.tensors.at(name).value;
}

/// The embedding whose rows are the columns of `weight`.
Field* table_tied_to(const Value& weight, const Constant& columns) {
  for (Field* const table : weight.program().tables) {
    const Constant& rows = tensor_of(*table, ".weight");
    if (rows.dims == columns.dims.at_each({1, 0}) &&
        *rows.bytes == *columns.transposed({1, 0}).bytes)
      return table;
  }
  return nullptr;
}

/// A dense layer on flattened images takes them as they are held, with its rows in that order.
Value dense_on_held_order(const Value& x, const Value& weight, const Value& bias) {
  const Value images = x.input(0);
  const Ints& order = images->order;
  if (x.rank() != 2 || std::ranges::is_sorted(order) || order[0] != 0 ||
      images.dim(0) != x.dim(0) || product_of(images.dims().from(1)) != weight.dim(0)) {
    return {};
  }
  const Ints rows =
      order.from(1).map([](Index axis) { return axis - 1; }) + Ints{order.count() - 1};
  const Value moved =
      transposed(reshaped(weight, images.dims().from(1) + Dims{weight.dim(1)}), rows);
  return dense(reshaped(transposed(images, order), x.dims()), reshaped(moved, weight.dims()), bias);
}

}  // namespace

Value product(const Value& a, const Value& b, std::string_view name) {
  if (a.dtype() != b.dtype() || a.dtype() == DataType::boolean)
    refuse("its inputs differ in dtype, or are of bool");
  if (a.rank() == 1)
    return squeezed(product(unsqueezed(a, {0}), b, name), {b.rank() == 1 ? -1 : -2});
  if (b.rank() == 1) return squeezed(product(a, unsqueezed(b, {1}), name), {-1});
  const Size depth = best_known(a.dim(-1), b.dim(-2));
  Values factors{conformed(a, a.dims().with(a.rank() - 1, depth)),
                 conformed(b, b.dims().with(b.rank() - 2, depth))};
  const Index rank = std::max(a.rank(), b.rank());
  Dims dims = a.dims().part(0, a.rank() - 2);
  if (b.rank() > 2) {
    for (Value& x : factors) x = with_rank(x, rank);
    dims = broadcast_together(factors, 2);
  }
  const DataType dtype = name == "matmul" ? a.dtype() : DataType::int32;
  return emit(a.program(), {fmt::format("{}($0, $1)", name),
                            {code_of(factors[0]), code_of(factors[1])},
                            dtype,
                            dims + Dims{a.dim(-2), b.dim(-1)}})
      .made_by(name, {a, b});
}

Value dense(const Value& x, const Value& weight, const Value& bias) {
  const auto& matrix = weight->constant;
  if (!matrix || !weight->is_weight || weight.rank() != 2 || x.dtype() != weight.dtype()) {
    return bias ? product(x, weight) + bias : product(x, weight);
  }
  const Size& width = weight.dim(1);
  if (bias &&
      (!fit_for_layer({bias}) || bias.dtype() != x.dtype() || bias.rank() == 0 ||
       bias.rank() > x.rank() || bias.dim(-1) != width || product_of(bias.dims()) != width)) {
    return dense(x, weight, {}) + bias;
  }
  const Dims dims = x.dims().with(x.rank() - 1, width);
  if (x.is("reshape")) {
    // A Gemm takes a matrix, so an exporter merges the leading axes for it.
    const Dims& whole = x.input(0).dims();
    for (Index count = x.rank(); count < whole.count(); ++count) {
      const Dims leading = whole.part(0, count);
      if (leading.contains(1) || product_of(whole.from(count)) != x.dim(-1)) continue;
      return reshaped(dense(reshaped(x, leading + Dims{x.dim(-1)}), weight, bias), dims);
    }
    if (const Value held = dense_on_held_order(x, weight, bias)) return held;
  }
  const Value input = conformed(x, x.dims().with(x.rank() - 1, weight.dim(0)));
  const Ints order = order_with_last(input, -1);
  Call call{"@($0)", {code_of(input, order)}, x.dtype(), dims, order};
  if (Field* const table = table_tied_to(weight, *matrix);
      table != nullptr && !weight->is_quantized) {
    call.text = "@.logits($0)";
    call.field = table;
    return bias ? emit(x.program(), call) + bias : emit(x.program(), call);
  }
  call.field = layer_field({"dense",
                            fmt::format("nn::Dense<{}, {}{}, Device>", type_of(x.dtype()),
                                        listed(matrix->dims), bias ? "" : ", nn::NoBias"),
                            {{"weight", weight}, {"bias", bias ? reshaped(bias, {width}) : bias}}});
  const Value result = emit(x.program(), call).made_by("dense", {x, weight, bias});
  const Value whole = self_attention(result);
  return whole ? whole.made_by("dense", {x, weight, bias}) : result;
}

Value embedding(const Value& table, const Value& ids) {
  if (!table->is_weight || table.rank() != 2 || ids->expression == nullptr ||
      !is_integer(ids.dtype()))
    return {};
  Call call{"@($0)",
            {code_of(ids, ids->order)},
            table.dtype(),
            ids.dims() + Dims{table.dim(1)},
            ids->order + Ints{ids.rank()}};
  call.field = layer_field({"embedding",
                            fmt::format("nn::Embedding<{}, {}, Device>", type_of(table.dtype()),
                                        listed(static_dims(table))),
                            {{"weight", table}}});
  if (!table->is_quantized && !table.program().tables.contains(call.field))
    table.program().tables.push_back(call.field);
  return emit(table.program(), call);
}

std::string norm_initializer(Exact epsilon, std::string_view more) {
  if (!std::isfinite(epsilon) || epsilon < 0)
    refuse("its epsilon is {}", static_cast<double>(epsilon));
  return fmt::format("imported::NormSettings{{.epsilon = {}{}}}", static_cast<float>(epsilon),
                     more);
}

Value row_norm(const Value& x, Index axis, bool is_centered, const Value& weight, const Value& bias,
               Exact epsilon) {
  axis = x.axis(axis);
  const Size width = product_of(weight.dims());
  const Value input = conformed(x, x.dims().with(axis, width));
  const Ints order = order_with_last(input, axis);
  Call call{"@($0)", {code_of(input, order)}, x.dtype(), input.dims(), order};
  const bool is_default = is_centered && static_cast<float>(epsilon) == 1e-5F;
  call.field = layer_field(
      {"norm",
       fmt::format("nn::{}<{}, {}{}, Device>", is_centered ? "LayerNorm" : "RmsNorm",
                   type_of(x.dtype()), dimension_of(width),
                   is_centered && !bias ? ", nn::NoBias" : ""),
       {{"weight", reshaped(weight, {width})}, {"bias", bias ? reshaped(bias, {width}) : bias}},
       is_default ? "" : norm_initializer(epsilon)});
  const Value result = emit(x.program(), call);
  if (!is_centered || bias) return result;
  return result.made_by("layer_norm", {x, size_value(x.program(), axis), weight,
                                       number_value(x.program(), DataType::float64, epsilon)});
}

Ints channels_last(Index rank) { return Ints{0} + counting(2, rank) + Ints{1}; }

Value on_channels(const Value& x, const Layer& layer, const Expressions& more) {
  const Ints order = channels_last(x.rank());
  Call call{more.empty() ? "@($0)" : "@($0, $1)", Expressions{code_of(x, order)} + more, x.dtype(),
            x.dims(), order};
  call.field = layer_field(layer);
  return emit(x.program(), call);
}

Value group_norm(const Value& x, const Size& groups, const Value& weight, const Value& bias,
                 Exact epsilon) {
  const Dims channels{x.dim(1)};
  const auto fits = [&](const Value& own) {
    return own.dtype() == x.dtype() && own.dims() == channels;
  };
  if (!fit_for_layer({weight, bias}) || !fits(weight) || !fits(bias) || is_less(0, groups) != 1 ||
      x.dim(1) / groups * groups != x.dim(1))
    return {};
  return on_channels(x, {"norm",
                         fmt::format("nn::GroupNorm<{}, {}, {}, Device>", type_of(x.dtype()),
                                     dimension_of(groups), dimension_of(x.dim(1))),
                         {{"weight", weight}, {"bias", bias}},
                         static_cast<float>(epsilon) == 1e-5F ? "" : norm_initializer(epsilon)});
}

Value softmax(const Value& x, Index axis, std::string_view name) {
  require_floats(x);
  const Ints order = order_with_last(x, axis);
  const Value result = emit(
      x.program(), {fmt::format("{}($0)", name), {code_of(x, order)}, x.dtype(), x.dims(), order});
  return x.axis(axis) == x.rank() - 1 ? result.made_by(name, {x}) : result;
}

}  // namespace importer
