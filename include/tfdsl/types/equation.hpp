#pragma once

// The equation of an `einsum`, parsed at compile time.

#include <bit>
#include <cstddef>
#include <cstdint>

#include "tfdsl/types/extents.hpp"
#include "tfdsl/types/shape.hpp"
#include "tfdsl/types/shape_rules.hpp"

namespace tfdsl {

/// A string literal as a template argument.
template <std::size_t Size>
struct Equation {
  /// The characters of the literal, with its terminating null.
  char text[Size]{};

  constexpr Equation(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
};

namespace detail {

// A label is a number: first those of the axes under `...`, matched from the last, then the
// letters.
inline constexpr char label_letters[] =
    "........ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
inline constexpr int label_count = sizeof(label_letters) - 1;

/// A set of labels, one bit each.
using LabelSet = std::uint64_t;

constexpr LabelSet label_bit(Index label) { return LabelSet{1} << label; }

constexpr LabelSet set_of(const Extents& labels) {
  LabelSet set = 0;
  for (const Index label : labels) set |= label_bit(label);
  return set;
}

constexpr int size_of(LabelSet set) { return std::popcount(set); }

template <std::size_t Operands>
struct Contraction {
  /// The label of each axis.
  Extents inputs[Operands]{};
  Extents output;
  bool is_well_formed = true;
  bool ranks_fit = true;
};

class EquationReader {
 public:
  constexpr explicit EquationReader(const char* text) : next_(text) {}

  /// Moves past `token` if it is next.
  constexpr bool take(const char* token) {
    while (*next_ == ' ') ++next_;
    int length = 0;
    for (; token[length] != '\0'; ++length) {
      if (next_[length] != token[length]) return false;
    }
    next_ += length;
    return true;
  }

  constexpr bool is_at_end() { return take("") && *next_ == '\0'; }

  /// The labels up to the next comma or arrow; `hidden(letters)` says for how many axes `...`
  /// stands. Reading stops early at anything else, and at a ninth axis.
  template <class Hidden>
  constexpr Extents term(Hidden hidden) {
    Extents labels;
    take_letters(labels);
    if (const int place = labels.rank; take("...")) {
      take_letters(labels);
      Extents covered;
      const int count = hidden(labels.rank);
      for (int i = 0; i < count && labels.rank + i < max_rank; ++i) {
        covered.push_back(max_rank - count + i);
      }
      overflowed = overflowed || covered.rank < count;
      labels = labels.splice(place, place, covered);
    }
    return labels;
  }

  bool overflowed = false;

 private:
  constexpr void take_letters(Extents& labels) {
    for (int label = max_rank; label < label_count && labels.rank < max_rank; ++label) {
      const char letter[] = {label_letters[label], '\0'};
      if (!take(letter)) continue;
      labels.push_back(label);
      label = max_rank - 1;
    }
  }

