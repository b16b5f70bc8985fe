#pragma once

// An op is a struct: its `name` and attributes, `forward` on the back end's primitives, and either
// `backward` written in other ops, with what it `keeps`, or `using Gradient = None`. One that can
// be exported to a graph also has `explain`. A tape keeps a copy of the op, whose `forward` it may
// run again for `recompute`.

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tape/tape.hpp"
#include "tfdsl/core/value.hpp"
#include "tfdsl/types/constraints.hpp"

namespace tfdsl::detail {

struct None;

template <class Op>
concept HasGradient = requires(const Op op, Backward pass) {
  { Op::keeps } -> std::convertible_to<Keeps>;
  op.backward(pass);
};

/// An op with several outputs records each by itself.
template <class Op>
concept RecordsItself = requires { &Op::record_outputs; };

template <class Op>
concept Operation =
    HasGradient<Op> || RecordsItself<Op> || std::same_as<typename Op::Gradient, None>;

template <class Op>
struct SharedOp : Counted {
  explicit SharedOp(Op attributes) : op(std::move(attributes)) {}
  Op op;
};

template <class Op>
void run_backward(const void* op, Backward& pass) {
  static_cast<const Op*>(op)->backward(pass);
}

template <class Passed, HasGradient Op = std::remove_cvref_t<Passed>>
void record(Passed&& op, Forward forward, Array& output, Arrays inputs) {
  if constexpr (std::is_trivially_copyable_v<Op> && alignof(Op) <= Stack::alignment) {
    record_rule({{op.name, run_backward<Op>, &op, {}}, sizeof(Op), Op::keeps, forward}, output,
                inputs);
  } else {
    auto owner = make_pooled<SharedOp<Op>, Counted>(std::forward<Passed>(op));
    const Op& own = static_cast<const SharedOp<Op>&>(*owner).op;
    record_rule({{own.name, run_backward<Op>, &own, std::move(owner)}, 0, Op::keeps, forward},
                output, inputs);
  }
}

/// The `Forward` of an op whose `forward` takes just its inputs. Any other op has none.
template <class Op, class... Arguments>
struct Again {
  static constexpr bool takes_values = (std::derived_from<Arguments, Array> && ...);

  static Forward for_inputs([[maybe_unused]] std::size_t count) {
    if constexpr (takes_values) return count == sizeof...(Arguments) ? run : nullptr;
    return nullptr;
  }

  [[gnu::cold]] static Array run(const void* op, std::span<const Array> inputs, const Extents&) {
    return [&]<std::size_t... Each>(std::index_sequence<Each...>) {
      return static_cast<const Op*>(op)->forward(Arguments{inputs[Each]}...);
    }(std::index_sequence_for<Arguments...>{});
  }
};

/// It runs on a copy of the op, which may keep things for its gradient.
template <class Op, class Item>
struct Again<Op, std::span<const Item>> {
  static Forward for_inputs(std::size_t /*count*/) { return run; }

  [[gnu::cold]] static Array run(const void* op, std::span<const Array> inputs, const Extents&) {
    PoolVector<Item> items;
    items.reserve(inputs.size());
    for (const Array& input : inputs) {
      if constexpr (std::is_pointer_v<Item>) {
        items.push_back(&input);
      } else {
        items.push_back({input});
      }
    }
    return Op(*static_cast<const Op*>(op)).forward(items);
  }
};

inline bool is_any_tracked(Arrays inputs) {
  bool tracked = false;
#pragma GCC unroll 3
  for (const Array* input : inputs) tracked = (input != nullptr && is_tracked(*input)) || tracked;
  return tracked;
}

/// `op.forward(arguments...)`, observed and recorded as an op on `inputs`. Every op that gives a
/// new tensor runs through here.
template <class Passed, class... Arguments, Operation Op = std::remove_cvref_t<Passed>>
auto run_on(Passed&& op, Arrays inputs, const Arguments&... arguments) {
  auto output = observed({op.name, inputs, false, AttributeSource(op)},
                         [&] { return op.forward(arguments...); });
  if constexpr (RecordsItself<Op>) {
    op.record_outputs(output, inputs);
  } else if constexpr (HasGradient<Op>) {
    if constexpr (GradientCompatible<typename decltype(output)::Element>) {
      if (is_any_tracked(inputs))
        record(std::forward<Passed>(op), Again<Op, Arguments...>::for_inputs(inputs.size()), output,
               inputs);
    }
  }
  return output;
}

template <Operation Op, class... Inputs>
auto run(const Op& op, const Inputs&... inputs) {
  const Array* const arrays[] = {&inputs...};
  return run_on(op, arrays, inputs...);
}

}  // namespace tfdsl::detail
