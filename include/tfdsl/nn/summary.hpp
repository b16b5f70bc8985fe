#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <string>
#include <vector>

#include "tfdsl/core/reflection/leaves.hpp"

namespace tfdsl {
namespace detail {

/// 1234567 as "1,234,567".
inline std::string in_thousands(Index count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

// A template, so that only a program that asks for a summary compiles it.
template <std::same_as<ModelView> View>
std::string summarize(const View& model) {
  constexpr std::array roles{"trainable", "state", "frozen"};
  std::array<Index, roles.size()> totals{};
  std::vector<std::array<std::string, 5>> rows{{"field", "dtype", "shape", "count", "role"}};
  model.each([&](const Field& field, const Leaf& leaf) {
    const Array array = leaf.read();
    const Extents& sizes = array.extents;
    const PackedWeight* const packed = packed_weight(array);
    const std::string dtype = packed != nullptr
                                  ? fmt::format("packed {}", facts_of(packed->matrix.format).name)
                                  : std::string(name_of(leaf.dtype));
    const auto role = static_cast<std::size_t>(leaf.role);
    totals[role] += sizes.count();
    rows.push_back({field.path(), dtype, fmt::format("{}", Sizes{sizes}),
                    in_thousands(sizes.count()), roles[role]});
  });
  std::array<std::size_t, 4> widths{};
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& [path, dtype, shape, count, role] : rows) {
    text += fmt::format("{:{}}  {:{}}  {:{}}  {:>{}}  {}\n", path, widths[0], dtype, widths[1],
                        shape, widths[2], count, widths[3], role);
  }
  return text + fmt::format("{} trainable, {} frozen, {} of state\n", in_thousands(totals[0]),
                            in_thousands(totals[2]), in_thousands(totals[1]));
}

}  // namespace detail

/// The number of elements in the fields of one role.
template <Model M>
Index parameter_count(const M& model, Role role = Role::trainable) {
  Index count = 0;
  detail::ModelView::of(model).each([&](const Field& /*field*/, const detail::Leaf& leaf) {
    if (leaf.role == role) count += leaf.read().extents.count();
  });
  return count;
}

/// A line for each field with its path, dtype, shape, count and role, and a line of totals.
template <Model M>
std::string summary_text(const M& model) {
  return detail::summarize(detail::ModelView::of(model));
}

/// Prints `summary_text`.
template <Model M>
void summary(const M& model, std::FILE* to = stdout) {
  fmt::print(to, "{}", summary_text(model));
}

}  // namespace tfdsl
