#pragma once

// Chooses the sizes of one open dimension at which a function is traced. A trace cannot show that a
// size is open if it is the same in all of them, and lacks the ops that a size of 1 makes needless.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/graph/graph.hpp"
#include "tfdsl/io/onnx/sizes.hpp"

namespace tfdsl::detail::onnx {

inline bool is_alike(const graph::Graph& a, const graph::Graph& b, std::size_t position) {
  if (position >= a.nodes.size() || position >= b.nodes.size()) return false;
  const graph::Node& own = a.nodes[position];
  const graph::Node& other = b.nodes[position];
  const auto steps = [](const graph::Node& node) {
    std::vector<std::pair<int, const void*>> all;
    if (const auto* const formula = std::get_if<graph::Formula>(&node.attributes)) {
      for (const auto& step : formula->steps) all.emplace_back(step.value, step.function);
    }
    return all;
  };
  return own.name == other.name && own.attributes.index() == other.attributes.index() &&
         own.inputs == other.inputs && own.outputs == other.outputs && steps(own) == steps(other) &&
         std::ranges::all_of(own.outputs, [&](graph::EdgeId edge) {
           return a.edges[edge].extents.rank == b.edges[edge].extents.rank;
         });
}

/// How many nodes from the start are alike.
inline std::size_t alike_count(const graph::Graph& a, const graph::Graph& b) {
  std::size_t count = 0;
  while (is_alike(a, b, count)) ++count;
  return count;
}

/// The name of the first op in which two traces differ. It is empty if they do not.
inline std::string first_difference(const graph::Graph& a, const graph::Graph& b) {
  const auto& longer = a.nodes.size() > b.nodes.size() ? a.nodes : b.nodes;
  if (const std::size_t count = alike_count(a, b); count < longer.size()) return longer[count].name;
  constexpr auto edge = &graph::Terminal::edge;
  return std::ranges::equal(a.outputs, b.outputs, {}, edge, edge) ? "" : "the result";
}

inline void check_same_ops(const graph::Graph& a, const graph::Graph& b) {
  if (const std::string op = first_difference(a, b); !op.empty()) {
    refuse(op,
           "the function runs other ops there for other sizes; take out the branch on a size, or "
           "make that size static");
  }
}

/// A size of 1 spares only ops that fold or move elements. Any other difference is a branch.
inline void check_only_spared(const graph::Graph& little, const graph::Graph& large) {
  const auto computations = [](const graph::Graph& own) {
    std::vector<std::string> names;
    for (const graph::Node& node : own.nodes) {
      const bool moves = std::visit(
          []<class Own>(const Own&) {
            return is_among<Own, op::Reshape, op::Transpose, op::Broadcast, op::Reduce,
                            graph::Slice>;
          },
          node.attributes);
      if (!moves) names.push_back(node.name);
    }
    return names;
  };
  if (computations(little) != computations(large)) check_same_ops(little, large);
}

class TrialSizes {
 public:
  using Tracing = std::function<graph::Graph(Index)>;

  /// `trace` runs the function with this dimension at a size, and the others as in the examples.
  TrialSizes(std::string name, Index example, Tracing trace)
      : name_(std::move(name)), example_(example), trace_(std::move(trace)) {}

  Trials<Index> choose() && {
    std::string reason;
    for (const Trials<Index>& plan : plans(doublings())) {
      graph::Graph first;
      graph::Graph last;
      try {
        first = trace_(plan.front());
        last = trace_(plan.back());
        static_cast<void>(trace_(plan[1]));
      } catch (const Error& error) {
        if (reason.empty())
          reason =
              fmt::format("the function fails at other sizes than {}: {}", example_, error.what());
        continue;
      }
      const graph::Graph& distant = far_ ? *far_ : last;
      if (!hides_a_size(first, last, distant)) {
        check_same_ops(first, distant);
        return plan;
      }
      check_only_spared(first, distant);
      reason = "a size that follows from it hardly changes; give a larger example";
    }
    fail<ValueError>("save_onnx: {} cannot stay open, since {}", name_, reason);
  }

 private:
  /// The size is doubled while it and the function's tensors are below these.
  static constexpr Index far_size = 512;
  static constexpr Index far_elements = Index{1} << 22;

  /// The example's size, twice that and so on, while the function runs. It keeps the last trace.
  std::vector<Index> doublings() {
    std::vector<Index> sizes{std::max<Index>(example_, 1)};
    const auto is_large = [](const graph::Edge& edge) {
      return edge.is_live() && edge.extents.count() >= far_elements;
    };
    try {
      while (sizes.back() < far_size && !(far_ && std::ranges::any_of(far_->edges, is_large))) {
        far_ = trace_(2 * sizes.back());
        sizes.push_back(2 * sizes.back());
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has a limit, as on positions.
    }
    return sizes;
  }

  /// Sizes up to twice each base; or else below the example's; or else multiples of each base.
  static std::vector<Trials<Index>> plans(const std::vector<Index>& bases) {
    constexpr Trials<Index> margins{1, 2, 4, 7, 9};
    constexpr Trials<Index> factors{2, 3, 4, 5, 7};
    std::vector<Trials<Index>> all;
    all.reserve(2 * bases.size() + 1);
    for (const Index base : bases) {
      all.push_back(
          in_each_trial([&](std::size_t k) { return base + margins[k] + base * to_index(k) / 4; }));
    }
    if (const Index size = bases[0]; size > 6) {
      all.push_back(in_each_trial([&](std::size_t k) {
        return size - 1 - to_index(k) - (size - 7) * to_index(k * k) / 25;
      }));
    }
    for (const Index base : bases)
      all.push_back(in_each_trial([&](std::size_t k) { return base * factors[k]; }));
    return all;
  }

  /// Whether a size changes only beyond the trials, or is 1 in some of them before their ops
  /// differ.
  static bool hides_a_size(const graph::Graph& first, const graph::Graph& last,
                           const graph::Graph& distant) {
    const bool differ = !(first_difference(first, last) + first_difference(first, distant)).empty();
    const std::size_t count = std::min(alike_count(first, last), alike_count(first, distant));
    for (std::size_t i = 0; i < count; ++i) {
      for (const graph::EdgeId edge : first.nodes[i].outputs) {
        for (int axis = 0; axis < first.edges[edge].extents.rank; ++axis) {
          const Index a = first.edges[edge].extents[axis];
          const Index b = last.edges[edge].extents[axis];
          if (a == b ? a != distant.edges[edge].extents[axis] : differ && std::min(a, b) == 1)
            return true;
        }
      }
    }
    return false;
  }

  std::string name_;
  Index example_;
  Tracing trace_;
  std::optional<graph::Graph> far_;
};

}  // namespace tfdsl::detail::onnx
