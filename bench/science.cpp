// The workloads that are no network. Their peer is JAX.

#include <tfdsl/signal.hpp>
#include <vector>

#include "timing.hpp"

using namespace tfdsl;

namespace {

/// The magnitudes of the spectra of ten seconds at 44.1 kHz.
bench::Task stft_10s(bench::Scale scale) {
  return {[wave = random_normal<float, Shape<dynamic>>(scale.batch(441'000)),
           window = hann_window<float, dynamic>(scale(2048)),
           hop = scale(512)] { bench::check_finite(abs(stft(wave, window, hop)).at(0, 0)); }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv,
                    [] { return std::vector<bench::Workload>{{"stft_10s", stft_10s}}; });
}
