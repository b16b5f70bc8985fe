#pragma once

// TensorFlow's Summary: what TensorBoard shows for one step.

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tfdsl/io/proto/tensor.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
bool is_utf8(std::string_view bytes);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/streams/utf8.hpp"
#endif

namespace tfdsl {
namespace io {

/// TensorFlow's Summary message: tagged values that `SummaryWriter::write` logs for one step.
struct Summary {
  /// One encoded image, as `image_summary` makes it.
  struct Image {
    /// The number of rows of pixels.
    int height = 0;
    /// The number of pixels in a row.
    int width = 0;
    /// 1 for grey, 3 for RGB and 4 for RGBA.
    int channels = 0;
    /// The bytes of a whole PNG file.
    std::string png;
  };

  /// The distribution of a tensor's elements, as `histogram_summary` makes it.
  struct Histogram {
    /// The smallest value. For an empty tensor it is `DBL_MAX`.
    double min = 0;
    /// The largest value. For an empty tensor it is `-DBL_MAX`.
    double max = 0;
    /// The number of values in all the buckets together.
    double count = 0;
    /// The sum of the values, so their mean is `sum / count`.
    double sum = 0;
    /// The sum of the values' squares, from which their variance follows.
    double sum_squares = 0;
    /// Each bucket counts the values from the limit before its own up to, but not including, that.
    std::vector<double> limits;
    /// How many values each bucket holds, with one count for each of `limits`.
    std::vector<double> buckets;
  };

  /// One scalar, image, histogram or tensor, with its tag.
  struct Value {
    /// The name under which TensorBoard shows it, such as "train/loss".
    std::string tag;
    /// Empty for a kind that is not read, such as audio.
    std::variant<std::monostate, float, Image, Histogram, AnyTensor> content = {};
    /// The TensorBoard plugin that shows a tensor, such as "text".
    std::string plugin = {};
  };

  /// Usually one. `image_summary` gives one for each image.
  std::vector<Value> values;
};

}  // namespace io

namespace detail {

template <>
struct Proto<io::Summary::Image> {
  static io::Summary::Image read(ProtoReader from) {
    io::Summary::Image image;
    int* const sizes[] = {&image.height, &image.width, &image.channels};
    while (from.next()) {
      if (from.tag() <= 3) *sizes[from.tag() - 1] = from.get<int>();
      if (from.tag() == 4) image.png = from.get<std::string>();
    }
    return image;
  }

  static void write(ProtoWriter& to, const io::Summary::Image& image) {
    for (unsigned tag = 1; const int size : {image.height, image.width, image.channels}) {
      to.add(tag++, size);
    }
    to.add(4, image.png);
  }
};

template <>
struct Proto<io::Summary::Histogram> {
  static io::Summary::Histogram read(ProtoReader from) {
    io::Summary::Histogram own;
    double* const totals[] = {&own.min, &own.max, &own.count, &own.sum, &own.sum_squares};
    while (from.next()) {
      if (from.tag() <= 5) *totals[from.tag() - 1] = from.get<double>();
      if (from.tag() == 6) from.append_to(own.limits);
      if (from.tag() == 7) from.append_to(own.buckets);
    }
    return own;
  }

  static void write(ProtoWriter& to, const io::Summary::Histogram& own) {
    for (unsigned tag = 1;
         const double total : {own.min, own.max, own.count, own.sum, own.sum_squares}) {
      to.add(tag++, total);
    }
    to.add_each(6, own.limits);
    to.add_each(7, own.buckets);
  }
};

template <>
struct Proto<io::Summary::Value> {
  using Image = io::Summary::Image;
  using Histogram = io::Summary::Histogram;
  enum Tag : unsigned { tag = 1, number = 2, image = 4, histogram = 5, tensor = 8, metadata = 9 };

  static io::Summary::Value read(ProtoReader from) {
    io::Summary::Value value;
    while (from.next()) {
      if (from.tag() == tag) value.tag = from.get<std::string>();
      if (from.tag() == number) value.content = from.get<float>();
      if (from.tag() == image) value.content = Proto<Image>::read(from.message());
      if (from.tag() == histogram) value.content = Proto<Histogram>::read(from.message());
      if (from.tag() == tensor) value.content = Proto<AnyTensor>::read(from.message());
      if (from.tag() != metadata) continue;
      for (ProtoReader about = from.message(); about.next(1);) {
        for (ProtoReader plugin = about.message(); plugin.next(1);) {
          value.plugin = plugin.get<std::string>();
        }
      }
    }
    return value;
  }

  static void write(ProtoWriter& to, const io::Summary::Value& value) {
    // TensorBoard drops a whole event whose tag is not.
    if (!is_utf8(value.tag)) {
      fail<ValueError>("to_proto: a summary's tag must be UTF-8, but {:?} is not",
                       excerpt(value.tag));
    }
    to.add(tag, value.tag);
    if (const auto* own = std::get_if<float>(&value.content)) to.add(number, *own);
    if (const auto* own = std::get_if<Image>(&value.content)) to.add(image, *own);
    if (const auto* own = std::get_if<Histogram>(&value.content)) to.add(histogram, *own);
    if (const auto* own = std::get_if<AnyTensor>(&value.content)) to.add(tensor, *own);
    if (value.plugin.empty()) return;
    to.add(metadata, [&](ProtoWriter& about) {
      about.add(1, [&](ProtoWriter& plugin) { plugin.add(1, value.plugin); });
    });
  }
};

template <>
struct Proto<io::Summary> {
  static io::Summary read(ProtoReader from) {
    io::Summary summary;
    while (from.next(1)) summary.values.push_back(Proto<io::Summary::Value>::read(from.message()));
    return summary;
  }
  static void write(ProtoWriter& to, const io::Summary& summary) { to.add_each(1, summary.values); }
};

#ifdef TFDSL_PRECOMPILED_FORMATS
extern template io::Summary read_message(ProtoInput, const io::Limits&);
extern template ProtoWriter write_message(const io::Summary&);
#endif

}  // namespace detail
}  // namespace tfdsl
