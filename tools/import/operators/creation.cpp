// Operators that make a tensor from numbers, or draw one.

#include <cmath>

#include "code/names.hpp"
#include "limits.hpp"
#include "operators/operators.hpp"

namespace importer {
namespace {

Value tensor_in(const Site& node) {
  const auto& tensor = node.attribute("value").tensor;
  if (!tensor) refuse("its attribute value is not a tensor");
  return tensor_value(node.program, *tensor);
}

Value constant(const Site& node) {
  if (node.attributes.size() != 1) refuse("it must have one attribute");
  if (node.has("value")) return tensor_in(node);
  const auto& [name, given] = *node.attributes.begin();
  const bool is_real = name.starts_with("value_float");
  const auto numbers = is_real ? Sequence<Exact>(given.reals.begin(), given.reals.end())
                               : Sequence<Exact>(given.integers.begin(), given.integers.end());
  const Ints dims = name.ends_with('s') ? Ints{numbers.count()} : Ints();
  return constant_value(node.program,
                        Constant::of(is_real ? DataType::float32 : DataType::int64, dims, numbers)
                            .value_or(Constant()));
}

Value constant_of_shape(const Site& node) {
  const Value element =
      node.has("value") ? tensor_in(node) : number_value(node.program, DataType::float32, 0);
  return expanded(reshaped(element, {}), sizes_in(node[0], "shape"));
}

Value range(const Site& node) {
  const DataType dtype = node[0].dtype();
  const Value start = reshaped(node[0], {});
  const Value step = reshaped(node[2], {});
  if (is_float(dtype)) {
    const Value turns =
        call("ceil", {(widened(reshaped(node[1], {})) - widened(start)) / widened(step)});
    const Size count = greater(size_in(cast(turns, DataType::int64), "limit"), 0);
    return cast(
        widened(start) + cast(iota(node.program, count), widened(start).dtype()) * widened(step),
        dtype);
  }
  const Size first = size_in(start, "start");
  const Size stride = size_in(step, "delta");
  const Size way = 1 - 2 * is_less(stride, 0);
  Value all =
      iota(node.program, greater((size_in(node[1], "limit") - first + stride - way) / stride, 0));
  if (stride != 1) all = all * size_value(node.program, stride);
  return cast(first == 0 ? all : all + size_value(node.program, first), dtype);
}

Value eye_like(const Site& node) {
  if (node[0].rank() != 2) refuse("it takes a matrix");
  const Value rows = unsqueezed(iota(node.program, node[0].dim(0)), {1}) +
                     static_cast<Exact>(node.integer("k", 0));
  return cast(call("equal", {rows, iota(node.program, node[0].dim(1))}),
              node.dtype("dtype", node[0].dtype()));
}

Value one_hot(const Site& node) {
  const Size depth = size_in(cast(node[1], DataType::int64), "depth");
  const Value indices =
      unsqueezed(wrapped(cast(node[0], DataType::int64), depth), {node.integer("axis", -1)});
  const Value classes =
      along(iota(node.program, depth), indices.axis(node.integer("axis", -1)), indices.rank());
  return where(call("equal", {indices, classes}), picked(node[2], 0, 1), picked(node[2], 0, 0));
}

Value drawn(const Site& node, std::string_view function, DataType dtype, const Dims& dims) {
  if (!is_float(dtype)) refuse("it does not give {}", tfdsl::name_of(dtype));
  Call call{.text = "", .operands = {}, .dtype = dtype, .dims = dims, .is_random = true};
  const std::string sizes = run_time_sizes(node.program, dims, call.operands);
  call.text = fmt::format("{}<{}, {}, Device>({})", function, type_of(dtype), shape_of(dims),
                          sizes.substr(std::min<std::size_t>(2, sizes.size())));
  return emit(node.program, call);
}

Value drawn(const Site& node, std::string_view function) {
  return node[0] ? drawn(node, function, node.dtype("dtype", node[0].dtype()), node[0].dims())
                 : drawn(node, function, node.dtype("dtype", DataType::float32),
                         dims_of(node.integers("shape")));
}

Value random_normal(const Site& node) {
  return drawn(node, "random_normal") * node.real("scale", 1) + node.real("mean", 0);
}

Value random_uniform(const Site& node) {
  return drawn(node, "random_uniform") * (node.real("high", 1) - node.real("low", 0)) +
         node.real("low", 0);
}

Value bernoulli(const Site& node) {
  const Value x = node[0];
  return cast(call("less", {drawn(node, "random_uniform", x.dtype(), x.dims()), x}),
              node.dtype("dtype", x.dtype()));
}

Values dropout(const Site& node) {
  const Value x = node[0];
  const bool is_training = node[2] && numbers_in(node[2], "training_mode")[0] != 0;
  const Exact rate = is_training && node[1] ? numbers_in(node[1], "ratio")[0] : 0.5;
  if (!is_training || rate == 0) return {x, filled(node.program, DataType::boolean, x.dims(), 1)};
  const Value kept =
      call("greater_equal", drawn(node, "random_uniform", DataType::float32, x.dims()), rate);
  return {where(kept, x / (1 - rate), 0), kept};
}

}  // namespace

void add_creation(Operators& table) {
  table.add("Constant", "value value_float value_floats value_int value_ints", constant);
  table.add("ConstantOfShape", "value", constant_of_shape);
  table.add("Range", "stash_type", range);
  table.add("EyeLike", "dtype k", eye_like);
  table.add("OneHot", "axis", one_hot);
  // ONNX names no generator, so a seed promises no particular numbers.
  table.add("RandomNormal", "dtype mean scale seed shape", random_normal);
  table.add("RandomNormalLike", "dtype mean scale seed", random_normal);
  table.add("RandomUniform", "dtype high low seed shape", random_uniform);
  table.add("RandomUniformLike", "dtype high low seed", random_uniform);
  table.add("Bernoulli", "dtype seed", bernoulli);
  table.add("Dropout", "ratio seed", dropout);
}

}  // namespace importer
