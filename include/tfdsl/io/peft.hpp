#pragma once

// LoRA adapters in the folder that Hugging Face's PEFT saves and loads. <tfdsl/io.hpp> leaves it
// out.

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/io/checkpoint.hpp"
#include "tfdsl/io/checkpoints/peft_names.hpp"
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

namespace tfdsl {
namespace detail {

template <class M>
PeftSettings peft_settings_of(const nn::Lora<M>& lora, const io::Rename& rename) {
  PeftSettings settings{lora.rank(), lora.alpha()};
  for (std::size_t i = 0; i < lora.adapters.size(); ++i)
    settings.modules.push_back(peft_module(rename, lora.layer(i)));
  return settings;
}

}  // namespace detail

namespace io {

/// Writes adapter_config.json and adapter_model.safetensors, and makes the folder if need be.
/// Neither file is replaced until both are written.
template <Adaptable M>
void save_peft(const std::filesystem::path& folder, const nn::Lora<M>& lora,
               const PeftOptions& options = {}) {
  detail::save_peft_folder(folder, detail::ModelView::of(lora.adapters),
                           detail::peft_settings_of(lora, options.rename), options);
}

/// `base` with the adapters of such a folder. It throws `FormatError` for one of another model, and
/// for a kind other than plain or rank-stabilised LoRA.
template <Adaptable M>
[[nodiscard]] nn::Lora<M> load_peft(const std::filesystem::path& folder, M base,
                                    const PeftOptions& options = {}) {
  using namespace detail;
  const PeftSettings stored = read_peft_settings(folder, options.limits);
  nn::LoraOptions wanted{.rank = stored.rank, .alpha = stored.alpha};
  const DataType dtype = data_type<typename Raveled<M>::value_type>;
  for (const DenseWeight& weight : dense_weights(ModelView::of(base), dtype)) {
    if (std::ranges::count(stored.modules, peft_module(options.rename, weight.layer())) > 0)
      wanted.targets.emplace_back(weight.layer());
  }
  if (wanted.targets.empty()) {
    fail<FormatError>("load_peft: {}: the model has no dense layer that .rename calls {:?}",
                      folder.string(), stored.modules[0]);
  }
  nn::Lora<M> lora(Generator(0), std::move(base), wanted);
  load(folder / peft_weights_file, lora.adapters,
       {.rename = peft_names(peft_settings_of(lora, options.rename).modules),
        .layout = KernelLayout::pytorch,
        .cast_dtypes = true,
        .limits = options.limits});
  return lora;
}

}  // namespace io
}  // namespace tfdsl
