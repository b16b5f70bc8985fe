#pragma once

// PyTorch's `LSTM` and `GRU`: several layers, in one direction or two, under the names that it
// saves.

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tfdsl/nn/recurrent.hpp"
#include "tfdsl/ops/strided_slice.hpp"

namespace tfdsl {
namespace nn {

/// An option: each layer also reads the sequence backwards, with weights of its own.
struct Bidirectional {};

}  // namespace nn

namespace detail {

inline constexpr std::array<std::string_view, 4> cell_fields{"weight_ih", "weight_hh", "bias_ih",
                                                             "bias_hh"};
inline constexpr int most_recurrent_layers = 32;

/// Such as "weight_ih_l1_reverse".
template <std::size_t Which, std::size_t Layer, bool IsReverse>
inline constexpr auto stacked_field_name = [] {
  std::array<char, 24> name{};
  char* end = std::ranges::copy(cell_fields[Which], name.data()).out;
  end = std::ranges::copy(std::string_view("_l"), end).out;
  if (Layer >= 10) *end++ = static_cast<char>('0' + Layer / 10);
  *end++ = static_cast<char>('0' + Layer % 10);
  if (IsReverse) std::ranges::copy(std::string_view("_reverse"), end);
  return name;
}();

/// One direction of one layer. `Position` makes it a base of its own.
template <std::size_t Position, class Cell>
struct RecurrentPass : Cell {
  using Cell::Cell;
  using Cell::recur;

  template <std::size_t Which>
  static constexpr auto field() {
    return as_own(boost::hana::at_c<Which>(fields_of<Cell>.pointers));
  }

