// Resizing and sampling.

#include <cmath>

#include "code/names.hpp"
#include "operators/operators.hpp"
#include "values/layers.hpp"

namespace importer {
namespace {

using Reals = Sequence<Exact>;

Value given_or_null(const Value& x) { return x && x.dims() != Dims{0} ? x : Value(); }

std::string real_text(Exact number) { return literal(DataType::float64, number); }

/// The members of `imported::Resizing` that all axes share.
Path resize_settings(const Site& node, const std::string& coordinates) {
  const std::string mode = node.text("mode", "nearest");
  Path settings{".kernel = imported::Kernel::" +
                    (mode == "nearest" ? node.text("nearest_mode",
                                                   node.opset < 11 ? "floor" : "round_prefer_floor")
                                       : mode),
                ".coordinates = imported::Coordinates::" + coordinates};
  if (mode == "cubic")
    settings.push_back(".cubic_a = " + real_text(node.real("cubic_coeff_a", -0.75F)));
  if (node.flag("antialias")) settings.emplace_back(".antialias = true");
  if (node.flag("exclude_outside")) settings.emplace_back(".exclude_outside = true");
  if (node.has("extrapolation_value") && coordinates == "tf_crop_and_resize") {
    settings.push_back(".outside = " + real_text(node.real("extrapolation_value", 0)));
  }
  return settings;
}

/// One scale for all the axes, under `keep_aspect_ratio_policy`.
Exact common_scale(const Value& x, const Ints& axes, const Value& sizes, bool is_least) {
  const Ints wanted = integers_in(sizes, "sizes");
  const Reals scales = counting(0, axes.count()).map([&](Index k) -> Exact {
    const auto size = x.dim(axes[k]).number();
    if (size.value_or(0) == 0)
      refuse("keep_aspect_ratio_policy needs static sizes; --size fixes a named size");
    return static_cast<double>(wanted[k]) / static_cast<double>(size.value_or(1));
  });
  return is_least ? std::ranges::min(scales) : std::ranges::max(scales);
}

/// As in PyTorch and ONNX Runtime, 10 times the float 0.7 is 7.
Size scaled(const Size& size, Exact scale, bool is_rounded) {
  if (!(scale > 0 && scale <= 1 << 20)) refuse("a scale is {}", static_cast<double>(scale));
  if (scale == std::floor(scale)) return size * static_cast<Index>(scale);
  if (const auto number = size.number()) {
    return is_rounded ? std::llround(static_cast<double>(*number) * static_cast<double>(scale))
                      : static_cast<Index>(static_cast<float>(*number) * static_cast<float>(scale));
  }
  Expression* const whole = size.expression();
  return Size(
      whole->program->add({.kind = Kind::size,
                           .text = fmt::format("static_cast<Index>(static_cast<float>($0) * {})",
                                               literal(DataType::float32, scale)),
                           .operands = {whole},
                           .is_natural = true}));
}

Value resize(const Site& node) {
  const bool is_old = node.opset < 11;
  const std::string coordinates =
      node.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel");
  const bool is_cropped = coordinates == "tf_crop_and_resize";
  const Ints axes = node.integers("axes", counting(0, node[0].rank()));
  const Value sizes = given_or_null(node[3]);
  const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
  Reals scales;
  if (!sizes) scales = numbers_in(node[is_old ? 1 : 2], "scales");
  if (sizes && policy != "stretch" && !axes.empty())
    scales =
        Reals::filled(axes.count(), common_scale(node[0], axes, sizes, policy == "not_larger"));
  const Reals region = is_cropped ? numbers_in(node[1], "roi") : Reals();
  const bool is_exact = node.text("mode", "nearest") == "nearest";
  if (!is_exact) require_floats(node[0]);
  Value x = is_exact ? node[0] : widened(node[0]);
  for (Index k = 0; k < axes.count(); ++k) {
    const Index axis = x.axis(axes[k]);
    const Size size = scales.empty() ? sizes_in(sizes, "sizes")[k]
                                     : scaled(x.dim(axis), scales[k], static_cast<bool>(sizes));
    const bool is_whole = !is_cropped || (region[k] == 0 && region[k + axes.count()] == 1);
    if (is_whole && (scales.empty() ? size == x.dim(axis) : scales[k] == 1)) continue;
    Path settings = resize_settings(node, coordinates);
    if (!scales.empty()) settings.push_back(".scale = " + real_text(scales[k]));
    if (!is_whole)
      settings.push_back(fmt::format(".begin = {}, .end = {}", real_text(region[k]),
                                     real_text(region[k + axes.count()])));
    x = emit(node.program, {fmt::format("imported::resized<{}>($0, $1, {{{}}})", x.place_of(axis),
                                        listed(settings)),
                            {code_of(x, x->order), node.program.index(size)},
                            x.dtype(),
                            x.dims().with(axis, size),
                            x->order,
                            {axis}});
  }
  return cast(x, node[0].dtype());
}

/// Samples along one axis, for the kinds of GridSample that `grid_sample` lacks.
class Taps {
 public:
  Taps(const Site& node, const Value& coordinates, const Size& size)
      : is_aligned_(node.flag("align_corners")),
        outside_(node.text("padding_mode", "zeros")),
        last_(cast(size_value(node.program, size - 1), coordinates.dtype())) {
    const std::string mode = node.text("mode", "linear");
    const Value at =
        is_aligned_ ? (coordinates + 1) * last_ / 2 : ((coordinates + 1) * (last_ + 1) - 1) / 2;
    const Value floor = call("floor", {at});
    const Value past = at - floor;
    if (mode == "nearest") {
      add(call("round", {at}), number_like(at, 1));
    } else if (mode.ends_with("linear")) {
      add(floor, 1 - past);
      add(floor + 1, past);
    } else {
      // Keys (1981), with a = -0.75.
      const auto near = [](const Value& d) { return (d * 1.25 - 2.25) * d * d + 1; };
      const auto far = [](const Value& d) { return (((d - 5) * d + 8) * d - 4) * -0.75; };
      add(floor - 1, far(past + 1));
      add(floor, near(past));
      add(floor + 1, near(1 - past));
      add(floor + 2, far(2 - past));
    }
  }

