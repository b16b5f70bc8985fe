#pragma once

// An op is a struct: its `name` and attributes, `forward` on the back end's primitives, and either
// `backward` written in other ops, with what it `keeps`, or `using Gradient = None`. One that can
// be exported to a graph also has `explain`. The transforms run a copy of the op again, and need
// nothing more of it. A `to_batch` makes it faster under `vmap`, and a `slope` under `jvp`.

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tape/few.hpp"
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

template <class Op>
inline constexpr RuleCode code_of = [] {
  RuleCode code{run_backward<Op>, nullptr};
  if constexpr (requires(const Op& op, Entry& entry) { op.backward_few(entry); }) {
    code.backward_few = [](const void* op, Entry& entry) {
      return static_cast<const Op*>(op)->backward_few(entry);
    };
  }
  return code;
}();

/// It is defined with the ops that it runs, in broadcast.hpp.
template <class V>
const VectorSpace* space_of();

template <class V, class Passed, HasGradient Op = std::remove_cvref_t<Passed>>
void record(Passed&& op, Forward forward, Array& output, Arrays inputs) {
  Slope slope = Slope::transposed;
  if constexpr (requires { op.slope; }) slope = op.slope;
  if constexpr (std::is_trivially_copyable_v<Op> && alignof(Op) <= Stack::alignment) {
    record_rule(
        {{op.name, &code_of<Op>, &op, {}}, sizeof(Op), Op::keeps, forward, slope, space_of<V>()},
        output, inputs);
  } else {
    auto owner = make_pooled<SharedOp<Op>, Counted>(std::forward<Passed>(op));
    const Op& own = static_cast<const SharedOp<Op>&>(*owner).op;
    record_rule({{own.name, &code_of<Op>, &own, std::move(owner)},
                 0,
                 Op::keeps,
                 forward,
                 slope,
                 space_of<V>()},
                output, inputs);
  }
}

template <class Passed, class... Arguments, Operation Op = std::remove_cvref_t<Passed>>
auto run_on(Passed&& op, Arrays inputs, const Arguments&... arguments);

template <Operation Op, class... Inputs>
auto run(const Op& op, const Inputs&... inputs) {
  const std::array<const Array*, sizeof...(Inputs)> arrays{&inputs...};
  return run_on(op, arrays, inputs...);
}

/// Runs an op on erased inputs, if its `forward` takes just those or it has a `run_with` for them.
template <class Op, class... Arguments>
struct Again {
  static constexpr bool has_own_way =
      requires(const Op& op, std::span<Array> inputs) { op.run_with(inputs); };
  static constexpr bool takes_values = (std::derived_from<Arguments, Array> && ...);
  static constexpr bool exists = has_own_way || takes_values;

  static bool takes(std::size_t count) { return has_own_way || count == sizeof...(Arguments); }

  static Array run_with(const Op& op, std::span<Array> inputs) {
    if constexpr (has_own_way) {
      return op.run_with(inputs);
    } else {
      return [&]<std::size_t... Each>(std::index_sequence<Each...>) {
        return run(op, Arguments{std::move(inputs[Each])}...);
      }(std::index_sequence_for<Arguments...>{});
    }
  }
};

template <class Op, class Item>
struct Again<Op, std::span<const Item>> {
  static constexpr bool exists = true;

  static bool takes(std::size_t /*count*/) { return true; }

  /// `op` is a copy, which may keep things for its gradient.
  static Array run_with(Op& op, std::span<Array> inputs) {
    PoolVector<const Array*> arrays;
    for (const Array& input : inputs) arrays.push_back(&input);
    if constexpr (std::is_pointer_v<Item>) {
      return run_on(std::as_const(op), arrays, Arrays(arrays));
    } else {
      PoolVector<Item> items;
      for (const Array& input : inputs) items.push_back({input});
      return run_on(std::move(op), arrays, std::span<const Item>(items));
    }
  }
};

template <class Op, class Way>
[[gnu::cold]] bool run_again(const void* op, std::span<Array> inputs, Array* output, Batch* batch) {
  Op own = *static_cast<const Op*>(op);
  if constexpr (requires { own.to_batch(*batch); }) {
    if (batch != nullptr && !own.to_batch(*batch)) return false;
  } else {
    if (batch != nullptr) return false;
  }
  *output = Way::run_with(own, inputs);
  return true;
}

template <class Op, class... Arguments>
Forward forward_of([[maybe_unused]] std::size_t input_count) {
  using Way = Again<Op, Arguments...>;
  if constexpr (Way::exists) return Way::takes(input_count) ? run_again<Op, Way> : nullptr;
  return nullptr;
}

inline bool is_any_tracked(Arrays inputs) {
#ifndef __wasm__  // There, clang warns that it cannot.
#pragma GCC unroll 3
#endif
  for (const Array* input : inputs) {
    if (input != nullptr && is_tracked(*input)) return true;
  }
  return false;
}

/// `op.forward(arguments...)`, observed, traced and recorded as an op on `inputs`. Every op that
/// gives a new tensor runs through here.
template <class Passed, class... Arguments, Operation Op>
auto run_on(Passed&& op, Arrays inputs, const Arguments&... arguments) {
  Tracing tracing(inputs);
  auto output = observed({op.name, inputs, false, AttributeSource(op)},
                         [&] { return op.forward(arguments...); });
  if (tracing) [[unlikely]] {
    if constexpr (RecordsItself<Op>) {
      tracing.end(op.traced(), inputs, output);
    } else {
      constexpr bool is_plain = std::is_trivially_copyable_v<Op> && alignof(Op) <= Stack::alignment;
      const Forward again = is_plain ? forward_of<Op, Arguments...>(inputs.size()) : nullptr;
      tracing.end({&op, sizeof op, again, requires { requires Op::is_random; }}, inputs,
                  {static_cast<Array*>(&output), 1});
    }
  }
  if constexpr (RecordsItself<Op>) {
    op.record_outputs(output, inputs);
  } else if constexpr (HasGradient<Op>) {
    using V = decltype(output);
    if constexpr (GradientCompatible<typename V::Element>) {
      if (is_any_tracked(inputs))
        record<V>(std::forward<Passed>(op), forward_of<Op, Arguments...>(inputs.size()), output,
                  inputs);
    }
  }
  return output;
}

}  // namespace tfdsl::detail