 private:
  template <class X>
  static constexpr X RecurrentPass::* as_own(X Cell::* pointer) {
    return pointer;
  }
};

template <RecurrentCell Kind, class T, auto In, auto Width, std::size_t Ways, class Device,
          std::size_t Position>
using PassAt = RecurrentPass<
    Position, std::conditional_t<(Position < Ways), Recurrent<Kind, T, In, Width, Device>,
                                 Recurrent<Kind, T, scaled_dimension<Width, Ways>, Width, Device>>>;

template <RecurrentCell Kind, class T, auto In, auto Width, std::size_t Ways, class Device,
          class Positions>
class RecurrentStack;

template <RecurrentCell Kind, class T, auto In, auto Width, std::size_t Ways, class Device,
          std::size_t... Each>
class RecurrentStack<Kind, T, In, Width, Ways, Device, std::index_sequence<Each...>>
    : PassAt<Kind, T, In, Width, Ways, Device, Each>... {
  template <std::size_t Position>
  using Pass = PassAt<Kind, T, In, Width, Ways, Device, Position>;
  using V = Value<T, Device>;
  static constexpr Index count = sizeof...(Each);
  static constexpr const char* name = Kind == RecurrentCell::lstm ? "StackedLstm" : "StackedGru";

  template <std::size_t Field>
  static constexpr std::string_view name_of =
      stacked_field_name<Field % 4, Field / 4 / Ways, Field / 4 % Ways == 1>.data();

  template <class X, class Base>
  static constexpr X RecurrentStack::* as_own(X Base::* pointer) {
    return pointer;
  }

  template <std::size_t... Field>
  static constexpr auto fields(std::index_sequence<Field...> /*all*/) {
    auto all = members<RecurrentStack>("", as_own(Pass<Field / 4>::template field<Field % 4>())...);
    all.names = {name_of<Field>...};
    return all;
  }

 public:
  /// The type of the state for the batch with which `S` begins: [layers * directions, batch,
  /// Width].
  template <class S,
            class X =
                Tensor<T, Splice<Splice<S, 1, S::rank, Shape<Width>>, 0, 0, Shape<count>>, Device>>
  using StateOf =
      std::conditional_t<Kind == RecurrentCell::lstm, nn::LstmState<X>, nn::GruState<X>>;

  static constexpr auto tfdsl_fields() { return fields(std::make_index_sequence<4 * count>{}); }
  /// The fields that a file in PyTorch's layout holds transposed.
  static constexpr std::array kernel_fields{name_of<4 * Each>..., name_of<4 * Each + 1>...};

  /// Takes an optional `Generator`, then one size for each of `In` and `Width` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<In, Width>, Arguments...>
  explicit(sizeof...(Arguments) > 0) RecurrentStack(Arguments&&... arguments)
      : RecurrentStack(set_up<Shape<In, Width>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <class Other>
  explicit RecurrentStack(
      const RecurrentStack<Kind, T, In, Width, Ways, Other, std::index_sequence<Each...>>& other)
      : Pass<Each>(other.template pass<Each>())... {}

  explicit RecurrentStack(Setup setup)
      : Pass<Each>(setup.part(Each < Ways ? setup.sizes[0] : Index{Ways} * setup.sizes[1],
                              setup.sizes[1]))... {}

  /// Layer `Position / directions`, forwards or then backwards, with the fields of an `Lstm` or a
  /// `Gru`.
  template <std::size_t Position>
    requires(Position < count)
  [[nodiscard]] const Pass<Position>& pass() const {
    return *this;
  }
  template <std::size_t Position>
    requires(Position < count)
  [[nodiscard]] Pass<Position>& pass() {
    return *this;
  }

  /// [batch, steps, In] -> [batch, steps, directions * Width], from zeros or from a state.
  template <class U, class S, class Other, StateAgrees<StateOf<S>>... Given>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, 3> &&
             InputWidthAgrees<S, Shape<In>> && (sizeof...(Given) <= 1)
  auto operator()(const Tensor<U, S, Other>& x, const Given&... state) const {
    return unrolled<S>(Access::value(x), std::nullopt, state...);
  }

  /// With a length for each sequence, as for `Lstm`. The backward pass starts at its last step.
  template <class S, OneOf<IntegerTypes> I, class Lengths, StateAgrees<StateOf<S>>... Given>
    requires HasRank<S, 3> && InputWidthAgrees<S, Shape<In>> && OneLengthPerSequence<S, Lengths> &&
             (sizeof...(Given) <= 1)
  auto operator()(const Tensor<T, S, Device>& x, const Tensor<I, Lengths, Device>& lengths,
                  const Given&... state) const {
    const V& value = Access::value(x);
    return unrolled<S>(value, SequenceLengths<Device>(name, value.extents, indices_of(lengths)),
                       state...);
  }

 private:
  using Ends = std::optional<SequenceLengths<Device>>;

  /// [count, batch, states, width].
  [[nodiscard]] V first_states(const Extents& sizes) const {
    return V::filled(name, sizes.splice(2, 2, extents_of(state_count(Kind))), {});
  }
  [[nodiscard]] V first_states(const Extents& sizes, const auto& state) const {
    PoolVector<V> parts;
    for_each_field(
        [&](const Field& /*field*/, const auto& part) { parts.push_back(Access::value(part)); },
        state);
    for (const V& part : parts) {
      if (part.extents == sizes) continue;
      fail<ShapeError>("{}: the state has sizes {}, but needs {}", name, Sizes{part.extents},
                       Sizes{sizes});
    }
    return stacked(2, parts);
  }

  template <class S, class... Given>
  [[nodiscard]] auto unrolled(V x, const Ends& ends, const Given&... state) const {
    const Index steps = x.extents[1];
    const Extents sizes = extents_of(count, x.extents[0], pass<0>().weight_hh.dim(0));
    const V firsts = first_states(sizes, state...);
    PoolVector<V> outputs;
    PoolVector<V> lasts;
    const auto advance = [&](const auto& cell, Index position) {
      const auto in_order = [&](const V& rows) {
        if (position % Index{Ways} == 0) return rows;
        return ends ? ends->reversed(rows)
                    : extracted(name, rows, reversed_layout(rows.extents, axis_bit(1)));
      };
      const V first = extracted(name, firsts, row_layout(firsts.extents, position));
      const V all = ends ? cell.recur(in_order(x), first, *ends) : cell.recur(in_order(x), first);
      outputs.push_back(in_order(sliced(name, all, 1, 0, steps)));
      lasts.push_back(sliced(name, all, 1, steps, state_count(Kind)));
      if (outputs.size() == Ways) x = joined(2, std::exchange(outputs, {}));
    };
    (advance(pass<Each>(), Each), ...);

    using Outputs = WithWidth<S, scaled_dimension<Width, Ways>>;
    nn::Unrolled<Tensor<T, Outputs, Device>, FirstNonVoid<Given..., StateOf<S>>> result{
        Access::tensor<Outputs>(x), {}};
    const V last = stacked(0, lasts);
    auto take = [&, part = Index{0}](const Field& /*field*/, auto& own) mutable {
      Access::value(own) = reshaped(sliced(name, last, 2, part++, 1), sizes);
    };
    for_each_field(take, result.state);
    return result;
  }
};

template <RecurrentCell Kind, class T, auto In, auto Width, int Layers, class... Options>
using StackWith =
    RecurrentStack<Kind, T, In, Width, is_among<nn::Bidirectional, Options...> ? 2 : 1,
                   DeviceAmong<Options...>,
                   std::make_index_sequence<static_cast<std::size_t>(Layers) *
                                            (is_among<nn::Bidirectional, Options...> ? 2 : 1)>>;

}  // namespace detail

/// The limit on the number of layers in a `StackedLstm` or a `StackedGru`.
template <int Layers>
concept LayerCountIsFrom1To32 = Layers >= 1 && Layers <= detail::most_recurrent_layers;

namespace nn {

/// PyTorch's `LSTM` with `batch_first=True`. The fields are `weight_ih_l0`, `weight_hh_l0`,
/// `bias_ih_l0`, `bias_hh_l0`, then those with `_reverse` if it is `Bidirectional`, and so on for
/// each layer.
template <OneOf<FloatTypes> T, auto In, auto Width, int Layers = 1,
          OptionAmong<Bidirectional, Cpu, Cuda>... Options>
  requires Dimension<In> && Dimension<Width> && LayerCountIsFrom1To32<Layers>
struct StackedLstm
    : detail::StackWith<detail::RecurrentCell::lstm, T, In, Width, Layers, Options...> {
  using StackedLstm::RecurrentStack::RecurrentStack;
};

/// PyTorch's `GRU` with `batch_first=True`. It maps [batch, steps, In] to
/// [batch, steps, directions * Width], and its fields are named as those of `StackedLstm`.
template <OneOf<FloatTypes> T, auto In, auto Width, int Layers = 1,
          OptionAmong<Bidirectional, Cpu, Cuda>... Options>
  requires Dimension<In> && Dimension<Width> && LayerCountIsFrom1To32<Layers>
struct StackedGru
    : detail::StackWith<detail::RecurrentCell::gru, T, In, Width, Layers, Options...> {
  using StackedGru::RecurrentStack::RecurrentStack;
};

}  // namespace nn

template <class T, auto In, auto Width, int Layers, class... Options, class Device>
struct detail::Rebind<nn::StackedLstm<T, In, Width, Layers, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::StackedLstm<T, In, Width, Layers, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

template <class T, auto In, auto Width, int Layers, class... Options, class Device>
struct detail::Rebind<nn::StackedGru<T, In, Width, Layers, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::StackedGru<T, In, Width, Layers, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
