#pragma once

// One op of tfdsl as TensorFlow's. A result may come in another shape or, for float16 and bfloat16,
// as float: the tracer reshapes and casts it.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/io/graph/formulas.hpp"

namespace tfdsl::detail::graph {

class Lowering {
 public:
  Lowering(Builder& builder, const OpAttributes& op_attributes, const std::vector<Port>& inputs,
           const Array& result)
      : builder_(builder),
        attributes_(op_attributes),
        inputs_(inputs),
        result_(result.extents),
        result_dtype_(result.buffer->dtype) {}

  std::vector<Port> operator()() {
    if (attributes_.action != OpKind::formula) return {single()};
    auto results =
        FormulaLowering(builder_, static_cast<DataType>(setting()))(attributes_, inputs_);
    for (Port& port : results) port = builder_.broadcast(port, result_);
    return results;
  }

 private:
  static constexpr DataType int64 = DataType::int64;

  [[nodiscard]] Index setting() const { return attributes_.settings[0]; }

  Port single() {
    const Port& x = inputs_[0];
    switch (attributes_.action) {
      case OpKind::reshape: return x;
      case OpKind::cast: return cast();
      case OpKind::broadcast:
        return builder_.broadcast(builder_.reshape(x, attributes_.settings), result_);
      case OpKind::transpose:
        return builder_.apply("Transpose", {x, builder_.integers(attributes_.settings)}, result_,
                              {{"Tperm", int64}});
      case OpKind::extract: return strided_slice(*static_cast<const Layout*>(attributes_.details));
      case OpKind::embed: return embed(*static_cast<const Layout*>(attributes_.details));
      case OpKind::concat: return concat();
      case OpKind::gather: return gather();
      case OpKind::sum: return reduce("Sum");
      case OpKind::prod: return reduce("Prod");
      case OpKind::reduce_max: return reduce("Max");
      case OpKind::reduce_min: return reduce("Min");
      case OpKind::reduce_all: return reduce("All");
      case OpKind::reduce_any: return reduce("Any");
      case OpKind::argmax: return arg_best("ArgMax");
      case OpKind::argmin: return arg_best("ArgMin");
      case OpKind::matmul: return matmul();
      case OpKind::softmax: return builder_.apply("Softmax", {x}, result_);
      case OpKind::log_softmax: return builder_.apply("LogSoftmax", {x}, result_);
      case OpKind::convolve:
        return with_bias(convolve(*static_cast<const Windows*>(attributes_.details)));
      case OpKind::max_pool: return max_pool(*static_cast<const Windows*>(attributes_.details));
      case OpKind::string_strip: return builder_.add("StringStrip", {x}, x, {});
      case OpKind::hash_bucket:
        return builder_.add("StringToHashBucketFast", {x}, {int64, result_},
                            {{"num_buckets", setting()}});
      default: refuse(builder_.origin());
    }
  }

