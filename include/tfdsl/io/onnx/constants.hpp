#pragma once

// A constant that differs between the traces, such as the count of a mean, a first state of zeros
// or a range of positions, as a computation from the sizes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "tfdsl/io/onnx/sizes.hpp"

namespace tfdsl::detail::onnx {

inline bool is_fixed(const Trials<Array>& values) {
  return std::ranges::all_of(values,
                             [&](const Array& own) { return graph::are_equal(own, values[0]); });
}

class OpenConstant {
 public:
  OpenConstant(Writer& writer, SizeRules& rules, const Trials<Array>& values)
      : writer_(writer),
        rules_(rules),
        values_(in_each_trial([&](std::size_t k) { return on_host(values[k]); })),
        dtype_(values[0].buffer->dtype) {
    static_cast<void>(writer.code_of(dtype_));
  }

  Wire operator()() {
    if (is_fixed(values_)) return writer_.constant(values_[0]);
    const auto is_empty = [](const Array& own) { return own.extents.count() == 0; };
    if (std::ranges::any_of(values_, is_empty)) refuse_constant();
    const Trials<Extents> whole = extents();
    const bool was_stretched = drop_repeats(whole);
    const Wire core = is_fixed(values_) ? writer_.constant(values_[0]) : varying();
    return was_stretched ? writer_.add("Expand", {core, rules_.shape(whole)}) : core;
  }

 private:
  static constexpr Index max_listed = 16;

  [[noreturn]] void refuse_constant() const {
    refuse(writer_.origin,
           "it takes a constant that changes with the sizes of the inputs, and is not a size, a "
           "range or equal rows");
  }

  [[nodiscard]] Trials<Extents> extents() const {
    return in_each_trial([&](std::size_t k) { return values_[k].extents; });
  }

  [[nodiscard]] Exact at(std::size_t trial, Index position) const {
    return real_at(dtype_, values_[trial].bytes(), static_cast<std::size_t>(position));
  }

  /// Keeps one position of each open axis along which nothing changes.
  bool drop_repeats(const Trials<Extents>& whole) {
    bool has_dropped = false;
    for (int axis = 0; axis < whole[0].rank; ++axis) {
      if (is_fixed(size_along(whole, axis))) continue;
      bool repeats = true;
      const Trials<Array> firsts = in_each_trial([&](std::size_t k) {
        const Extents& own = values_[k].extents;
        Array first = graph::copy_of(values_[k], slice_layout(own, axis, 0, 1));
        repeats =
            repeats && graph::are_equal(
                           values_[k], graph::copy_of(first, broadcast_layout(first.extents, own)));
        return first;
      });
      if (repeats) values_ = firsts;
      has_dropped = has_dropped || repeats;
    }
    return has_dropped;
  }

  /// A vector of one integer.
  Wire element(Index position) {
    return rules_.one(in_each_trial([&](std::size_t k) {
      const Exact number = at(k, position);
      if (!(std::abs(number) <= max_elements) || number != std::floor(number)) refuse_constant();
      return static_cast<Index>(number);
    }));
  }

  Wire varying() {
    const Trials<Index> counts =
        in_each_trial([&](std::size_t k) { return values_[k].extents.count(); });
    if (!is_fixed(counts) || counts[0] > max_listed)
      return rules_.reshaped(range(counts), extents());
    std::vector<Wire> elements;
    elements.reserve(max_listed);
    for (Index i = 0; i < counts[0]; ++i) elements.push_back(element(i));
    return rules_.reshaped(
        writer_.cast(writer_.add("Concat", elements, {{"axis", Index{0}}}), dtype_), extents());
  }

  /// Elements that are evenly spaced, as `range` makes them.
  Wire range(const Trials<Index>& counts) {
    const auto longest =
        static_cast<std::size_t>(std::ranges::max_element(counts) - counts.begin());
    const Exact step = at(longest, 1) - at(longest, 0);
    for (std::size_t k = 0; k < trial_count; ++k) {
      for (Index i = 0; i < counts[k]; ++i) {
        if (at(k, i) != at(k, 0) + step * i) refuse_constant();
      }
    }
    constexpr DataType int64 = DataType::int64;
    const Wire count = writer_.add("Squeeze", {rules_.one(counts)});
    const Wire positions =
        writer_.add("Range", {writer_.number(int64, 0), count, writer_.number(int64, 1)});
    const DataType wide = is_dtype_in<FloatTypes>(dtype_) ? DataType::float64 : int64;
    const auto starts = in_each_trial([&](std::size_t k) { return at(k, 0); });
    const bool has_one_start = std::ranges::min(starts) == std::ranges::max(starts);
    Wire all = writer_.cast(positions, wide);
    if (step != 1) all = writer_.add("Mul", {all, writer_.number(wide, step)});
    if (has_one_start && at(0, 0) == 0) return writer_.cast(all, dtype_);
    const Wire start =
        has_one_start ? writer_.number(wide, at(0, 0)) : writer_.cast(element(0), wide);
    return writer_.cast(writer_.add("Add", {all, start}), dtype_);
  }

  Writer& writer_;
  SizeRules& rules_;
  Trials<Array> values_;
  DataType dtype_;
};

}  // namespace tfdsl::detail::onnx
