// Normalization.

#include "operators/operators.hpp"
#include "values/layers.hpp"

namespace importer {
namespace {

/// In float32 or wider.
struct Standardized {
  Value mean;
  Value variance;
  Value inverse_deviation;
  Value scores;

  Standardized(const Value& given, const Ints& axes, Exact epsilon, bool is_centered = true) {
    require_floats(given);
    const Value x = widened(given);
    mean = reduced("mean", x, axes, true);
    const Value deviations = is_centered ? x - mean : x;
    variance = reduced("mean", call("square", {deviations}), axes, true);
    const Value deviation = call("sqrt", {variance + epsilon});
    inverse_deviation = call("reciprocal", {deviation});
    scores = deviations / deviation;
  }
};

Exact epsilon_of(const Site& node) { return node.real("epsilon", 1e-5F); }

bool are_layer_weights(const Value& x, const Values& vectors, const Dims& dims) {
  return fit_for_layer(vectors) && std::ranges::all_of(vectors, [&](const Value& own) {
           return !own || (own.dtype() == x.dtype() && own.dims() == dims);
         });
}

Values row_normalization(const Site& node, bool is_centered) {
  const Value x = node[0];
  const Index axis = x.axis(node.integer("axis", -1));
  const Standardized own(x, counting(axis, x.rank()), epsilon_of(node), is_centered);
  Value y = cast(own.scores, node[1].dtype()) * node[1];
  if (node[2]) y = y + node[2];
  if (are_layer_weights(x, {node[1], node[2]}, x.dims().from(axis))) {
    const Value rows = reshaped(x, x.dims().part(0, axis) + Dims{product_of(x.dims().from(axis))});
    y = reshaped(row_norm(rows, axis, is_centered, node[1], node[2], epsilon_of(node)), x.dims());
  }
  const DataType stash = node.dtype("stash_type", DataType::float32);
  return {y, cast(own.mean, stash), cast(own.inverse_deviation, stash)};
}

Value per_channel(const Value& x, const Value& vector) {
  return cast(along(vector, 1, x.rank()), x.dtype());
}

Values batch_normalization(const Site& node) {
  const Value x =
      conformed(node[0], node[0].dims().with(1, best_known(node[0].dim(1), node[1].dim(0))));
  const Exact momentum = node.real("momentum", 0.9F);
  const Value wide = widened(x);
  const auto affine = [&](const Value& scores) {
    return cast(scores * per_channel(wide, node[1]) + per_channel(wide, node[2]), x.dtype());
  };
  if (node.flag("training_mode") || node.wants(1)) {
    const Standardized own(x, Ints{0} + counting(2, x.rank()), epsilon_of(node));
    const auto moved = [&](const Value& old, const Value& found) {
      return old * momentum + cast(reshaped(found, old.dims()), old.dtype()) * (1 - momentum);
    };
    return {affine(own.scores), moved(node[3], own.mean), moved(node[4], own.variance)};
  }
  if (!are_layer_weights(x, {node[1], node[2], node[3], node[4]}, {x.dim(1)})) {
    return {affine((wide - per_channel(wide, node[3])) /
                   call("sqrt", {per_channel(wide, node[4]) + epsilon_of(node)}))};
  }
  const bool is_usual = momentum == 0.9F;
  const std::string rate =
      is_usual || !(momentum >= 0 && momentum <= 1)
          ? ""
          : fmt::format(", .update_rate = {:.6g}", static_cast<double>(1 - momentum));
  const Layer layer{
      "norm",
      fmt::format("nn::BatchNorm<{}, {}, Device>", type_of(x.dtype()), dimension_of(x.dim(1))),
      {{"weight", node[1]},
       {"bias", node[2]},
       {"running_mean", widened(node[3])},
       {"running_var", widened(node[4])},
       {"num_batches_tracked", size_value(node.program, 0)}},
      is_usual && epsilon_of(node) == 1e-5F ? "" : norm_initializer(epsilon_of(node), rate)};
  return {on_channels(x, layer, {node.program.mode()})};
}

Value group_normalization(const Site& node, const Size& groups) {
  const Value x = node[0];
  // In opset 18 there is one weight for each group.
  const auto each = [&](const Value& vector) {
    if (vector.dim(0) != groups || groups == x.dim(1)) return vector;
    return reshaped(expanded(unsqueezed(vector, {1}), {groups, x.dim(1) / groups}), {x.dim(1)});
  };
  const Value weight = each(node[1]);
  const Value bias = each(node[2]);
  if (const Value whole = group_norm(x, groups, weight, bias, epsilon_of(node))) {
    // PyTorch writes a group norm as such a one on a reshaped input, and then its own weights.
    const bool is_bare = x.is("reshape") && groups == x.dim(1) && uniform_number(weight) == 1 &&
                         uniform_number(bias) == 0;
    return is_bare
               ? whole.made_by("group_scores",
                               {x, number_value(node.program, DataType::float64, epsilon_of(node))})
               : whole;
  }
  const Value parts = reshaped(x, x.dims().splice(1, 2, {groups, x.dim(1) / groups}));
  const Value scores =
      reshaped(Standardized(parts, counting(2, parts.rank()), epsilon_of(node)).scores, x.dims());
  return cast(scores * per_channel(scores, weight) + per_channel(scores, bias), x.dtype());
}

Value mean_variance_normalization(const Site& node) {
  const Standardized own(node[0], node.integers("axes", {0, 2, 3}), 0);
  return cast(
      (widened(node[0]) - own.mean) / (call("sqrt", {own.variance}) + node.real("epsilon", 1e-9F)),
      node[0].dtype());
}

Value lp_normalization(const Site& node) {
  const Value x = widened(node[0]);
  const Index power = node.integer("p", 2);
  if (power != 1 && power != 2) refuse("its p is {}", power);
  const Value total =
      reduced("sum", call(power == 1 ? "abs" : "square", {x}), {node.integer("axis", -1)}, true);
  const Value safe = where(call("not_equal", total, 0), total, 1);
  return cast(x / (power == 1 ? safe : call("sqrt", {safe})), node[0].dtype());
}

Value local_response(const Site& node) {
  const Value x = widened(node[0]);
  const Index size = node.integer("size");
  if (size < 1 || size > 1024) refuse("its size is {}", size);
  const Value squares = padded(call("square", {x}), 1, (size - 1) / 2, size / 2, "");
  Value total = sliced(squares, 1, 0, x.dim(1));
  for (Index k = 1; k < size; ++k) total = total + sliced(squares, 1, k, x.dim(1));
  const Value base =
      total * (node.real("alpha", 1e-4F) / static_cast<Exact>(size)) + node.real("bias", 1);
  return cast(x / call("pow", base, node.real("beta", 0.75F)), node[0].dtype());
}

}  // namespace

void add_norms(Operators& table) {
  table.add("LayerNormalization", "axis epsilon stash_type",
            [](const Site& node) { return row_normalization(node, true); });
  table.add("RMSNormalization", "axis epsilon stash_type",
            [](const Site& node) { return row_normalization(node, false); });
  table.add("BatchNormalization", "epsilon momentum training_mode", batch_normalization);
  table.add("GroupNormalization", "epsilon num_groups stash_type",
            [](const Site& node) { return group_normalization(node, node.integer("num_groups")); });
  table.add("InstanceNormalization", "epsilon",
            [](const Site& node) { return group_normalization(node, node[0].dim(1)); });
  table.add("MeanVarianceNormalization", "axes epsilon", mean_variance_normalization);
  table.add("LpNormalization", "axis p", lp_normalization);
  table.add("LRN", "alpha beta bias size", local_response);
}

}  // namespace importer
