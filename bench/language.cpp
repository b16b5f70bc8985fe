// SmolLM2-135M and all-MiniLM-L6-v2 at their sizes, with random weights. Their peers are llama.cpp
// and ONNX Runtime.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "models/bert.hpp"
#include "models/llama.hpp"
#include "timing.hpp"

using namespace hub;

namespace {

constexpr int decoded = 64;

/// A text of consecutive tokens, and the cache of what the model has read of it.
class Reader {
 public:
  void read(int count) {
    std::vector<std::int32_t> ids(static_cast<std::size_t>(count));
    std::iota(ids.begin(), ids.end(), static_cast<std::int32_t>(1000 + memory_[0].steps()));
    bench::check_finite(model_.next(one_sequence(ids), memory_).at(0, 0));
  }

  void keep(int count) {
    for (auto& cache : memory_) cache.trim(count);
  }

 private:
  llama::Llama<> model_{{.vocabulary = 49152,
                         .context = 8192,
                         .width = 576,
                         .hidden = 1536,
                         .layers = 30,
                         .heads = 9,
                         .key_heads = 3,
                         .head_size = 64,
                         .is_tied = true}};
  llama::Llama<>::Memory memory_ = model_.memory(2048);
};

bench::Task smollm_prompt(bench::Scale /*size*/) {
  const auto reader = std::make_shared<Reader>();
  const auto step = [=] {
    reader->keep(0);
    reader->read(128);
  };
  return {.step = step, .items = 128};
}

template <int Context>
bench::Task smollm_decode(bench::Scale /*size*/) {
  const auto reader = std::make_shared<Reader>();
  reader->read(Context);
  const auto step = [=] {
    reader->keep(Context);
    for (int i = 0; i < decoded; ++i) reader->read(1);
  };
  return {.step = step, .items = decoded};
}

template <int Texts, int Length>
bench::Task minilm(bench::Scale /*size*/) {
  const auto ids = random_integers<std::int32_t, Shape<batch, steps>>(30'000, Texts, Length);
  const bert::Bert<> model({.vocabulary = 30522,
                            .context = 512,
                            .width = 384,
                            .hidden = 1536,
                            .layers = 6,
                            .heads = 12});
  return {[=, type_ids = zeros_like(ids), mask = ids >= 0] {
    bench::check_finite(model(ids, type_ids, mask).at(0, 0, 0));
  }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [] {
    return std::vector<bench::Workload>{{"smollm_prompt_f32", smollm_prompt},
                                        {"smollm_decode_f32", smollm_decode<128>},
                                        {"smollm_decode_1024_f32", smollm_decode<1024>},
                                        {"minilm_1x32", minilm<1, 32>},
                                        {"minilm_8x128", minilm<8, 128>}};
  });
}
