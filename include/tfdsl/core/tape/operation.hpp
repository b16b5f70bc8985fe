#pragma once

// An op is a struct: its `name` and attributes, `forward` on the back end's primitives, and either
// `backward` written in other ops, with what it `keeps`, or `using Gradient = None`. One that can
// be exported to a graph also has `explain`.

#include <concepts>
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
struct RuleOf : Rule {
  explicit RuleOf(Op attributes) : op(std::move(attributes)) {
    name = op.name;
    backward = [](const Rule& rule, Backward& pass) {
      static_cast<const RuleOf&>(rule).op.backward(pass);
    };
  }
  Op op;
};

template <HasGradient Op>
void record(Op op, Array& output, Arrays inputs) {
  record_rule(make_pooled<RuleOf<Op>, Rule>(std::move(op)), Op::keeps, output, inputs);
}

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
      if (is_any_tracked(inputs)) record<Op>(std::forward<Passed>(op), output, inputs);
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
