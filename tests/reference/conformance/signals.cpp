#include <tfdsl/signal.hpp>

#include "runner.hpp"

namespace conformance {

void add_signal_ops() {
  add_each<C64<2>, C128<2>>("fft", "", CpuOnly{OP(fft)});
  add<C128<2>>("ifft", "", CpuOnly{OP(ifft)});
  add_each<F32<2>, F64<2>>("rfft", "", CpuOnly{OP(rfft)});
  add<C128<2>, I64<0>>("irfft", "",
                       CpuOnly{[](auto x, auto length) { return irfft(x, length.item()); }});
  using Z = C128<3>;
  add<Z>("irfft", "", CpuOnly{OP(irfft)});
  add<Z>("fft2", "", CpuOnly{OP(fft2)});
  add<Z>("ifft2", "", CpuOnly{OP(ifft2)});
  add<Z>("irfft2", "", CpuOnly{OP(irfft2)});
  add<Z>("fftn", "", CpuOnly{OP(fftn)});
  add<Z>("ifftn", "", CpuOnly{OP(ifftn)});
  add<Z>("irfftn", "", CpuOnly{OP(irfftn)});
  add<Z>("hfft", "", CpuOnly{OP(hfft)});
  add<F64<3>>("rfft2", "", CpuOnly{OP(rfft2)});
  add<F64<3>>("rfftn", "", CpuOnly{OP(rfftn)});
  add<F64<3>>("ihfft", "", CpuOnly{OP(ihfft)});
  add<F64<3>>("fftshift", "", OP(fftshift));
  add<F64<3>>("ifftshift", "", OP(ifftshift));

  for (const Framing framing : {Framing::inside, Framing::centered}) {
    const std::string text = fmt::format(R"("centered":{})", framing == Framing::centered);
    add<F64<2>, F64<1>, I64<0>>("stft", text, CpuOnly{[=](auto x, auto window, auto hop) {
                                  return stft(x, window, hop.item(), framing);
                                }});
    add<Z, F64<1>, I64<0>>("istft", text, CpuOnly{[=](auto x, auto window, auto hop) {
                             return istft(x, window, hop.item(), framing);
                           }});
  }

  add<I64<0>>("windows", "", [](auto length) {
    using enum Symmetry;
    const Index n = length.item();
    return std::vector{hann_window<double, dynamic, periodic, Device>(n),
                       hann_window<double, dynamic, symmetric, Device>(n),
                       hamming_window<double, dynamic, periodic, Device>(n),
                       hamming_window<double, dynamic, symmetric, Device>(n),
                       blackman_window<double, dynamic, periodic, Device>(n),
                       blackman_window<double, dynamic, symmetric, Device>(n),
                       bartlett_window<double, dynamic, periodic, Device>(n),
                       bartlett_window<double, dynamic, symmetric, Device>(n)};
  });
  add<I64<0>>("frequencies", "", [](auto length) {
    return std::tuple(fftfreq<double, dynamic, Device>(0.25, length.item()),
                      rfftfreq<double, dynamic, Device>(0.25, length.item()));
  });
  add<I64<1>>("mel_filters", "", [](auto sizes) {
    const auto filters = [&](const MelOptions& options) {
      return mel_filters<double, dynamic, dynamic, Device>(options, sizes.at(0), sizes.at(1));
    };
    return std::tuple(
        filters({.sample_rate = 16000}),
        filters({.sample_rate = 16000, .low = 60, .high = 7000, .scale = MelScale::htk}));
  });
}

}  // namespace conformance
