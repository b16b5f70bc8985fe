#pragma once

// What PEFT calls the parts of an adapter.

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/checkpoints/options.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/rename.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl {
namespace io {

/// Options of `save_peft` and `load_peft`, which map the model's layers to PyTorch's modules.
struct PeftOptions {
  /// The same `Rename` with which the base model loads PyTorch's weights.
  Rename rename = {};
  /// For saving: PEFT's `task_type`, such as "CAUSAL_LM".
  std::string task = {};
  /// For saving: the name or path of the base model, which is PEFT's `base_model_name_or_path`.
  std::string base_model = {};
  /// An adapter that exceeds these is refused, both in saving and in loading.
  Limits limits = {};
  /// Layers that the model has joined, and PyTorch has apart and equally wide.
  std::vector<JoinedParts> parts = {};
};

}  // namespace io

namespace detail {

inline constexpr std::string_view peft_config_file = "adapter_config.json";
inline constexpr std::string_view peft_weights_file = "adapter_model.safetensors";
inline constexpr std::string_view peft_prefix = "base_model.model.";
inline constexpr std::string_view peft_down = ".lora_A.weight";
inline constexpr std::string_view peft_up = ".lora_B.weight";

struct PeftSettings {
  Index rank;
  double alpha;
  /// PyTorch's names of the adapted layers.
  std::vector<std::string> modules = {};
};

/// A `Rename` is written for the paths of tensors.
inline std::string peft_module(const io::Rename& rename, std::string_view layer) {
  const std::string weight = rename(std::string(layer) + ".weight");
  return weight.substr(0, weight.rfind('.'));
}

/// For the paths within a vector of adapters, such as "3.down".
inline io::Rename peft_names(std::vector<std::string> modules) {
  return [modules = std::move(modules)](const std::string& path) {
    return std::string(peft_prefix)
        .append(modules.at(std::stoul(path)))
        .append(path.ends_with("down") ? peft_down : peft_up);
  };
}

}  // namespace detail
}  // namespace tfdsl
