#pragma once

// One op of tfdsl as TensorFlow's. A result may come in another shape or, for float16 and bfloat16,
// as float: the tracer reshapes and casts it.

#include <algorithm>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "tfdsl/graph/graph.hpp"
#include "tfdsl/io/graph/formulas.hpp"

namespace tfdsl::detail::graph {

class Lowering {
 public:
  Lowering(Builder& builder, const std::vector<Port>& inputs, const Declared& result)
      : builder_(builder), inputs_(inputs), result_(result.extents), result_dtype_(result.dtype) {}

  std::vector<Port> operator()(const Attributes& attributes) {
    const auto* const whole = std::get_if<Formula>(&attributes);
    if (whole == nullptr)
      return {std::visit([&](const auto& own) { return lower(own); }, attributes)};
    auto results = FormulaLowering(builder_, whole->dtype)(*whole, inputs_);
    for (Port& port : results) port = builder_.broadcast(port, result_);
    return results;
  }

 private:
  static constexpr DataType int64 = DataType::int64;

  [[noreturn]] Port lower(const auto& /*other*/) const { refuse(builder_.origin()); }

  Port lower(const op::Broadcast& own) {
    return builder_.broadcast(builder_.reshape(inputs_[0], own.from), result_);
  }

  Port lower(const op::Transpose& own) {
    return builder_.apply("Transpose", {inputs_[0], builder_.integers(own.order)}, result_,
                          {{"Tperm", int64}});
  }

  Port lower(const op::Softmax& own) {
    return builder_.apply(own.is_log ? "LogSoftmax" : "Softmax", {inputs_[0]}, result_);
  }

  Port lower(const op::StringStrip& /*own*/) {
    return builder_.add("StringStrip", {inputs_[0]}, inputs_[0], {});
  }

  Port lower(const op::HashBucket& own) {
    return builder_.add("StringToHashBucketFast", {inputs_[0]}, {int64, result_},
                        {{"num_buckets", own.buckets}});
  }

  /// From a float to an integer, TensorFlow's Cast alone would not saturate.
  Port lower(const op::Cast& /*own*/) {
    if (!is_dtype_in<FloatTypes>(inputs_[0].dtype) || !is_dtype_in<IntegerTypes>(result_dtype_)) {
      return inputs_[0];
    }
    const auto [low, high] = visit<IntegerTypes>(
        []<class T>(std::type_identity<T>) {
          return std::pair<Exact, Exact>(lowest<T>, highest<T>);
        },
        result_dtype_);
    const Port x = builder_.widened(inputs_[0]);
    Port whole = builder_.cast(x, result_dtype_);
    const auto replace = [&](const char* test, const std::vector<Port>& operands, Exact value) {
      const Port holds =
          builder_.add(test, operands, {DataType::boolean, result_}, {{"T", x.dtype}});
      whole = builder_.add("SelectV2", {holds, builder_.number(result_dtype_, value), whole}, whole,
                           {{"T", result_dtype_}});
    };
    replace("LessEqual", {x, builder_.number(x.dtype, low)}, low);
    replace("GreaterEqual", {x, builder_.number(x.dtype, high)}, high);
    replace("IsNan", {x}, 0);
    return whole;
  }

  Port lower(const Slice& own) {
    if (result_.count() == 0) {
      return builder_.constant(Declared{inputs_[0].dtype, result_}.make("export_graph"));
    }
    const Extents& whole = inputs_[0].extents;
    Extents end = own.begin;
    for (int axis = 0; axis < whole.rank; ++axis) {
      end[axis] += own.steps[axis] * (own.sizes[axis] - 1) + (own.steps[axis] > 0 ? 1 : -1);
      // TensorFlow counts a negative end from the back.
      if (end[axis] < 0) end[axis] -= whole[axis];
    }
    Port slice = builder_.apply("StridedSlice",
                                {inputs_[0], builder_.integers(own.begin), builder_.integers(end),
                                 builder_.integers(own.steps)},
                                own.sizes, {{"Index", int64}});
    builder_.nodes.back().cut_sizes = whole.reduced(~own.cuts.axes, false);
    return slice;
  }

  Port pad(const Port& x, const Extents& before, const Extents& whole, const Port& background) {
    if (x.extents == whole) return x;
    std::vector<Index> margins;
    for (int axis = 0; axis < whole.rank; ++axis) {
      margins.insert(margins.end(), {before[axis], whole[axis] - before[axis] - x.extents[axis]});
    }
    return builder_.apply("PadV2",
                          {x, builder_.integers(margins, extents_of(whole.rank, 2)), background},
                          whole, {{"Tpaddings", int64}});
  }

  Port lower(const Pad& own) {
    return pad(inputs_[0], own.before, result_, builder_.constant(own.background));
  }

  Port lower(const op::Concat& own) {
    if (inputs_.size() == 1) return inputs_[0];
    std::vector<Port> operands = inputs_;
    operands.push_back(builder_.number(DataType::int32, own.axis));
    return builder_.apply("ConcatV2", operands, result_, {{"N", Index{std::ssize(inputs_)}}});
  }

  Port lower(const op::Gather& own) {
    const DataType dtype = inputs_[0].dtype;
    return builder_.add(
        "GatherV2",
        {inputs_[0], builder_.cast(inputs_[1], int64), builder_.number(int64, own.axis)},
        {dtype, result_}, {{"Tparams", dtype}, {"Tindices", int64}, {"Taxis", int64}});
  }

