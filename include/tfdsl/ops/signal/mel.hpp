#pragma once

// Triangular filters that are evenly spaced in pitch.

#include <algorithm>
#include <cmath>
#include <optional>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/extra_creation.hpp"
#include "tfdsl/ops/signal/fft.hpp"

namespace tfdsl {

/// The formula that converts a frequency in Hz to a pitch in mels.
enum class MelScale {
  /// Linear up to 1 kHz, and then logarithmic: librosa's default, and Whisper's.
  slaney,
  /// `2595 log10(1 + f / 700)`: torchaudio's default.
  htk,
};

/// The settings of `mel_filters`. Only `sample_rate` is required.
struct MelOptions {
  /// The sample rate of the signal, in Hz. Unless it is positive, `mel_filters` throws
  /// `ValueError`.
  double sample_rate = 0;
  /// The lower edge of the first filter, in Hz.
  double low = 0;
  /// The upper edge of the last filter, in Hz. The default, and the limit, is half the sample rate.
  std::optional<double> high = std::nullopt;
  /// The scale on which the filters are evenly spaced.
  MelScale scale = MelScale::slaney;
  /// Whether each filter has an area of 1, and not a peak of 1. If it is left out, as is usual for
  /// the scale: true for Slaney's.
  std::optional<bool> unit_area = std::nullopt;
};

namespace detail {

/// Slaney's pitch at 1 kHz, and the steps of it in which a frequency grows by 6.4 times from there.
inline constexpr double slaney_knee = 15;
inline constexpr double slaney_steps = 27;

inline double pitch_of(double hertz, MelScale scale) {
  if (scale == MelScale::htk) return std::log1p(hertz / 700);
  const double kilohertz = hertz / 1000;
  return kilohertz < 1 ? slaney_knee * kilohertz
                       : slaney_knee + slaney_steps * std::log(kilohertz) / std::log(6.4);
}

inline double hertz_of(double pitch, MelScale scale) {
  if (scale == MelScale::htk) return 700 * std::expm1(pitch);
  return 1000 * (pitch < slaney_knee ? pitch / slaney_knee
                                     : std::pow(6.4, (pitch - slaney_knee) / slaney_steps));
}

template <class T, class Device>
Value<T, Device> mel_matrix(const MelOptions& options, Index length, Index bands) {
  constexpr const char* name = "mel_filters";
  check_length(name, length);
  check_positive(name, "number of bands", bands);
  const double nyquist = options.sample_rate / 2;
  const double high = options.high.value_or(nyquist);
  if (!holds_finite(nyquist) || nyquist <= 0) {
    fail<ValueError>("{}: the sample rate must be positive, not {}", name, options.sample_rate);
  }
  if (!is_within(options.low, 0, high) || !is_within(high, 0, nyquist) || options.low == high) {
    fail<ValueError>("{}: from {} to {} Hz is no range within [0, {}]", name, options.low, high,
                     nyquist);
  }
  const auto edges = tabulated<double, Cpu>(
      name, extents_of(checked_count(name, extents_of(bands)) + 2), [&](Index i) {
        return hertz_of(
            std::lerp(pitch_of(options.low, options.scale), pitch_of(high, options.scale),
                      static_cast<double>(i) / static_cast<double>(bands + 1)),
            options.scale);
      });
  const bool has_unit_area = options.unit_area.value_or(options.scale == MelScale::slaney);
  return tabulated<T, Device>(name, extents_of(length / 2 + 1, bands), [&](Index place) {
    const Index bin = place / bands;
    const double hertz =
        options.sample_rate * static_cast<double>(bin) / static_cast<double>(length);
    const double* const edge = edges.data() + place % bands;
    const double height =
        std::min((hertz - edge[0]) / (edge[1] - edge[0]), (edge[2] - hertz) / (edge[2] - edge[1]));
    return std::max(height, 0.0) * (has_unit_area ? 2 / (edge[2] - edge[0]) : 1);
  });
}

}  // namespace detail

/// [Length / 2 + 1, Bands], by which to multiply the magnitudes or powers of an `rfft` or `stft` of
/// that length. `sizes...` are those of the two that are named or dynamic.
template <OneOf<FloatTypes> T, auto Length, auto Bands, DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Length> && Dimension<Bands> &&
           OneSizePerRunTimeDimension<Shape<Length, Bands>, sizeof...(Sizes)>
auto mel_filters(const MelOptions& options, Sizes... sizes) {
  using namespace detail;
  using S = Shape<Length, Bands>;
  const Extents both = extents_for<S>(sizes...);
  return Access::tensor<Resized<S, 0, halved_code(codes<S>[0])>>(
      mel_matrix<T, Device>(options, both[0], both[1]));
}

}  // namespace tfdsl
