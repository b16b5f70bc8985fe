#pragma once

// The ops on arrays as ONNX's. A result may come in a wider dtype, which the printer casts.

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "tfdsl/io/onnx/constants.hpp"
#include "tfdsl/io/onnx/site.hpp"

namespace tfdsl::detail::onnx {

inline constexpr Index far_end = std::numeric_limits<Index>::max();

inline Wire print(const Site& at, const op::Reshape& /*own*/) {
  return at.rules.reshaped(at.inputs[0], at.result_sizes());
}

/// From a float to an integer, ONNX's Cast alone would not saturate.
inline Wire print(const Site& at, const op::Cast& /*own*/) {
  const DataType dtype = at.result_dtype();
  if (!is_dtype_in<FloatTypes>(at.inputs[0].dtype) || !is_dtype_in<IntegerTypes>(dtype))
    return at.inputs[0];
  Writer& to = at.writer;
  const auto [low, high] = visit<IntegerTypes>(
      []<class T>(std::type_identity<T>) { return std::pair<Exact, Exact>(lowest<T>, highest<T>); },
      dtype);
  const Wire x = to.widened(at.inputs[0]);
  Wire whole = to.widened(to.cast(x, dtype));
  const auto replace = [&](const char* test, const std::vector<Wire>& operands, Exact value) {
    whole = to.add(
        "Where", {to.add(test, operands, DataType::boolean), to.number(whole.dtype, value), whole},
        whole.dtype);
  };
  replace("LessOrEqual", {x, to.number(x.dtype, low)}, low);
  replace("GreaterOrEqual", {x, to.number(x.dtype, high)}, high);
  replace("IsNaN", {x}, 0);
  return whole;
}

inline Wire print(const Site& at, const op::Broadcast& /*own*/) {
  const auto from =
      in_each_trial([&](std::size_t k) { return at.attributes<op::Broadcast>(k).from; });
  const Wire x = from == at.input_sizes(0) ? at.inputs[0] : at.rules.reshaped(at.inputs[0], from);
  return at.writer.add("Expand", {x, at.rules.shape(at.result_sizes())});
}

inline Wire print(const Site& at, const op::Transpose& own) {
  return at.writer.transposed(at.inputs[0], {own.order.begin(), own.order.end()});
}

inline Wire print(const Site& at, const graph::Slice& first) {
  const Trials<Extents> whole = at.input_sizes(0);
  const auto of_each = [&](const auto& f) {
    return in_each_trial([&](std::size_t k) {
      const auto& own = at.attributes<graph::Slice>(k);
      if (own.sizes.count() == 0) refuse(at.writer.origin, "it gives no elements");
      return f(own, whole[k]);
    });
  };
  std::vector<Trials<Index>> begins;
  std::vector<Trials<Index>> ends;
  std::vector<Trials<Index>> steps;
  Integers axes;
  for (int axis = 0; axis < whole[0].rank; ++axis) {
    const bool is_cut = has_axis(first.cuts.axes, axis);
    const auto begin = of_each([&](const graph::Slice& own, const Extents&) {
      return is_cut ? own.cuts.begin[axis] : own.begin[axis];
    });
    const auto step = of_each([&](const graph::Slice& own, const Extents&) {
      return is_cut ? own.cuts.step[axis] : own.steps[axis];
    });
    auto end = of_each([&](const graph::Slice& own, const Extents&) {
      if (is_cut) return own.cuts.end[axis];
      const Index past = own.begin[axis] + own.steps[axis] * own.sizes[axis];
      return past < 0 ? -far_end : past;
    });
    if (!is_cut && end == size_along(whole, axis)) end.fill(far_end);
    if (begin == Trials<Index>{} && is_fixed(end) && end[0] == far_end && is_fixed(step) &&
        step[0] == 1)
      continue;
    axes.push_back(axis);
    begins.push_back(begin);
    ends.push_back(end);
    steps.push_back(step);
  }
  const Wire slice =
      axes.empty()
          ? at.inputs[0]
          : at.writer.add("Slice", {at.inputs[0], at.rules.vector(begins), at.rules.vector(ends),
                                    at.writer.integers(axes), at.rules.vector(steps)});
  const auto sizes = of_each([](const graph::Slice& own, const Extents&) { return own.sizes; });
  at.rules.learn(slice, sizes);
  return at.shaped_as_result(slice, sizes);
}

inline Wire print(const Site& at, const graph::Pad& /*own*/) {
  const Trials<Extents> part = at.input_sizes(0);
  const Trials<Extents> whole = at.result_sizes();
  if (part[0].rank != whole[0].rank) refuse(at.writer.origin);
  std::vector<Trials<Index>> margins;
  for (const bool is_before : {true, false}) {
    for (int axis = 0; axis < whole[0].rank; ++axis) {
      margins.push_back(in_each_trial([&](std::size_t k) {
        const Index before = at.attributes<graph::Pad>(k).before[axis];
        return is_before ? before : whole[k][axis] - before - part[k][axis];
      }));
    }
  }
  const auto background =
      in_each_trial([&](std::size_t k) { return at.attributes<graph::Pad>(k).background; });
  return at.writer.add("Pad", {at.inputs[0], at.rules.vector(margins),
                               OpenConstant(at.writer, at.rules, background)()});
}

inline Wire print(const Site& at, const op::Concat& own) {
  return at.writer.add("Concat", at.inputs, {{"axis", Index{own.axis}}});
}

inline Wire print(const Site& at, const op::Gather& own) {
  return at.writer.add("Gather", {at.inputs[0], at.writer.cast(at.inputs[1], DataType::int64)},
                       {{"axis", Index{own.axis}}});
}

inline Wire print(const Site& at, const op::Reduce& own) {
  constexpr const char* names[] = {"ReduceSum", "ReduceProd", "ReduceMax",
                                   "ReduceMin", "ReduceMin",  "ReduceMax"};
  const Trials<Extents> from = at.input_sizes(0);
  Integers axes;
  for (int axis = 0; axis < from[0].rank; ++axis) {
    if (has_axis(own.axes, axis)) axes.push_back(axis);
  }
  const bool keeps = at.result_sizes()[0].rank == from[0].rank;
  const Wire& given = at.inputs[0];
  const Wire x = given.dtype == DataType::boolean ? given : at.writer.widened(given);
  const Wire folded = axes.empty() ? x
                                   : at.writer.add(names[own.kind], {x, at.writer.integers(axes)},
                                                   {{"keepdims", Index{keeps ? 1 : 0}}});
  return at.shaped_as_result(
      folded, in_each_trial([&](std::size_t k) { return from[k].reduced(own.axes, keeps); }));
}

inline Wire print(const Site& at, const op::ArgBest& own) {
  const Wire best =
      at.writer.add(own.is_max ? "ArgMax" : "ArgMin", {at.writer.widened(at.inputs[0])},
                    DataType::int64, {{"axis", Index{own.axis}}, {"keepdims", Index{0}}});
  return at.shaped_as_result(best, in_each_trial([&](std::size_t k) {
                               return at.input_sizes(0)[k].reduced(axis_bit(own.axis), false);
                             }));
}

inline Wire print(const Site& at, const op::RunningSum& own) {
  return at.writer.add(
      "CumSum", {at.writer.widened(at.inputs[0]), at.writer.number(DataType::int64, own.axis)},
      {{"reverse", Index{own.reverse ? 1 : 0}}});
}

inline Wire print(const Site& at, const op::Draw& own) {
  if (own.distribution != Distribution::uniform && own.distribution != Distribution::normal) {
    refuse(at.writer.origin, "it draws random numbers that are neither uniform nor normal");
  }
  const Wire like = at.writer.add(
      "Expand", {at.writer.number(DataType::float32, 0), at.rules.shape(at.result_sizes())});
  return at.writer.add(
      own.distribution == Distribution::normal ? "RandomNormalLike" : "RandomUniformLike", {like});
}

}  // namespace tfdsl::detail::onnx
