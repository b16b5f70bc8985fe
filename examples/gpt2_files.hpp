#pragma once

// A GPT-2 in the files that Hugging Face publishes.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/io/text.hpp>

#include "gpt.hpp"

namespace gpt {

/// `read(json)`, with the file's name in any error.
inline auto read_json(const std::filesystem::path& path, const auto& read) {
  const std::string text = io::load_text(path, {.limits = {.max_bytes = 64 << 20}});
  try {
    return read(nlohmann::json::parse(text.data(), text.data() + text.size()));
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), error.what()));
  }
}

inline Sizes read_sizes(const std::filesystem::path& path) {
  return read_json(path, [&](const nlohmann::json& config) {
    if (config.value("activation_function", "gelu_new") != "gelu_new" ||
        config.value("layer_norm_epsilon", 1e-5) != 1e-5) {
      throw std::runtime_error(
          fmt::format("{}: its activation or its epsilon is not GPT-2's", path.string()));
    }
    const auto size = [&](const char* name, Index most) {
      const Index value = config.at(name);
      if (value >= 1 && value <= most) return value;
      throw std::runtime_error(
          fmt::format("{}: {} must be in [1, {}], not {}", path.string(), name, most, value));
    };
    return Sizes{size("vocab_size", 1 << 18), size("n_positions", 1 << 15), size("n_embd", 2048),
                 size("n_head", 256), size("n_layer", 48)};
  });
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
