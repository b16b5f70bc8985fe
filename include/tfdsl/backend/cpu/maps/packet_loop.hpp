#pragma once

// The loop of a formula over whole packets.

#include <cstddef>
#include <utility>

#include "tfdsl/backend/api/map_loop.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/evaluate.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

template <class C, std::size_t Count>
struct LoadArguments {
  const C* inputs[Count + 1];
  Index position;

  template <int Position>
  Lanes<C> operator()(formula::Argument<Position> /*argument*/) const {
    return load(inputs[Position] + position);
  }
};

template <class C, class Program, std::size_t... Output>
[[gnu::flatten, gnu::noinline]] void map_packets(const void* formulas, const C* const* inputs,
                                                 C* const* outputs, Index count) {
  constexpr std::size_t reads = input_count<Program>;
  // Local copies, which the stores cannot alias, stay in registers.
  const Program program = *static_cast<const Program*>(formulas);
  C* const to[] = {outputs[Output]...};
  LoadArguments<C, reads> arguments{};
#pragma GCC unroll 16
  for (std::size_t input = 0; input != reads; ++input) arguments.inputs[input] = inputs[input];
  // The processor's own look-ahead stops at each page.
  const Index ahead = count < parallel_grain ? 0 : 1024 / sizeof(C);
  for (Index i = 0; i < count; i += lane_count<C>) {
    arguments.position = i;
#pragma GCC unroll 16
    for (std::size_t input = 0; input != reads; ++input) {
      if ((uses_of<Program> >> input & 1U) != 0) prefetch_line(arguments.inputs[input] + i + ahead);
    }
    [&](const auto&... results) {
      (store(to[Output] + i, results), ...);
    }(evaluate(InLanes<C>{}, boost::hana::at_c<Output>(program), arguments)...);
  }
}

template <class C, class Program>
inline constexpr MapLoop<C> loop_of = element_loop<C, Program>;
template <Vectorised C, class Program>
inline constexpr MapLoop<C> loop_of<C, Program> =
    []<std::size_t... Each>(std::index_sequence<Each...>) {
      return map_packets<C, Program, Each...>;
    }(std::make_index_sequence<output_count<Program>>{});

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
