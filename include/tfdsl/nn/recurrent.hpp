#pragma once

// LSTM and GRU, with PyTorch's equations, field names and first values.

#include <array>
#include <cmath>
#include <type_traits>

#include "tfdsl/nn/dense.hpp"
#include "tfdsl/ops/recurrence.hpp"
#include "tfdsl/ops/sequences.hpp"

namespace tfdsl {
namespace nn {

/// What an LSTM carries from one step to the next. Each tensor is [batch, width], or
/// [layers * directions, batch, width] for a `StackedLstm`.
template <TypedTensor X>
struct LstmState {
  /// PyTorch's `h`, which is also the output of the latest step.
  X hidden;
  /// PyTorch's `c`, the memory that the gates update.
  X cell;
  TFDSL_FIELDS(LstmState, hidden, cell);
};

/// What a GRU carries from one step to the next.
template <TypedTensor X>
struct GruState {
  /// The output of the latest step: [batch, width], or [layers * directions, batch, width] for a
  /// `StackedGru`.
  X hidden;
  TFDSL_FIELDS(GruState, hidden);
};

/// The hidden state after each step, and all the state after the last.
template <TypedTensor Outputs, std::copyable Last>
struct Unrolled {
  /// The hidden state after each step: [batch, steps, directions * width].
  Outputs outputs;
  /// The `LstmState` or `GruState` after the last step. Pass it to the next call to continue.
  Last state;
  TFDSL_FIELDS(Unrolled, outputs, state);
};

}  // namespace nn

namespace detail {

template <class Given, class Wanted>
inline constexpr bool is_state_like = false;
template <template <class> class Kind, class T, class Device, class A, class B>
inline constexpr bool is_state_like<Kind<Tensor<T, A, Device>>, Kind<Tensor<T, B, Device>>> =
    can_match(codes<A>, codes<B, A>);

}  // namespace detail

/// The same kind of state, of shapes that agree.
template <class Given, class Wanted>
concept StateAgrees = detail::is_state_like<Given, Wanted>;

namespace detail {

/// Stands for the lengths where every sequence fills all the steps.
struct Unpadded {};

template <class Lengths, class S, class Device>
inline constexpr bool are_lengths_for = std::is_same_v<Lengths, Unpadded>;
template <OneOf<IntegerTypes> I, class Lengths, class S, class Device>
inline constexpr bool are_lengths_for<Tensor<I, Lengths, Device>, S, Device> =
    OneLengthPerSequence<S, Lengths>;

template <class Lengths, class S, class Device>
concept IntegerLengthPerSequence = are_lengths_for<Lengths, S, Device>;

template <RecurrentCell Cell, class T, auto In, auto Width, class Device>
struct Recurrent {
  /// The type of the state for the batch with which the shape `S` begins.
  template <class S, class X = Tensor<T, Splice<S, 1, S::rank, Shape<Width>>, Device>>
  using StateOf =
      std::conditional_t<Cell == RecurrentCell::lstm, nn::LstmState<X>, nn::GruState<X>>;

  /// [In, gates * Width], which multiplies the input.
  Tensor<T, Normal<Shape<In, scaled_dimension<Width, gate_count(Cell)>>>, Device> weight_ih;
  /// [Width, gates * Width], which multiplies the last output.
  Tensor<T, Normal<Shape<Width, scaled_dimension<Width, gate_count(Cell)>>>, Device> weight_hh;
  /// [gates * Width], which is added to the product with `weight_ih`.
  Tensor<T, Normal<Shape<scaled_dimension<Width, gate_count(Cell)>>>, Device> bias_ih;
  /// [gates * Width], which is added to the product with `weight_hh`.
  Tensor<T, Normal<Shape<scaled_dimension<Width, gate_count(Cell)>>>, Device> bias_hh;
  TFDSL_FIELDS(Recurrent, weight_ih, weight_hh, bias_ih, bias_hh);
  /// The fields that a file in PyTorch's layout holds transposed.
  static constexpr std::array kernel_fields{"weight_ih", "weight_hh"};

