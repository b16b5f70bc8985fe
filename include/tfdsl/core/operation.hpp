#pragma once

// An op is a struct: its attributes, `forward` on the back end's primitives, and either `backward`
// written in other ops, with what it `keeps`, or `using Gradient = None`.

#include <concepts>
#include <span>
#include <utility>

#include "tfdsl/core/tape.hpp"
#include "tfdsl/core/value.hpp"
#include "tfdsl/types/constraints.hpp"

namespace tfdsl::detail {

struct None;

template <class Op>
concept HasGradient = requires(const Op op, Backward pass) {
  { Op::keeps } -> std::convertible_to<Keeps>;
  op.backward(pass);
};

template <class Op>
concept Operation = HasGradient<Op> || std::same_as<typename Op::Gradient, None>;

template <class Op>
struct RuleOf : Rule {
  explicit RuleOf(const Op& attributes) : op(attributes) {
    backward = [](const Rule& rule, Backward& pass) {
      static_cast<const RuleOf&>(rule).op.backward(pass);
    };
  }
  Op op;
};

template <HasGradient Op>
void record(const Op& op, Array& output, std::span<const Array* const> inputs) {
  record_rule(make_pooled<RuleOf<Op>, Rule>(op), Op::keeps, output, inputs);
}

template <Operation Op, class... Inputs>
auto run(const Op& op, const Inputs&... inputs) {
  auto output = op.forward(inputs...);
  if constexpr (HasGradient<Op> && GradientCompatible<typename decltype(output)::Element>) {
    if ((is_tracked(inputs) || ...)) {
      const Array* const arrays[] = {&inputs...};
      record(op, output, arrays);
    }
  }
  return output;
}

/// The sum of two gradients of one value. It may write over `a`.
template <class T, class Device>
struct AddGradients {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};

  static V forward(const V& a, const V& b) {
    if (a.is_deferred() && b.is_deferred() && a.buffer.is_only_owner()) {
      auto& sum = static_cast<Deferred&>(*a.buffer);
      const auto& more = static_cast<const Deferred&>(*b.buffer);
      if (sum.row_size == more.row_size && sum.dense.load() == nullptr) {
        for (const Deferred::Rows& rows : more.rows) sum.rows.push_back(rows);
        return {a.detached()};
      }
    }
    const formula::Program<decltype(formula::Argument<0>{} + formula::Argument<1>{})> program{};
    const MapInput inputs[] = {{a.data(), &a.extents}, {b.data(), &b.extents}};
    V sum = a.is_exclusive() ? V{a.detached()} : V::make("grad", a.extents);
    void* const output = sum.writable();
    map(V::on, Map<Compute<T>, Pack<T, T>, Pack<T>, std::remove_const_t<decltype(program)>>{
                   program, a.extents, inputs, &output});
    return sum;
  }

  static void backward(Backward& pass) {
    if (pass.wants(0)) pass.give(0, V{pass.gradient()});
    if (pass.wants(1)) pass.give(1, V{pass.gradient()});
  }
};

template <class T, class Device>
[[gnu::noinline]] Value<T, Device> add_gradients(const Value<T, Device>& a,
                                                 const Value<T, Device>& b) {
  return run(AddGradients<T, Device>{}, a, b);
}

}  // namespace tfdsl::detail
