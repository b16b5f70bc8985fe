#pragma once

// LoRA adapters in the folder that Hugging Face's PEFT saves and loads. <tfdsl/io.hpp> leaves it
// out.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/io/checkpoint.hpp"
#include "tfdsl/io/checkpoints/peft_parts.hpp"
#include "tfdsl/nn/lora.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
void save_peft_folder(const std::filesystem::path& folder, ModelView adapters,
                      const PeftSettings& settings, const io::PeftOptions& options);
PeftSettings read_peft_settings(const std::filesystem::path& folder, const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/checkpoints/peft_folder.hpp"
#endif

namespace tfdsl::io {

/// Writes adapter_config.json and adapter_model.safetensors, and makes the folder if need be.
/// Neither file is replaced until both are written.
template <Adaptable M>
void save_peft(const std::filesystem::path& folder, const nn::Lora<M>& lora,
               const PeftOptions& options = {}) {
  using namespace detail;
  PeftSettings settings{lora.rank(), lora.alpha()};
  decltype(lora.adapters) adapters;
  for (std::size_t i = 0; const auto& whole : lora.adapters) {
    for (const PeftPart& part :
         peft_parts("save_peft", options, lora.layer(i++), whole.up.dim(1))) {
      settings.modules.push_back(part.module);
      adapters.push_back(part_of(whole, part));
    }
  }
  save_peft_folder(folder, ModelView::of(adapters), settings, options);
}

/// `base` with the adapters of such a folder. It throws `FormatError` for one of another model, and
/// for a kind other than plain or rank-stabilised LoRA.
template <Adaptable M>
[[nodiscard]] nn::Lora<M> load_peft(const std::filesystem::path& folder, M base,
                                    const PeftOptions& options = {}) {
  using namespace detail;
  using Adapter = typename nn::Lora<M>::Adapter;
  using Matrix = decltype(Adapter::down);
  const PeftSettings stored = read_peft_settings(folder, options.limits);
  std::vector<PeftPart> parts;
  std::vector<std::string> modules;
  std::vector<Adapter> adapters;
  for (const DenseWeight& weight :
       dense_weights(ModelView::of(base), data_type<typename Matrix::value_type>)) {
    for (const PeftPart& part :
         peft_parts("load_peft", options, std::string(weight.layer()), weight.extents[1])) {
      if (std::ranges::count(stored.modules, part.module) == 0) continue;
      parts.push_back(part);
      modules.push_back(part.module);
      adapters.push_back(
          {filled_field<Matrix>("load_peft", weight.extents.with(1, stored.rank), 0),
           filled_field<Matrix>("load_peft", extents_of(stored.rank, part.width), 0)});
    }
  }
  for (const std::string& module : stored.modules) {
    if (std::ranges::count(modules, module) > 0) continue;
    fail<FormatError>(
        "load_peft: {}: it adapts {:?}, and no dense layer of the model has that name; check "
        ".rename and .parts",
        detail::path_text(folder), excerpt(module));
  }
  // Beside the adapter of an output layer, PEFT saves a copy of that layer's frozen weight.
  load(folder / peft_weights_file, adapters,
       {.rename = peft_names(modules),
        .layout = KernelLayout::pytorch,
        .cast_dtypes = true,
        .limits = options.limits,
        .ignore = {"base_layer"}});

  std::map<std::string, Adapter> joined;
  nn::LoraOptions wanted{.rank = stored.rank};
  for (std::size_t i = 0; const PeftPart& part : parts) {
    add_part(joined[part.layer], adapters[i++], part);
    wanted.targets.push_back(part.layer);
    wanted.rank = std::max(wanted.rank, joined[part.layer].up.dim(0));
  }
  wanted.alpha =
      stored.alpha * (static_cast<double>(wanted.rank) / static_cast<double>(stored.rank));
  nn::Lora<M> lora(Generator(0), std::move(base), wanted);
  for (std::size_t i = 0; Adapter& adapter : lora.adapters) {
    const auto found = joined.find(lora.layer(i++));
    if (found != joined.end()) adapter = with_rank(found->second, wanted.rank);
  }
  return lora;
}

}  // namespace tfdsl::io
