#pragma once

// A formula costs the CPU one small loop over consecutive elements. Broadcasting, dtype conversion,
// tails and threads belong to a driver that all formulas share.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "tfdsl/backend/api/elements.hpp"
#include "tfdsl/backend/api/primitives.hpp"

namespace tfdsl::detail::cpu {

/// `count` is a whole number of packets. An input that no formula reads may be null.
template <class C>
using MapLoop = void (*)(const void* formulas, const C* const* inputs, C* const* outputs,
                         Index count);

template <class Program>
inline constexpr formula::Uses uses_of = 0;
template <class... Formulas>
inline constexpr formula::Uses uses_of<formula::Program<Formulas...>> = (Formulas::uses | ...);

/// The inputs up to the last that a program reads.
template <class Program>
inline constexpr std::size_t input_count = std::bit_width(uses_of<Program>);

template <class Program>
inline constexpr std::size_t output_count = 0;
template <class... Formulas>
inline constexpr std::size_t output_count<formula::Program<Formulas...>> = sizeof...(Formulas);

/// The `MapLoop` of a type that has no packets. The compiler vectorises that of integers.
template <class C, class Program, std::size_t... Output>
[[gnu::flatten, gnu::noinline]] void map_elements(const void* formulas, const C* const* inputs,
                                                  C* const* outputs, Index count) {
  // Local copies, which the stores cannot alias, stay in registers.
  const Program program = *static_cast<const Program*>(formulas);
  C* const to[] = {outputs[Output]...};
  const C* from[input_count<Program> + 1]{};
#pragma GCC unroll 16
  for (std::size_t input = 0; input != input_count<Program>; ++input) from[input] = inputs[input];
  const auto step = [&](Index i) {
    const auto element = [&]<int Position>(formula::Argument<Position>) {
      return from[Position][i];
    };
    [&](const auto&... results) {
      ((to[Output][i] = convert<C>(results)), ...);
    }(evaluate(InElements<C>{}, boost::hana::at_c<Output>(program), element)...);
  };
  if constexpr (std::is_integral_v<C>) {
    for_each_index<32>(count, step);
  } else {
    for (Index i = 0; i < count; ++i) step(i);
  }
}

template <class C, class Program>
inline constexpr MapLoop<C> element_loop = []<std::size_t... Each>(std::index_sequence<Each...>) {
  return map_elements<C, Program, Each...>;
}(std::make_index_sequence<output_count<Program>>{});

/// Strings and other objects are compared and selected one at a time, where they lie.
template <class C, class... Ins, class Out, class Program>
void map_objects(const Map<C, Pack<Ins...>, Pack<Out>, Program>& job) {
  const Index count = job.extents.count();
  Layout layouts[sizeof...(Ins)];
  for (std::size_t i = 0; i < sizeof...(Ins); ++i) {
    if (job.inputs[i].data == nullptr) continue;
    layouts[i] = collapse(broadcast_layout(*job.inputs[i].extents, job.extents));
  }
  for (Index i = 0; i < count; ++i) {
    const auto element = [&]<int Position>(formula::Argument<Position>) -> const auto& {
      const auto* items = static_cast<const At<Position, Ins...>*>(job.inputs[Position].data);
      return items[Cursor(layouts[Position], i).offset()];
    };
    static_cast<Out*>(job.outputs[0])[i] =
        evaluate(InElements<C>{}, boost::hana::at_c<0>(job.program), element);
  }
}

}  // namespace tfdsl::detail::cpu