  const char* next_;
};

/// Without `->`, the result has the axes under `...`, and then the letters that are used once in
/// alphabetical order.
template <std::size_t Operands>
constexpr Contraction<Operands> parse_equation(const char* text, const int (&ranks)[Operands]) {
  constexpr LabelSet under_dots = label_bit(max_rank) - 1;
  Contraction<Operands> result;
  EquationReader reader(text);
  LabelSet used = 0;
  LabelSet repeated = 0;
  for (std::size_t i = 0; i < Operands; ++i) {
    result.is_well_formed &= i == 0 || reader.take(",");
    result.inputs[i] = reader.term([&](int letters) { return ranks[i] - letters; });
    result.ranks_fit &= result.inputs[i].rank == ranks[i];
    for (const Index label : result.inputs[i]) {
      repeated |= used & label_bit(label);
      used |= label_bit(label);
    }
  }
  LabelSet needed = used & (under_dots | ~repeated);
  if (reader.take("->")) {
    result.output = reader.term([&](int /*letters*/) { return size_of(used & under_dots); });
    needed = set_of(result.output);
  } else {
    for (int label = 0; label < label_count && result.output.rank < max_rank; ++label) {
      if ((needed & label_bit(label)) != 0) result.output.push_back(label);
    }
  }
  result.is_well_formed &= reader.is_at_end() && !reader.overflowed && (needed & ~used) == 0 &&
                           size_of(needed) == result.output.rank;
  // Operands are contracted from the left, and each partial result is a tensor too.
  for (std::size_t i = Operands - 1; i > 0; --i) {
    needed |= set_of(result.inputs[i]);
    LabelSet met = 0;
    for (std::size_t k = 0; k < i; ++k) met |= set_of(result.inputs[k]);
    result.is_well_formed &= size_of(needed & met) <= max_rank;
  }
  return result;
}

template <Equation Text, class... Shapes>
inline constexpr auto contraction = parse_equation<sizeof...(Shapes)>(Text.text, {Shapes::rank...});

/// Codes that any number of shapes share.
template <class... Tags>
struct Codebook {
  template <auto... Dims>
  constexpr Codebook<Tags..., Tag<Dims>...> operator+(Shape<Dims...> /*more*/) const {
    return {};
  }

  template <auto... Dims>
  static constexpr Extents codes_of(Shape<Dims...> /*shape*/) {
    return {sizeof...(Dims), {encode<Dims, Tags...>()...}};
  }

  template <auto Codes, int... Axis>
  static Shape<decode<Codes[Axis], Tags...>()...> shape_of(std::integer_sequence<int, Axis...>);
};

struct LabelCodes {
  Extents output;
  bool agree = true;
};

template <Equation Text, class... Shapes>
inline constexpr LabelCodes label_codes = [] {
  constexpr auto& labels = contraction<Text, Shapes...>;
  using Book = decltype((Codebook<>{} + ... + Shapes{}));
  const Extents dims[] = {Book::codes_of(Shapes{})...};
  Index known[label_count];
  for (Index& code : known) code = dynamic_code;
  LabelCodes result;
  for (std::size_t i = 0; i < sizeof...(Shapes); ++i) {
    for (int axis = 0; axis < dims[i].rank; ++axis) {
      Index& code = known[labels.inputs[i][axis]];
      result.agree = result.agree && can_match(code, dims[i][axis]);
      code = best_known(code, dims[i][axis]);
    }
  }
  for (const Index label : labels.output) result.output.push_back(known[label]);
  return result;
}();

template <Equation Text, class... Shapes>
using EinsumShape =
    decltype((Codebook<>{} + ... + Shapes{})
                 .template shape_of<label_codes<Text, Shapes...>.output>(
                     std::make_integer_sequence<int, label_codes<Text, Shapes...>.output.rank>{}));

template <Equation Text, class... Shapes>
inline constexpr bool is_well_formed = contraction<Text, Shapes...>.is_well_formed;

template <Equation Text, class... Shapes>
inline constexpr bool has_one_label_an_axis = contraction<Text, Shapes...>.ranks_fit;

template <Equation Text, class... Shapes>
inline constexpr bool labels_agree = label_codes<Text, Shapes...>.agree;

}  // namespace detail

/// One term of letters for each operand, with commas between, and then perhaps `->` and distinct
/// letters out of those. A term may hold one `...`. No result, whole or partial, has over 8 axes.
template <Equation Text, class... Shapes>
concept EquationIsWellFormed = detail::is_well_formed<Text, Shapes...>;

/// Each term of the equation has one letter for each axis of its operand that `...` does not cover.
template <Equation Text, class... Shapes>
concept OneLabelPerAxis = detail::has_one_label_an_axis<Text, Shapes...>;

/// Wherever a label stands, the dimensions agree.
template <Equation Text, class... Shapes>
concept LabelledDimensionsAgree = detail::labels_agree<Text, Shapes...>;

}  // namespace tfdsl
