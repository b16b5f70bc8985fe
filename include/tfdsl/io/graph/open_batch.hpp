#pragma once

// A function is traced at three batch sizes. The traces must have the same nodes, and a constant
// that differs between them, such as the sizes of a reshape or the count of a mean, becomes a
// computation from the batch size: two traces give its rule, and the third checks it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/io/graph/builder.hpp"

namespace tfdsl::detail::graph {

/// Odd and even, and sizes that few models have, since some ops are skipped when two are equal.
inline constexpr std::array<Index, 3> trial_sizes{13, 22, 37};

using Traces = std::array<std::vector<Draft>, trial_sizes.size()>;

inline io::NodeDef encoded(const Draft& draft) {
  io::NodeDef node = draft;
  if (draft.value.buffer) node.attributes.emplace("value", any_tensor(draft.value));
  return node;
}

class BatchOpener {
 public:
  /// `input` is one whose first size is the batch size.
  explicit BatchOpener(Port input) : input_(std::move(input)) {}

  std::vector<Draft> operator()(const Traces& traces) {
    for (std::size_t i = 0; i < traces[0].size(); ++i) {
      const Draft& node = traces[0][i];
      Values values;
      for (std::size_t k = 0; k < traces.size(); ++k) {
        if (i >= traces[k].size() || static_cast<const io::NodeDef&>(traces[k][i]) != node) {
          refuse(node.origin, "the function runs other ops there for another batch size");
        }
        if (traces.at(k)[i].cut_sizes != node.cut_sizes) {
          refuse(node.origin, "a Slice of the batch depends on where that ends; use slice");
        }
        values.at(k) = traces.at(k)[i].value;
      }
      if (!node.value.buffer ||
          (are_equal(values[0], values[1]) && are_equal(values[0], values[2]))) {
        builder_.nodes.push_back(node);
        continue;
      }
      batch_size();
      origin_ = node.origin;
      builder_.enter(node.name);
      values[0].extents == values[1].extents ? computed(values) : repeated(values);
      builder_.nodes.back().name = node.name;
    }
    return std::move(builder_.nodes);
  }

 private:
  using Values = std::array<Array, trial_sizes.size()>;

  [[noreturn]] void refuse_constant() const {
    refuse(origin_,
           "it takes a constant that changes with the batch size, and is neither `a * size + b` "
           "nor equal rows");
  }

  Port batch_size() {
    if (size_) return *size_;
    constexpr DataType int64 = DataType::int64;
    builder_.enter("batch_size");
    const Port sizes =
        builder_.add("Shape", {input_}, {int64, {}}, {{"T", input_.dtype}, {"out_type", int64}});
    const Port zero = builder_.number(int64, 0);
    return size_.emplace(builder_.add("GatherV2", {sizes, zero, zero}, {int64, {}},
                                      {{"Tparams", int64}, {"Tindices", int64}, {"Taxis", int64}}));
  }

  /// `slope * size + offset`, for a number that had these values.
  Port line_through(DataType dtype, const std::array<Exact, 3>& values) {
    if (values[0] == values[1] && values[0] == values[2]) return builder_.number(dtype, values[0]);
    const Exact slope = (values[1] - values[0]) / (trial_sizes[1] - trial_sizes[0]);
    const Exact offset = values[0] - slope * trial_sizes[0];
    const auto fits = [&](Exact number) {
      const Array room = Declared{dtype, {}}.make("export_graph");
      return set_real(dtype, room.bytes(), 0, number) && real_at(dtype, room.bytes()) == number;
    };
    if (slope * trial_sizes[2] + offset != values[2] || element_size(dtype) < 4 || !fits(slope) ||
        !fits(offset)) {
      refuse_constant();
    }
    Port line = builder_.cast(batch_size(), dtype);
    line = builder_.apply("Mul", {line, builder_.number(dtype, slope)}, {});
    return offset == 0 ? line : builder_.apply("AddV2", {line, builder_.number(dtype, offset)}, {});
  }

  Port packed(const std::vector<Port>& numbers) {
    return builder_.apply("Pack", numbers, extents_of(numbers.size()),
                          {{"N", Index{std::ssize(numbers)}}});
  }

  /// A few numbers, such as sizes.
  Port computed(const Values& values) {
    const Declared declared = Declared::of(values[0]);
    if (declared.dtype == DataType::string || values[2].extents != declared.extents ||
        declared.count() > 2 * std::size_t{max_rank}) {
      refuse_constant();
    }
    std::vector<Port> numbers;
    for (std::size_t i = 0; i < declared.count(); ++i) {
      const auto at = [&](const Array& array) { return real_at(declared.dtype, array.bytes(), i); };
      numbers.push_back(
          line_through(declared.dtype, {at(values[0]), at(values[1]), at(values[2])}));
    }
    return declared.extents.rank == 0 ? numbers[0]
                                      : builder_.reshape(packed(numbers), declared.extents);
  }

  /// The same elements for each sample, such as a first hidden state of zeros.
  Port repeated(const Values& values) {
    const Declared first = Declared::of(values[0]);
    const auto is_alike = [&](const Array& array) {
      return array.extents.rank == first.extents.rank;
    };
    if (first.dtype == DataType::string || !std::ranges::all_of(values, is_alike)) {
      refuse_constant();
    }
    Layout view = row_major(first.extents);
    std::vector<Port> sizes;
    for (int axis = 0; axis < first.extents.rank; ++axis) {
      const auto at = [&](const Array& array) { return static_cast<Exact>(array.extents[axis]); };
      sizes.push_back(line_through(DataType::int64, {at(values[0]), at(values[1]), at(values[2])}));
      if (at(values[0]) != at(values[1])) view.extents[axis] = 1;
    }
    if (first.count() == 0 && view.extents.count() > 0) refuse_constant();
    const Array sample = copy_of(values[0], view);
    for (const Array& array : values) {
      if (!are_equal(array, copy_of(sample, broadcast_layout(view.extents, array.extents)))) {
        refuse_constant();
      }
    }
    return builder_.apply("BroadcastTo", {builder_.constant(sample), packed(sizes)}, {},
                          {{"Tidx", DataType::int64}});
  }

  Builder builder_;
  Port input_;
  std::optional<Port> size_;
  std::string origin_;
};

}  // namespace tfdsl::detail::graph
