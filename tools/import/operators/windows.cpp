// Convolutions and pooling.

#include "operators/windows.hpp"

#include "values/layers.hpp"

namespace importer {
namespace {

constexpr Index max_setting = Index{1} << 20;

bool is_uniform(const Ints& numbers) {
  return numbers == Ints::filled(numbers.count(), numbers[0]);
}

std::string per_axis(const Ints& numbers) {
  return is_uniform(numbers) ? fmt::to_string(numbers[0]) : fmt::format("{{{}}}", listed(numbers));
}

/// How a window slides over the spatial axes of an input.
struct Window {
  Ints taps;
  Ints strides;
  Ints dilations;
  Ints before;
  Ints after;
  /// The margins depend on sizes that are not static.
  bool is_same = false;
  bool is_ceiled;
  Index groups;

  Window(const Site& node, const Value& x, const Ints& sizes)
      : taps(sizes),
        strides(node.integers("strides", Ints::filled(sizes.count(), 1))),
        dilations(node.integers("dilations", Ints::filled(sizes.count(), 1))),
        is_ceiled(node.flag("ceil_mode") && node.text("auto_pad", "NOTSET") == "NOTSET"),
        groups(node.integer("group", 1)) {
    const Index axes = taps.count();
    if (axes < 1 || axes > 3 || x.rank() != axes + 2)
      refuse("it must have one to three spatial axes");
    const Ints pads = node.integers("pads", Ints::filled(2 * axes, 0));
    const Ints positive = taps + strides + dilations + Ints{groups};
    if (positive.count() != 3 * axes + 1 || pads.count() != 2 * axes ||
        std::ranges::min(positive) < 1 || std::ranges::min(pads) < 0 ||
        std::ranges::max(positive + pads) > max_setting) {
      refuse("a size, a stride, a dilation or a padding is out of range");
    }
    before = pads.part(0, axes);
    after = pads.from(axes);
  }

  [[nodiscard]] Index span(Index axis) const { return (taps[axis] - 1) * dilations[axis] + 1; }

  void set_margins(Index axis, Index total, bool is_more_after) {
    const Index less = total >> 1;
    before[axis] = is_more_after ? less : total - less;
    after[axis] = total - before[axis];
  }

  /// For `auto_pad`.
  void fit(const Site& node, const Value& x) {
    const std::string rule = node.text("auto_pad", "NOTSET");
    for (Index axis = 0; axis < taps.count() && rule.starts_with("SAME"); ++axis) {
      const auto size = strides[axis] == 1 ? 1 : x.dim(axis + 2).number();
      is_same = is_same || !size;
      const Index rest = (size.value_or(1) + strides[axis] - 1) % strides[axis] + 1;
      set_margins(axis, std::max<Index>(span(axis) - rest, 0), rule == "SAME_UPPER");
    }
    if (is_same && rule != "SAME_UPPER")
      refuse("SAME_LOWER with a stride needs static sizes; --size fixes a named size");
  }

  [[nodiscard]] Size output(Index axis, const Size& input) const {
    const Index stride = strides[axis];
    const Size room = input + (before[axis] + after[axis] - span(axis));
    const auto number = room.number();
    if (!number) return stride == 1 ? room + 1 : open_size;
    if (is_same) return (input + stride - 1) / stride;
    if (*number + stride < 0) refuse("its window is larger than its input");
    const Index count = (*number + stride) / stride;
    const bool has_more = is_ceiled && (*number + stride) % stride > 0 &&
                          is_less(count * stride, input + before[axis]) == 1;
    return has_more ? count + 1 : count;
  }

  /// The settings that are not the default.
  [[nodiscard]] std::string text(const Ints& usual_strides) const {
    Path settings;
    if (strides != usual_strides) settings.push_back(".stride = " + per_axis(strides));
    if (is_same) {
      settings.emplace_back(".padding = Padding::same");
    } else if (before != after) {
      settings.push_back(
          fmt::format(".padding = Padding::uneven({}, {})", per_axis(before), per_axis(after)));
    } else if (std::ranges::max(before) > 0) {
      settings.push_back(".padding = " + per_axis(before));
    }
    if (std::ranges::max(dilations) > 1) settings.push_back(".dilation = " + per_axis(dilations));
    if (groups > 1) settings.push_back(fmt::format(".groups = {}", groups));
    if (is_ceiled) settings.emplace_back(".ceil_mode = true");
    return fmt::format("Window{{{}}}", listed(settings));
  }