  Values positions;
  Values weights;

 private:
  void add(Value at, Value weight) {
    if (outside_ == "zeros")
      weight = where(call("and", {call("greater_equal", at, 0), call("less_equal", {at, last_})}),
                     weight, 0);
    if (outside_ == "reflection") {
      const Exact margin = is_aligned_ ? 0 : 0.5;
      const Value span = call("maximum", last_ + 2 * margin, 1);
      at = span - call("abs", {call("floor_mod", {at + margin, span * 2}) - span}) - margin;
    }
    positions.push_back(cast(call("minimum", {call("maximum", at, 0), last_}), DataType::int64));
    weights.push_back(weight);
  }

  bool is_aligned_;
  std::string outside_;
  Value last_;
};

Value sampled_by_taps(const Site& node) {
  const Value x = widened(node[0]);
  const Value grid = cast(node[1], x.dtype());
  const Index axes = x.rank() - 2;
  if (axes < 1 || axes > 3 || grid.dim(-1) != axes)
    refuse("it must have one to three spatial axes, and a coordinate for each");
  Values places{along(iota(node.program, x.dim(0)), 0, axes + 1)};
  Values weights{number_like(x, 1)};
  for (Index axis = 0; axis < axes; ++axis) {
    const Taps taps(node, picked(grid, -1, axes - 1 - axis), x.dim(axis + 2));
    const Index count = taps.positions.count();
    const Ints pairs = counting(0, places.count() * count);
    places = pairs.map([&](Index k) {
      return places[k / count] * size_value(node.program, x.dim(axis + 2)) +
             taps.positions[k % count];
    });
    weights = pairs.map([&](Index k) { return weights[k / count] * taps.weights[k % count]; });
  }
  const Value pixels =
      reshaped(moved_axis(x, 1, -1), {x.dim(0) * product_of(x.dims().from(2)), x.dim(1)});
  Value total = number_like(x, 0);
  for (Index k = 0; k < places.count(); ++k)
    total = total + gathered(pixels, 0, places[k]) * unsqueezed(weights[k], {-1});
  return cast(moved_axis(total, -1, 1), node[0].dtype());
}

Value non_max_suppression(const Site& node) {
  const Value boxes = conformed(cast(node[0], DataType::float32), node[0].dims().with(2, 4));
  const Value scores =
      conformed(cast(node[1], DataType::float32), {boxes.dim(0), node[1].dim(1), boxes.dim(1)});
  const auto threshold = [&](Index input, Exact otherwise) {
    return code_of(node[input] ? reshaped(cast(node[input], DataType::float32), {})
                               : number_like(boxes, otherwise));
  };
  const std::string text = fmt::format("imported::non_max_suppression($0, $1, $2, $3, $4, {})",
                                       node.flag("center_point_box"));
  return emit(node.program, {text,
                             {code_of(boxes), code_of(scores),
                              node.program.index(node[2] ? size_in(node[2], "count") : 0),
                              threshold(3, 0), threshold(4, -infinity)},
                             DataType::int64,
                             {open_size, 3}});
}

Value grid_sample(const Site& node) {
  const Value x = node[0];
  require_floats(x);
  if (x.rank() != 4 || node.text("mode", "linear").ends_with("cubic")) return sampled_by_taps(node);
  const Value grid =
      conformed(cast(node[1], x.dtype()), node[1].dims().with(0, x.dim(0)).with(3, 2));
  const std::string text = fmt::format(
      "grid_sample($0, $1, {{.nearest = {}, .outside = Outside::{}, .align_corners = {}}})",
      node.text("mode", "linear") == "nearest", node.text("padding_mode", "zeros"),
      node.flag("align_corners"));
  return emit(node.program, {text,
                             {code_of(x, channels_last(4)), code_of(grid)},
                             x.dtype(),
                             x.dims().part(0, 2) + grid.dims().part(1, 3),
                             channels_last(4)});
}

Value affine_grid(const Site& node) {
  const Value theta = node[0];
  require_floats(theta);
  const Dims spatial = sizes_in(node[1], "size").from(2);
  const Index axes = spatial.count();
  Values columns{filled(node.program, theta.dtype(), spatial + Dims{1}, 1)};
  for (Index axis = 0; axis < axes; ++axis) {
    const Value count = cast(size_value(node.program, spatial[axis]), theta.dtype());
    const Value twice = cast(iota(node.program, spatial[axis]), theta.dtype()) * 2;
    const Value line =
        (node.flag("align_corners") ? twice / call("maximum", count - 1, 1) : (twice + 1) / count) -
        1;
    columns.insert(columns.begin(), expanded(along(line, axis, axes + 1), spatial + Dims{1}));
  }
  const Value points = reshaped(concatenated(columns, -1), {product_of(spatial), axes + 1});
  return reshaped(product(points, moved_axis(theta, 2, 1)),
                  Dims{theta.dim(0)} + spatial + Dims{axes});
}

}  // namespace

void add_images(Operators& table) {
  table.add("Resize",
            "antialias axes "
            "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
            "align_corners|asymmetric|tf_crop_and_resize|tf_half_pixel_for_nn cubic_coeff_a "
            "exclude_outside "
            "extrapolation_value keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
            "mode=nearest|linear|cubic "
            "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
            resize);
  table.add("Upsample", "mode=nearest|linear", resize);
  table.add("GridSample",
            "align_corners mode=linear|bilinear|nearest|cubic|bicubic "
            "padding_mode=zeros|border|reflection",
            grid_sample);
  table.add("NonMaxSuppression", "center_point_box", non_max_suppression);
  table.add("AffineGrid", "align_corners", affine_grid);
}

}  // namespace importer
