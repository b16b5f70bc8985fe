#pragma once

// A formula is a tree whose structure is its type and whose only data are its numbers.

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <type_traits>

namespace tfdsl::detail::formula {

/// A set of a formula's arguments, one bit each.
using Uses = unsigned;

constexpr Uses use_of(int argument) { return 1U << static_cast<unsigned>(argument); }

/// The element of the `Position`th tensor.
template <int Position>
struct Argument {
  static constexpr Uses uses = use_of(Position);
  static constexpr bool is_condition = false;
};

/// A number that is known at run time, and reaches a kernel as an argument.
template <class C>
struct Number {
  static constexpr Uses uses = 0;
  static constexpr bool is_condition = false;
  /// g++ prints a note about its ABI for a complex float that straddles two words.
  alignas(sizeof(C) == 8 ? 8 : alignof(C)) C value;
#ifdef __aarch64__
  /// It prints another for each formula that would be passed in float registers alone.
  char not_a_float = 0;
#endif
};

/// A constant of a function, rounded to the type that it is computed in.
constexpr Number<double> number(double value) { return {value}; }

/// A number that is known at compile time, so that derivatives simplify.
template <int Value>
struct Whole {
  static constexpr Uses uses = 0;
  static constexpr bool is_condition = false;
};

using Zero = Whole<0>;
using One = Whole<1>;
inline constexpr Zero zero;
inline constexpr One one;

/// The base of the functions that give a truth value. They have no derivative.
struct Condition {};

/// `Function` applied to `Operands`. A function is a struct with some of these static members:
///
///     scalar(x...)             makes it a primitive, which a back end may also vectorise
///     fault(x...)              a message if the primitive refuses these values, or else null
///     define(x...)             or else gives it as a formula of other functions
///     tangent(y, x..., dx...)  the change of its result y; derived from `define` if absent
template <class Function, class... Operands>
struct Call {
  static constexpr Uses uses = (0U | ... | Operands::uses);
  static constexpr bool is_condition =
      std::is_base_of_v<Condition, Function> || (Operands::is_condition && ...);
  boost::hana::basic_tuple<Operands...> operands;
};

template <class X>
concept Node = std::is_same_v<decltype(X::uses), const Uses>;

template <class X>
inline constexpr bool is_zero = std::is_same_v<X, Zero>;

template <class X>
inline constexpr bool is_one = std::is_same_v<X, One>;

template <class Function, Node... Operands>
constexpr Call<Function, Operands...> call(const Operands&... operands) {
  return {boost::hana::basic_tuple<Operands...>(operands...)};
}

/// The formulas of one kernel, one for each output.
template <Node... Formulas>
using Program = boost::hana::basic_tuple<Formulas...>;

}  // namespace tfdsl::detail::formula
