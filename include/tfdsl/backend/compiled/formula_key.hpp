#pragma once

// A hash of a formula's type, by which the library finds its loop. It is the same under every
// compiler, so that one may build the library and another the program.

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::library {

using FormulaKey = std::uint64_t;

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014) spreads each part over all the bits.
constexpr FormulaKey mixed(FormulaKey key, FormulaKey part) {
  key = (key ^ part) + 0x9E37'79B9'7F4A'7C15;
  key = (key ^ key >> 30U) * 0xBF58'476D'1CE4'E5B9;
  key = (key ^ key >> 27U) * 0x94D0'49BB'1331'11EB;
  return key ^ key >> 31U;
}

constexpr FormulaKey mixed(FormulaKey key, std::initializer_list<FormulaKey> parts) {
  for (const FormulaKey part : parts) key = mixed(key * 3, part);
  return key;
}

/// Of the name after the `=` in a signature, less the namespaces, which compilers print
/// differently.
constexpr FormulaKey key_of_name(std::string_view signature) {
  FormulaKey key = 0;
  FormulaKey word = 0;
  for (const char letter : signature.substr(signature.find("= ") + 2)) {
    if (letter == ';' || letter == ']') break;
    word = letter == ':' ? 0 : mixed(word, static_cast<unsigned char>(letter));
    if (letter == '<') key = mixed(key, word);
  }
  return mixed(key, word);
}

template <class Function>
constexpr FormulaKey key_of_function() {
  return key_of_name(TFDSL_FUNCTION_SIGNATURE);
}

constexpr FormulaKey key_of_argument(int position) {
  return mixed(1, {static_cast<FormulaKey>(position)});
}

/// Of a function, a node or a program.
template <class X>
inline constexpr FormulaKey key_of = key_of_function<X>();
template <int Position>
inline constexpr FormulaKey key_of<formula::Argument<Position>> = key_of_argument(Position);
template <int Value>
inline constexpr FormulaKey key_of<formula::Whole<Value>> =
    mixed(2, {static_cast<FormulaKey>(Value)});
template <class C>
inline constexpr FormulaKey key_of<formula::Number<C>> =
    mixed(3, {sizeof(C), std::is_floating_point_v<C>, std::is_signed_v<C>});
template <class Function, class... Operands>
inline constexpr FormulaKey key_of<formula::Call<Function, Operands...>> =
    mixed(key_of<Function>, {key_of<Operands>...});
template <class... Formulas>
inline constexpr FormulaKey key_of<formula::Program<Formulas...>> = mixed(4, {key_of<Formulas>...});
/// A program of one formula is laid out as that formula is.
template <class Formula>
inline constexpr FormulaKey key_of<formula::Program<Formula>> = key_of<Formula>;

}  // namespace tfdsl::detail::library