  /// Takes an optional `Generator`, then one size for each of `In` and `Width` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<In, Width>, Arguments...>
  explicit(sizeof...(Arguments) > 0) Recurrent(Arguments&&... arguments)
      : Recurrent(set_up<Shape<In, Width>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <class Other>
  explicit Recurrent(const Recurrent<Cell, T, In, Width, Other>& other)
      : weight_ih(to<Device>(other.weight_ih)),
        weight_hh(to<Device>(other.weight_hh)),
        bias_ih(to<Device>(other.bias_ih)),
        bias_hh(to<Device>(other.bias_hh)) {}

  explicit Recurrent(Setup setup)
      : weight_ih(drawn<decltype(weight_ih)>(setup, extents_of(setup.sizes[0]))),
        weight_hh(drawn<decltype(weight_hh)>(setup, extents_of(setup.sizes[1]))),
        bias_ih(drawn<decltype(bias_ih)>(setup, {})),
        bias_hh(drawn<decltype(bias_hh)>(setup, {})) {}

  /// Zeros: `initial_state<1>()`, or `initial_state<batch>(32)`.
  template <auto Batch, IndexType... Sizes>
    requires OneSizePerRunTimeDimension<Shape<Batch>, sizeof...(Sizes)>
  [[nodiscard]] auto initial_state(Sizes... sizes) const {
    return state_at<StateOf<Shape<Batch>>>(no_state(extents_for<Shape<Batch>>(sizes...)[0]), 0);
  }

  /// Zeros for the batch of `x`.
  template <class S>
    requires RankAtLeast<S, 2>
  [[nodiscard]] StateOf<S> initial_state(const Tensor<T, S, Device>& x) const {
    return state_at<StateOf<S>>(no_state(x.dim(0)), 0);
  }

  /// Whole sequences, [batch, steps, In], from the state that an earlier call left.
  template <class U, class S, class Other, class Given = StateOf<S>>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, 3> &&
             InputWidthAgrees<S, Shape<In>> && StateAgrees<Given, StateOf<S>>
  auto operator()(const Tensor<U, S, Other>& x, const Given& state) const {
    return unrolled<S, Given>(recur(Access::value(x), packed(state)));
  }

  /// The same from zeros; or for sequences that are padded at the end, with a length for each.
  /// Beyond it, the input is ignored and the outputs are 0. The state is that after each sequence's
  /// own last step.
  // This is one overload, since g++ spends seven lines of an error on each.
  template <class U, class S, class Other, class Lengths = Unpadded, class... Given>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, 3> &&
             InputWidthAgrees<S, Shape<In>> && IntegerLengthPerSequence<Lengths, S, Device> &&
             (sizeof...(Given) <= 1) && (StateAgrees<Given, StateOf<S>> && ...)
  auto operator()(const Tensor<U, S, Other>& x, const Lengths& lengths = {},
                  const Given&... state) const {
    using Last = FirstNonVoid<Given..., StateOf<S>>;
    const V& value = Access::value(x);
    if constexpr (std::is_same_v<Lengths, Unpadded>) {
      return unrolled<S, Last>(recur(value, first_state(x.dim(0), state...)));
    } else {
      const SequenceLengths<Device> ends(name, value.extents, indices_of(lengths));
      return unrolled<S, Last>(recur(value, first_state(x.dim(0), state...), ends));
    }
  }

  /// The state after one more step, [batch, In].
  template <class U, class S, class Other, class Given = StateOf<S>>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, 2> &&
             InputWidthAgrees<S, Shape<In>> && StateAgrees<Given, StateOf<S>>
  [[nodiscard]] Given step(const Tensor<U, S, Other>& x, const Given& state) const {
    return state_at<Given>(recur(as_step(Access::value(x)), packed(state)), 1);
  }

 protected:
  using V = Value<T, Device>;
  static constexpr bool is_lstm = Cell == RecurrentCell::lstm;
  static constexpr const char* name = is_lstm ? "Lstm" : "Gru";

  template <class X>
  static X drawn(Setup& setup, Extents sizes) {
    const Index width = checked_count(name, extents_of(setup.sizes[1]));
    const double limit = 1 / std::sqrt(static_cast<double>(std::max<Index>(width, 1)));
    sizes.push_back(gate_count(Cell) * width);
    return initial_field<X>(nn::RandomUniform{-limit, limit}, setup.generator, sizes);
  }

  static V as_step(const V& rows) {
    return reshaped(rows, rows.extents.splice(1, 1, extents_of(1)));
  }

  [[nodiscard]] V no_state(Index batch) const {
    return V::filled(name, extents_of(batch, state_count(Cell), weight_hh.dim(0)), {});
  }

  static V packed(const auto& state) {
    if constexpr (is_lstm) {
      check_same_sizes(name, Access::value(state.hidden).extents,
                       Access::value(state.cell).extents);
      return joined(1, as_step(Access::value(state.hidden)), as_step(Access::value(state.cell)));
    } else {
      return as_step(Access::value(state.hidden));
    }
  }

  [[nodiscard]] V first_state(Index batch) const { return no_state(batch); }
  static V first_state(Index /*batch*/, const auto& state) { return packed(state); }

  template <class Last>
  static Last state_at(const V& all, Index first) {
    const auto part = [&](Index at) {
      return Access::tensor<typename decltype(Last::hidden)::shape_type>(
          reshaped(sliced(name, all, 1, at, 1), all.extents.splice(1, 2, {})));
    };
    if constexpr (is_lstm) {
      return {part(first), part(first + 1)};
    } else {
      return {part(first)};
    }
  }

  [[nodiscard]] V recur(const V& x, const V& state) const {
    return recurred(name, Cell, x, Access::value(weight_ih), Access::value(bias_ih),
                    Access::value(weight_hh), Access::value(bias_hh), state);
  }

  [[nodiscard]] V recur(const V& x, const V& state, const SequenceLengths<Device>& ends) const {
    return recurred_within(ends, Cell, x, Access::value(weight_ih), Access::value(bias_ih),
                           Access::value(weight_hh), Access::value(bias_hh), state);
  }

  template <class S, class Last, class Outputs = WithWidth<S, Width>>
  static nn::Unrolled<Tensor<T, Outputs, Device>, Last> unrolled(const V& all) {
    const Index steps = all.extents[1] - state_count(Cell);
    return {Access::tensor<Outputs>(sliced(name, all, 1, 0, steps)), state_at<Last>(all, steps)};
  }
};

}  // namespace detail

namespace nn {

/// Hochreiter and Schmidhuber (1997), with a forget gate:
///
///     i, f, g, o = x weight_ih + bias_ih + h weight_hh + bias_hh
///     c = sigmoid(f) c + sigmoid(i) tanh(g)
///     h = sigmoid(o) tanh(c)
template <OneOf<FloatTypes> T, auto In, auto Width, DeviceType Device = Cpu>
  requires Dimension<In> && Dimension<Width>
struct Lstm : detail::Recurrent<detail::RecurrentCell::lstm, T, In, Width, Device> {
  using Lstm::Recurrent::Recurrent;
};

/// Cho and others (2014), with the reset after the product:
///
///     r, z, n = x weight_ih + bias_ih;  r', z', n' = h weight_hh + bias_hh
///     h = sigmoid(z + z') h + (1 - sigmoid(z + z')) tanh(n + sigmoid(r + r') n')
template <OneOf<FloatTypes> T, auto In, auto Width, DeviceType Device = Cpu>
  requires Dimension<In> && Dimension<Width>
struct Gru : detail::Recurrent<detail::RecurrentCell::gru, T, In, Width, Device> {
  using Gru::Recurrent::Recurrent;
};

}  // namespace nn

template <class T, auto In, auto Width, class From, class Device>
struct detail::Rebind<nn::Lstm<T, In, Width, From>, Device>
    : std::type_identity<nn::Lstm<T, In, Width, Device>> {};

template <class T, auto In, auto Width, class From, class Device>
struct detail::Rebind<nn::Gru<T, In, Width, From>, Device>
    : std::type_identity<nn::Gru<T, In, Width, Device>> {};

}  // namespace tfdsl
