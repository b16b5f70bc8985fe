#pragma once

// The op under nn::Lstm and nn::Gru: all the steps of a batch of sequences.

#include <cstddef>
#include <span>
#include <tuple>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/formula/activations.hpp"
#include "tfdsl/formula/cells.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/matmul.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl::detail {

/// Gives [batch, steps + states, width]: `h` after each step, and then the last state.
template <class T, class Device>
struct Recur {
  using V = Value<T, Device>;
  static constexpr bool keeps_output = true;
  /// The inputs. `x` is [batch, steps, in], and `first_state` [batch, states, width].
  enum Position : std::size_t {
    x,
    input_weight,
    input_bias,
    state_weight,
    state_bias,
    first_state
  };

  const char* name;
  RecurrentCell cell;
  V gates = {};
  V memory = {};

  void explain(const Listener& tell) const { tell(op::Recur{cell}); }

  [[nodiscard]] V forward(std::span<const V> inputs) {
    const V& start = inputs[first_state];
    const Index steps = inputs[x].extents[1];
    V output = V::make(name, start.extents.with(1, steps + start.extents[1]));
    write_view(V::on, start.data(), output.writable(),
               slice_layout(output.extents, 1, steps, start.extents[1]));
    gates = MatMul<T, Device>{}.forward(inputs[x], inputs[input_weight], inputs[input_bias]);
    memory = V::make(name, start.extents.with(1, steps));
    if (memory.extents.count() > 0) {
      const PackedMatrix* const packed = packed_factor(inputs[state_weight]);
      recur(V::on, job(packed != nullptr ? V{} : unpacked(inputs[state_weight]), packed),
            inputs[state_bias].data(), output.writable());
    }
    return output;
  }

  void differentiate(Backward& pass) const {
    const V upstream{pass.gradient()};
    const Index steps = memory.extents[1];
    const V states =
        upstream.copy_of(name, slice_layout(upstream.extents, 1, steps, state_count(cell)));
    const V from_input = V::make(name, gates.extents);
    const V from_state = cell == RecurrentCell::lstm ? from_input : V::make(name, gates.extents);
    const V previous = steps == 0 ? memory
                                  : joined(1, sliced(name, V{pass.input(first_state)}, 1, 0, 1),
                                           sliced(name, V{pass.output()}, 1, 0, steps - 1));
    if (memory.extents.count() > 0) {
      recur_gradient(V::on, job(unpacked(V{pass.input(state_weight)})),
                     {upstream.data(), previous.data(), from_input.writable(),
                      from_state.writable(), states.writable()});
    }
    const auto give = [&](Position input, const auto& make) {
      if (pass.wants(input)) pass.give(input, make());
    };
    const auto weight_gradient = [](const V& before, const V& after) {
      return MatMul<T, Device>{true, false}.forward(as_matrix(before), as_matrix(after));
    };
    const V total = sum_to(from_input, pass.input(input_bias).extents);
    give(x, [&] {
      return MatMul<T, Device>{false, true}.forward(from_input, V{pass.input(input_weight)});
    });
    give(input_weight, [&] { return weight_gradient(V{pass.input(x)}, from_input); });
    give(input_bias, [&] { return V(total); });
    give(state_weight, [&] { return weight_gradient(previous, from_state); });
    give(state_bias,
         [&] { return cell == RecurrentCell::lstm ? total : sum_to(from_state, total.extents); });
    give(first_state, [&] { return V(states); });
  }

  [[nodiscard]] V compose(std::span<const V> inputs) const {
    using P = Recorded<T, Device>;
    const Index width = inputs[first_state].extents[2];
    const V projected = product(inputs[x], inputs[input_weight], inputs[input_bias]);
    const auto sigmoid = [](const P& z) { return z.template call<formula::Sigmoid>("sigmoid"); };
    struct Math {
      static P tanh(const P& z) { return z.template call<formula::Tanh>("tanh"); }
    };
    using Equations = formula::Cells<Math>;
    P h{sliced(name, inputs[first_state], 1, 0, 1)};
    P c{sliced(name, inputs[first_state], 1, state_count(cell) - 1, 1)};
    PoolVector<V> parts;
    for (Index step = 0; step < projected.extents[1]; ++step) {
      const V from_input = sliced(name, projected, 1, step, 1);
      const V from_state = product<T, Device>(h, inputs[state_weight], inputs[state_bias]);
      const auto part = [&](const V& all, Index gate) {
        return P{sliced(name, all, 2, gate * width, width)};
      };
      const auto both = [&](Index gate) { return part(from_input, gate) + part(from_state, gate); };
      if (cell == RecurrentCell::lstm) {
        std::tie(h, c) = Equations::lstm(sigmoid(both(0)), sigmoid(both(1)), Math::tanh(both(2)),
                                         sigmoid(both(3)), c);
      } else {
        h = std::get<0>(Equations::gru(sigmoid(both(0)), sigmoid(both(1)), part(from_input, 2),
                                       part(from_state, 2), h));
      }
      parts.push_back(h);
    }
    parts.push_back(h);
    if (cell == RecurrentCell::lstm) parts.push_back(c);
    return joined(1, parts);
  }

 private:
  [[nodiscard]] RecurrentSteps<T> job(const V& weight, const PackedMatrix* packed = nullptr) const {
    const Extents& sizes = memory.extents;
    return {cell,
            sizes[0],
            sizes[1],
            sizes[2],
            packed != nullptr ? nullptr : weight.data(),
            gates.writable(),
            memory.writable(),
            packed};
  }
};

/// float16 and bfloat16 are computed in float.
template <class T, class Device, class... Rest>
Value<T, Device> recurred(const char* op, RecurrentCell cell, const Value<T, Device>& x,
                          const Rest&... rest) {
  using C = Compute<T>;
  using Op = Recur<C, Device>;
  const Value<C, Device> inputs[] = {cast_value<C>(x), cast_value<C>(rest)...};
  const Extents& state = inputs[Op::first_state].extents;
  const Index wide = gate_count(cell) * inputs[Op::state_weight].extents[0];
  check_inner_sizes(op, x.extents, inputs[Op::input_weight].extents);
  for (const auto field : {Op::input_weight, Op::input_bias, Op::state_weight, Op::state_bias}) {
    if (inputs[field].extents.back() == wide) continue;
    fail<ShapeError>("{}: a field of sizes {} does not have the {} columns of the gates", op,
                     Sizes{inputs[field].extents}, wide);
  }
  if (state[0] != x.extents[0] || state[2] * gate_count(cell) != wide) {
    fail<ShapeError>("{}: the state has sizes {}, but needs {}", op,
                     Sizes{extents_of(state[0], state[2])},
                     Sizes{extents_of(x.extents[0], wide / gate_count(cell))});
  }
  return cast_value<T>(run_composite(Op{op, cell}, inputs));
}

}  // namespace tfdsl::detail
