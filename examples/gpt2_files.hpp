#pragma once

// A GPT-2 in the files that Hugging Face publishes.

#include <filesystem>
#include <stdexcept>
#include <string>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/io/json.hpp>

#include "models/gpt.hpp"

namespace gpt {

inline constexpr io::Limits json_limits{.max_bytes = 64 << 20};

inline Sizes read_sizes(const std::filesystem::path& path) {
  const io::JsonObject config = io::load_json(path, json_limits);
  if (config.get<std::string>("activation_function", "gelu_new") != "gelu_new" ||
      config.get("layer_norm_epsilon", 1e-5) != 1e-5) {
    throw std::runtime_error(
        fmt::format("{}: its activation or its epsilon is not GPT-2's", path.string()));
  }
  const auto size = [&](const char* name, Index most) {
    const auto value = config.get<Index>(name);
    if (value >= 1 && value <= most) return value;
    throw std::runtime_error(
        fmt::format("{}: {} must be in [1, {}], not {}", path.string(), name, most, value));
  };
  return {size("vocab_size", 1 << 18), size("n_positions", 1 << 15), size("n_embd", 2048),
          size("n_head", 256), size("n_layer", 48)};
}

/// From config.json and model.safetensors.
template <class Device = Cpu>
GptOn<Device> load_gpt2(const std::filesystem::path& folder) {
  GptOn<Device> model(read_sizes(folder / "config.json"));
  const io::Rename theirs{{"tokens", "transformer.wte"},
                          {"positions", "transformer.wpe"},
                          {"blocks", "transformer.h"},
                          {"norm", "transformer.ln_f"},
                          {"norm1", "ln_1"},
                          {"norm2", "ln_2"},
                          {"attention.input", "attn.c_attn"},
                          {"attention.output", "attn.c_proj"},
                          {"up", "mlp.c_fc"},
                          {"down", "mlp.c_proj"}};
  const auto path = folder / "model.safetensors";
  const auto report = io::load(path, model, {.rename = theirs, .allow_unused = true});
  for (const std::string& name : report.unused) {
    // The file may also hold each block's causal mask, and the tied output layer.
    if (name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias") ||
        name == "lm_head.weight")
      continue;
    throw std::runtime_error(
        fmt::format("{} has {:?}, but config.json has no place for it", path.string(), name));
  }
  return model;
}

}  // namespace gpt
