// Operators that read or write at indices.

#include <cmath>

#include "operators/operators.hpp"
#include "values/layers.hpp"

namespace importer {
namespace {

Value flat(const Value& x) { return reshaped(x, {product_of(x.dims())}); }

/// The place of each element in row-major order.
Value places_in(Program& program, const Dims& dims) {
  return reshaped(iota(program, product_of(dims)), dims);
}

Value gather(const Site& node) {
  const Index axis = node[0].axis(node.integer("axis", 0));
  if (const Value rows = axis == 0 ? embedding(node[0], node[1]) : Value()) return rows;
  const Value result = gathered(node[0], axis, node[1]);
  return axis == 0 && node[0]->constant ? result.made_by("rows", node.inputs) : result;
}

Index depth_of(const Value& coordinates, Index rank) {
  const auto depth = coordinates.dim(-1).number();
  if (!depth || *depth < 1 || *depth > rank)
    refuse("the last size of its indices must be a number from 1 to {}", rank);
  return *depth;
}

Expression* coordinates_code(const Value& x, const Value& coordinates) {
  const Index depth = depth_of(coordinates, x.rank());
  const Value wide = cast(coordinates, DataType::int64);
  const Value sizes = sizes_value(x.program(), DataType::int64, {depth}, x.dims().part(0, depth));
  return code_of(where(call("less", wide, 0), wide + sizes, wide));
}

Dims rows_at(const Value& x, const Value& coordinates) {
  return coordinates.dims().part(0, coordinates.rank() - 1) +
         x.dims().from(depth_of(coordinates, x.rank()));
}

Value gathered_at(const Value& x, const Value& coordinates) {
  return emit(x.program(), {"gather_nd($0, $1)",
                            {code_of(x), coordinates_code(x, coordinates)},
                            x.dtype(),
                            rows_at(x, coordinates)});
}

Value gather_nd(const Site& node) {
  const Value given = cast(node[1], DataType::int64);
  Values columns;
  for (Index axis = 0; axis < node.integer("batch_dims", 0); ++axis) {
    const Value own = along(iota(node.program, given.dim(axis)), axis, given.rank());
    columns.push_back(expanded(own, given.dims().with(given.rank() - 1, 1)));
  }
  return gathered_at(node[0], concatenated(columns + Values{given}, -1));
}

/// `places` and `updates` have the same sizes.
Value scattered(const Value& x, const Value& places, const Value& updates,
                const std::string& reduction) {
  if (x.dtype() != updates.dtype() || (reduction != "none" && x.dtype() == DataType::boolean))
    refuse("its updates have the wrong dtype");
  if (reduction == "mean") {
    const auto ones = [&](const Value& like) {
      return filled(x.program(), x.dtype(), like.dims(), 1);
    };
    return call(
        is_float(x.dtype()) ? "divide" : "floor_div",
        {scattered(x, places, updates, "add"), scattered(ones(x), places, ones(updates), "add")});
  }
  const std::map<std::string, std::string_view> functions{
      {"none", "scatter($0, $1, $2)"},
      {"add", "scatter_add($0, $1, $2)"},
      {"mul",
       "imported::scatter_by($0, $1, $2, [](const auto& a, const auto& b) { return a * b; })"},
      {"max",
       "imported::scatter_by($0, $1, $2, [](const auto& a, const auto& b) { return maximum(a, b); "
       "})"},
      {"min",
       "imported::scatter_by($0, $1, $2, [](const auto& a, const auto& b) { return minimum(a, b); "
       "})"}};
  const Value all = flat(x);
  const Expressions operands{code_of(all), code_of(flat(places)),
                             code_of(flat(conformed(updates, places.dims())))};
  return reshaped(
      emit(x.program(), {std::string(functions.at(reduction)), operands, x.dtype(), all.dims()}),
      x.dims());
}

Value scatter_elements(const Site& node) {
  const Value places =
      taken_along(places_in(node.program, node[0].dims()), node.integer("axis", 0), node[1]);
  return scattered(node[0], places, node[2], node.text("reduction", "none"));
}

Value scatter_nd(const Site& node) {
  const Value x = node[0];
  const std::string reduction = node.text("reduction", "none");
  if (reduction != "none" || x.dtype() != node[2].dtype()) {
    return scattered(x, gathered_at(places_in(node.program, x.dims()), node[1]), node[2],
                     reduction);
  }
  const Expressions operands{code_of(x), coordinates_code(x, node[1]),
                             code_of(conformed(node[2], rows_at(x, node[1])))};
  return emit(node.program, {"scatter_nd($0, $1, $2)", operands, x.dtype(), x.dims()});
}

Value tensor_scatter(const Site& node) {
  const Value cache = node[0];
  const Value update = node[1];
  const Index axis = cache.axis(node.integer("axis", -2));
  Value steps = along(iota(node.program, update.dim(axis)), axis, cache.rank());
  if (node[2]) steps = steps + along(node[2], 0, cache.rank());
  if (node.text("mode", "linear") == "circular")
    steps = call("floor_mod", {steps, size_value(node.program, cache.dim(axis))});
  return scattered(
      cache,
      taken_along(places_in(node.program, cache.dims()), axis, expanded(steps, update.dims())),
      update, "none");
}

Value max_unpool(const Site& node) {
  const Value x = node[0];
  const Ints taps = node.integers("kernel_shape");
  const Ints strides = node.integers("strides", Ints::filled(taps.count(), 1));
  const Ints pads = node.integers("pads", Ints::filled(2 * taps.count(), 0));
  Dims dims = x.dims();
  for (Index axis = 0; axis < taps.count(); ++axis) {
    dims[axis + 2] = (dims[axis + 2] - 1) * strides[axis] +
                     (taps[axis] - pads[axis] - pads[axis + taps.count()]);
  }
  if (node[2]) dims = sizes_in(node[2], "output_shape");
  return scattered(filled(node.program, x.dtype(), dims, 0), cast(node[1], DataType::int64), x,
                   "none");
}

Value col2im(const Site& node) {
  const Dims image = sizes_in(node[1], "image_shape");
  const Dims taps = sizes_in(node[2], "block_shape");
  const Index axes = image.count();
  const Ints strides = node.integers("strides", Ints::filled(axes, 1));
  const Ints dilations = node.integers("dilations", Ints::filled(axes, 1));
  const Ints pads = node.integers("pads", Ints::filled(2 * axes, 0));
  const Dims leading{node[0].dim(0), node[0].dim(1) / product_of(taps)};
  // The place in the padded images of each element of [images, taps..., windows...].
  Value places = along(iota(node.program, product_of(leading)), 0, 2 * axes + 1);
  Dims wide = leading;
  for (Index axis = 0; axis < axes; ++axis) {
    wide.push_back(image[axis] + (pads[axis] + pads[axis + axes]));
    const Size windows = (wide.back() - (taps[axis] - 1) * dilations[axis] - 1) / strides[axis] + 1;
    places = places * size_value(node.program, wide.back()) +
             along(iota(node.program, taps[axis]) * dilations[axis], 1 + axis, 2 * axes + 1) +
             along(iota(node.program, windows) * strides[axis], 1 + axes + axis, 2 * axes + 1);
  }
  Value result =
      scattered(filled(node.program, node[0].dtype(), wide, 0), flat(places), flat(node[0]), "add");
  for (Index axis = 0; axis < axes; ++axis)
    result = sliced(result, axis + 2, pads[axis], image[axis]);
  return result;
}

/// [count, rank].
Value nonzero(const Value& given) {
  const Value x = with_rank(given, 1);
  return emit(x.program(), {"nonzero($0)", {code_of(x)}, DataType::int64, {open_size, x.rank()}});
}

Value compress(const Site& node) {
  const Value positions = squeezed(nonzero(node[1]), {1});
  return node.has("axis") ? gathered(node[0], node.integer("axis"), positions)
                          : gathered(flat(node[0]), 0, positions);
}

/// With the log-probabilities as [batch, classes, ...].
Value negative_log_likelihood(const Value& log_probabilities, const Site& node) {
  const Value labels = cast(node[1], DataType::int64);
  const Value counts = node.has("ignore_index")
                           ? call("not_equal", labels, node.attribute("ignore_index").integers[0])
                           : Value();
  const Value classes = counts ? where(counts, labels, 0) : labels;
  Value weights = node[2] ? gathered(node[2], 0, classes)
                          : filled(node.program, log_probabilities.dtype(), labels.dims(), 1);
  Value losses =
      -squeezed(taken_along(log_probabilities, 1, unsqueezed(classes, {1})), {1}) * weights;
  if (counts) {
    losses = where(counts, losses, 0);
    weights = where(counts, weights, 0);
  }
  const std::string reduction = node.text("reduction", "mean");
  const auto total = [](const Value& x) { return reduced("sum", x, counting(0, x.rank()), false); };
  if (reduction == "none") return losses;
  return reduction == "sum" ? total(losses) : total(losses) / total(weights);
}

}  // namespace

void add_indexing(Operators& table) {
  table.add("Gather", "axis", gather);
  table.add("GatherElements", "axis", [](const Site& node) {
    return taken_along(node[0], node.integer("axis", 0), node[1]);
  });
  table.add("GatherND", "batch_dims", gather_nd);
  table.add("Scatter", "axis", scatter_elements);
  table.add("ScatterElements", "axis reduction=none|add|mul|max|min|mean", scatter_elements);
  table.add("ScatterND", "reduction=none|add|mul|max|min|mean", scatter_nd);
  table.add("TensorScatter", "axis mode=linear|circular", tensor_scatter);
  table.add("MaxUnpool", "kernel_shape pads strides", max_unpool);
  table.add("Col2Im", "dilations pads strides", col2im);
  table.add("NonZero", "", [](const Site& node) { return transposed(nonzero(node[0]), {1, 0}); });
  table.add("Compress", "axis", compress);
  table.add("NegativeLogLikelihoodLoss", "ignore_index reduction=none|sum|mean",
            [](const Site& node) { return negative_log_likelihood(node[0], node); });
  table.add("SoftmaxCrossEntropyLoss", "ignore_index reduction=none|sum|mean",
            [](const Site& node) {
              const Value log_probabilities = softmax(node[0], 1, "log_softmax");
              return Values{negative_log_likelihood(log_probabilities, node), log_probabilities};
            });
}

}  // namespace importer
