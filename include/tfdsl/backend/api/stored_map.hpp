#pragma once

// A map as a call that can be kept, with what a plan needs to fuse it or to unroll it.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "tfdsl/backend/api/calls.hpp"
#include "tfdsl/backend/api/map_loop.hpp"
#include "tfdsl/platform/compiler.hpp"

namespace tfdsl::detail {

/// Its inputs follow it, then its outputs, and then its formulas.
struct alignas(8) StoredMap {
  const Extents* extents;
  std::uint16_t input_count;
  std::uint16_t output_count;
  bool may_flush;

  std::span<MapInput> inputs() { return {reinterpret_cast<MapInput*>(this + 1), input_count}; }
  std::span<void*> outputs() {
    return {reinterpret_cast<void**>(inputs().data() + input_count), output_count};
  }
  void* formulas() { return reinterpret_cast<std::byte*>(this) + bytes_before_formulas(); }

  [[nodiscard]] std::size_t bytes_before_formulas() const {
    return round_up_bytes(
        sizeof *this + input_count * sizeof(MapInput) + output_count * sizeof(void*), 8);
  }
};

/// One element of a formula, in a program of such steps. It is followed by the offsets among
/// `cells` of its result and of the inputs that it uses, as 32 bits each, and then by any numbers.
/// Each ends by calling the next, which an optimizer makes a jump, until one gives where to go on.
using ScalarStep = const std::byte* (*)(const std::byte* step, std::byte* cells);

[[gnu::always_inline]] inline const std::byte* take_scalar_step(const std::byte* step,
                                                                std::byte* cells) {
  prefetch_line(step + 1024);
  return (*reinterpret_cast<const ScalarStep*>(step))(step, cells);
}

constexpr std::size_t scalar_step_bytes(std::size_t offsets) {
  return round_up_bytes(sizeof(ScalarStep) + offsets * sizeof(std::uint32_t), 8);
}

inline std::uint32_t scalar_operand(const std::byte* step, std::size_t position) {
  std::uint32_t offset = 0;
  std::memcpy(&offset, step + sizeof(ScalarStep) + position * sizeof offset, sizeof offset);
  return offset;
}

struct MapTraits {
  formula::Uses uses;
  std::size_t formula_bytes;
  bool has_numbers;
  /// These two are null unless all is `float`, or all `double`, on the CPU. The first gives a
  /// `cpu::MapLoop`, or null.
  void (*(*loop)())();
  ScalarStep scalar_step;
};

template <class Node>
inline constexpr bool holds_numbers = is_instance<Node, formula::Number>;
template <class Function, class... Nodes>
inline constexpr bool holds_numbers<formula::Call<Function, Nodes...>> =
    (holds_numbers<Nodes> || ...);
template <class... Nodes>
inline constexpr bool holds_numbers<formula::Program<Nodes...>> = (holds_numbers<Nodes> || ...);

/// Whether single elements give the bits that packets do, as `exp` would not.
template <class Node>
inline constexpr bool is_arithmetic = true;
template <class Function, class... Nodes>
inline constexpr bool is_arithmetic<formula::Call<Function, Nodes...>> = [] {
  using namespace formula;
  if constexpr (!(is_arithmetic<Nodes> && ...)) {
    return false;
  } else if constexpr (Defined<Function, Nodes...>) {
    return is_arithmetic<decltype(Function::define(Argument<0 * sizeof(Nodes)>{}...))>;
  } else {
    return is_among<Function, Add, formula::Subtract, Multiply, Divide, Negate, Abs, Where, Less,
                    LessEqual, Equal, And, Or, Not>;
  }
}();

template <class C, class Node>
[[gnu::flatten]] const std::byte* scalar_step(const std::byte* step, std::byte* cells) {
  constexpr std::size_t head = scalar_step_bytes(1 + std::size_t{std::popcount(Node::uses)});
  const auto cell = [&](int position) {
    return reinterpret_cast<C*>(cells + scalar_operand(step, static_cast<std::size_t>(position)));
  };
  const auto element = [&]<int Position>(formula::Argument<Position>) {
    return *cell(1 + std::popcount(Node::uses & (formula::use_of(Position) - 1)));
  };
  if constexpr (holds_numbers<Node>) {
    const auto& node =
        boost::hana::at_c<0>(*reinterpret_cast<const formula::Program<Node>*>(step + head));
    *cell(0) = evaluate(cpu::InElements<C>{}, node, element);
    return take_scalar_step(step + head + round_up_bytes(sizeof(formula::Program<Node>), 8), cells);
  } else {
    *cell(0) = evaluate(cpu::InElements<C>{}, Node{}, element);
    return take_scalar_step(step + head, cells);
  }
}

[[gnu::cold, gnu::noinline]] inline void record_map(const Routine& routine, StoredMap head,
                                                    const MapInput* inputs, void* const* outputs,
                                                    const void* formulas) {
  const std::size_t their_bytes = routine.map->formula_bytes;
  const std::size_t bytes = head.bytes_before_formulas() + their_bytes;
  PoolVector<std::byte> room(bytes);
  StoredMap& job = *new (room.data()) StoredMap(head);
  KernelCall call{routine, &job, bytes};
  for (MapInput& input : job.inputs()) call.list((input = *inputs++).data);
  for (void*& output : job.outputs()) call.list(output = *outputs++);
  std::memcpy(job.formulas(), formulas, their_bytes);
  call.record_and_run();
}

template <class Device, class C, class InputTypes, class OutputTypes, class Program>
struct MapRoutine;

template <class Device, class C, class... Ins, class... Outs, class... Nodes>
struct MapRoutine<Device, C, Pack<Ins...>, Pack<Outs...>, formula::Program<Nodes...>> {
  using Program = formula::Program<Nodes...>;

  static bool run(void* job) {
    auto& own = *static_cast<StoredMap*>(job);
    map(On<Device>{}, Map<C, Pack<Ins...>, Pack<Outs...>, Program>{
                          *static_cast<const Program*>(own.formulas()), *own.extents,
                          own.inputs().data(), own.outputs().data(), own.may_flush});
    return true;
  }

  static constexpr MapTraits traits = [] {
    MapTraits own{cpu::uses_of<Program>, sizeof(Program), holds_numbers<Program>, nullptr, nullptr};
    if constexpr (SameDevice<Device, Cpu> && std::is_floating_point_v<C> &&
                  (std::is_same_v<Ins, C> && ...) && (std::is_same_v<Outs, C> && ...)) {
      own.loop = [] { return reinterpret_cast<void (*)()>(map_loop<C, Program>(On<Device>{})); };
      if constexpr (sizeof...(Nodes) == 1 && (is_arithmetic<Nodes> && ...))
        own.scalar_step = scalar_step<C, Nodes...>;
    }
    return own;
  }();

  static constexpr Routine routine{run, CallForm::map, false, &traits};
};

}  // namespace tfdsl::detail
