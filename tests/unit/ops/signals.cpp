#include <tfdsl/signal.hpp>

#include "support/test.hpp"

TEST_CASE("static lengths give static spectra") {
  const auto x = ones<float, Shape<batch, 100>>(2);
  using Complex = std::complex<float>;
  CHECK(has_type<Tensor<Complex, Shape<batch, 100>>>(fft(x)));
  CHECK(has_type<Tensor<Complex, Shape<batch, 51>>>(rfft(x)));
  CHECK(has_type<Floats<batch, 100>>(irfft(rfft(x))));
  CHECK(has_type<Floats<batch, 101>>(irfft<101>(rfft(x))));
  const auto window = hann_window<float, 16>();
  CHECK(has_type<Tensor<Complex, Shape<batch, 22, 9>>>(stft<4>(x, window)));
  CHECK(has_type<Floats<batch, 100>>(
      istft<4, Framing::centered>(stft<4, Framing::centered>(x, window), window)));
  CHECK(has_type<Floats<9, 4>>(mel_filters<float, 16, 4>({.sample_rate = 8000})));
}

TEST_CASE("a tone of any length lands in its own bin") {
  // The large prime would take hours if the work grew with the square of the length.
  for (const Index length : {7, 360, 1001, 2048, 2 * 1009, 200'003}) {
    INFO(length);
    const auto turns = cast<double>(floor_mod(3 * range<Index>(0, length), length)) / length;
    const auto tone = complex(cos(2 * std::numbers::pi * turns), sin(2 * std::numbers::pi * turns));
    const auto spectrum = fft(tone);
    const auto wanted = cast<std::complex<double>>(one_hot<double, dynamic>(scalar(3), length));
    CHECK(reduce_max(abs(spectrum / length - wanted)).item() < 1e-14);
    CHECK(reduce_max(abs(ifft(spectrum) - tone)).item() < 1e-13);
  }
}

TEST_CASE("the spectrum of a row depends on neither its neighbours nor the threads") {
  const auto x = random_normal<float, Shape<37, 600>>(Generator(1));
  const auto all = abs(rfft(x));
  check_close(abs(rfft(x[36])), doubles(all[36]), 1e-5);
  const Threads one(1);
  CHECK(abs(rfft(x)).to_vector() == all.to_vector());
}

TEST_CASE("istft undoes stft, and bad settings are named") {
  const auto x = random_normal<double, Shape<dynamic>>(Generator(2), 1001);
  const auto window = hann_window<double, 64>();
  const auto spectra = stft(x, window, 16, Framing::centered);
  check_close(istft(spectra, window, 16, Framing::centered, 1001), doubles(x), 1e-12);
  CHECK(stft(slice<0>(x, 0, 63), window, 16).dim(0) == 0);
  CHECK_FAILS(ValueError, "stft: the hop must be in [1, 2^42], not 0", stft(x, window, 0));
  CHECK_FAILS(ShapeError, "a window of 32 has 17 bins",
              istft(spectra, hann_window<double, dynamic>(32), 16));
  CHECK_FAILS(ShapeError, "fft: the length of a transform", fft(Floats<dynamic>()));
  CHECK_FAILS(ValueError, "the sample rate must be positive", mel_filters<float, 16, 4>({}));
  CHECK_FAILS(ValueError, "from 0 to 5000 Hz is no range",
              mel_filters<float, 16, 4>({.sample_rate = 8000, .high = 5000}));
}
