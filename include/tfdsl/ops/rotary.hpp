#pragma once

// Rotary position embeddings (Su and others, 2021). Pair `i` of a head's first `size` elements is
// turned by the angle `position * base^(-2i / size)`.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <tuple>
#include <variant>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/formula/trigonometry.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/extra_creation.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {

/// Which two elements of a head `rotary_embedding` rotates together.
enum class Pairing {
  /// Element `i` with `i + size / 2`, as in Transformers' Llama and in GPT-NeoX.
  halves,
  /// Element `2i` with `2i + 1`, as in the paper, in GPT-J and in llama.cpp.
  adjacent,
};

/// Every pair turns `factor` times more slowly (Chen and others, 2023).
struct LinearScaling {
  /// What every frequency is divided by. It must be positive.
  double factor = 1;
};

/// Pairs that turn fewer than `low_turns` times within the context of the training are slowed,
/// those that turn more than `high_turns` times are not, and the others are blended.
struct Llama3Scaling {
  /// What the lowest frequencies are divided by. It must be positive.
  double factor = 8;
  /// The context length that the model was trained with, in positions.
  Index original_context = 8192;
  /// A pair with fewer full turns in `original_context` is slowed by the whole `factor`. It must be
  /// positive.
  double low_turns = 1;
  /// A pair with more full turns in `original_context` is not slowed. It must exceed `low_turns`.
  double high_turns = 4;
};

/// YaRN (Peng and others, 2023). It slows the low frequencies as `Llama3Scaling` does, but blends
/// by a pair's number, and multiplies the rotated elements by `gain`.
struct YarnScaling {
  /// What the lowest frequencies are divided by. It must be positive.
  double factor = 1;
  /// The context length that the model was trained with, in positions.
  Index original_context = 4096;
  /// A pair with fewer full turns in `original_context` is slowed by the whole `factor`. It must be
  /// positive.
  double low_turns = 1;
  /// A pair with more full turns in `original_context` is not slowed. It must exceed `low_turns`.
  double high_turns = 32;
  /// If it is left out: `1 + 0.1 * log(factor)`.
  std::optional<double> gain = std::nullopt;

  [[nodiscard]] auto tfdsl_settings() const {
    return std::tie(factor, original_context, low_turns, high_turns, gain);
  }
};

/// The settings of `rotary_embedding`. The defaults rotate the whole head, with no scaling.
struct RotaryOptions {
  /// Pair `i` is rotated by `position * base^(-2i / size)` radians. It must exceed 1.
  double base = 10'000;
  /// Which elements form a pair. It must match the layout that the weights were trained with.
  Pairing pairing = Pairing::halves;
  /// How many of a head's elements are turned. If it is left out: all.
  std::optional<Index> size = std::nullopt;
  /// How the frequencies are lowered for a longer context. The default changes nothing.
  std::variant<LinearScaling, Llama3Scaling, YarnScaling> scaling = {};

  [[nodiscard]] auto tfdsl_settings() const { return std::tie(base, pairing, size, scaling); }
};

namespace detail {

/// The angles by which the pairs turn at each step.
class Frequencies {
 public:
  Frequencies(const RotaryOptions& options, Index head_size)
      : options_(options), size_(options.size.value_or(head_size)) {
    if (size_ < 0 || size_ > head_size || size_ % 2 != 0) {
      fail<ShapeError>("rotary_embedding: {} of a head's {} elements cannot be turned in pairs",
                       size_, head_size);
    }
    require_above("base", options.base, 1);
    std::visit([](const auto& scaling) { check(scaling); }, options.scaling);
  }

  [[nodiscard]] Index size() const { return size_; }

  [[nodiscard]] double gain() const {
    const auto* yarn = std::get_if<YarnScaling>(&options_.scaling);
    if (yarn == nullptr) return 1;
    return yarn->gain.value_or(1 + 0.1 * std::log(std::max(yarn->factor, 1.0)));
  }

  /// That of an element's pair: negative for the first of the two, which then share one formula.
  [[nodiscard]] double operator()(Index element) const {
    const bool is_halves = options_.pairing == Pairing::halves;
    const bool is_first = is_halves ? element < size_ / 2 : element % 2 == 0;
    const auto pair = static_cast<double>(is_halves ? element % (size_ / 2) : element / 2);
    const double plain = std::pow(options_.base, -pair / pairs());
    const auto scaled = [&](const auto& scaling) {
      const double share = std::clamp(slowed(scaling, pair, plain), 0.0, 1.0);
      return plain * std::lerp(1.0, 1 / scaling.factor, share);
    };
    return (is_first ? -1 : 1) * std::visit(scaled, options_.scaling);
  }

 private:
  static void require_above(const char* what, double value, double bound) {
    if (holds_finite(value) && value > bound) return;
    fail<ValueError>("rotary_embedding: {} must be above {}, not {}", what, bound, value);
  }

  template <class Scaling>
  static void check(const Scaling& scaling) {
    require_above("factor", scaling.factor, 0);
    if constexpr (requires { scaling.original_context; }) {
      require_above("original_context", static_cast<double>(scaling.original_context), 0);
      require_above("low_turns", scaling.low_turns, 0);
      require_above("high_turns", scaling.high_turns, scaling.low_turns);
    }
    if constexpr (requires { scaling.gain; }) require_above("gain", scaling.gain.value_or(1), 0);
  }

  [[nodiscard]] double pairs() const { return static_cast<double>(size_) / 2; }

