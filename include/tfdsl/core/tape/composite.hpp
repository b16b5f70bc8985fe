#pragma once

// An op with kernels of its own that can also `compose(inputs)` itself of plain ops. The kernels
// give its value and its first derivative. The composition serves an outer tape, `vmap`,
// forward mode, and an observer that must know what the op does.

#include <cstddef>
#include <span>
#include <utility>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/operation.hpp"

namespace tfdsl::detail {

/// A value with operators, each one recorded op. They use the kernels that any program has already.
template <class T, class Device>
struct Recorded : Value<T, Device> {
  using V = Value<T, Device>;

  static Recorded number(T value) { return {V::filled("constant", {}, value)}; }

  template <class Function, class... Rest>
  [[nodiscard]] Recorded call(const char* op, const Rest&... rest) const {
    return {mapped<Function>(op, static_cast<const V&>(*this), static_cast<const V&>(rest)...)};
  }

  /// 0 where `factor` is, even if this is NaN there. It must be a multiple of `factor`.
  [[nodiscard]] Recorded unless_zero(const Recorded& factor) const {
    return factor.template call<formula::UnlessZero>("multiply", *this);
  }

  friend Recorded operator+(const Recorded& a, const Recorded& b) {
    return a.call<formula::Add>("add", b);
  }
  friend Recorded operator-(const Recorded& a, const Recorded& b) {
    return a.call<formula::Subtract>("subtract", b);
  }
  friend Recorded operator*(const Recorded& a, const Recorded& b) {
    return a.call<formula::Multiply>("multiply", b);
  }
  friend Recorded operator/(const Recorded& a, const Recorded& b) {
    return a.call<formula::Divide>("divide", b);
  }
};

/// `Op` has `name`, `forward(inputs)`, `compose(inputs)` and perhaps `differentiate(pass)`. The
/// inputs are a span of values. `forward` may keep things in the op for `differentiate`.
template <class Op>
struct Composite : Op {
  using V = typename Op::V;
  static constexpr Keeps keeps{.inputs = ~0U, .output = requires { requires Op::keeps_output; }};

  void backward(Backward& pass) const {
    if constexpr (requires(const Op& op) { op.differentiate(pass); }) {
      if (!pass.is_recorded()) return Op::differentiate(pass);
    }
    differentiate_composition(pass);
  }

 private:
  [[gnu::cold]] void differentiate_composition(Backward& pass) const {
    Tape tape;
    PoolVector<V> inputs;
    for (std::size_t i = 0; i < pass.input_count(); ++i) {
      inputs.push_back({pass.input(i)});
      if (pass.wants(i)) tape.track(inputs.back());
    }
    tape.seed(Op::compose(inputs), V{pass.gradient()});
    tape.unwind([](const Entry& /*input*/) {});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!pass.wants(i)) continue;
      const Array gradient = tape.entry_of(inputs[i])->total();
      pass.give(i, V{gradient.buffer ? gradient : V::lazy_zeros(inputs[i].extents)});
    }
  }
};

template <class Op, class V = typename Op::V>
V run_composite(Op op, std::span<const std::type_identity_t<V>> inputs) {
  bool is_composed =
      open_trace != nullptr || (observers != nullptr && is_composition_wanted(AttributeSource(op)));
  const Array* room[8];
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    room[i] = &inputs[i];
    is_composed = is_composed || (inputs[i].node && has_tangent(inputs[i]));
  }
  if (is_composed) return op.compose(inputs);
  const Arrays arrays(room, inputs.size());
  return run_on(Composite<Op>{std::move(op)}, arrays, inputs);
}

}  // namespace tfdsl::detail
