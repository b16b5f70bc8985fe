// A user's program: it succeeds if a layer learns and zlib is linked.

#include <tfdsl/io.hpp>
#include <tfdsl/tfdsl.hpp>

#ifdef WITH_CUDA
#include <tfdsl/cuda.hpp>
#endif

// NOLINTNEXTLINE(bugprone-exception-escape)
int main() {
  using namespace tfdsl;
  const auto x = random_normal<float, Shape<50, 9>>();
  const auto y = nn::Dense<float, 9, 5>()(x) + 1;
  nn::Dense<float, 9, 5> layer;
  optim::Adam<float> adam{{.learning_rate = 0.05F}};
  const auto loss = [&](const auto& m) { return mean_squared_error(m(x), y); };
  for (int step = 0; step < 300; ++step) minimize_with(adam, loss, layer);

#ifdef WITH_CUDA
  if (cuda::device_count() > 0 && to<Cuda>(x).to_vector() != x.to_vector()) return 1;
#endif

  try {
    io::load_idx("missing");
  } catch (const FormatError&) {
    return loss(layer).item() < 1e-6F ? 0 : 1;
  }
  return 1;
}
