#pragma once

// Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017).

#include <array>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <tfdsl/io/idx.hpp>
#include <tfdsl/tfdsl.hpp>

namespace fashion {

using namespace tfdsl;

inline constexpr struct Batch : NamedDim {
} batch;

template <class Device>
using Images = Tensor<float, Shape<batch, 784>, Device>;

template <class Device>
struct Samples {
  Images<Device> images;
  Tensor<std::int64_t, Shape<batch>, Device> labels;
  TFDSL_FIELDS(Samples, images, labels);
};

inline constexpr std::array class_names{"T-shirt", "trouser", "pullover", "dress", "coat",
                                        "sandal",  "shirt",   "sneaker",  "bag",   "ankle boot"};

/// Where Debian's dataset-fashion-mnist puts the files.
inline constexpr const char* usual_folder = "/usr/share/datasets/fashion-mnist";

/// Downloads and archivers leave the files under several names.
inline std::filesystem::path find_file(const std::filesystem::path& folder, const std::string& stem,
                                       int rank) {
  for (const char separator : {'-', '.'}) {
    for (const char* extension : {".gz", ""}) {
      auto path = folder / fmt::format("{}{}idx{}-ubyte{}", stem, separator, rank, extension);
      if (std::filesystem::is_regular_file(path)) return path;
    }
  }
  throw std::runtime_error(fmt::format(
      "{} has no {}-idx{}-ubyte, plain or .gz; install dataset-fashion-mnist or use --data",
      folder.string(), stem, rank));
}

/// `part` is "train" or "t10k".
inline Samples<Cpu> load(const std::filesystem::path& folder, const std::string& part) {
  const auto image_file = find_file(folder, part + "-images", 3);
  const auto label_file = find_file(folder, part + "-labels", 1);
  using Pixels = Tensor<std::uint8_t, Shape<batch, 28, 28>>;
  using Labels = Tensor<std::uint8_t, Shape<batch>>;
  const auto [pixels, labels] = io::load_idx<Pixels, Labels>(image_file, label_file);
  if (labels.size() == 0 || labels.size() != pixels.dim(0)) {
    throw std::runtime_error(fmt::format("{} has {} labels for {} images", label_file.string(),
                                         labels.size(), pixels.dim(0)));
  }
  if (const auto largest = reduce_max(labels).item(); largest >= class_names.size()) {
    throw std::runtime_error(
        fmt::format("{} has label {}, outside [0, 10)", label_file.string(), largest));
  }
  return {reshape<Shape<batch, 784>>(cast<float>(pixels)) / 255, cast<std::int64_t>(labels)};
}

}  // namespace fashion
