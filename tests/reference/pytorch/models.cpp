#include <cstdint>
#include <string>
#include <vector>

#include "cases.hpp"
#include "gpt2_tokenizer.hpp"
#include "models/resnet.hpp"

namespace {

io::NamedTensors resnet_logits(const io::NamedTensors& given) {
  const auto model = resnet::load_resnet18("published/model.safetensors");
  return {{"logits", model(given.at("images").as<resnet::Images>(), Mode::evaluation)}};
}

io::NamedTensors gpt2_logits(const io::NamedTensors& given) {
  const gpt::Gpt model = gpt::load_gpt2("published");
  const auto ids = given.at("ids").as<gpt::Tokens>();
  gpt::Gpt::Memory memory;
  std::vector<Floats<gpt::batch, gpt::vocabulary>> each;
  each.reserve(static_cast<std::size_t>(ids.dim(1)));
  for (Index i = 0; i < ids.dim(1); ++i)
    each.push_back(model.next(with_dim<1, gpt::steps>(slice<1>(ids, i, 1)), memory));
  return {{"logits", model(ids, Mode::evaluation)}, {"cached", stack<1>(each)}};
}

io::NamedTensors tokens(const io::NamedTensors& given) {
  const auto tokenizer = gpt::load_tokenizer("published");
  io::NamedTensors results;
  for (const auto& [name, text] : given) {
    const auto ids =
        tokenizer.encode(text.as<Tensor<std::string, Shape<>>>().item(), {.allow_special = true});
    const std::string back = tokenizer.decode(ids, {.skip_special = false});
    results.insert(
        {{name, gpt::one_sequence({ids.begin(), ids.end()})}, {name + " decoded", scalar(back)}});
  }
  return results;
}

io::NamedTensors adam_losses(const io::NamedTensors& given) {
  gpt::Gpt model = gpt::load_gpt2(".");
  optim::Adam<float> adam{{.epsilon_placement = optim::EpsilonPlacement::pytorch}};
  adam.sparse_updates = false;
  std::vector<float> losses;
  for (const auto& ids :
       unstack(given.at("ids").as<Tensor<std::int64_t, Shape<dynamic, gpt::batch, dynamic>>>())) {
    const auto from = [&](Index first) {
      return with_dim<1, gpt::steps>(slice<1>(ids, first, ids.dim(1) - 1));
    };
    const auto loss = [&](const gpt::Gpt& m) {
      return cross_entropy(m(from(0), Mode::training), from(1));
    };
    losses.push_back(minimize_with(adam, loss, model).item());
  }
  return {{"losses", constant<float, Shape<dynamic>>(losses)}};
}

io::NamedTensors pixels(const io::NamedTensors& /*given*/) {
  return {{"rgb", io::load_image("image")}, {"grey", io::load_image<1>("image")}};
}

}  // namespace

Cases model_cases() {
  return {{"resnet18", resnet_logits},
          {"gpt2", gpt2_logits},
          {"tokens", tokens},
          {"adam", adam_losses},
          {"image", pixels}};
}
