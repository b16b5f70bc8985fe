#pragma once

// The two files of a PEFT adapter.

#include <cmath>
#include <filesystem>
#include <string>
#include <system_error>
#include <variant>

#include "tfdsl/io/checkpoint.hpp"
#include "tfdsl/io/checkpoints/peft_names.hpp"
#include "tfdsl/io/checkpoints/safetensors_file.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/json.hpp"

namespace tfdsl::detail {

TFDSL_ENTRY_POINT void save_peft_folder(const std::filesystem::path& folder, ModelView adapters,
                                        const PeftSettings& settings,
                                        const io::PeftOptions& options) {
  const auto weights = checkpoint_bytes(adapters, {.rename = peft_names(settings.modules),
                                                   .layout = io::KernelLayout::pytorch,
                                                   .limits = options.limits});
  const auto or_null = [](const std::string& text) {
    return text.empty() ? "null" : json_string(text);
  };
  std::string modules;
  for (const std::string& name : settings.modules)
    modules += (modules.empty() ? "\n    " : ",\n    ") + json_string(name);
  const std::string config = fmt::format(R"({{
  "peft_type": "LORA",
  "task_type": {},
  "base_model_name_or_path": {},
  "r": {},
  "lora_alpha": {},
  "target_modules": [{}
  ]
}}
)",
                                         or_null(options.task), or_null(options.base_model),
                                         settings.rank, settings.alpha, modules);

  std::error_code ignored;  // Opening a file in it gives the reason.
  std::filesystem::create_directories(folder, ignored);
  OutputFile weights_file("save_peft", folder / peft_weights_file);
  OutputFile config_file("save_peft", folder / peft_config_file);
  weights_file.write(weights);
  config_file.write(config);
  config_file.flush();
  weights_file.commit();
  config_file.commit();
}

/// The first setting by which an adapter would compute something else than plain LoRA, or null.
inline const char* unsupported_peft_setting(const io::JsonObject& config) {
  if (config.get<std::string>("peft_type") != "LORA") return "peft_type";
  for (const char* name : {"use_dora", "use_qalora"}) {
    if (config.get(name, false)) return name;
  }
  for (const char* name : {"rank_pattern", "alpha_pattern"}) {
    if (config.has(name) && !config.object(name).members().empty()) return name;
  }
  for (const char* name : {"layer_replication", "alora_invocation_tokens", "arrow_config"}) {
    if (config.has(name)) return name;
  }
  // The other ways to start, such as PiSSA and LoftQ, change the base model's weights.
  constexpr const char* start = "init_lora_weights";
  const auto* way =
      config.has(start) ? std::get_if<std::string>(&config.members().at(start)) : nullptr;
  return way == nullptr || *way == "gaussian" || *way == "eva" || *way == "orthogonal" ? nullptr
                                                                                       : start;
}

TFDSL_ENTRY_POINT PeftSettings read_peft_settings(const std::filesystem::path& folder,
                                                  const io::Limits& limits) {
  const auto refuse = [&](std::string_view file, const std::string& flaw) {
    fail<FormatError>("load_peft: {}: {}", path_text(folder / file), flaw);
  };
  if (std::error_code ignored; is_regular_file(folder, ignored))
    fail<FormatError>("load_peft: {} is a file; give the adapter's folder", path_text(folder));
  const io::JsonObject config = io::load_json(folder / peft_config_file, limits);
  if (const char* name = unsupported_peft_setting(config))
    refuse(peft_config_file,
           fmt::format("its {} is not that of plain LoRA, which alone is supported", name));
  PeftSettings settings{config.get<Index>("r", 8), config.get("lora_alpha", 8.0)};
  if (settings.rank < 1) refuse(peft_config_file, fmt::format("its r is {}", settings.rank));
  const SourceFile weights("load_peft", folder / peft_weights_file);
  const TensorTable table = read_safetensors_header(weights, limits);
  for (const auto& [name, tensor] : table.tensors) {
    if (!name.starts_with(peft_prefix) || !name.ends_with(peft_down)) continue;
    if (tensor.extents.rank != 2 || tensor.extents[0] != settings.rank) {
      refuse(peft_weights_file, fmt::format("{:?} is no matrix of {} rows, as r in {} says",
                                            excerpt(name), settings.rank, peft_config_file));
    }
    const std::string module = name.substr(0, name.size() - peft_down.size());
    settings.modules.push_back(module.substr(std::min(peft_prefix.size(), module.size())));
  }
  if (settings.modules.empty()) refuse(peft_weights_file, "it holds no LoRA adapter");
  // Rank-stabilised LoRA scales by alpha over the root of the rank.
  if (config.get("use_rslora", false))
    settings.alpha *= std::sqrt(static_cast<double>(settings.rank));
  return settings;
}

}  // namespace tfdsl::detail
