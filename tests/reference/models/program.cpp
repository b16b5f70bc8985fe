// The examples' models, for the tests beside this file: `run_model CASE FOLDER INPUTS OUTPUTS`.

#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <map>
#include <string>
#include <tfdsl/io/peft.hpp>
#include <vector>

#include "models/bert.hpp"
#include "models/llama_gguf.hpp"
#include "models/whisper_writer.hpp"

using namespace hub;

namespace {

using Path = std::filesystem::path;

Tokens<> some_steps(const Tokens<>& ids, Index first, Index count) {
  return with_dim<1, steps>(slice<1>(ids, first, count));
}

/// The logits of `next`, for one token after another.
auto one_at_a_time(const auto& model, const Tokens<>& ids, auto& memory) {
  std::vector each{model.next(some_steps(ids, 0, 1), memory)};
  for (Index i = 1; i < ids.dim(1); ++i) each.push_back(model.next(some_steps(ids, i, 1), memory));
  return stack<1>(each);
}

io::NamedTensors llama_case(const Path& folder, const io::NamedTensors& given) {
  const auto ids = given.at("ids").as<Tokens<>>();
  // [language-llama]
  const auto model = llama::load_llama(folder);
  auto memory = model.memory(16);        // A cache for each layer, which grows when it is full.
  std::vector<hub::Tokens<>> text{ids};  // Each is [batch, steps].
  for (int i = 0; i < 32; ++i) {
    const auto likeliest = sample_tokens(model.next(text.back(), memory), {.temperature = 0});
    text.push_back(with_dim<1, hub::steps>(expand_dims<1>(cast<std::int32_t>(likeliest))));
  }
  // [/language-llama]
  text.erase(text.begin());
  memory = model.memory(0);
  return {{"logits", model(ids)},
          {"cached", one_at_a_time(model, ids, memory)},
          {"greedy", concat<1>(text)}};
}

/// Trains the adapter in the folder "adapter", on one batch a step, and saves it as "trained".
io::NamedTensors lora_case(const Path& folder, const io::NamedTensors& given) {
  const io::PeftOptions options{.rename = llama::their_names(), .task = "CAUSAL_LM"};
  auto model = io::load_peft("adapter", llama::load_llama(folder), options);
  optim::Adam<float> adam{{.epsilon_placement = optim::EpsilonPlacement::pytorch}};
  const auto batches = given.at("ids").as<Tensor<std::int32_t, Shape<dynamic, batch, steps>>>();
  const Index length = batches.dim(2) - 1;
  std::vector<float> losses;
  for (const Tokens<>& ids : unstack(batches)) {
    const auto loss = [&](const nn::Lora<llama::Llama<>>& m) {
      return cross_entropy(m(some_steps(ids, 0, length)), some_steps(ids, 1, length));
    };
    losses.push_back(minimize_with(adam, loss, model).item());
  }
  io::save_peft("trained", model, options);
  const auto again = io::load_peft("trained", *model.base, options);
  return {{"losses", constant<float, Shape<dynamic>>(losses)},
          {"merged", again.merged()(batches[0])}};
}

/// Loads the adapter in the folder "adapter", and saves it as "again".
io::NamedTensors bert_lora_case(const Path& folder, const io::NamedTensors& given) {
  const io::PeftOptions options{.rename = bert::their_names(), .parts = bert::their_parts()};
  const auto model = io::load_peft("adapter", bert::load_bert(folder), options);
  io::save_peft("again", model, options);
  const auto ids = given.at("ids").as<Tokens<>>();
  return {{"states", model(ids, zeros_like(ids), ids >= 0)}};
}

io::NamedTensors bert_case(const Path& folder, const io::NamedTensors& given) {
  const auto model = bert::load_bert(folder);
  const auto tokens = [&](const char* name) { return given.at(name).as<Tokens<>>(); };
  const auto mask = tokens("mask") > 0;
  return {{"states", model(tokens("ids"), tokens("type_ids"), mask)},
          {"embeddings", model.embed(tokens("ids"), mask)}};
}

io::NamedTensors bert_int8_case(const Path& folder, const io::NamedTensors& given) {
  const auto tokens = [&](const char* name) { return given.at(name).as<Tokens<>>(); };
  return {{"embeddings", bert::load_bert(folder, "int8").embed(tokens("ids"), tokens("mask") > 0)}};
}

/// The loss of each sequence.
io::NamedTensors gguf_case(const Path& file, const io::NamedTensors& given) {
  const auto model = llama::load_gguf(file);
  const auto all = given.at("ids").as<Tokens<>>();
  std::vector<float> losses;
  for (Index i = 0; i < all.dim(0); ++i) {
    const auto ids = with_dim<0, batch>(slice<0>(all, i, 1));
    const Index length = ids.dim(1) - 1;
    losses.push_back(
        cross_entropy(model(some_steps(ids, 0, length)), some_steps(ids, 1, length)).item());
  }
  return {{"losses", constant<float, Shape<dynamic>>(losses)}};
}

io::NamedTensors matrix_case(const Path& file, const io::NamedTensors& /*given*/) {
  return {{"value", load_matrix(file, "value")}};
}

io::NamedTensors whisper_case(const Path& folder, const io::NamedTensors& given) {
  const auto model = whisper::load_whisper(folder);
  const auto wave = given.at("wave").as<whisper::Wave>();
  auto memory = model.decoder.memory(model.encoder(model.encoder.spectrogram(wave)));
  whisper::Writer writer(model, Config(folder / "generation_config.json"), {}, "transcribe");
  return {{"logits", one_at_a_time(model.decoder, given.at("ids").as<Tokens<>>(), memory)},
          {"greedy", one_sequence(writer.write(wave))}};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const std::map<std::string, decltype(&llama_case)> cases{
      {"llama", llama_case},         {"lora", lora_case},           {"bert", bert_case},
      {"bert_lora", bert_lora_case}, {"bert_int8", bert_int8_case}, {"gguf", gguf_case},
      {"matrix", matrix_case},       {"whisper", whisper_case}};
  io::save(words.at(4),
           cases.at(words.at(1))(words.at(2), io::load_safetensors(words.at(3)).tensors));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
