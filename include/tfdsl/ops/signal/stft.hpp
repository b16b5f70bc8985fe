#pragma once

// The short-time Fourier transform and its inverse, on the CPU only.

#include <algorithm>
#include <optional>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/pad_modes.hpp"
#include "tfdsl/ops/signal/fft.hpp"

namespace tfdsl {

/// Where `stft` and `istft` place the frames in the signal: PyTorch's `center`.
enum class Framing {
  /// Frame `k` starts at sample `k * hop`, and only whole frames count, as in TensorFlow.
  inside,
  /// Frame `k` is centered on sample `k * hop`, and the signal is reflected at its ends, as in
  /// PyTorch.
  centered,
};

namespace detail {

/// [..., frames, width] -> [..., samples]: the sum of the frames, each at its place.
template <class T>
Value<T, Cpu> overlapped(const char* op, const Value<T, Cpu>& frames, Index hop, Index samples) {
  using Indices = Value<Index, Cpu>;
  const int axis = frames.extents.rank - 2;
  const auto places =
      mapped<formula::Add>(op, Indices::counting(op, extents_of(frames.extents[axis], 1), 0, hop),
                           Indices::counting(op, extents_of(frames.extents.back())));
  return run(
      ScatterSum<T, Cpu>{op, axis, frames.extents.splice(axis, axis + 2, extents_of(samples))},
      frames, places);
}

constexpr Index frame_count(Index samples, Index width, Index hop) {
  return samples < width ? 0 : (samples - width) / hop + 1;
}

constexpr Index margin_of(Index width, Framing framing) {
  return framing == Framing::centered ? width / 2 : 0;
}

template <class T>
struct Frames {
  using V = Value<T, Cpu>;
  static constexpr const char* name = "stft";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  Index width;
  Index hop;

