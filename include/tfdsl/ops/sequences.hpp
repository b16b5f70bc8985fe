#pragma once

// Batches of sequences, [batch, steps, width], that are padded at the end.

#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/recurrence.hpp"

namespace tfdsl {
namespace detail {

template <class Device>
class SequenceLengths {
 public:
  using Indices = Value<Index, Device>;

  /// `x` begins with [batch, steps].
  SequenceLengths(const char* op, const Extents& x, const Indices& lengths,
                  const char* noun = "length")
      : op_(op), steps_(x[1]), lengths_(reshaped(lengths, extents_of(lengths.extents[0], 1))) {
    if (lengths.extents[0] != x[0]) {
      fail<ShapeError>("{}: there are {} {}s for {} sequences", op, lengths.extents[0], noun, x[0]);
    }
    check_indices(op, noun, lengths, steps_ + 1);
  }

  [[nodiscard]] const char* op() const { return op_; }

  /// [batch, 1].
  [[nodiscard]] const Indices& column() const { return lengths_; }

  /// [batch, steps]: true but in the padding.
  [[nodiscard]] Value<bool, Device> counts() const {
    return mapped<formula::Less>(op_, Indices::counting(op_, extents_of(steps_)), lengths_);
  }

  /// `x` with `filler` for its padding.
  template <class T>
  [[nodiscard]] Value<T, Device> cleared(const Value<T, Device>& x, const T& filler = {}) const {
    return masked(op_, reshaped(counts(), x.extents.reduced(~Axes{0b11}, true)), x, filler);
  }

  /// Each sequence backwards. The padding stays at the end.
  template <class T>
  [[nodiscard]] Value<T, Device> reversed(const Value<T, Device>& x) const {
    const auto mirror = [](auto step, auto length) {
      return select(step < length, length - formula::one - step, step);
    };
    return steps_at(x, map_values<Index, Device>(
                           op_, mirror, Indices::counting(op_, extents_of(steps_)), lengths_));
  }

  /// Of each sequence, the steps that its row of `positions` names.
  template <class T>
  [[nodiscard]] Value<T, Device> steps_at(const Value<T, Device>& x,
                                          const Indices& positions) const {
    const auto starts = Indices::counting(op_, lengths_.extents, 0, x.extents[1]);
    return gathered(op_, flattened(x, 2), 0, mapped<formula::Add>(op_, starts, positions));
  }

 private:
  const char* op_;
  Index steps_;
  Indices lengths_;
};

/// As `recurred`, on the same kernels. The last `h` of a sequence is read from the outputs. To keep
/// an LSTM's `c` through the padding, the input gets one more column. It is 1 there, and its
/// weights shut the input gate and open the forget gate.
template <class T, class Device, class V = Value<Compute<T>, Device>>
Value<T, Device> recurred_within(const SequenceLengths<Device>& ends, RecurrentCell cell,
                                 const Value<T, Device>& x, const Value<T, Device>& input_weight,
                                 const Value<T, Device>& input_bias,
                                 const Value<T, Device>& state_weight,
                                 const Value<T, Device>& state_bias,
                                 const Value<T, Device>& state) {
  using C = Compute<T>;
  const char* const op = ends.op();
  const Index steps = x.extents[1];
  check_inner_sizes(op, x.extents, input_weight.extents);
  V input = ends.cleared(cast_value<C>(x));
  V weight = cast_value<C>(input_weight);
  if (cell == RecurrentCell::lstm) {
    const Index wide = weight.extents[1];
    const auto forced = [&](Index count, C sum) {
      return V::filled(op, extents_of(1, count), sum);
    };
    constexpr C certain = 0x1p60;
    input = joined(2, input, ends.cleared(V::filled(op, x.extents.with(2, 1), 0), C{1}));
    weight = joined(0, unpacked(weight),
                    joined(1, forced(wide / 4, -certain), forced(wide - wide / 4, certain)));
  }
  const V first = cast_value<C>(state);
  const V all = recurred(op, cell, input, weight, input_bias, state_weight, state_bias, first);
  const V outputs = ends.cleared(sliced(op, all, 1, 0, steps));
  const V last = ends.steps_at(joined(1, sliced(op, first, 1, 0, 1), outputs), ends.column());
  return cast_value<T>(
      joined(1, outputs, last, sliced(op, all, 1, steps + 1, state_count(cell) - 1)));
}

template <class S, class Lengths>
inline constexpr bool has_one_length_each = Lengths::rank == 1 && begins_with<S, Lengths>;

}  // namespace detail

/// `Lengths` has one dimension, which agrees with the first of `S`.
template <class S, class Lengths>
concept OneLengthPerSequence = detail::has_one_length_each<S, Lengths>;

}  // namespace tfdsl
