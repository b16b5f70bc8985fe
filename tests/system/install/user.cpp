// A user's program: it succeeds if a static model learns, on a platform with macros like these.

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
// NOLINTEND(readability-identifier-naming)

#ifdef WITH_IO
#include <tfdsl/debug.hpp>
#include <tfdsl/io.hpp>
#endif
#ifdef WITH_TEXT
#include <tfdsl/text.hpp>
#endif
#ifdef WITH_AUDIO
#include <tfdsl/audio.hpp>
#endif
#ifdef WITH_CUDA
#include <tfdsl/cuda.hpp>
#endif
#ifdef WITH_MPI
#include <tfdsl/mpi.hpp>
#endif
#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization)
nn::Dense<float, 9, 5> layer;
optim::Adam<float> adam{{.learning_rate = 0.05F}};
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace

int main() {
  fmt::print("{}\n", build_info());
  const auto x = random_normal<float, Shape<50, 9>>();
  const auto y = nn::Dense<float, 9, 5>()(x) + 1;
  const auto loss = [&](const auto& m) { return mean_squared_error(m(x), y); };
#ifdef WITH_MPI
  const mpi::Communicator world;
  mpi::DataParallel minimizer(world, adam, layer);
#else
  auto& minimizer = adam;
#endif
  for (int step = 0; step < max(300, min(1, 2)); ++step) minimize_with(minimizer, loss, layer);

#ifdef WITH_CUDA
  if (build_info().cuda.empty()) return 1;
  if (cuda::device_count() > 0 && to<Cuda>(x).to_vector() != x.to_vector()) return 1;
#endif
#ifdef WITH_IO
  io::save_npz("bias.npz", {{"bias", layer.bias}});
  if (io::load_npz("bias.npz").at("bias").size() != 5) return 1;
#endif
#ifdef WITH_TEXT
  const text::Tokenizer tokenizer(io::Source::from_memory(R"({"normalizer": {"type": "Lowercase"},
      "pre_tokenizer": {"type": "Whitespace"}, "model": {"vocab": {"é": 0}, "merges": []}})"));
  if (tokenizer.encode_batch({"É é"}).ids.dim(1) != 2) return 1;
#endif
#ifdef WITH_AUDIO
  audio::save("silence.flac", {zeros<float, Shape<dynamic, dynamic>>(80, 2), 8000});
  if (audio::load_mono("silence.flac", 16000).size() != 160) return 1;
#endif
  fmt::print("loss: {}\n", loss(layer));
  return loss(layer).item() < 1e-6F ? 0 : 1;
}