  static double turns_in(Index context, double frequency) {
    return static_cast<double>(context) * frequency / (2 * std::numbers::pi);
  }

  // How much of the scaling a pair gets: none at 0 and below, and all from 1.

  static double slowed(const LinearScaling& /*scaling*/, double /*pair*/, double /*plain*/) {
    return 1;
  }

  static double slowed(const Llama3Scaling& scaling, double /*pair*/, double plain) {
    return (scaling.high_turns - turns_in(scaling.original_context, plain)) /
           (scaling.high_turns - scaling.low_turns);
  }

  [[nodiscard]] double slowed(const YarnScaling& scaling, double pair, double /*plain*/) const {
    const auto pair_that_turns = [&](double turns) {
      return pairs() * std::log(turns_in(scaling.original_context, 1) / turns) /
             std::log(options_.base);
    };
    const double first = std::max(std::floor(pair_that_turns(scaling.high_turns)), 0.0);
    const double last = std::min(std::ceil(pair_that_turns(scaling.low_turns)), 2 * pairs() - 1);
    return (pair - first) / std::max(last - first, 1e-3);
  }

  const RotaryOptions& options_;
  Index size_;
};

/// The cosines and sines of some positions, for the queries and the keys alike.
template <class T, class Device>
class Rotation {
 public:
  using V = Value<T, Device>;
  static constexpr const char* name = "rotary_embedding";

  /// `positions` is [batch or 1, steps].
  Rotation(const V& positions, Index head_size, const RotaryOptions& options)
      : pairing_(options.pairing) {
    using P = Recorded<T, Device>;
    const Frequencies frequencies(options, head_size);
    const P angles = P{reshaped(positions, positions.extents.splice(2, 2, extents_of(1, 1)))} *
                     P{tabulated<T, Device>(name, extents_of(frequencies.size()), frequencies)};
    const P gain = P::number(static_cast<T>(frequencies.gain()));
    cosines_ = angles.template call<formula::Cos>(name) * gain;
    sines_ = angles.template call<formula::Sin>(name) * gain;
  }

  /// `x` is [batch, steps, heads, size].
  V operator()(const V& x) const {
    const Extents& own = cosines_.extents;
    if (own[1] != x.extents[1] || (own[0] != 1 && own[0] != x.extents[0])) {
      fail<ShapeError>("{}: {} cannot have positions of sizes {}", name, Sizes{x.extents},
                       Sizes{own.part(0, 2)});
    }
    const Index size = own[3];
    if (size == 0) return x;
    const V part = sliced(name, x, 3, 0, size);
    const auto turn = [](auto element, auto cosine, auto partner, auto sine) {
      return element * cosine + partner * sine;
    };
    const V turned = map_values<T, Device>(name, turn, part, cosines_, partners(part), sines_);
    const Index rest = x.extents[3] - size;
    return rest == 0 ? turned : joined(3, turned, sliced(name, x, 3, size, rest));
  }

 private:
  /// The other element of each one's pair.
  [[nodiscard]] V partners(const V& x) const {
    const Index pairs = x.extents[3] / 2;
    const bool is_halves = pairing_ == Pairing::halves;
    const Extents split =
        x.extents.splice(3, 4, is_halves ? extents_of(2, pairs) : extents_of(pairs, 2));
    Layout swapped = row_major(split);
    flip(swapped, is_halves ? 3 : 4);
    return reshaped(extracted(name, reshaped(x, split), swapped), x.extents);
  }

  Pairing pairing_;
  /// [batch or 1, steps, 1, size].
  V cosines_;
  V sines_;
};

template <class S, class Positions>
inline constexpr bool has_one_position_each =
    S::rank == 4 && Positions::rank >= 1 && Positions::rank <= 2 &&
    can_stretch_to(codes<Positions, S>, codes<S>.part(0, 2));

}  // namespace detail

/// `S` is [batch, steps, heads, size], and `Positions` is [steps], [1, steps] or [batch, steps].
template <class S, class Positions>
concept OnePositionPerStep = detail::has_one_position_each<S, Positions>;

/// Turns the queries or the keys, so that their products depend only on how far apart they are. The
/// angles are computed in float, or for double in double.
template <OneOf<FloatTypes> T, class S, class Device, OneOf<IntegerTypes> I, class Positions>
  requires OnePositionPerStep<S, Positions>
auto rotary_embedding(const Tensor<T, S, Device>& x, const Tensor<I, Positions, Device>& positions,
                      const RotaryOptions& options = {}) {
  using namespace detail;
  using C = Compute<T>;
  auto at = converted<C>(Access::value(positions));
  if (Positions::rank == 1) at = reshaped(at, extents_of(1, positions.size()));
  const Rotation<C, Device> rotation(at, x.dim(3), options);
  return Access::tensor<Normal<S>>(cast_value<T>(rotation(cast_value<C>(Access::value(x)))));
}

/// At the positions 0, 1, 2 and so on.
template <OneOf<FloatTypes> T, class S, class Device>
  requires OnePositionPerStep<S, Shape<dynamic>>
auto rotary_embedding(const Tensor<T, S, Device>& x, const RotaryOptions& options = {}) {
  using namespace detail;
  const auto positions = Value<Index, Device>::counting("rotary_embedding", extents_of(x.dim(1)));
  return rotary_embedding(x, Access::tensor<Shape<dynamic>>(positions), options);
}

}  // namespace tfdsl
