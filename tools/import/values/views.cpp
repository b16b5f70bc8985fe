#include "values/views.hpp"

namespace importer {
namespace {

constexpr int max_depth = 16;

/// As few runs as visit the same positions.
Runs merged(const Runs& runs) {
  Runs fewest;
  for (const Run& run : runs) {
    if (run.count == 1) continue;
    if (!fewest.empty() && fewest.back().stride == run.count * run.stride) {
      fewest.back() = {fewest.back().count * run.count, run.stride};
    } else {
      fewest.push_back(run);
    }
  }
  return fewest;
}

std::optional<Size> exact_quotient(const Size& a, const Size& b) {
  if (b == 0) return std::nullopt;
  const Size quotient = a / b;
  return quotient * b == a ? std::optional(quotient) : std::nullopt;
}

/// The runs of each axis. None, if an axis ends within a step of a run.
Sequence<Runs> by_axis(Runs runs, const Dims& dims) {
  Sequence<Runs> axes = Sequence<Runs>::filled(dims.count(), {});
  for (Index axis = dims.count(); axis-- > 0;) {
    for (Size left = dims[axis]; left != 1;) {
      if (runs.empty()) return {};
      Run taken = runs.back();
      runs.pop_back();
      if (const auto rest = exact_quotient(left, taken.count)) {
        left = *rest;
      } else if (const auto outer = exact_quotient(taken.count, left)) {
        runs.push_back({*outer, taken.stride * left});
        taken.count = std::exchange(left, 1);
      } else {
        return {};
      }
      axes[axis].insert(axes[axis].begin(), taken);
    }
  }
  return runs.empty() ? axes : Sequence<Runs>();
}

View followed(const Value& x, int depth) {
  View itself{x, 0, merged({{product_of(x.dims()), 1}})};
  if (depth == 0 || !(x.is("reshape") || x.is("transpose") || x.is("slice"))) return itself;
  const Value input = x.input(0);
  View view = followed(input, depth - 1);
  if (x.is("reshape")) return view;
  Sequence<Runs> axes = by_axis(view.runs, input.dims());
  if (axes.empty()) return itself;
  if (x.is("transpose")) {
    axes = axes.at_each(integers_in(x.input(1), "perm"));
  } else {
    const Dims cut = sizes_in(x.input(1), "cut");
    Runs& own = axes[cut[0].number().value_or(0)];
    if (own.count() != 1) return itself;
    view.offset = view.offset + cut[1] * own[0].stride;
    own[0].count = cut[2];
  }
  view.runs.clear();
  for (const Runs& own : axes) view.runs = merged(view.runs + own);
  return view;
}

}  // namespace

bool View::walks(const Runs& others) const { return runs == merged(others); }

View view_of(const Value& x) { return followed(x, max_depth); }

}  // namespace importer
