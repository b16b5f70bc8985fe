#pragma once

// What the published models share: the names of their dimensions, and their JSON files.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/io/json.hpp>
#include <tfdsl/layers.hpp>
#include <vector>

#include "weights.hpp"

namespace hub {

using namespace tfdsl;

// clang-format off
inline constexpr struct Batch : NamedDim {} batch;
inline constexpr struct Steps : NamedDim {} steps;
inline constexpr struct Vocabulary : NamedDim {} vocabulary;
inline constexpr struct Width : NamedDim {} width;
// clang-format on

template <class Device = Cpu>
using Tokens = Tensor<std::int32_t, Shape<batch, steps>, Device>;
template <class Device = Cpu>
using States = Tensor<float, Shape<batch, steps, width>, Device>;

inline Tokens<> one_sequence(const std::vector<std::int32_t>& ids) {
  return constant<std::int32_t, Shape<batch, steps>>(ids, 1, ids.size());
}

inline auto load_matrix(const std::filesystem::path& path, const std::string& name) {
  Tensor<float, Shape<dynamic, dynamic>> matrix;
  io::load(path, matrix,
           {.rename = [&](const std::string&) { return name; },
            .cast_dtypes = true,
            .allow_unused = true});
  return matrix;
}

inline bool has_tensor(const std::filesystem::path& path, const std::string& name) {
  std::tuple<> nothing;
  return std::ranges::count(io::load(path, nothing, {.allow_unused = true}).unused, name) > 0;
}

/// A file may repeat an embedding as the output layer that is tied to it, but only unchanged.
inline void check_tied(const std::filesystem::path& folder, const std::string& name,
                       const std::string& embedding) {
  if (!has_tensor(folder, name)) return;
  const auto copy = load_matrix(folder, name);
  const auto own = load_matrix(folder, embedding);
  if (copy.dims() == own.dims() && reduce_all(copy == own).item()) return;
  throw std::runtime_error(fmt::format(
      "{}: tie_word_embeddings is true, but {} is not the embedding", folder.string(), name));
}

/// A model's config.json. What a model here cannot do is refused, and never approximated.
class Config : public io::JsonObject {
 public:
  explicit Config(const std::filesystem::path& path)
      : JsonObject(io::load_json(path, {.max_bytes = 16 << 20})), path_(path.string()) {}

  [[nodiscard]] Index size(const std::string& name, Index most = 1 << 20) const {
    const auto value = get<Index>(name);
    if (value < 1 || value > most)
      refuse(fmt::format("{} must be in [1, {}], not {}", name, most, value));
    return value;
  }

  [[nodiscard]] Index size_or(const std::string& name, Index otherwise) const {
    return has(name) ? size(name) : otherwise;
  }

  /// It is left out, or has the one value that the model here has.
  template <class T>
  void require(const std::string& name, const T& only) const {
    if (const T value = get(name, only); value != only)
      refuse(fmt::format("{} is {}, but only {} is supported", name, value, only));
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw std::runtime_error(fmt::format("{}: {}", path_, reason));
  }

 private:
  std::string path_;
};

}  // namespace hub
