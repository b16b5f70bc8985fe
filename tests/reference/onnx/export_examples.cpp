// The models of the examples, at small sizes and with their first weights.

#include "exports.hpp"
#include "models/bert.hpp"
#include "models/gpt.hpp"
#include "models/llama.hpp"
#include "models/resnet.hpp"
#include "models/whisper.hpp"

namespace exports {
namespace {

using namespace tfdsl;

template <class Ids>
Ids ids_of(int size) {
  return random_integers<typename Ids::value_type, typename Ids::shape_type>(50, size,
                                                                             2 * size + 1);
}

}  // namespace

void write_examples(const std::filesystem::path& folder) {
  using Tokens = hub::Tokens<Cpu>;
  const resnet::ResNet18 resnet;
  write_case(
      folder / "resnet18", [&](const resnet::Images& x) { return resnet(x, Mode::evaluation); },
      [](int size) {
        return std::tuple(random_normal<float, resnet::Images::shape_type>(
            1 + size / 2, 30 + 9 * size, 33 + 7 * size));
      });

  const gpt::Gpt gpt({.vocabulary = 50, .context = 32, .width = 16, .heads = 2, .layers = 2});
  write_case(
      folder / "gpt", [&](const gpt::TokensOn<Cpu>& ids) { return gpt(ids, Mode::evaluation); },
      [](int size) { return std::tuple(ids_of<gpt::TokensOn<Cpu>>(size)); });

  const bert::Bert<> bert(
      {.vocabulary = 50, .context = 32, .width = 16, .hidden = 24, .layers = 2, .heads = 2});
  write_case(folder / "bert", bert, [](int size) {
    const auto ids = ids_of<Tokens>(size);
    return std::tuple(ids, floor_mod(ids, 2), ids > 5);
  });

  const llama::Llama<> llama({.vocabulary = 50,
                              .context = 32,
                              .width = 16,
                              .hidden = 24,
                              .layers = 2,
                              .heads = 4,
                              .key_heads = 2,
                              .head_size = 4});
  write_case(folder / "llama", llama, [](int size) { return std::tuple(ids_of<Tokens>(size)); });

  const whisper::Stack stack{.context = 32, .layers = 2, .heads = 2, .hidden = 24};
  const whisper::Whisper<> whisper(
      {.vocabulary = 50, .width = 16, .bands = 6, .encoder = stack, .decoder = stack});
  using Sound = Tensor<float, Shape<hub::batch, 64, 6>>;
  const auto transcribe = [&](const Sound& sound, const Tokens& ids) {
    const auto heard = whisper.encoder(with_shape<whisper::Spectrogram::shape_type>(sound));
    const auto& decoder = whisper.decoder;
    hub::States<Cpu> x = decoder.tokens(ids) + slice<0>(decoder.positions.weight, 0, ids.dim(1));
    for (const auto& block : decoder.blocks) x = block(x, heard, Mode::evaluation);
    return decoder.tokens.logits(decoder.norm(x));
  };
  write_case(folder / "whisper", transcribe, [](int size) {
    return std::tuple(random_normal<float, Sound::shape_type>(size), ids_of<Tokens>(size));
  });
}

}  // namespace exports