  /// From a float to an integer, TensorFlow's Cast alone would not saturate.
  Port cast() {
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

  /// Each axis of the view goes to the first axis of the input along which it can step.
  Port strided_slice(const Layout& view) {
    const Extents& whole = inputs_[0].extents;
    if (result_.count() == 0) {
      return builder_.constant(Declared{inputs_[0].dtype, result_}.make("export_graph"));
    }
    const Extents begin = position_of(view.offset, whole);
    Extents sizes = whole.reduced(~Axes{0}, true);
    Extents steps = sizes;
    Extents end = begin;
    int own = 0;
    for (int axis = 0; axis < whole.rank; ++axis) {
      while (own < result_.rank && result_[own] == 1) ++own;
      const Index unit = whole.count(axis + 1, whole.rank);
      if (own < result_.rank && view.strides[own] % unit == 0) {
        const Index last = begin[axis] + view.strides[own] / unit * (result_[own] - 1);
        if (last >= 0 && last < whole[axis]) {
          steps[axis] = view.strides[own] / unit;
          sizes[axis] = result_[own++];
        }
      }
      end[axis] += steps[axis] * (sizes[axis] - 1) + (steps[axis] > 0 ? 1 : -1);
      // TensorFlow counts a negative end from the back.
      if (end[axis] < 0) end[axis] -= whole[axis];
    }
    if (sizes.count() != result_.count()) refuse(builder_.origin());
    Port slice = builder_.apply(
        "StridedSlice",
        {inputs_[0], builder_.integers(begin), builder_.integers(end), builder_.integers(steps)},
        sizes, {{"Index", int64}});
    builder_.nodes.back().cut_sizes = whole.reduced(~static_cast<Axes>(setting()), false);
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

  Port embed(const Layout& view) {
    if (view.strides != row_major(result_).strides) refuse(builder_.origin());
    return pad(inputs_[0], position_of(view.offset, result_), result_,
               number_of(builder_, attributes_.terms[0]));
  }

  Port concat() {
    if (inputs_.size() == 1) return inputs_[0];
    std::vector<Port> operands = inputs_;
    operands.push_back(builder_.number(DataType::int32, setting()));
    return builder_.apply("ConcatV2", operands, result_, {{"N", std::ssize(inputs_)}});
  }

  Port gather() {
    const DataType dtype = inputs_[0].dtype;
    return builder_.add(
        "GatherV2",
        {inputs_[0], builder_.cast(inputs_[1], int64), builder_.number(int64, setting())},
        {dtype, result_}, {{"Tparams", dtype}, {"Tindices", int64}, {"Taxis", int64}});
  }

  Port reduce(const char* op) {
    const Port x = builder_.widened(inputs_[0]);
    const auto set = static_cast<Axes>(setting());
    Extents axes;
    for (int axis = 0; axis < x.extents.rank; ++axis) {
      if (has_axis(set, axis)) axes.push_back(axis);
    }
    const bool keep = result_.rank == x.extents.rank;
    io::Attributes attributes{{"Tidx", int64}, {"keep_dims", keep}};
    if (x.dtype != DataType::boolean) attributes.emplace("T", x.dtype);
    return builder_.add(op, {x, builder_.integers(axes)}, {x.dtype, x.extents.reduced(set, keep)},
                        attributes);
  }

  Port arg_best(const char* op) {
    const Port x = builder_.widened(inputs_[0]);
    return builder_.add(op, {x, builder_.number(DataType::int32, setting())}, {int64, result_},
                        {{"T", x.dtype}, {"output_type", int64}});
  }

  Port matmul() {
    const auto as_matrix = [](const Extents& sizes) {
      return sizes.rank == 1 ? extents_of(1, sizes[0]) : sizes;
    };
    const Port a = builder_.reshape(builder_.widened(inputs_[0]), as_matrix(inputs_[0].extents));
    const bool is_plain = a.extents.rank == 2;
    const Port product =
        builder_.apply(is_plain ? "MatMul" : "BatchMatMulV2", {a, builder_.widened(inputs_[1])},
                       as_matrix(result_),
                       {{is_plain ? "transpose_a" : "adj_x", attributes_.settings[0] != 0},
                        {is_plain ? "transpose_b" : "adj_y", attributes_.settings[1] != 0}});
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

  Port convolve(const Windows& windows) {
    const Port image = padded_image(windows, 0);
    const auto strides = for_image(windows, &Slide::stride);
    const auto dilations = for_image(windows, &Slide::dilation);
    const bool is_depthwise = setting() != 0;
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

  Port max_pool(const Windows& windows) {
    if (std::ranges::max(for_image(windows, &Slide::dilation)) > 1) {
      refuse(builder_.origin(), "it is dilated");
    }
    // -ffast-math lets the compiler put anything in the place of an infinity that it can see.
    const volatile std::uint64_t bits = infinity_bits<double>;
    const Exact infinity = std::bit_cast<double>(std::uint64_t{bits});
    return builder_.apply("MaxPool", {padded_image(windows, -infinity)}, image_result(windows),
                          {{"ksize", for_image(windows, &Slide::size)},
                           {"strides", for_image(windows, &Slide::stride)},
                           {"padding", "VALID"}});
  }

  Builder& builder_;
  const OpAttributes& attributes_;
  const std::vector<Port>& inputs_;
  const Extents& result_;
  DataType result_dtype_;
};

}  // namespace tfdsl::detail::graph
