#pragma once

// For checks that one concept cannot explain. A rule is an incomplete type named for what must
// hold, such as `DtypesMustMatch<float, double>`. A `...Flaw` has as its `type` the first rule that
// is broken, or `void`. As a template parameter of an overload, that type shows in a compile error.

#include <type_traits>

#include "tfdsl/types/pack.hpp"

namespace tfdsl::detail {

template <bool Holds, class Rule>
using Unless = std::conditional_t<Holds, void, Rule>;

template <class Rule>
concept Broken = !std::is_void_v<Rule>;

template <class Rule>
concept NoneBroken = std::is_void_v<Rule>;

template <class Flaw>
inline constexpr bool passes = false;
template <class Flaw>
  requires std::is_void_v<typename Flaw::type>
inline constexpr bool passes<Flaw> = true;

/// The rule that is broken. Naming it fails if there is none.
template <class Flaw>
using BrokenIn = std::enable_if_t<Broken<typename Flaw::type>, typename Flaw::type>;

}  // namespace tfdsl::detail
