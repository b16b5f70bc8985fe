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
  explicit Reader(std::string_view weights) : model_(packed_as(weights, llama::Llama<>(sizes))) {}

  void read(int count) {
    std::vector<std::int32_t> ids(static_cast<std::size_t>(count));
    std::iota(ids.begin(), ids.end(), static_cast<std::int32_t>(1000 + memory_[0].steps()));
    bench::check_finite(model_.next(one_sequence(ids), memory_).at(0, 0));
  }

  void keep(int count) {
    for (auto& cache : memory_) cache.trim(count);
  }

 private:
  static constexpr llama::Sizes sizes{.vocabulary = 49152,
                                      .context = 8192,
                                      .width = 576,
                                      .hidden = 1536,
                                      .layers = 30,
                                      .heads = 9,
                                      .key_heads = 3,
                                      .head_size = 64,
                                      .is_tied = true};

  llama::Llama<> model_;
  llama::Llama<>::Memory memory_ = model_.memory(2048);
};

bench::Task smollm_prompt(std::string_view weights) {
  const auto reader = std::make_shared<Reader>(weights);
  const auto step = [=] {
    reader->keep(0);
    reader->read(128);
  };
  return {.step = step, .items = 128};
}

template <int Context>
bench::Task smollm_decode(std::string_view weights) {
  const auto reader = std::make_shared<Reader>(weights);
  reader->read(Context);
  const auto step = [=] {
    reader->keep(Context);
    for (int i = 0; i < decoded; ++i) reader->read(1);
  };
  return {.step = step, .items = decoded};
}

template <int Texts, int Length>
bench::Task minilm(std::string_view weights) {
  const auto ids = random_integers<std::int32_t, Shape<batch, steps>>(30'000, Texts, Length);
  const auto model = packed_as<"positions", "segments">(weights, bert::Bert<>({.vocabulary = 30522,
                                                                               .context = 512,
                                                                               .width = 384,
                                                                               .hidden = 1536,
                                                                               .layers = 6,
                                                                               .heads = 12}));
  return {[=, type_ids = zeros_like(ids), mask = ids >= 0] {
    bench::check_finite(model(ids, type_ids, mask).at(0, 0, 0));
  }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [] {
    const auto with = [](const char* weights, auto make) {
      return [=](bench::Scale /*size*/) { return make(weights); };
    };
    return std::vector<bench::Workload>{
        {"smollm_prompt_f32", with("float32", smollm_prompt)},
        {"smollm_prompt_bf16", with("bfloat16", smollm_prompt)},
        {"smollm_prompt_q8_0", with("q8_0", smollm_prompt)},
        {"smollm_prompt_q4_0", with("q4_0", smollm_prompt)},
        {"smollm_decode_f32", with("float32", smollm_decode<128>)},
        {"smollm_decode_bf16", with("bfloat16", smollm_decode<128>)},
        {"smollm_decode_q8_0", with("q8_0", smollm_decode<128>)},
        {"smollm_decode_q4_0", with("q4_0", smollm_decode<128>)},
        {"smollm_decode_1024_f32", with("float32", smollm_decode<1024>)},
        {"minilm_1x32", with("float32", minilm<1, 32>)},
        {"minilm_8x128", with("float32", minilm<8, 128>)},
        {"minilm_1x32_int8", with("int8", minilm<1, 32>)},
        {"minilm_8x128_int8", with("int8", minilm<8, 128>)}};
  });
}
