// Operators that change sizes, and those that tell them.

#include "code/names.hpp"
#include "operators/operators.hpp"

namespace importer {
namespace {

Value shape(const Site& node) {
  const Index rank = node[0].rank();
  const auto placed = [&](Index bound) {
    return std::clamp<Index>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  const Dims dims =
      node[0].dims().part(placed(node.integer("start", 0)), placed(node.integer("end", rank)));
  return sizes_value(node.program, DataType::int64, {dims.count()}, dims);
}

Value reshape(const Site& node) {
  const Value x = node[0];
  Dims dims = sizes_in(node[1], "shape");
  for (Index axis = 0; axis < std::min(dims.count(), x.rank()) && !node.flag("allowzero"); ++axis) {
    // A size that came from a tensor's is 0 only where there are no elements to move.
    if (dims[axis].number() || !dims[axis].is_natural())
      dims[axis] = chosen(is_equal(dims[axis], 0), x.dim(axis), dims[axis]);
  }
  if (const Index open = dims.find(-1); open < dims.count()) {
    dims[open] = product_of(x.dims()) / product_of(dims.with(open, 1));
  }
  return reshaped(x, dims);
}

Value flatten(const Site& node) {
  const Dims& dims = node[0].dims();
  const Index given = node.integer("axis", 1);
  const Index axis = given == dims.count() ? given : node[0].axis(given);
  return reshaped(node[0], {product_of(dims.part(0, axis)), product_of(dims.from(axis))});
}

Value squeeze(const Site& node) {
  Ints units = counting(0, node[0].rank());
  std::erase_if(units, [&](Index axis) { return node[0].dim(axis) != 1; });
  return squeezed(node[0], node.integers_at(1, "axes", units));
}

Value transpose(const Site& node) {
  const Ints forward = counting(0, node[0].rank());
  return transposed(node[0], node.integers("perm", {forward.rbegin(), forward.rend()}));
}

Value slice(const Site& node) {
  const Dims begins = sizes_in(node[1], "starts");
  const Dims ends = sizes_in(node[2], "ends");
  const Ints axes = node.integers_at(3, "axes", counting(0, begins.count()));
  const Dims steps = node[4] ? sizes_in(node[4], "steps") : Dims::filled(begins.count(), 1);
  Value x = node[0];
  for (Index k = 0; k < axes.count(); ++k) x = strided(x, axes[k], begins[k], ends[k], steps[k]);
  return x;
}

Values split(const Site& node) {
  const Index axis = node[0].axis(node.integer("axis", 0));
  const Size whole = node[0].dim(axis);
  const Index count = node.outputs.count();
  Dims sizes = node[1] ? sizes_in(node[1], "split") : dims_of(node.integers("split"));
  if (sizes.empty()) {
    const Size each = node.has("num_outputs") ? (whole + count - 1) / count : whole / count;
    sizes = Dims::filled(count, each).with(count - 1, whole - each * (count - 1));
  }
  Size begin = 0;
  return sizes.map([&](const Size& size) {
    return sliced(node[0], axis, std::exchange(begin, begin + size), size);
  });
}

Value tile(const Site& node) {
  const Dims counts = sizes_in(node[1], "repeats");
  Value x = node[0];
  for (Index axis = 0; axis < x.rank(); ++axis) x = tiled(x, axis, counts[axis]);
  return x;
}

Value pad(const Site& node) {
  const Dims margins = sizes_in(node[1], "pads");
  const Ints axes = node.integers_at(3, "axes", counting(0, node[0].rank()));
  const std::string mode = node.text("mode", "constant");
  const Value background = node[2];
  const auto number = background ? background.number() : 0;
  std::string filling =
      number.value_or(0) == 0 ? "" : element_literal(node[0].dtype(), number.value_or(0));
  if (mode != "constant") filling = "PadMode::" + mode;
  const auto pad_all = [&](Value x) {
    for (Index k = 0; k < axes.count(); ++k) {
      Dims own{margins[k], margins[k + axes.count()]};
      // The other modes repeat only what is left after a cut.
      if (mode != "constant") {
        x = padded(x, axes[k], lesser(own[0], 0), lesser(own[1], 0), "");
        own = {greater(own[0], 0), greater(own[1], 0)};
      }
      x = padded(x, axes[k], own[0], own[1], filling);
    }
    return x;
  };
  if (number || mode != "constant") return pad_all(node[0]);
  return where(pad_all(filled(node.program, DataType::boolean, node[0].dims(), 1)),
               pad_all(node[0]), background);
}

Value center_crop_pad(const Site& node) {
  const Dims sizes = sizes_in(node[1], "shape");
  const Ints axes = node.integers("axes", counting(0, node[0].rank()));
  Value x = node[0];
  for (Index k = 0; k < axes.count(); ++k) {
    const Size more = sizes[k] - x.dim(axes[k]);
    x = padded(x, axes[k], more / 2, more - more / 2, "");
  }
  return x;
}

Value depth_to_space(const Site& node) {
  const Dims& dims = node[0].dims();
  const Index block = node.integer("blocksize");
  const Size depth = dims[1] / (block * block);
  const Value parts =
      node.text("mode", "DCR") == "DCR"
          ? transposed(reshaped(node[0], {dims[0], block, block, depth, dims[2], dims[3]}),
                       {0, 4, 1, 5, 2, 3})
          : transposed(reshaped(node[0], {dims[0], depth, block, block, dims[2], dims[3]}),
                       {0, 4, 2, 5, 3, 1});
  return moved_axis(reshaped(parts, {dims[0], dims[2] * block, dims[3] * block, depth}), 3, 1);
}

Value space_to_depth(const Site& node) {
  const Dims& dims = node[0].dims();
  const Index block = node.integer("blocksize");
  const Size height = dims[2] / block;
  const Size width = dims[3] / block;
  const Value parts = transposed(
      reshaped(node[0], {dims[0], dims[1], height, block, width, block}),
      node.text("mode", "DCR") == "DCR" ? Ints{0, 2, 4, 3, 5, 1} : Ints{0, 2, 4, 1, 3, 5});
  return moved_axis(reshaped(parts, {dims[0], height, width, dims[1] * block * block}), 3, 1);
}

Value triangle(const Site& node) {
  const Value x = node[0];
  if (x.rank() < 2) refuse("it takes matrices");
  const Size diagonal = node[1] ? size_in(node[1], "k") : 0;
  const std::string_view name = node.flag("upper", true) ? "triu" : "tril";
  return emit(node.program, {fmt::format("{}($0, $1)", name),
                             {code_of(x), node.program.index(diagonal)},
                             x.dtype(),
                             x.dims()})
      .made_by(name, {x, size_value(node.program, diagonal)});
}

/// An exporter writes equal weights once, and the others as an Identity with their own name.
Value identity(const Site& node) {
  if (!node[0]->is_weight) return node[0];
  Facts facts = *node[0].operator->();
  facts.name = node.outputs[0];
  return Value(std::move(facts));
}

}  // namespace

void add_shaping(Operators& table) {
  table.add("Identity", "", identity);
  table.add("Shape", "start end", shape);
  table.add("Size", "",
            [](const Site& node) { return size_value(node.program, product_of(node[0].dims())); });
  table.add("Reshape", "allowzero", reshape);
  table.add("Flatten", "axis", flatten);
  table.add("Squeeze", "axes", squeeze);
  table.add("Unsqueeze", "axes",
            [](const Site& node) { return unsqueezed(node[0], node.integers_at(1, "axes")); });
  table.add("Transpose", "perm", transpose);
  table.add("Expand", "",
            [](const Site& node) { return expanded(node[0], sizes_in(node[1], "shape")); });
  table.add("Tile", "", tile);
  table.add("Concat", "axis",
            [](const Site& node) { return concatenated(node.inputs, node.integer("axis")); });
  table.add("Slice", "", slice);
  table.add("Split", "axis split num_outputs", split);
  table.add("Pad", "mode=constant|reflect|edge|wrap", pad);
  table.add("CenterCropPad", "axes", center_crop_pad);
  table.add("DepthToSpace", "blocksize mode=DCR|CRD", depth_to_space);
  table.add("SpaceToDepth", "blocksize mode=DCR|CRD", space_to_depth);
  table.add("Trilu", "upper", triangle);
  // Here an optional is a tensor, or an input that is left out.
  table.add("OptionalHasElement", "", [](const Site& node) {
    return number_value(node.program, DataType::boolean, node[0] ? 1 : 0);
  });
  table.add("OptionalGetElement", "", identity);
}

}  // namespace importer
