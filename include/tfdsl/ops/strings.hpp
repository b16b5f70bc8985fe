#pragma once

// A string is a sequence of bytes. These ops run on the CPU only.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "tfdsl/common/fingerprint.hpp"
#include "tfdsl/common/text.hpp"
#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {

/// What `string_length` counts.
enum class LengthUnit {
  bytes,            ///< Each byte.
  utf8_characters,  ///< Each code point of UTF-8 text.
};

/// The pieces of all strings in row-major order, and how many each string gave.
template <ShapeType S>
struct StringPieces {
  /// The pieces of all the strings, end to end in one vector.
  Tensor<std::string, Shape<dynamic>> pieces;
  /// The number of pieces of each string, with the shape of the input.
  Tensor<Index, S> counts;
};

namespace detail {

using Strings = Value<std::string, Cpu>;

/// A result of `extents` whose element `i` is `make(i)`, made in order.
template <class Make, class... Attributes>
struct Tabulate {
  using Gradient = None;
  const char* name;
  const Extents& extents;
  const Make& make;
  /// None, or one of `op`.
  std::tuple<Attributes...> attributes = {};

  void explain(const Listener& tell) const {
    if constexpr (sizeof...(Attributes) > 0) std::apply(tell, attributes);
  }

  [[nodiscard]] auto forward() const {
    auto result = Value<decltype(make(0)), Cpu>::make(name, extents);
    for (Index i = 0, count = extents.count(); i < count; ++i) result.writable()[i] = make(i);
    return result;
  }
};

/// `f(string, position)` for each string.
template <class S, class F, class... Attributes>
auto map_strings(const char* op, const Tensor<std::string, S>& x, F f,
                 const Attributes&... attributes) {
  const Strings& value = Access::value(x);
  const auto make = [&](Index i) { return f(std::string_view(value.data()[i]), i); };
  const Array* const inputs[] = {&value};
  return Access::tensor<Normal<S>>(run_on(
      Tabulate<decltype(make), Attributes...>{op, value.extents, make, {attributes...}}, inputs));
}

/// Adds the pieces of `text`, as Python's `split` finds them.
inline void split_text(std::string_view text, std::string_view separator,
                       PoolVector<std::string_view>& pieces) {
  constexpr std::size_t none = std::string_view::npos;
  if (separator.empty()) {
    for (text = stripped(text); !text.empty(); text = stripped(text.substr(pieces.back().size()))) {
      pieces.push_back(text.substr(0, text.find_first_of(whitespace)));
    }
    return;
  }
  for (std::size_t end = text.find(separator); end != none; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(text);
}

constexpr Extents all_dynamic(int rank) {
  Extents dims;
  while (dims.rank < rank) dims.push_back(dynamic_code);
  return dims;
}

/// `S`, or for a scalar the shape of `Rank` that agrees with any.
template <class S, int Rank>
using UnlessScalar = std::conditional_t<S::rank == 0, Decode<all_dynamic(Rank), Shape<>>, S>;

template <class... Shapes>
using CommonButScalars = Common<UnlessScalar<Shapes, std::max({Shapes::rank...})>...>;

template <class... Shapes>
inline constexpr bool agree_but_scalars = CommonButScalars<Shapes...>::agree;

}  // namespace detail

/// All the shapes that are not scalars agree with each other.
template <class... Shapes>
concept ShapesAgreeOrAreScalar = detail::agree_but_scalars<Shapes...>;

/// Without the ASCII whitespace at both ends.
template <OneOf<std::string> T, class S>
auto string_strip(const Tensor<T, S>& x) {
  const auto strip = [](std::string_view text, Index /*position*/) {
    return std::string(detail::stripped(text));
  };
  return detail::map_strings("string_strip", x, strip, detail::op::StringStrip{});
}

/// As `std::int64_t`. A character is any byte that does not continue a UTF-8 sequence.
template <OneOf<std::string> T, class S>
auto string_length(const Tensor<T, S>& x, LengthUnit unit = LengthUnit::bytes) {
  return detail::map_strings(
      "string_length", x, [=](std::string_view text, Index /*position*/) -> Index {
        const auto is_start = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
        return unit == LengthUnit::bytes ? std::ssize(text) : std::ranges::count_if(text, is_start);
      });
}

/// Joins the strings at each position, with `separator` between them. Only a scalar broadcasts.
template <OneOf<std::string>... Ts, class... Shapes>
  requires(sizeof...(Ts) > 0) && ShapesAgreeOrAreScalar<Shapes...>
auto string_join(std::string_view separator, const Tensor<Ts, Shapes>&... parts) {
  using namespace detail;
  const Array* const inputs[] = {&Access::value(parts)...};
  const Extents extents = (*std::ranges::max_element(inputs, {}, [](const Array* part) {
                            return part->extents.rank;
                          }))->extents;
  for (const Array* part : inputs) {
    if (part->extents.rank > 0) check_same_sizes("string_join", extents, part->extents);
  }
  const auto make = [&](Index i) {
    std::string text;
    for (std::string_view before; const Array* part : inputs) {
      text += std::exchange(before, separator);
      text += static_cast<const std::string*>(part->bytes())[part->extents.rank > 0 ? i : 0];
    }
    return text;
  };
  return Access::tensor<typename CommonButScalars<Shapes...>::type>(
      run_on(Tabulate<decltype(make)>{"string_join", extents, make}, inputs));
}

/// Cuts each string at `separator`, and keeps empty pieces. With no separator, it cuts at runs of
/// ASCII whitespace, and gives no empty piece.
template <OneOf<std::string> T, class S>
auto string_split(const Tensor<T, S>& x, std::string_view separator = {}) {
  using namespace detail;
  PoolVector<std::string_view> found;
  auto counts =
      map_strings("string_split", x, [&](std::string_view text, Index /*position*/) -> Index {
        const Index before = std::ssize(found);
        split_text(text, separator, found);
        return std::ssize(found) - before;
      });
  const auto pieces = Strings::make("string_split", extents_of(found.size()));
  std::ranges::copy(found, pieces.writable());
  return StringPieces<Normal<S>>{Access::tensor<Shape<dynamic>>(pieces), std::move(counts)};
}

/// Takes whitespace around the number and a sign; for floats also hexadecimal, `inf` and `nan`, and
/// too large a value becomes infinity. Anything else is a `ValueError`.
template <OneOf<RealTypes> To, OneOf<std::string> T, class S>
auto string_to_number(const Tensor<T, S>& x) {
  return detail::map_strings("string_to_number", x, [](std::string_view text, Index position) {
    constexpr std::size_t shown = 40;
    if (const auto number = detail::parse_number<detail::Compute<To>>(text)) {
      return static_cast<detail::Canonical<To>>(*number);
    }
    detail::fail<ValueError>("string_to_number: {:?}{} at position {} is not a valid {}",
                             text.substr(0, shown), text.size() > shown ? "..." : "", position,
                             data_type<To>);
  });
}

/// A `std::int64_t` in [0, buckets) for each string, as TensorFlow's StringToHashBucketFast gives.
/// It is no defence against strings that are chosen to collide.
template <OneOf<std::string> T, class S>
auto string_to_hash_bucket(const Tensor<T, S>& x, Index buckets) {
  if (buckets < 1) {
    detail::fail<ValueError>("string_to_hash_bucket: there must be at least 1 bucket, not {}",
                             buckets);
  }
  const auto hash = [=](std::string_view text, Index /*position*/) {
    return static_cast<Index>(detail::Fingerprint::of(text) % static_cast<std::uint64_t>(buckets));
  };
  return detail::map_strings("string_to_hash_bucket", x, hash, detail::op::HashBucket{buckets});
}

}  // namespace tfdsl
