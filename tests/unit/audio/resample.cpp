#include <tfdsl/audio.hpp>
#include <utility>

#include "support/test.hpp"

namespace {

/// A fifth of a second, with a channel for each frequency.
audio::Sound tones(int rate, const std::vector<double>& frequencies) {
  auto samples = zeros<float, Shape<dynamic, dynamic>>(rate / 5, std::ssize(frequencies));
  samples.mutate([&](auto values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t frame = i / frequencies.size();
      const double cycles = frequencies[i % frequencies.size()] * static_cast<double>(frame) / rate;
      values[i] = static_cast<float>(std::sin(2 * std::numbers::pi * cycles));
    }
  });
  return {samples, rate};
}

/// The middle half, where the filter does not reach the ends.
std::vector<double> middle(const audio::Sound& sound) {
  const auto all = doubles(sound.samples);
  return {all.begin() + std::ssize(all) / 4, all.end() - std::ssize(all) / 4};
}

}  // namespace

TEST_CASE("resampling keeps a tone and its phase, and drops one that the new rate cannot hold") {
  for (const auto& [from, to] : {std::pair{44100, 16000}, {8000, 16000}, {22050, 48000}}) {
    const audio::Sound sound = audio::resample(tones(from, {440, 3000}), to);
    CHECK(sound.rate == to);
    check_close(middle(sound), middle(tones(to, {440, 3000})), 1e-4);
  }
  check_close(middle(audio::resample(tones(48000, {8200}), 16000)), middle(tones(16000, {0})),
              1e-4);
}

TEST_CASE("resampling rounds the length up") {
  for (const int from : {8000, 11025, 16000, 44100, 192000}) {
    for (const Index frames : {0, 1, 2, 3, 441, 1001}) {
      const audio::Sound sound{ones<float, Shape<dynamic, dynamic>>(frames, 2), from};
      CHECK(audio::resample(sound, 16000).samples.dim(0) == (frames * 16000 + from - 1) / from);
    }
  }
  CHECK_FAILS(ValueError, "the rate must be positive, not 0", audio::resample(tones(8000, {1}), 0));
  CHECK_FAILS(ValueError, "8000 and 16 differ by more than 256",
              audio::resample(tones(8000, {1}), 16));
}
