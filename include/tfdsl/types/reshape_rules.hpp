#pragma once

// The rules for giving the same elements other dimensions. A name that both shapes hold divides
// each of them in two, and the parts must hold equally many elements: otherwise row i of the result
// would not be row i of the input, though both carry the name.

#include <cstddef>
#include <type_traits>

#include "tfdsl/types/extents.hpp"
#include "tfdsl/types/shape.hpp"
#include "tfdsl/types/shape_rules.hpp"

namespace tfdsl {

/// The name of two merged axes, which remembers their order.
template <auto Outer, auto Inner>
  requires Dimension<Outer> && Dimension<Inner>
struct Merged : NamedDim {
  /// The two dimensions that were merged, the outer one first.
  using Parts = Shape<Outer, Inner>;
};

namespace detail {

inline constexpr Index no_source = -1;

/// For each axis of `to`, the axis of `from` that has its name; `no_source` for the others. The
/// second use of a name pairs with its second use.
constexpr Extents name_sources(Extents from, const Extents& to) {
  Extents sources;
  for (const Index code : to) {
    int source = 0;
    while (source < from.rank && !(is_name_code(code) && from[source] == code)) ++source;
    sources.push_back(source < from.rank ? source : no_source);
    if (source < from.rank) from[source] = dynamic_code;
  }
  return sources;
}

/// Whether the shared names are in order, and `holds(a, b)` for the parts before each of them.
template <class Test>
constexpr bool parts_before_names(const Extents& from, const Extents& to, const Extents& sources,
                                  Test holds) {
  int from_begin = 0;
  int to_begin = 0;
  for (int axis = 0; axis <= to.rank; ++axis) {
    if (axis < to.rank && sources[axis] == no_source) continue;
    const int source = axis < to.rank ? static_cast<int>(sources[axis]) : from.rank;
    if (source < from_begin || !holds(from.part(from_begin, source), to.part(to_begin, axis))) {
      return false;
    }
    from_begin = source + 1;
    to_begin = axis + 1;
  }
  return true;
}

constexpr Index static_product(const Extents& dims) {
  Index product = 1;
  for (const Index code : dims) product *= is_static_code(code) ? code : 1;
  return product;
}

constexpr bool counts_can_match(const Extents& a, const Extents& b) {
  const auto can_reach = [](const Extents& open, Index count) {
    const Index known = static_product(open);
    return known == count || (count_run_time(open) > 0 && known != 0 && count % known == 0);
  };
  if (count_run_time(a) == 0) return can_reach(b, a.count());
  return count_run_time(b) > 0 || can_reach(a, b.count());
}

/// `dims` without the names that it shares with `other`.
constexpr Extents without_shared_names(const Extents& dims, const Extents& other) {
  Extents rest;
  const Extents sources = name_sources(other, dims);
  for (int axis = 0; axis < dims.rank; ++axis) {
    if (sources[axis] == no_source) rest.push_back(dims[axis]);
  }
  return rest;
}

/// Sizes may be given for all run-time dimensions of `to`, or for those that `from` does not name,
/// or for none if that leaves one `dynamic` to infer.
constexpr bool are_enough_sizes(const Extents& from, const Extents& to, int given) {
  const Extents rest = without_shared_names(to, from);
  bool has_dynamic = false;
  for (const Index code : rest) has_dynamic = has_dynamic || code == dynamic_code;
  const int open = count_run_time(rest);
  return given == open || given == count_run_time(to) || (given == 0 && open == 1 && has_dynamic);
}

template <auto Dim>
concept IsMerged = requires { typename Tag<Dim>::Parts; };

template <auto Dim, class To>
constexpr bool keeps_merged_order() {
  if constexpr (IsMerged<Dim>) {
    using Parts = typename Tag<Dim>::Parts;
    constexpr Extents sources = name_sources(codes<Parts>, codes<To, Parts>);
    return parts_before_names(codes<Parts>, codes<To, Parts>, sources,
                              [](const Extents&, const Extents&) { return true; });
  } else {
    return true;
  }
}

template <class From, class To>
inline constexpr Extents reshape_sources = name_sources(codes<From>, codes<To, From>);

template <class From, class To>
inline constexpr bool same_element_count =
    counts_can_match(without_shared_names(codes<From>, codes<To, From>),
                     without_shared_names(codes<To, From>, codes<From>));

template <class From, class To>
inline constexpr bool names_keep_their_place = false;
template <auto... Dims, class To>
inline constexpr bool names_keep_their_place<Shape<Dims...>, To> =
    parts_before_names(codes<Shape<Dims...>>, codes<To, Shape<Dims...>>,
                       reshape_sources<Shape<Dims...>, To>, counts_can_match) &&
    (keeps_merged_order<Dims, To>() && ...);

template <class From, class To, std::size_t Given>
inline constexpr bool all_sizes_known =
    are_enough_sizes(codes<From>, codes<To, From>, static_cast<int>(Given));

template <auto Outer, auto Inner>
consteval auto merge() {
  using Parts = Shape<Outer, Inner>;
  if constexpr (count_run_time(codes<Parts>) == 0) {
    return decode<codes<Parts>.count()>();
  } else if constexpr (is_among<Dynamic, Tag<Outer>, Tag<Inner>>) {
    return Dynamic{};
  } else {
    return []<auto A, auto B>(Shape<A, B>) { return Merged<A, B>{}; }(Normal<Parts>{});
  }
}

template <auto Dim, auto Outer, auto Inner>
inline constexpr bool splits_into = [] {
  if constexpr (IsMerged<Dim>) {
    return shapes_match<typename Tag<Dim>::Parts, Shape<Outer, Inner>>;
  } else {
    return counts_can_match(codes<Shape<Dim>>, codes<Shape<Outer, Inner>>);
  }
}();

}  // namespace detail

/// The dimension that merging two axes gives: their product if both are static, `dynamic` if one
/// is, and otherwise the name `Merged<Outer, Inner>`.
template <auto Outer, auto Inner>
  requires Dimension<Outer> && Dimension<Inner>
inline constexpr auto merged = detail::merge<Outer, Inner>();

/// The two shapes can hold the same number of elements, as far as their static sizes show.
template <class From, class To>
concept SameElementCount = detail::same_element_count<From, To>;

/// Each name that both shapes have keeps its place in the row-major order of the elements. So
/// `(batch, 8)` cannot be reshaped to `(8, batch)`, which would need a transpose.
template <class From, class To>
concept NamesKeepTheirPlace = detail::names_keep_their_place<From, To>;

/// `Given` sizes determine the shape `To`. There is one for each of its run-time dimensions, or one
/// for each that `From` does not name, or none if a single `dynamic` one is left to infer.
template <class From, class To, std::size_t Given>
concept AllSizesKnown = detail::all_sizes_known<From, To, Given>;

/// `Dim` can be the product of the two. A merged axis splits only into its parts, in their order.
template <auto Dim, auto Outer, auto Inner>
concept SplitsInto = detail::splits_into<Dim, Outer, Inner>;

}  // namespace tfdsl
