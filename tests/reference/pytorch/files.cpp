#include <filesystem>
#include <string>
#include <tfdsl/io/pytorch.hpp>

#include "cases.hpp"

namespace {

/// NumPy has no bfloat16.
io::NamedTensors all_tensors(const io::NamedTensors& /*given*/) {
  io::TensorFile file = io::load_pytorch("saved", {.cast_dtypes = true});
  for (auto& [name, tensor] : file.tensors) {
    if (tensor.dtype() != DataType::bfloat16) continue;
    const detail::Value<bfloat16, Cpu> narrow{detail::Access::value(tensor)};
    tensor = detail::any_tensor(detail::converted<float>(narrow));
  }
  for (const auto& [key, text] : file.metadata)
    file.tensors.emplace("metadata " + key, scalar(text));
  return file.tensors;
}

/// The attention of the first layer of a Llama, whose file has its three inputs apart.
io::NamedTensors joined_projections(const io::NamedTensors& given) {
  const auto layer = io::load_new<nn::Dense<float, 16, 32>>(
      "saved",
      {.rename = [](const std::string& path) { return "model.layers.0.self_attn.qkv." + path; },
       .layout = io::KernelLayout::pytorch,
       .cast_dtypes = true,
       .allow_unused = true,
       .parts = {{"qkv", {"q_proj", "k_proj", "v_proj"}}}});
  return {{"y", layer(given.at("x").as<Floats<dynamic, 16>>())}};
}

}  // namespace

Cases file_cases() { return {{"all_tensors", all_tensors}, {"joined", joined_projections}}; }