  Port lower(const op::Reduce& own) {
    constexpr const char* names[] = {"Sum", "Prod", "Max", "Min", "All", "Any"};
    const Port x = builder_.widened(inputs_[0]);
    const auto set = own.axes;
    Extents axes;
    for (int axis = 0; axis < x.extents.rank; ++axis) {
      if (has_axis(set, axis)) axes.push_back(axis);
    }
    const bool keep = result_.rank == x.extents.rank;
    io::Attributes attributes{{"Tidx", int64}, {"keep_dims", keep}};
    if (x.dtype != DataType::boolean) attributes.emplace("T", x.dtype);
    return builder_.add(names[own.kind], {x, builder_.integers(axes)},
                        {x.dtype, x.extents.reduced(set, keep)}, attributes);
  }

  Port lower(const op::ArgBest& own) {
    const Port x = builder_.widened(inputs_[0]);
    return builder_.add(own.is_max ? "ArgMax" : "ArgMin",
                        {x, builder_.number(DataType::int32, own.axis)}, {int64, result_},
                        {{"T", x.dtype}, {"output_type", int64}});
  }

  Port lower(const op::Product& own) {
    const auto as_matrix = [](const Extents& sizes) {
      return sizes.rank == 1 ? extents_of(1, sizes[0]) : sizes;
    };
    const Port a = builder_.reshape(builder_.widened(inputs_[0]), as_matrix(inputs_[0].extents));
    const bool is_plain = a.extents.rank == 2;
    const Port product = builder_.apply(is_plain ? "MatMul" : "BatchMatMulV2",
                                        {a, builder_.widened(inputs_[1])}, as_matrix(result_),
                                        {{is_plain ? "transpose_a" : "adj_x", own.transposes_a},
                                         {is_plain ? "transpose_b" : "adj_y", own.transposes_b}});
    return with_bias(product);
  }

  Port with_bias(const Port& x) {
    return inputs_.size() == 2 ? x : builder_.apply("BiasAdd", {x, inputs_[2]}, x.extents);
  }

  /// The input as [batch, height, width, channels], padded so that every window lies inside it.
  Port padded_image(const Windows& windows, Exact background) {
    if (inputs_[0].extents.rank > 4) refuse(builder_.origin(), "it has three spatial axes");
    if (!is_dtype_in<FloatTypes>(inputs_[0].dtype)) refuse(builder_.origin(), "it is of integers");
    const Slide& down = windows.slides[1];
    const Slide& across = windows.slides[2];
    const auto reach = [](const Slide& own) {
      return std::max(own.before + own.input, own.reach());
    };
    return pad(builder_.reshape(inputs_[0], extents_of(windows.batch, down.input, across.input,
                                                       windows.channels)),
               extents_of(0, down.before, across.before, 0),
               extents_of(windows.batch, reach(down), reach(across), windows.channels),
               builder_.number(inputs_[0].dtype, background));
  }

  static std::vector<std::int64_t> for_image(const Windows& windows, Index Slide::* setting) {
    return {1, windows.slides[1].*setting, windows.slides[2].*setting, 1};
  }

  [[nodiscard]] Extents image_result(const Windows& windows) const {
    return extents_of(windows.batch, windows.slides[1].output, windows.slides[2].output,
                      result_.back());
  }

  Port lower(const op::Convolve& own) {
    if (own.is_transposed) refuse(builder_.origin());
    return with_bias(convolve(own.windows, own.is_depthwise));
  }

  Port convolve(const Windows& windows, bool is_depthwise) {
    const Port image = padded_image(windows, 0);
    const auto strides = for_image(windows, &Slide::stride);
    const auto dilations = for_image(windows, &Slide::dilation);
    // TensorFlow's depthwise kernel is the faster, but Conv2D takes groups with any settings.
    const bool is_native =
        is_depthwise && strides[1] == strides[2] && std::ranges::max(dilations) == 1;
    const Extents channels = is_native
                                 ? extents_of(windows.channels, 1)
                                 : extents_of(is_depthwise ? 1 : windows.channels, result_.back());
    const Port filter = builder_.reshape(
        inputs_[1],
        channels.splice(0, 0, extents_of(windows.slides[1].size, windows.slides[2].size)));
    return builder_.apply(is_native ? "DepthwiseConv2dNative" : "Conv2D", {image, filter},
                          image_result(windows),
                          {{"strides", strides}, {"dilations", dilations}, {"padding", "VALID"}});
  }

  Port lower(const op::MaxPool& own) {
    const Windows& windows = own.windows;
    if (std::ranges::max(for_image(windows, &Slide::dilation)) > 1) {
      refuse(builder_.origin(), "it is dilated");
    }
    return builder_.apply("MaxPool", {padded_image(windows, minus_infinity())},
                          image_result(windows),
                          {{"ksize", for_image(windows, &Slide::size)},
                           {"strides", for_image(windows, &Slide::stride)},
                           {"padding", "VALID"}});
  }

  Builder& builder_;
  const std::vector<Port>& inputs_;
  Extents result_;
  DataType result_dtype_;
};

}  // namespace tfdsl::detail::graph
