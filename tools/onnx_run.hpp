#pragma once

// Runs an imported model on arrays that have ONNX's names.

#include <cstddef>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/io/npz.hpp>
#include <tfdsl/io/safetensors.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace onnx_run {

template <class Result, class Model, class... Parameters>
std::tuple<std::decay_t<Parameters>...> parameters_of(Result (Model::*)(Parameters...) const);

template <class X>
X input_named(const tfdsl::io::NamedTensors& inputs, const char* name) {
  const auto found = inputs.find(name);
  if (found == inputs.end()) throw tfdsl::ValueError(fmt::format("there is no array {:?}", name));
  try {
    return found->second.as<X>();
  } catch (const tfdsl::Error& error) {
    throw tfdsl::ValueError(fmt::format("the array {:?}: {}", name, error.what()));
  }
}

template <class Model>
tfdsl::io::NamedTensors run(const std::filesystem::path& weights,
                            const tfdsl::io::NamedTensors& inputs) {
  using Parameters = decltype(parameters_of(&Model::operator()));
  const auto model = tfdsl::io::load_new<Model>(weights);
  const auto results = [&]<std::size_t... Each>(std::index_sequence<Each...>) {
    return model(
        input_named<std::tuple_element_t<Each, Parameters>>(inputs, Model::input_names[Each])...);
  }(std::make_index_sequence<Model::input_names.size()>{});
  tfdsl::io::NamedTensors outputs;
  std::size_t next = 0;
  tfdsl::detail::ModelView::of(results).each([&](const auto& /*field*/, const auto& leaf) {
    outputs.emplace(Model::output_names.at(next++), tfdsl::AnyTensor(leaf.dtype, leaf.read()));
  });
  return outputs;
}

/// `PROGRAM WEIGHTS INPUTS.npz OUTPUTS.npz`.
template <class Model>
int main(char** words) {
  try {
    tfdsl::io::save_npz(words[3], run<Model>(words[1], tfdsl::io::load_npz(words[2])));
    return 0;
  } catch (const tfdsl::Error& error) {
    fmt::print(stderr, "onnx-run: {}\n", error.what());
    return 1;
  }
}

}  // namespace onnx_run
