#pragma once

// TensorFlow's Example, SequenceExample and their parts, as standard containers.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/io/proto/message.hpp"

namespace tfdsl {
namespace io {

/// The three element types that a feature of a `tf.Example` can have.
using FeatureTypes = TypeList<std::string, float, std::int64_t>;

/// A feature's byte strings, which need not be UTF-8.
using BytesList = std::vector<std::string>;
/// A feature's float32 values. The format has no other float type.
using FloatList = std::vector<float>;
/// A feature's integers. The format has no other integer type.
using Int64List = std::vector<std::int64_t>;

/// One of the lists, or no kind at all, which is not the same as an empty list.
using Feature = std::variant<std::monostate, BytesList, FloatList, Int64List>;
/// The features of one record, sorted by name.
using Features = std::map<std::string, Feature, std::less<>>;
/// One feature of a sequence, with a `Feature` for each step.
using FeatureList = std::vector<Feature>;
/// The sequences of one record, sorted by name. They may differ in length.
using FeatureLists = std::map<std::string, FeatureList, std::less<>>;

/// TensorFlow's `tf.train.Example`, the usual content of one record in a TFRecord file. `to_proto`
/// serializes it, and `from_proto` parses it.
struct Example {
  /// Each is a flat list of values; no shape is stored.
  Features features;

  bool operator==(const Example&) const = default;
};

/// TensorFlow's `tf.train.SequenceExample`: a record that also has features with a value for each
/// step of a sequence.
struct SequenceExample {
  /// The features of the record as a whole, which `FixedFeature` and `RaggedFeature` read.
  Features context;
  /// The features that vary by step, which `SequenceFeature` reads.
  FeatureLists feature_lists;

  bool operator==(const SequenceExample&) const = default;
};

/// The elements, row-major.
template <OneOf<FeatureTypes> T, class S>
Feature to_feature(const Tensor<T, S>& tensor) {
  return std::vector<detail::Canonical<T>>(tensor.values().begin(), tensor.values().end());
}

}  // namespace io

namespace detail {

/// A Feature's field for each dtype, which is also its index in the variant.
template <class T>
inline constexpr unsigned feature_kind =
    1 + position<Canonical<T>, std::string, float, std::int64_t>;

/// A Feature whose values have not been read yet.
struct FeatureView {
  /// A later list replaces one of another kind, and is added to one of its own.
  explicit FeatureView(ProtoReader from) : lists(from) {
    for (ProtoReader before = from; from.next(); before = from) {
      if (from.tag() > 3 || from.tag() == kind) continue;
      kind = from.tag();
      lists = before;
    }
  }

  /// `read(reader)` at each field of values.
  void for_each_run(const auto& read) const {
    for (ProtoReader from = lists; from.next(kind);) {
      for (ProtoReader list = from.message(); list.next(1);) read(list);
    }
  }

  /// 0 for none.
  unsigned kind = 0;
  ProtoReader lists;
};

template <class T>
  requires is_among<T, std::string, float, std::int64_t>
struct Proto<std::vector<T>> {
  static std::vector<T> read(ProtoReader from) {
    std::vector<T> values;
    while (from.next(1)) from.append_to(values);
    return values;
  }
  static void write(ProtoWriter& to, const std::vector<T>& values) { to.add_each(1, values); }
};

template <>
struct Proto<io::Feature> {
  static io::Feature read(ProtoReader from) {
    const FeatureView view(from);
    const auto filled = [&](auto values) -> io::Feature {
      view.for_each_run([&](ProtoReader& run) { run.append_to(values); });
      return values;
    };
    if (view.kind == feature_kind<std::string>) return filled(io::BytesList());
    if (view.kind == feature_kind<float>) return filled(io::FloatList());
    return view.kind == 0 ? io::Feature() : filled(io::Int64List());
  }

  static void write(ProtoWriter& to, const io::Feature& feature) {
    if (const auto* list = std::get_if<io::BytesList>(&feature)) {
      to.add(feature_kind<std::string>, *list);
    }
    if (const auto* list = std::get_if<io::FloatList>(&feature)) to.add(feature_kind<float>, *list);
    if (const auto* list = std::get_if<io::Int64List>(&feature)) {
      to.add(feature_kind<std::int64_t>, *list);
    }
  }
};

template <>
struct Proto<io::FeatureList> {
  static io::FeatureList read(ProtoReader from) {
    io::FeatureList steps;
    while (from.next(1)) steps.push_back(Proto<io::Feature>::read(from.message()));
    return steps;
  }
  static void write(ProtoWriter& to, const io::FeatureList& steps) { to.add_each(1, steps); }
};

template <class Map>
  requires is_among<Map, io::Features, io::FeatureLists>
struct Proto<Map> {
  static Map read(ProtoReader from) {
    Map map;
    read_entries(from, 1, map);
    return map;
  }
  static void write(ProtoWriter& to, const Map& map) { to.add_entries(1, map); }
};

/// Examples that are joined end to end read as one, with the features of all.
template <>
struct Proto<io::Example> {
  static io::Example read(ProtoReader from) {
    io::Example example;
    while (from.next(1)) read_entries(from.message(), 1, example.features);
    return example;
  }
  static void write(ProtoWriter& to, const io::Example& example) { to.add(1, example.features); }
};

template <>
struct Proto<io::SequenceExample> {
  static io::SequenceExample read(ProtoReader from) {
    io::SequenceExample example{Proto<io::Example>::read(from).features, {}};
    while (from.next(2)) read_entries(from.message(), 1, example.feature_lists);
    return example;
  }

  static void write(ProtoWriter& to, const io::SequenceExample& example) {
    to.add(1, example.context);
    to.add(2, example.feature_lists);
  }
};

#ifdef TFDSL_PRECOMPILED_FORMATS
extern template io::Example read_message(ProtoInput, const io::Limits&);
extern template ProtoWriter write_message(const io::Example&);
extern template io::SequenceExample read_message(ProtoInput, const io::Limits&);
extern template ProtoWriter write_message(const io::SequenceExample&);
#endif

}  // namespace detail
}  // namespace tfdsl
