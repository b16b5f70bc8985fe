#pragma once

// A function is traced at several sizes. An integer that differs between the traces, such as a size
// of a reshape, is written as a rule in the sizes of tensors: two or three traces give the rule,
// and the others check it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "tfdsl/io/onnx/writer.hpp"

namespace tfdsl::detail::onnx {

inline constexpr std::size_t trial_count = 5;

/// Something as it is in each trace.
template <class T>
using Trials = std::array<T, trial_count>;

template <class F>
auto in_each_trial(const F& f) {
  Trials<decltype(f(std::size_t{}))> all;
  for (std::size_t k = 0; k < trial_count; ++k) all[k] = f(k);
  return all;
}

inline bool is_fixed(const Trials<Index>& size) {
  return std::ranges::min(size) == std::ranges::max(size);
}

inline Trials<Index> size_along(const Trials<Extents>& extents, int axis) {
  return in_each_trial([&](std::size_t k) { return extents[k][axis]; });
}

class SizeRules {
 public:
  explicit SizeRules(Writer& writer) : writer_(writer) {}

  /// Rules may use the sizes of this tensor from now on. Of equal ones, they take the newest.
  void learn(const Wire& x, const Trials<Extents>& extents) {
    for (int axis = 0; axis < extents[0].rank; ++axis) {
      const Trials<Index> size = size_along(extents, axis);
      if (is_fixed(size)) continue;
      std::erase_if(sources_, [&](const Source& source) { return source.size == size; });
      sources_.insert(sources_.begin(), {size, x, axis});
    }
  }

  /// A vector of one element. Nothing, if no rule fits.
  std::optional<Wire> find(const Trials<Index>& size) {
    if (is_fixed(size)) return writer_.integers({size[0]});
    const std::size_t count = std::min(sources_.size(), max_sources);
    for (Source& source : sources_) {
      if (source.size == size) return wire_of(source);
    }
    for (Source& a : sources_) {
      if (const auto line = line_through(a.size, size)) return along(*line, wire_of(a));
    }
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t k = 0; k < count; ++k) {
        if (auto found = of_two(sources_[i], sources_[k], size)) return found;
      }
    }
    return of_three(count, size);
  }

  Wire one(const Trials<Index>& size) {
    if (auto found = find(size)) return *std::move(found);
    refuse(writer_.origin,
           "it takes a number that changes with the sizes of the inputs, by no simple rule; "
           "take it from a size of a tensor, or make those sizes static");
  }

  /// With `may_infer`, one of them may be -1 for a Reshape to work out.
  Wire vector(const std::vector<Trials<Index>>& sizes, bool may_infer = false) {
    if (std::ranges::all_of(sizes, is_fixed)) {
      Integers numbers;
      for (const Trials<Index>& size : sizes) numbers.push_back(size[0]);
      return writer_.integers(numbers);
    }
    std::vector<Wire> parts;
    for (const Trials<Index>& size : sizes) {
      const std::optional<Wire> found = find(size);
      if (found) parts.push_back(*found);
      if (!found)
        parts.push_back(std::exchange(may_infer, false) ? writer_.integers({-1}) : one(size));
    }
    return writer_.add("Concat", parts, {{"axis", Index{0}}});
  }

  Wire shape(const Trials<Extents>& extents, bool may_infer = false) {
    std::vector<Trials<Index>> sizes;
    sizes.reserve(max_rank);
    for (int axis = 0; axis < extents[0].rank; ++axis) sizes.push_back(size_along(extents, axis));
    return vector(sizes, may_infer);
  }

  Wire reshaped(const Wire& x, const Trials<Extents>& to) {
    return writer_.add("Reshape", {x, shape(to, true)},
                       {{"allowzero", Index{to[0].count() == 0 ? 1 : 0}}});
  }

 private:
  /// So many of the newest are tried in pairs and in threes.
  static constexpr std::size_t max_sources = 24;

  struct Source {
    Trials<Index> size;
    Wire tensor;
    int axis;
    std::optional<Wire> wire = std::nullopt;
  };

  struct Line {
    Index slope;
    Index offset;
  };

  /// The whole numbers with `y = slope * x + offset`.
  static std::optional<Line> line_through(const Trials<Index>& x, const Trials<Index>& y) {
    const auto other = static_cast<std::size_t>(
        std::ranges::find_if(x, [&](Index own) { return own != x[0]; }) - x.begin());
    if (other == trial_count) return std::nullopt;
    const Index slope = (y[other] - y[0]) / (x[other] - x[0]);
    const Line line{slope, y[0] - slope * x[0]};
    const bool fits = in_each_trial([&](std::size_t k) { return slope * x[k] + line.offset; }) == y;
    return fits ? std::optional(line) : std::nullopt;
  }

  Wire wire_of(Source& source) {
    if (!source.wire) {
      source.wire = writer_.add("Shape", {source.tensor}, DataType::int64,
                                {{"start", Index{source.axis}}, {"end", Index{source.axis + 1}}});
    }
    return *source.wire;
  }

  Wire along(const Line& line, Wire x) {
    if (line.slope != 1) x = writer_.add("Mul", {x, writer_.integers({line.slope})});
    return line.offset == 0 ? x : writer_.add("Add", {x, writer_.integers({line.offset})});
  }

  std::optional<Wire> of_two(Source& a, Source& b, const Trials<Index>& size) {
    const std::pair<const char*, Trials<Index>> forms[] = {
        {"Mul", in_each_trial([&](std::size_t k) { return a.size[k] * b.size[k]; })},
        {"Add", in_each_trial([&](std::size_t k) { return a.size[k] + b.size[k]; })},
        {"Sub", in_each_trial([&](std::size_t k) { return a.size[k] - b.size[k]; })}};
    for (const auto& [op, values] : forms) {
      if (const auto line = line_through(values, size))
        return along(*line, writer_.add(op, {wire_of(a), wire_of(b)}));
    }
    return std::nullopt;
  }

  std::optional<Wire> of_three(std::size_t count, const Trials<Index>& size) {
    for (std::size_t i = 0; i < count * count * count; ++i) {
      Source& a = sources_[i % count];
      Source& b = sources_[i / count % count];
      Source& c = sources_[i / count / count];
      const auto product = in_each_trial([&](std::size_t k) {
        const Exact exact = static_cast<Exact>(a.size[k]) * b.size[k] * c.size[k];
        return static_cast<Index>(std::min<Exact>(exact, max_elements));
      });
      if (const auto line = line_through(product, size)) {
        return along(
            *line, writer_.add("Mul", {writer_.add("Mul", {wire_of(a), wire_of(b)}), wire_of(c)}));
      }
    }
    return std::nullopt;
  }

  Writer& writer_;
  std::vector<Source> sources_;
};

}  // namespace tfdsl::detail::onnx