  [[nodiscard]] std::string text() const { return text(Ints::filled(taps.count(), 1)); }

  [[nodiscard]] std::string size_text() const {
    return (is_uniform(taps) ? "" : "PerAxis") + per_axis(taps);
  }

  /// With the margins in the input itself.
  Value pad_now(Value x) {
    if (is_same) refuse("this padding needs static sizes; --size fixes a named size");
    for (Index axis = 0; axis < taps.count(); ++axis) {
      x = padded(x, axis + 2, std::exchange(before[axis], 0), std::exchange(after[axis], 0), "");
    }
    return x;
  }

  /// A call on `x` that gives this many channels.
  [[nodiscard]] Call on(const Value& x, const std::string& text, const Size& channels) const {
    Call call{text,
              {code_of(x, channels_last(x.rank()))},
              x.dtype(),
              {x.dim(0), channels},
              channels_last(x.rank())};
    for (Index axis = 0; axis < taps.count(); ++axis) {
      call.dims.push_back(output(axis, x.dim(axis + 2)));
      if (!x.dim(axis + 2).number()) call.unnamed.push_back(axis + 2);
    }
    return call;
  }
};

/// ONNX's weight as tfdsl's [taps..., the second axis, the first].
Value filter_of(const Value& x, const Value& weight, const Value& bias) {
  if (x.dtype() != weight.dtype() || x.dtype() == DataType::boolean ||
      (bias && bias.dtype() != x.dtype()))
    refuse("its inputs differ in dtype");
  return transposed(weight, counting(2, weight.rank()) + Ints{1, 0});
}

/// `call` has the input, and its text is what may follow the filter.
Value filtered(Call call, bool is_transposed, const Window& window, const Value& filter,
               const Value& bias) {
  const Ints sizes = static_dims(filter);
  const Index axes = window.taps.count();
  Program& program = filter.program();
  if (!filter->is_weight || !fit_for_layer({filter, bias})) {
    call.text = fmt::format("{}<{}>($0, ${}{})", is_transposed ? "conv_transpose" : "conv",
                            window.text(), call.operands.count(), call.text);
    call.operands.push_back(code_of(filter));
    const Value result = emit(program, call);
    return bias ? result + along(bias, 1, axes + 2) : result;
  }
  const Index grouped = sizes[axes] * window.groups;
  const Ints channels =
      is_transposed ? Ints{sizes[axes + 1], grouped} : Ints{grouped, sizes[axes + 1]};
  const std::string type = fmt::format(
      "nn::Conv{}{}{}, {}{}, {}, {}{}, Device>", is_transposed ? "Transpose" : "",
      axes < 3 ? fmt::format("{}d<", axes) : "<", type_of(filter.dtype()), axes < 3 ? "" : "3, ",
      listed(channels), window.size_text(), window.text(), bias ? "" : ", nn::NoBias");
  call.text = fmt::format("@($0{})", call.text);
  call.field = layer_field(
      {"conv", type, {{"weight", filter}, {"bias", bias ? reshaped(bias, {channels[1]}) : bias}}});
  return emit(program, call);
}

Value conv_transpose(const Site& node) {
  const Value filter = filter_of(node[0], node[1], node[2]);
  const Ints sizes = static_dims(node[1]);
  Window window(node, node[0], sizes.from(2));
  const Value x = conformed(node[0], node[0].dims().with(1, sizes[0]));
  if (sizes[0] % window.groups != 0) refuse("its channels do not divide into its groups");
  const Index axes = window.taps.count();
  const Ints extra = node.integers("output_padding", Ints::filled(axes, 0));
  const Ints wanted = node.integers("output_shape");
  const std::string rule = node.text("auto_pad", "NOTSET");
  Dims full;
  bool is_direct = true;
  for (Index axis = 0; axis < axes; ++axis) {
    const Size& input = x.dim(axis + 2);
    full.push_back((input - 1) * window.strides[axis] + window.span(axis));
    if (!wanted.empty() || rule.starts_with("SAME")) {
      const auto total =
          (full[axis] + extra[axis] -
           (wanted.empty() ? input * window.strides[axis] : wanted[wanted.count() - axes + axis]))
              .number();
      if (!total) refuse("output_shape needs static sizes; --size fixes a named size");
      window.set_margins(axis, std::max<Index>(*total, 0), rule == "SAME_UPPER");
      window.after[axis] += std::min<Index>(*total, 0);
    }
    window.after[axis] -= extra[axis];
    is_direct = is_direct && window.after[axis] >= 0;
  }
  const Window cut = window;
  if (!is_direct) window.before = window.after = Ints::filled(axes, 0);
  Call call{"",
            {code_of(x, channels_last(x.rank()))},
            x.dtype(),
            {x.dim(0), sizes[1] * window.groups},
            channels_last(x.rank())};
  for (Index axis = 0; axis < axes; ++axis) {
    call.dims.push_back(full[axis] - window.before[axis] - window.after[axis]);
    if (!full[axis].number()) call.unnamed.push_back(axis + 2);
  }
  Value result = filtered(call, true, window, filter, is_direct ? node[2] : Value());
  if (is_direct) return result;
  for (Index axis = 0; axis < axes; ++axis)
    result = padded(result, axis + 2, -cut.before[axis], -cut.after[axis], "");
  return node[2] ? result + along(node[2], 1, x.rank()) : result;
}

Value pooled(std::string_view name, const Value& x, const Window& window) {
  for (Index axis = 0; axis < window.taps.count(); ++axis) {
    if (std::max(window.before[axis], window.after[axis]) >= window.span(axis))
      refuse("its padding is as large as its window");
  }
  const std::string settings = window.text(window.taps);
  const std::string text = fmt::format("{}<{}{}>($0)", name, window.size_text(),
                                       settings == "Window{}" ? "" : ", " + settings);
  return emit(x.program(), window.on(x, text, x.dim(1)));
}

Window pooling_window(const Site& node) {
  Window window(node, node[0], node.integers("kernel_shape"));
  window.fit(node, node[0]);
  return window;
}

/// The places of the first of the greatest, in the whole of `x`.
Value places_of_maxima(const Value& x, const Value& maxima, const Window& window,
                       bool is_column_major) {
  const Ints order = is_column_major && x.rank() == 4 ? Ints{0, 1, 3, 2} : counting(0, x.rank());
  if (is_column_major && x.rank() > 4)
    refuse("storage_order is not supported for three spatial axes");
  const Value places =
      transposed(reshaped(iota(x.program(), product_of(x.dims())), x.dims().at_each(order)), order);
  if (count_of(window.taps) > 1024) refuse("its indices are not supported for so large a window");
  const Ints strides = strides_of(window.taps);
  Value best = number_like(places, -1);
  for (Index tap = count_of(window.taps); tap-- > 0;) {
    const auto at_tap = [&](Value all, const std::string& filling) {
      for (Index axis = 0; axis < window.taps.count(); ++axis) {
        const Size& steps = maxima.dim(axis + 2);
        const Index first = tap / strides[axis] % window.taps[axis] * window.dilations[axis];
        all = padded(all, axis + 2, window.before[axis], window.span(axis) + window.strides[axis],
                     filling);
        all = gathered(all, axis + 2, iota(x.program(), steps) * window.strides[axis] + first);
      }
      return all;
    };
    const Value place = at_tap(places, "-1");
    best = where(
        call("and", {call("equal", {at_tap(x, ""), maxima}), call("greater_equal", place, 0)}),
        place, best);
  }
  return best;
}

Values max_pool(const Site& node) {
  if (node[0].dtype() == DataType::boolean) refuse("it does not take bool");
  const Window window = pooling_window(node);
  const Value maxima = pooled("max_pool", node[0], window);
  if (!node.wants(1)) return {maxima};
  if (window.is_same) refuse("its indices need static sizes; --size fixes a named size");
  return {maxima, places_of_maxima(node[0], maxima, window, node.flag("storage_order"))};
}

/// Means that count the padding. With `is_whole`, they also count what `ceil_mode` adds to it.
Value padded_means(const Value& x, Window window, bool is_whole) {
  require_floats(x);
  const Dims dims = window.on(x, "", 0).dims;
  for (Index axis = 0; axis < window.taps.count() && window.is_ceiled; ++axis) {
    const auto reach = ((dims[axis + 2] - 1) * window.strides[axis] + window.span(axis) -
                        window.before[axis] - x.dim(axis + 2))
                           .number();
    if (!reach && (is_whole || window.after[axis] > 0))
      refuse("ceil_mode needs static sizes here; --size fixes a named size");
    if (reach) window.after[axis] = is_whole ? *reach : std::min(*reach, window.after[axis]);
  }
  const Value wide = window.pad_now(x);
  return pooled("avg_pool", wide, window);
}

Value average_pool(const Site& node) {
  require_floats(node[0]);
  const Window window = pooling_window(node);
  if (!node.flag("count_include_pad")) return pooled("avg_pool", node[0], window);
  if (window.is_ceiled && std::ranges::max(window.dilations) > 1) {
    refuse(
        "with dilations, ceil_mode and count_include_pad, ONNX's tests and ONNX Runtime disagree");
  }
  return padded_means(node[0], window, false);
}

/// `f` sums the powers.
template <class F>
Value norm_of(const Site& node, const F& f) {
  require_floats(node[0]);
  const auto power = static_cast<Exact>(node.integer("p", 2));
  return cast(call("pow", f(call("pow", call("abs", {widened(node[0])}), power)), 1 / power),
              node[0].dtype());
}

Value lp_pool(const Site& node) {
  const Window window = pooling_window(node);
  return norm_of(node, [&](const Value& powers) {
    return padded_means(powers, window, true) * count_of(window.taps);
  });
}

Value over_image(std::string_view name, const Value& x) {
  return reduced(name, x, counting(2, x.rank()), true);
}

Values causal_conv(const Site& node) {
  const Value x = node[0];
  const Index dilation = node.integer("dilation", 1);
  const Size kept = (node[1].dim(2) - 1) * dilation;
  const Value all = node[3] ? concatenated({node[3], x}, 2) : padded(x, 2, kept, 0, "");
  onnx::Attributes settings;
  settings["dilations"].integers = {dilation};
  settings["group"].integers = {static_dims(node[1])[0]};
  const Value sums =
      convolved({node.program, node.opset, {}, node.outputs, settings, {}}, widened(all),
                widened(node[1]), node[2] ? widened(node[2]) : Value());
  return {cast(node.text("activation", "none") == "none" ? sums : call("silu", {sums}), x.dtype()),
          sliced(all, 2, x.dim(2), kept)};
}

}  // namespace

Value convolved(const Site& node, const Value& x, const Value& weight, const Value& bias) {
  const Ints sizes = static_dims(weight);
  Window window(node, x, sizes.from(2));
  window.fit(node, x);
  if (sizes[0] % window.groups != 0) refuse("its filters do not divide into its groups");
  const Value input = conformed(x, x.dims().with(1, sizes[1] * window.groups));
  return filtered(window.on(input, "", sizes[0]), false, window, filter_of(x, weight, bias), bias);
}

void add_windows(Operators& table) {
  table.add("Conv", convolution_attributes,
            [](const Site& node) { return convolved(node, node[0], node[1], node[2]); });
  table.add("ConvTranspose",
            "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape "
            "output_padding output_shape pads strides",
            conv_transpose);
  table.add("CausalConvWithState", "activation=none|silu|swish dilation", causal_conv);
  table.add("MaxPool",
            "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape pads "
            "storage_order strides",
            max_pool);
  table.add("AveragePool",
            "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode count_include_pad dilations "
            "kernel_shape pads strides",
            average_pool);
  table.add(
      "LpPool",
      "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape p pads strides",
      lp_pool);
  table.add("GlobalAveragePool", "", [](const Site& node) { return over_image("mean", node[0]); });
  table.add("GlobalMaxPool", "",
            [](const Site& node) { return over_image("reduce_max", node[0]); });
  table.add("GlobalLpPool", "p", [](const Site& node) {
    return norm_of(node, [](const Value& powers) { return over_image("sum", powers); });
  });
}

}  // namespace importer
