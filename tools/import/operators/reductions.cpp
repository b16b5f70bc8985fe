// Reductions, scans and sorting.

#include "operators/operators.hpp"
#include "values/layers.hpp"

namespace importer {
namespace {

using Fold = std::function<Value(std::string_view, const Value&)>;

/// `f(x, fold)`, where `fold` reduces along the node's axes.
template <class F>
void add_reduction(Operators& table, const std::string& op, F f) {
  table.add(op, "axes keepdims noop_with_empty_axes", [f](const Site& node) {
    Ints axes = node[1] && node[1].dims() == Dims{0} ? Ints() : node.integers_at(1, "axes");
    if (axes.empty() && !node.flag("noop_with_empty_axes")) axes = counting(0, node[0].rank());
    return f(node[0], [&](std::string_view name, const Value& x) {
      return reduced(name, x, axes, node.flag("keepdims", true));
    });
  });
}

/// `f` of `x` in floats, for ops that ONNX allows on integers too.
template <class F>
auto in_floats(F f) {
  return [f](const Value& x, const Fold& fold) {
    return cast(f(is_float(x.dtype()) ? widened(x) : cast(x, DataType::float64), fold), x.dtype());
  };
}

Value best_position(std::string_view name, const Value& x, Index axis, bool takes_last) {
  if (takes_last)
    return size_value(x.program(), x.dim(axis) - 1) -
           best_position(name, reversed(x, axis), axis, false);
  axis = x.axis(axis);
  const Ints order = order_with_last(x, axis).part(0, x.rank() - 1).map([&](Index own) {
    return own > axis ? own - 1 : own;
  });
  return emit(x.program(), {fmt::format("{}<{}>($0)", name, x.place_of(axis)),
                            {code_of(x, x->order)},
                            DataType::int64,
                            x.dims().splice(axis, axis + 1, {}),
                            order});
}

Value arg_best(std::string_view name, const Site& node) {
  const Index axis = node[0].axis(node.integer("axis", 0));
  const Value best = best_position(name, node[0], axis, node.flag("select_last_index"));
  return node.flag("keepdims", true) ? unsqueezed(best, {axis}) : best;
}

Value running(std::string_view name, const Value& x, Index axis, const Site& node) {
  if (x.dtype() == DataType::boolean) refuse("it does not take bool");
  Path options;
  for (const char* const option : {"exclusive", "reverse"}) {
    if (node.flag(option)) options.push_back(fmt::format(".{} = true", option));
  }
  const std::string rest = options.empty() ? "" : fmt::format(", {{{}}}", listed(options));
  return emit_like(x, fmt::format("{}<{}>($0{})", name, x.place_of(axis), rest), x.dtype());
}

Values top_k(const Site& node) {
  const Value x = node[0];
  const Index axis = x.axis(node.integer("axis", -1));
  const std::string text = fmt::format("argsort<{}>($0{})", x.place_of(axis),
                                       node.flag("largest", true) ? ", Order::descending" : "");
  if (x.dtype() == DataType::boolean) refuse("it does not take bool");
  const Value positions =
      sliced(emit_like(x, text, DataType::int64), axis, 0, size_in(node[1], "K"));
  return {taken_along(x, axis, positions), positions};
}

/// Before opset 13, it takes all the axes from the one that is named.
template <class F>
auto along_axis(F f) {
  return [f](const Site& node) {
    const Value x = node[0];
    const Index axis = x.axis(node.integer("axis", node.opset < 13 ? 1 : -1));
    if (node.opset >= 13 || axis == x.rank() - 1) return f(x, axis);
    return reshaped(
        f(reshaped(x, x.dims().part(0, axis) + Dims{product_of(x.dims().from(axis))}), axis),
        x.dims());
  };
}

Value hardmax(const Value& x, Index axis) {
  const Value best = unsqueezed(best_position("argmax", x, axis, false), {axis});
  return cast(call("equal", {best, along(iota(x.program(), x.dim(axis)), axis, x.rank())}),
              x.dtype());
}

Values unique(const Site& node) {
  if (node.has("axis") && node[0].rank() > 1) refuse("its attribute axis is not supported");
  if (node[0].dtype() == DataType::boolean) refuse("it does not take bool");
  const Value x = reshaped(node[0], {product_of(node[0].dims())});
  Expression* const all = node.program.add(
      {.kind = Kind::tuple, .text = "unique($0)", .operands = {code_of(x)}, .part_count = 4});
  const auto part = [&](Index k, DataType dtype, const Size& size) {
    return value_of(
        node.program.add({.operands = {all}, .dtype = dtype, .dims = {size}, .part = k}));
  };
  const Value values = part(0, x.dtype(), open_size);
  const Value firsts = part(1, DataType::int64, values.dim(0));
  const Value counts = part(2, DataType::int64, values.dim(0));
  const Value inverse = part(3, DataType::int64, x.dim(0));
  if (node.flag("sorted", true)) return {values, firsts, inverse, counts};
  const Value order = emit_like(firsts, "argsort($0)", DataType::int64);
  return {gathered(values, 0, order), gathered(firsts, 0, order),
          gathered(emit_like(order, "argsort($0)", DataType::int64), 0, inverse),
          gathered(counts, 0, order)};
}

}  // namespace

void add_reductions(Operators& table) {
  add_reduction(table, "ReduceSum",
                [](const Value& x, const Fold& fold) { return fold("sum", x); });
  add_reduction(table, "ReduceMean",
                [](const Value& x, const Fold& fold) { return fold("mean", x); });
  add_reduction(table, "ReduceProd",
                [](const Value& x, const Fold& fold) { return fold("prod", x); });
  add_reduction(table, "ReduceMax", [](const Value& x, const Fold& fold) {
    return fold(x.dtype() == DataType::boolean ? "reduce_any" : "reduce_max", x);
  });
  add_reduction(table, "ReduceMin", [](const Value& x, const Fold& fold) {
    return fold(x.dtype() == DataType::boolean ? "reduce_all" : "reduce_min", x);
  });
  add_reduction(table, "ReduceSumSquare",
                [](const Value& x, const Fold& fold) { return fold("sum", call("square", {x})); });
  add_reduction(table, "ReduceL1", [](const Value& x, const Fold& fold) {
    return fold("sum", is_unsigned(x.dtype()) ? x : call("abs", {x}));
  });
  add_reduction(table, "ReduceL2", in_floats([](const Value& x, const Fold& fold) {
                  return call("sqrt", {fold("sum", call("square", {x}))});
                }));
  add_reduction(table, "ReduceLogSum", in_floats([](const Value& x, const Fold& fold) {
                  return call("log", {fold("sum", x)});
                }));
  add_reduction(table, "ReduceLogSumExp",
                in_floats([](const Value& x, const Fold& fold) { return fold("logsumexp", x); }));

  table.add("ArgMax", "axis keepdims select_last_index",
            [](const Site& node) { return arg_best("argmax", node); });
  table.add("ArgMin", "axis keepdims select_last_index",
            [](const Site& node) { return arg_best("argmin", node); });
  table.add("CumSum", "exclusive reverse", [](const Site& node) {
    return running("cumsum", node[0], integers_in(node[1], "axis")[0], node);
  });
  table.add("CumProd", "exclusive reverse", [](const Site& node) {
    return running("cumprod", node[0], integers_in(node[1], "axis")[0], node);
  });
  table.add("LogCumSumExp", "axis", [](const Site& node) {
    require_floats(node[0]);
    return running("logcumsumexp", node[0], node.integer("axis", 0), node);
  });
  table.add("TopK", "axis largest sorted", top_k);
  table.add("Unique", "axis sorted", unique);
  table.add("Softmax", "axis",
            along_axis([](const Value& x, Index axis) { return softmax(x, axis); }));
  table.add("LogSoftmax", "axis",
            along_axis([](const Value& x, Index axis) { return softmax(x, axis, "log_softmax"); }));
  table.add("Hardmax", "axis", along_axis(hardmax));
}

}  // namespace importer
