// Resizing and sampling.

#include <cmath>

#include "code/names.hpp"
#include "operators/windows.hpp"
#include "values/layers.hpp"

namespace importer {
namespace {

using Reals = Sequence<Exact>;

Value given_or_null(const Value& x) { return x && x.dims() != Dims{0} ? x : Value(); }

std::string real_text(Exact number) { return literal(DataType::float64, number); }

/// The members of `imported::Resizing` that all axes share.
Path resize_settings(const Site& node, const std::string& coordinates) {
  const std::string mode = node.text("mode", "nearest");
  Path settings{".kernel = imported::Kernel::" + (mode == "nearest" ? node.text("nearest_mode", node.opset < 11 ? "floor" : "round_prefer_floor") : mode),
                ".coordinates = imported::Coordinates::" + coordinates};
  if (mode == "cubic") settings.push_back(".cubic_a = " + real_text(node.real("cubic_coeff_a", -0.75F)));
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
    if (size.value_or(0) == 0) refuse("keep_aspect_ratio_policy needs static sizes; --size fixes a named size");
    return static_cast<double>(wanted[k]) / static_cast<double>(size.value_or(1));
  });
  return is_least ? std::ranges::min(scales) : std::ranges::max(scales);
}

Size scaled(const Size& size, Exact scale, bool is_rounded) {
  if (!(scale > 0 && scale <= 1 << 20)) refuse("a scale is {}", static_cast<double>(scale));
  if (scale == std::floor(scale)) return size * static_cast<Index>(scale);
  if (const auto number = size.number()) {
    return static_cast<Index>(static_cast<double>(*number) * static_cast<double>(scale) + (is_rounded ? 0.5 : 0));
  }
  Expression* const whole = size.expression();
  return Size(whole->program->add({.kind = Kind::size,
                                   .text = fmt::format("static_cast<Index>(static_cast<double>($0) * {})", real_text(scale)),
                                   .operands = {whole}, .is_natural = true}));
}

Value resize(const Site& node) {
  const bool is_old = node.opset < 11;
  const std::string coordinates = node.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel");
  const bool is_cropped = coordinates == "tf_crop_and_resize";
  const Ints axes = node.integers("axes", counting(0, node[0].rank()));
  const Value sizes = given_or_null(node[3]);
  const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
  Reals scales;
  if (!sizes) scales = numbers_in(node[is_old ? 1 : 2], "scales");
  if (sizes && policy != "stretch" && !axes.empty()) scales = Reals::filled(axes.count(), common_scale(node[0], axes, sizes, policy == "not_larger"));
  const Reals region = is_cropped ? numbers_in(node[1], "roi") : Reals();
  const bool is_exact = node.text("mode", "nearest") == "nearest";
  if (!is_exact) require_floats(node[0]);
  Value x = is_exact ? node[0] : widened(node[0]);
  for (Index k = 0; k < axes.count(); ++k) {
    const Index axis = x.axis(axes[k]);
    const Size size = scales.empty() ? sizes_in(sizes, "sizes")[k] : scaled(x.dim(axis), scales[k], static_cast<bool>(sizes));
    const bool is_whole = !is_cropped || (region[k] == 0 && region[k + axes.count()] == 1);
    if (is_whole && (scales.empty() ? size == x.dim(axis) : scales[k] == 1)) continue;
    Path settings = resize_settings(node, coordinates);
    if (!scales.empty()) settings.push_back(".scale = " + real_text(scales[k]));
    if (!is_whole) settings.push_back(fmt::format(".begin = {}, .end = {}", real_text(region[k]), real_text(region[k + axes.count()])));
    x = emit(node.program, {fmt::format("imported::resized<{}>($0, $1, {{{}}})", x.place_of(axis), listed(settings)),
                            {code_of(x, x->order), node.program.index(size)}, x.dtype(), x.dims().with(axis, size), x->order, {axis}});
  }
  return cast(x, node[0].dtype());
}

Value grid_sample(const Site& node) {
  const Value x = node[0];
  require_floats(x);
  if (x.rank() != 4) refuse("it must have two spatial axes");
  const Value grid = conformed(cast(node[1], x.dtype()), node[1].dims().with(0, x.dim(0)).with(3, 2));
  const std::string text = fmt::format("grid_sample($0, $1, {{.nearest = {}, .outside = Outside::{}, .align_corners = {}}})",
                                       node.text("mode", "linear") == "nearest", node.text("padding_mode", "zeros"), node.flag("align_corners"));
  return emit(node.program, {text, {code_of(x, channels_last(4)), code_of(grid)}, x.dtype(),
                             x.dims().part(0, 2) + grid.dims().part(1, 3), channels_last(4)});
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
    const Value line = (node.flag("align_corners") ? twice / call("maximum", count - 1, 1) : (twice + 1) / count) - 1;
    columns.insert(columns.begin(), expanded(along(line, axis, axes + 1), spatial + Dims{1}));
  }
  const Value points = reshaped(concatenated(columns, -1), {product_of(spatial), axes + 1});
  return reshaped(product(points, moved_axis(theta, 2, 1)), Dims{theta.dim(0)} + spatial + Dims{axes});
}

}  // namespace

void add_images(Operators& table) {
  table.add("Resize",
            "antialias axes coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
            "align_corners|asymmetric|tf_crop_and_resize|tf_half_pixel_for_nn cubic_coeff_a exclude_outside "
            "extrapolation_value keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic "
            "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
            resize);
  table.add("Upsample", "mode=nearest|linear", resize);
  table.add("GridSample", "align_corners mode=linear|bilinear|nearest padding_mode=zeros|border|reflection", grid_sample);
  table.add("AffineGrid", "align_corners", affine_grid);
}

}  // namespace importer
