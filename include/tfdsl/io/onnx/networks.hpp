#pragma once

// Products, windows, norms, attention and recurrent layers as ONNX's ops.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "tfdsl/io/onnx/arrays.hpp"

namespace tfdsl::detail::onnx {

/// The axes in order, but for one that is moved.
inline Integers moved_axis(int rank, int from, int to) {
  Integers order(static_cast<std::size_t>(rank));
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return order;
}

inline Wire with_bias(const Site& at, const Wire& x) {
  return at.inputs.size() < 3 ? x
                              : at.writer.add("Add", {x, at.writer.cast(at.inputs[2], x.dtype)});
}

inline Wire print(const Site& at, const op::Product& own) {
  const auto factor = [&](std::size_t input, bool is_transposed) {
    const int rank = at.input_sizes(input)[0].rank;
    const Wire x = at.writer.widened(at.inputs[input]);
    return is_transposed ? at.writer.transposed(x, moved_axis(rank, rank - 1, rank - 2)) : x;
  };
  return with_bias(
      at, at.writer.add("MatMul", {factor(0, own.transposes_a), factor(1, own.transposes_b)}));
}

inline Wire print(const Site& at, const op::Softmax& own) {
  return at.writer.add(own.is_log ? "LogSoftmax" : "Softmax", {at.inputs[0]});
}

inline Wire print(const Site& at, const op::RowNorm& own) {
  Writer& to = at.writer;
  if (own.centers)
    return to.add("LayerNormalization", at.inputs, {{"epsilon", static_cast<float>(own.epsilon)}});
  const Wire& x = at.inputs[0];
  const Wire mean = to.add("ReduceMean", {to.add("Mul", {x, x}), to.integers({-1})});
  const Wire spread = to.add("Sqrt", {to.add("Add", {mean, to.number(x.dtype, own.epsilon)})});
  return with_bias(at, to.add("Mul", {to.add("Div", {x, spread}), at.inputs[1]}));
}

/// The padding after an axis, without which the last window would not fit. It may be negative.
constexpr Index overhang_of(const Slide& slide) {
  return slide.reach() - slide.before - slide.input;
}

/// `x`, with the padding that `Padding::same` gives for any size. ONNX Runtime gets `auto_pad`
/// wrong for dilations, and for windows that are shorter than their stride.
inline Wire padded_to_same(Writer& to, const Wire& x, const Integers& reaches,
                           const Integers& strides, Exact filling) {
  const Wire sizes =
      to.add("Shape", {x}, DataType::int64, {{"start", Index{1}}, {"end", Index{-1}}});
  const Wire one = to.integers({1});
  const Wire spare = to.add("Mod", {to.add("Sub", {sizes, one}), to.integers(strides)});
  const Wire total =
      to.add("Max", {to.add("Sub", {to.integers(reaches), spare}), to.integers({0})});
  const Wire before = to.add("Div", {total, to.integers({2})});
  Integers axes(strides.size());
  std::iota(axes.begin(), axes.end(), 1);
  return to.add(
      "Pad", {x, to.add("Concat", {before, to.add("Sub", {total, before})}, {{"axis", Index{0}}}),
              to.number(x.dtype, filling), to.integers(axes)});
}

/// The attributes of a Conv or a MaxPool, whose input `x` it may pad. `Own` is the node's kind.
template <class Own>
Attributes window_attributes(const Site& at, Wire& x, bool is_transposed) {
  constexpr bool is_pooling = std::is_same_v<Own, op::MaxPool>;
  const Window& settings = at.attributes<Own>(0).settings;
  const int axes = at.result_sizes()[0].rank - 2;
  Integers taps;
  Integers strides;
  Integers dilations;
  Integers before;
  Integers after;
  Integers extra;
  Integers reaches;
  bool is_open_same = false;
  bool suits_auto_pad = true;
  for (int axis = 0; axis < axes; ++axis) {
    const auto of_each = [&](auto f) {
      return in_each_trial([&](std::size_t k) -> Index {
        return std::invoke(f, at.attributes<Own>(k).windows.slides[max_spatial_axes - axes + axis]);
      });
    };
    taps.push_back(at.fixed(of_each(&Slide::size)));
    strides.push_back(of_each(&Slide::stride)[0]);
    dilations.push_back(of_each(&Slide::dilation)[0]);
    before.push_back(of_each(&Slide::before)[0]);
    reaches.push_back((taps.back() - 1) * dilations.back());
    suits_auto_pad = suits_auto_pad && dilations.back() == 1 && taps.back() >= strides.back();
    const bool is_static = is_fixed(of_each(&Slide::input));
    if (is_transposed) {
      const Index overhang = at.fixed(of_each(overhang_of));
      after.push_back(std::max<Index>(overhang, 0));
      extra.push_back(after.back() - overhang);
    } else if (settings.padding.is_same || (settings.ceil_mode && !is_pooling)) {
      is_open_same = is_open_same || (!is_static && strides.back() > 1);
      after.push_back(std::max<Index>(of_each(overhang_of)[0], 0));
    } else {
      after.push_back(settings.padding.after.values[axis]);
    }
  }
  Attributes attributes{{"kernel_shape", taps}, {"strides", strides}, {"dilations", dilations}};
  if (is_open_same && !settings.padding.is_same)
    refuse(at.writer.origin, "it has ceil_mode, and sizes that are not static");
  before.insert(before.end(), after.begin(), after.end());
  if (!is_open_same) {
    attributes.emplace("pads", before);
  } else if (suits_auto_pad) {
    attributes.emplace("auto_pad", "SAME_UPPER");
  } else if (reaches != Integers(reaches.size())) {
    x = padded_to_same(at.writer, x, reaches, strides, is_pooling ? graph::minus_infinity() : 0);
  }
  if (is_transposed) attributes.emplace("output_padding", extra);
  if (is_pooling && settings.ceil_mode && !settings.padding.is_same)
    attributes.emplace("ceil_mode", Index{1});
  return attributes;
}

/// An op that has the channels first.
inline Wire on_images(const Site& at, const char* op, std::vector<Wire> inputs,
                      const Attributes& attributes) {
  if (!is_dtype_in<FloatTypes>(inputs[0].dtype)) refuse(at.writer.origin, "it is of integers");
  const int rank = at.result_sizes()[0].rank;
  inputs[0] = at.writer.transposed(inputs[0], moved_axis(rank, rank - 1, 1));
  return at.writer.transposed(at.writer.add(op, inputs, attributes), moved_axis(rank, 1, rank - 1));
}

inline Wire print(const Site& at, const op::Convolve& own) {
  const int rank = at.result_sizes()[0].rank;
  std::vector<Wire> inputs = at.inputs;
  if (own.is_transposed) std::swap(inputs[0], inputs[1]);
  Integers order{rank - 1, rank - 2};
  for (int axis = 0; axis < rank - 2; ++axis) order.push_back(axis);
  inputs[1] = at.writer.transposed(inputs[1], order);
  Attributes attributes = window_attributes<op::Convolve>(at, inputs[0], own.is_transposed);
  if (own.is_depthwise)
    attributes.emplace("group", at.fixed(size_along(at.result_sizes(), rank - 1)));
  return on_images(at, own.is_transposed ? "ConvTranspose" : "Conv", inputs, attributes);
}

inline Wire print(const Site& at, const op::MaxPool& /*own*/) {
  Wire x = at.inputs[0];
  const Attributes attributes = window_attributes<op::MaxPool>(at, x, false);
  return on_images(at, "MaxPool", {x}, attributes);
}

/// Its result is [batch, steps + states, width].
inline Wire print(const Site& at, const op::Recur& own) {
  Writer& to = at.writer;
  const bool is_lstm = own.cell == RecurrentCell::lstm;
  const Index width = at.input_sizes(3)[0][0];
  const Integers gates = is_lstm ? Integers{0, 3, 1, 2} : Integers{1, 0, 2};
  // With the gates in ONNX's order, along the last axis.
  const auto reordered = [&](std::size_t input) {
    std::vector<Wire> parts;
    parts.reserve(gates.size());
    for (const Index gate : gates)
      parts.push_back(to.sliced(at.inputs[input], -1, gate * width, (gate + 1) * width));
    return to.add("Concat", parts, {{"axis", Index{-1}}});
  };
  const auto one_direction = [&](const Wire& x) {
    return to.add("Unsqueeze", {x, to.integers({0})});
  };
  const auto swapped = [&](const Wire& x) { return to.transposed(x, {1, 0, 2}); };
  std::vector<Wire> inputs{
      swapped(at.inputs[0]),
      one_direction(to.transposed(reordered(1), {1, 0})),
      one_direction(to.transposed(reordered(3), {1, 0})),
      one_direction(to.add("Concat", {reordered(2), reordered(4)}, {{"axis", Index{0}}})),
      {}};
  for (Index state = 0; state < state_count(own.cell); ++state)
    inputs.push_back(swapped(to.sliced(at.inputs[5], 1, state, state + 1)));
  Attributes attributes{{"hidden_size", width}};
  if (!is_lstm) attributes.emplace("linear_before_reset", Index{1});
  std::vector<Wire> results =
      to.add_several(is_lstm ? "LSTM" : "GRU", inputs, is_lstm ? 3 : 2, attributes);
  results[0] = to.add("Squeeze", {results[0], to.integers({1})});
  return swapped(to.add("Concat", results, {{"axis", Index{0}}}));
}

/// Where a query may see a key. It has no name if that is everywhere.
inline Wire visible_keys(const Site& at, const graph::Attend& own) {
  Writer& to = at.writer;
  Wire visible =
      own.has_mask ? to.add("Unsqueeze", {at.inputs.back(), to.integers({1, 2})}) : Wire();
  if (!own.is_causal) return visible;
  const auto steps = [&](std::size_t part) {
    return to.add("Squeeze", {at.rules.one(size_along(at.input_sizes(own.parts[part].input), 1))});
  };
  const Wire keys = steps(1);
  const auto from = [&](const Wire& first) {
    return to.add("Range", {first, keys, to.number(DataType::int64, 1)});
  };
  const Wire queries =
      to.add("Unsqueeze", {from(to.add("Sub", {keys, steps(0)})), to.integers({1})});
  const Wire is_past =
      to.add("LessOrEqual", {from(to.number(DataType::int64, 0)), queries}, DataType::boolean);
  return own.has_mask ? to.add("And", {visible, is_past}) : is_past;
}

/// As PyTorch writes it, which is what other programs recognise.
inline Wire print(const Site& at, const graph::Attend& own) {
  Writer& to = at.writer;
  const Index heads = own.parts[0].heads;
  const auto by_heads = [&](const op::Attend::Part& part, const Integers& order) {
    const Wire flat =
        to.sliced(at.inputs[part.input], 2, part.column, part.column + part.heads * part.size);
    if (part.heads == heads)
      return to.transposed(to.add("Reshape", {flat, to.integers({0, 0, heads, part.size})}), order);
    const Wire each = to.add("Reshape", {flat, to.integers({0, 0, part.heads, 1, part.size})});
    const Wire shared = to.add("Expand", {each, to.integers({heads / part.heads, 1})});
    return to.transposed(to.add("Reshape", {shared, to.integers({0, 0, heads, part.size})}), order);
  };
  const DataType dtype = at.result_dtype();
  Wire scores = to.add(
      "MatMul", {by_heads(own.parts[0], {0, 2, 1, 3}), by_heads(own.parts[1], {0, 2, 3, 1})});
  scores = to.add("Mul", {scores, to.number(dtype, own.scale)});
  const Wire visible = visible_keys(at, own);
  Wire weights;
  if (visible.name.empty()) {
    weights = to.add("Softmax", {scores});
  } else {
    const Wire zero = to.number(dtype, 0);
    const Wire bias =
        to.add("Where", {visible, zero, to.number(dtype, graph::minus_infinity())}, dtype);
    weights = to.add("Softmax", {to.add("Add", {scores, bias})});
    weights =
        to.add("Where", {to.add("IsNaN", {weights}, DataType::boolean), zero, weights}, dtype);
  }
  const Wire mixed = to.transposed(
      to.add("MatMul", {weights, by_heads(own.parts[2], {0, 2, 1, 3})}), {0, 2, 1, 3});
  return to.add("Reshape", {mixed, to.integers({0, 0, heads * own.parts[2].size})});
}

}  // namespace tfdsl::detail::onnx
