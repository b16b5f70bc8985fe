#pragma once

// Exports functions, each with what it gives for inputs of other sizes.

#include <algorithm>
#include <filesystem>
#include <string>
#include <tfdsl/io/npz.hpp>
#include <tfdsl/io/save_onnx.hpp>
#include <tfdsl/tfdsl.hpp>
#include <tuple>

namespace exports {

/// `make(size)` gives a tuple of inputs, with sizes that grow with `size`.
void write_case(const std::filesystem::path& stem, const auto& f, const auto& make) {
  using namespace tfdsl;
  std::apply(
      [&](const auto&... examples) { io::save_onnx(stem.string() + ".onnx", f, examples...); },
      make(2));
  for (const int size : {1, 13}) {
    const auto inputs = make(size);
    io::NamedTensors tensors;
    const auto keep = [&](const std::string& kind, const auto& model) {
      for_each_field(
          [&](const Field& field, const auto& tensor) {
            tensors.emplace(field.path().empty() ? kind : kind + '_' + field.path(), tensor);
          },
          model);
    };
    std::tuple_size_v<decltype(inputs)> == 1 ? keep("input", std::get<0>(inputs))
                                             : keep("input", inputs);
    keep("output", std::apply(f, inputs));
    io::save_npz(fmt::format("{}.{}.npz", stem.string(), size), tensors);
  }
}

/// For one input of normal numbers, whose batch is its only open size.
template <class S, class T = float>
auto batch_of(int size) {
  return std::tuple(tfdsl::random_normal<T, S>(size));
}

void write_ops(const std::filesystem::path& folder);
void write_layers(const std::filesystem::path& folder);
void write_examples(const std::filesystem::path& folder);

}  // namespace exports