  [[nodiscard]] V forward(const V& x) const {
    const int last = x.extents.rank - 1;
    const Extents each = extents_of(frame_count(x.extents[last], width, hop), width);
    return x.copy_of(name, {x.extents.splice(last, last + 1, each),
                            row_major(x.extents).strides.splice(last, last, extents_of(hop))});
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  void backward(Backward& pass) const {
    pass.give(0, overlapped(name, V{pass.gradient()}, hop, pass.input(0).extents.back()));
  }
};

inline void check_hop(const char* op, Index hop) {
  if (hop < 1 || hop > max_elements)
    fail<ValueError>("{}: the hop must be in [1, 2^42], not {}", op, hop);
}

template <class R>
Value<std::complex<R>, Cpu> short_spectra(const Value<R, Cpu>& x, const Value<R, Cpu>& window,
                                          Index hop, Framing framing) {
  constexpr const char* name = "stft";
  const Index width = window.extents[0];
  check_length(name, width);
  check_hop(name, hop);
  const Index margin = margin_of(width, framing);
  const auto frames = run(Frames<R>{width, hop},
                          extended(name, x, x.extents.rank - 1, margin, margin, PadMode::reflect));
  const ErasedOperand<R> spare{{.array = &frames, .expendable = true}};
  return transformed<std::complex<R>>(
      name, apply_erased<formula::Multiply, R, Cpu>(name, spare, erase(window)), width,
      width / 2 + 1, false);
}

/// The samples that `frames` cover, without the margins.
constexpr Index covered_samples(Index frames, Index width, Index hop, Framing framing) {
  return frames == 0 ? 0 : (frames - 1) * hop + width - 2 * margin_of(width, framing);
}

/// Griffin and Lim's least squares (1984).
template <class R>
Value<R, Cpu> from_short_spectra(const Value<std::complex<R>, Cpu>& spectra,
                                 const Value<R, Cpu>& window, Index hop, Framing framing,
                                 std::optional<Index> length) {
  using namespace formula;
  constexpr const char* name = "istft";
  const Index width = window.extents[0];
  const int axis = spectra.extents.rank - 2;
  const Index frames = spectra.extents[axis];
  check_hop(name, hop);
  if (spectra.extents.back() != width / 2 + 1) {
    fail<ShapeError>("{}: a window of {} has {} bins, not those of {}", name, width, width / 2 + 1,
                     Sizes{spectra.extents});
  }
  checked_count(name, extents_of(frames, hop));
  const Index wanted = checked_count(
      name, extents_of(length.value_or(covered_samples(frames, width, hop, framing))));
  const Index margin = margin_of(width, framing);
  const Index samples =
      std::max(covered_samples(frames, width, hop, Framing::inside), margin + wanted);
  const auto total = overlapped(
      name, mapped<Multiply>(name, from_half_spectrum(name, spectra, width), window), hop, samples);
  const auto weights = overlapped(
      name, stretched(mapped<Square>(name, window), extents_of(frames, width)), hop, samples);
  const auto share = [](auto sum, auto weight, auto largest) {
    return select(weight <= number(1e-11) * largest, zero, sum / weight);
  };
  return sliced(name,
                map_values<R, Cpu>(name, share, total, weights, fold<Maximum>(weights, 1, 0, {})),
                axis, margin, wanted);
}

template <class S, class Width, Index Hop, Framing Kind>
inline constexpr Extents spectra_codes = [] {
  const Index samples = codes<S>.back();
  const Index width = codes<Width>[0];
  const Framing framing = Kind;  // NOLINT(*-c-style-cast): clang-tidy sees one in the argument
  const bool is_known = is_static_code(samples) && is_static_code(width) && is_static_code(Hop);
  const Index frames =
      is_known ? frame_count(samples + 2 * margin_of(width, framing), width, Hop) : dynamic_code;
  return codes<S>.splice(S::rank - 1, S::rank, extents_of(frames, halved_code(width)));
}();

template <class S, class Width, Index Hop, Framing Kind>
inline constexpr Extents signal_codes = [] {
  const Index frames = codes<S>[S::rank - 2];
  const Index width = codes<Width>[0];
  const Framing framing = Kind;  // NOLINT(*-c-style-cast): clang-tidy sees one in the argument
  const bool is_known = is_static_code(frames) && is_static_code(width) && is_static_code(Hop);
  return codes<S>.splice(
      S::rank - 2, S::rank,
      extents_of(is_known ? covered_samples(frames, width, Hop, framing) : dynamic_code));
}();

template <class S, class Width>
inline constexpr bool has_bins_of =
    S::rank >= 2 && can_match(codes<S>.back(), halved_code(codes<Width>[0]));

}  // namespace detail

/// The last dimension of `S` is `Width / 2 + 1`, and another comes before it.
template <class S, auto Width>
concept BinsAgreeWithWindow = detail::has_bins_of<S, Shape<Width>>;

/// [..., samples] -> [..., frames, Width / 2 + 1]: the `rfft` of each frame, times the window.
template <OneOf<FloatTypes> T, class S, class Device, class U, auto Width>
  requires DeviceHasFourierTransforms<Device> && SameDtype<T, U> && RankAtLeast<S, 1> &&
           RankWithinLimit<S::rank + 1>
auto stft(const Tensor<T, S, Device>& x, const Tensor<U, Shape<Width>, Device>& window,
          IndexType auto hop, Framing framing = Framing::inside) {
  using namespace detail;
  return Access::tensor<Decode<spectra_codes<S, Shape<Width>, dynamic_code, Framing::inside>, S>>(
      short_spectra(cast_value<Real<T>>(Access::value(x)),
                    cast_value<Real<T>>(Access::value(window)), to_index(hop), framing));
}

/// The same, but static lengths give a static number of frames.
template <Index Hop, Framing Kind = Framing::inside, OneOf<FloatTypes> T, class S, class Device,
          class U, auto Width>
  requires DeviceHasFourierTransforms<Device> && SameDtype<T, U> && RankAtLeast<S, 1> &&
           RankWithinLimit<S::rank + 1> && (Hop >= 1)
auto stft(const Tensor<T, S, Device>& x, const Tensor<U, Shape<Width>, Device>& window) {
  using namespace detail;
  const auto spectra = tfdsl::stft(x, window, Hop, Kind);
  return Access::tensor<Decode<spectra_codes<S, Shape<Width>, Hop, Kind>, S>>(
      Access::value(spectra));
}

/// The signal whose `stft` is nearest to `spectra`, cut or padded to `length` if that is given. A
/// sample that every window leaves out is 0.
template <OneOf<ComplexTypes> T, class S, class Device, class U, auto Width>
  requires DeviceHasFourierTransforms<Device> && SameDtype<detail::Real<T>, U> &&
           BinsAgreeWithWindow<S, Width>
auto istft(const Tensor<T, S, Device>& spectra, const Tensor<U, Shape<Width>, Device>& window,
           IndexType auto hop, Framing framing = Framing::inside,
           std::optional<Index> length = {}) {
  using namespace detail;
  return Access::tensor<Splice<S, S::rank - 2, S::rank, Shape<dynamic>>>(from_short_spectra(
      Access::value(spectra), Access::value(window), to_index(hop), framing, length));
}

template <Index Hop, Framing Kind = Framing::inside, OneOf<ComplexTypes> T, class S, class Device,
          class U, auto Width>
  requires DeviceHasFourierTransforms<Device> && SameDtype<detail::Real<T>, U> &&
           BinsAgreeWithWindow<S, Width> && (Hop >= 1)
auto istft(const Tensor<T, S, Device>& spectra, const Tensor<U, Shape<Width>, Device>& window) {
  using namespace detail;
  return Access::tensor<Decode<signal_codes<S, Shape<Width>, Hop, Kind>, S>>(
      from_short_spectra(Access::value(spectra), Access::value(window), Hop, Kind, {}));
}

}  // namespace tfdsl
