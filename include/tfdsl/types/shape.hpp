#pragma once

#include <climits>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "tfdsl/types/extents.hpp"
#include "tfdsl/types/pack.hpp"

namespace tfdsl {

/// The base of a dimension that is sized at run time and checked by name:
///
///     inline constexpr struct Batch : NamedDim {} batch;
struct NamedDim {};

/// The type of `dynamic`.
inline constexpr struct Dynamic {
}
/// A dimension with a run-time size and no name.
dynamic;

/// An integer that can be a size or a position.
template <class T>
concept IndexType = std::integral<T> && !std::same_as<T, bool>;

namespace detail {

template <auto Dim>
using Tag = std::remove_cv_t<decltype(Dim)>;

template <auto Dim>
inline constexpr bool is_name = std::is_base_of_v<NamedDim, Tag<Dim>> && std::is_empty_v<Tag<Dim>>;

template <auto Dim>
inline constexpr bool is_size_name_or_dynamic = [] {
  if constexpr (IndexType<Tag<Dim>>) {
    return static_cast<Index>(Dim) >= 0;
  } else {
    return is_name<Dim> || std::is_same_v<Tag<Dim>, Dynamic>;
  }
}();

}  // namespace detail

/// A size of 0 or more in any integer type, a name, or `dynamic`.
template <auto Dim>
concept Dimension = detail::is_size_name_or_dynamic<Dim>;

/// `Dim` is a named dimension: a value of a type that derives from `NamedDim`.
template <auto Dim>
concept DimensionName = detail::is_name<Dim>;

/// A tensor can have `Rank` axes: that is at most `max_rank`.
template <int Rank>
concept RankWithinLimit = Rank <= max_rank;

/// The dimensions of a tensor, outermost first.
template <auto... Dims>
  requires(Dimension<Dims> && ...) && (sizeof...(Dims) <= max_rank)
struct Shape {
  /// The number of dimensions; 0 for a scalar.
  static constexpr int rank = sizeof...(Dims);
};

namespace detail {

template <class S>
inline constexpr bool is_shape = false;
template <auto... Dims>
inline constexpr bool is_shape<Shape<Dims...>> = true;

// Shape rules are constexpr functions over codes. A static size is its own code, `dynamic` is -1,
// and a name is -2 minus the first place where it stands among the dimensions in play.
inline constexpr Index dynamic_code = -1;
constexpr bool is_static_code(Index code) { return code >= 0; }
constexpr bool is_name_code(Index code) { return code < dynamic_code; }

template <auto Dim, class... Tags>
consteval Index encode() {
  if constexpr (is_name<Dim>) {
    return -2 - position<Tag<Dim>, Tags...>;
  } else if constexpr (std::is_same_v<Tag<Dim>, Dynamic>) {
    return dynamic_code;
  } else {
    return static_cast<Index>(Dim);
  }
}

template <Index Code, class... Tags>
consteval auto decode() {
  if constexpr (Code > INT_MAX) {
    return Code;
  } else if constexpr (is_static_code(Code)) {
    return static_cast<int>(Code);
  } else if constexpr (Code == dynamic_code) {
    return Dynamic{};
  } else {
    return At<static_cast<std::size_t>(-2 - Code), Tags...>{};
  }
}

/// The codes of `S`. For a rule over two shapes, the second is coded with the first as `Before`.
template <class S, class Before = Shape<>>
inline constexpr Extents codes{};
template <auto... Dims, auto... Before>
inline constexpr Extents codes<Shape<Dims...>, Shape<Before...>>{
    sizeof...(Dims), {encode<Dims, Tag<Before>..., Tag<Dims>...>()...}};

template <auto Codes, class A, class B, class = std::make_integer_sequence<int, Codes.rank>>
struct Decoder;
template <auto Codes, auto... As, auto... Bs, int... Axis>
struct Decoder<Codes, Shape<As...>, Shape<Bs...>, std::integer_sequence<int, Axis...>> {
  using type = Shape<decode<Codes[Axis], Tag<As>..., Tag<Bs>...>()...>;
};

/// The shape that a rule's resulting codes stand for.
template <auto Codes, class A, class B = Shape<>>
using Decode = typename Decoder<Codes, A, B>::type;

/// `S` as ops return it: with sizes of type `int`.
template <class S>
using Normal = Decode<codes<S>, S>;

/// `S` with the dimensions of `Middle` in place of its axes in [First, Last).
template <class S, int First, int Last, class Middle>
using Splice = Decode<codes<S>.splice(First, Last, codes<Middle, S>), S, Middle>;

/// `S` with the dimension of this code, a size or `dynamic`, in place of its axis.
template <class S, int Axis, Index Code>
using Resized = Decode<codes<S>.with(wrap_axis(Axis, S::rank), Code), S>;

/// `S` without its axis.
template <class S, int Axis>
using Without = Splice<S, wrap_axis(Axis, S::rank), wrap_axis(Axis, S::rank) + 1, Shape<>>;

/// The code of one axis of `S`, which may be negative.
template <class S, int Axis>
inline constexpr Index code_at = codes<S>[wrap_axis(Axis, S::rank)];

constexpr int count_run_time(const Extents& dims) {
  int count = 0;
  for (const Index code : dims) count += is_static_code(code) ? 0 : 1;
  return count;
}

/// The code of `code * factor + extra`.
constexpr Index scaled_code(Index code, Index factor, Index extra = 0) {
  return is_static_code(code) ? code * factor + extra : dynamic_code;
}

template <class S, int Axis>
inline constexpr bool is_axis_of = (-S::rank <= Axis && Axis < S::rank);

template <class A, class B>
inline constexpr bool are_equivalent = codes<A> == codes<B, A>;

template <class S, std::size_t Given>
inline constexpr bool has_that_many_run_time_sizes =
    static_cast<int>(Given) == count_run_time(codes<S>);

}  // namespace detail

/// `S` is a `Shape<...>`.
template <class S>
concept ShapeType = detail::is_shape<S>;

/// The same dimensions, whatever the integer types of the sizes.
template <class A, class B>
concept EquivalentShapes = detail::are_equivalent<A, B>;

/// `Axis` is in [-rank, rank) for the shape `S`. A negative axis counts from the end.
template <class S, int Axis>
concept AxisInRange = detail::is_axis_of<S, Axis>;

/// One size is given for each named or dynamic dimension of `S`.
template <class S, std::size_t Given>
concept OneSizePerRunTimeDimension = detail::has_that_many_run_time_sizes<S, Given>;

/// The dimension of `S` at `Axis`: an `int`, a name or `dynamic`.
template <ShapeType S, int Axis>
  requires AxisInRange<S, Axis>
inline constexpr auto dimension = []<auto... Dims>(Shape<Dims...>) {
  return detail::decode<detail::code_at<S, Axis>, detail::Tag<Dims>...>();
}(S{});

}  // namespace tfdsl
