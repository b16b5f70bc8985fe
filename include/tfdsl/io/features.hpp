#pragma once

// A batch of Examples, parsed straight into tensors.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/core/reflection.hpp"
#include "tfdsl/io/proto/example.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/in_place.hpp"

namespace tfdsl {
namespace detail {

template <class S>
inline constexpr bool is_static_shape = is_shape<S> && count_run_time(codes<S>) == 0;

}  // namespace detail

/// A `Shape` with no named or dynamic dimension.
template <class S>
concept StaticShape = detail::is_static_shape<S>;

namespace io {

/// None, one value for all the elements, or one for each.
template <OneOf<FeatureTypes> T>
struct DefaultValues {
  // Left to deduce `noexcept` within a feature's defaults, g++ 12 crashes.
  DefaultValues() noexcept = default;
  template <std::convertible_to<T> U>
  DefaultValues(const U& one) : values{static_cast<T>(one)} {}
  DefaultValues(std::initializer_list<T> each) : values(each) {}
  DefaultValues(std::vector<T> each) : values(std::move(each)) {}

  /// Empty for no default. Otherwise one value for all elements, or one for each in row-major
  /// order.
  std::vector<T> values;
};

/// A feature with the values of an `S` in every record. It gives [rows, S...].
template <OneOf<FeatureTypes> T, StaticShape S = Shape<>>
struct FixedFeature {
  /// Its key in an Example's features, or in a SequenceExample's context.
  std::string name;
  /// For a record without the feature, which is otherwise an error unless `S` has no elements.
  DefaultValues<T> defaults = {};
};

/// A feature with any number of values; none if a record lacks it. It gives a `Ragged`.
template <OneOf<FeatureTypes> T>
struct RaggedFeature {
  /// Its key in an Example's features, or in a SequenceExample's context.
  std::string name;
};

/// One of a SequenceExample's lists, each of whose steps is an `S`. It gives a `Ragged` of steps.
template <OneOf<FeatureTypes> T, StaticShape S = Shape<>>
struct SequenceFeature {
  /// Its key in `SequenceExample::feature_lists`.
  std::string name;
};

/// The items of all records one after another, and how many each record has.
template <TypedTensor Values, TypedTensor Counts>
struct Ragged {
  /// The items of all records, concatenated along the first axis.
  Values values;
  /// [rows]: how many items each record has. They add up to the first size of `values`.
  Counts counts;
  TFDSL_FIELDS(Ragged, values, counts);
};

}  // namespace io

namespace detail {

/// What was found under one name in the record at hand.
struct Sought {
  std::string_view name;
  /// The field of the record that has it: 1 for features and the context, 2 for lists.
  unsigned section;
  std::optional<ProtoReader> found = std::nullopt;

  /// None if it has no kind. Throws if it has another than `T`'s.
  template <class T>
  [[nodiscard]] std::optional<FeatureView> view(const ProtoReader& feature) const {
    constexpr DataType kinds[] = {DataType::invalid, DataType::string, DataType::float32,
                                  DataType::int64};
    const FeatureView values(feature);
    if (values.kind == 0) return std::nullopt;
    if (values.kind == feature_kind<T>) return values;
    feature.refuse(
        fmt::format("the feature {:?} holds {}, not {}", name, kinds[values.kind], data_type<T>));
  }

  template <class T>
  void read_exactly(const ProtoInput& input, const std::optional<FeatureView>& values,
                    std::size_t size, T* to) const {
    std::size_t count = 0;
    std::vector<T> surplus;
    const auto grow = [&](std::size_t more) {
      count += more;
      if (count <= size) return to + (count - more);
      surplus.resize(more);
      return surplus.data();
    };
    if (values) values->for_each_run([&](ProtoReader& run) { run.get_several<T>(grow); });
    if (count != size) {
      input.refuse(fmt::format("the feature {:?} has {} values, not {}", name, count, size));
    }
  }
};

/// Gathers one feature of a batch. It has `take(input, row)`, and then `result<Rows>()`.
template <class Spec>
class FeatureColumn;

template <class U, class S>
class FeatureColumn<io::FixedFeature<U, S>> : public Sought {
  using T = Canonical<U>;
  static constexpr auto size = static_cast<std::size_t>(codes<S>.count());

 public:
  FeatureColumn(const io::FixedFeature<U, S>& spec, Index rows)
      : Sought{spec.name, 1},
        defaults_(spec.defaults.values),
        value_(Value<T, Cpu>::make("parse_examples", codes<S>.splice(0, 0, extents_of(rows)))) {
    if (defaults_.size() <= 1 || defaults_.size() == size) return;
    fail<ValueError>("parse_examples: the feature {:?} has {} default values, not 1 or {}", name,
                     defaults_.size(), size);
  }

  void take(const ProtoInput& input, std::size_t row) {
    T* const to = value_.writable() + row * size;
    if (const auto values = found ? view<T>(*found) : std::nullopt) {
      return read_exactly(input, values, size, to);
    }
    if (defaults_.empty() && size > 0) {
      input.refuse(fmt::format("the feature {:?} is missing, and has no default", name));
    }
    for (std::size_t i = 0; i != size; ++i) to[i] = defaults_[std::min(i, defaults_.size() - 1)];
  }

  template <auto Rows>
  [[nodiscard]] auto result() const {
    return Access::tensor<Inserted<S, 0, Rows>>(value_);
  }

 private:
  const std::vector<U>& defaults_;
  Value<T, Cpu> value_;
};

template <class T, class S>
class RaggedColumn : public Sought {
 public:
  RaggedColumn(Sought sought, Index rows)
      : Sought(sought), counts(Value<Index, Cpu>::make("parse_examples", extents_of(rows))) {}

  template <auto Rows>
  auto result() {
    auto value = Value<T, Cpu>::make("parse_examples", codes<S>.splice(0, 0, extents_of(items)));
    std::ranges::move(values, value.writable());
    return io::Ragged<Tensor<T, Inserted<S, 0, dynamic>>, Tensor<Index, Shape<Rows>>>{
        Access::tensor<Inserted<S, 0, dynamic>>(value), Access::tensor<Shape<Rows>>(counts)};
  }

 protected:
  std::vector<T> values;
  Value<Index, Cpu> counts;
  Index items = 0;
};

template <class U>
class FeatureColumn<io::RaggedFeature<U>> : public RaggedColumn<Canonical<U>, Shape<>> {
 public:
  FeatureColumn(const io::RaggedFeature<U>& spec, Index rows)
      : RaggedColumn<Canonical<U>, Shape<>>({spec.name, 1}, rows) {}

  void take(const ProtoInput& /*input*/, std::size_t row) {
    if (const auto given =
            this->found ? this->template view<Canonical<U>>(*this->found) : std::nullopt) {
      given->for_each_run([&](ProtoReader& run) { run.append_to(this->values); });
    }
    this->counts.writable()[row] = std::ssize(this->values) - this->items;
    this->items = std::ssize(this->values);
  }
};

template <class U, class S>
class FeatureColumn<io::SequenceFeature<U, S>> : public RaggedColumn<Canonical<U>, S> {
 public:
  FeatureColumn(const io::SequenceFeature<U, S>& spec, Index rows)
      : RaggedColumn<Canonical<U>, S>({spec.name, 2}, rows) {}

  void take(const ProtoInput& input, std::size_t row) {
    constexpr auto size = static_cast<std::size_t>(codes<S>.count());
    const Index before = this->items;
    for (auto& steps = this->found; steps && steps->next(1); ++this->items) {
      this->values.resize(this->values.size() + size);
      this->read_exactly(input, this->template view<Canonical<U>>(steps->message()), size,
                         this->values.data() + this->values.size() - size);
    }
    this->counts.writable()[row] = this->items - before;
  }
};

/// The last entry with a name counts.
inline void find_features(ProtoReader record, std::span<Sought* const> all) {
  for (Sought* sought : all) sought->found.reset();
  std::vector<const Sought*> misplaced;
  while (record.next()) {
    const unsigned section = record.tag();
    if (section > 2) continue;
    record.message().for_each_entry(1, [&](std::string_view key, const ProtoReader& value) {
      for (Sought* sought : all) {
        if (sought->name != key) continue;
        if (sought->section == section) {
          sought->found = value;
        } else {
          misplaced.push_back(sought);
        }
      }
    });
  }
  for (const Sought* sought : misplaced) {
    if (!sought->found) {
      record.refuse(fmt::format("{:?} is {} list of a SequenceExample", sought->name,
                                sought->section == 1 ? "a" : "a feature, not a"));
    }
  }
}

template <class Spec>
inline constexpr bool is_feature_spec = requires { sizeof(FeatureColumn<Spec>); };

}  // namespace detail

namespace io {

/// A `FixedFeature`, a `RaggedFeature` or a `SequenceFeature`.
template <class Spec>
concept FeatureSpec = detail::is_feature_spec<Spec>;

/// A vector or another container of `Record`s or strings.
template <class Records>
concept RecordBatch = requires(const Records& records) {
  std::size(records);
  { *std::begin(records) } -> std::convertible_to<std::string_view>;
};

/// Parses Examples or SequenceExamples into a `List` with a result for each feature. `Rows` is the
/// dimension that counts the records. Other features are passed over.
///
///     auto [labels, tags] = io::parse_examples<batch>(
///         records, io::FixedFeature<std::int64_t>{"label"},
///         io::RaggedFeature<std::string>{"tags"});
template <auto Rows = dynamic, RecordBatch Records, FeatureSpec... Specs>
  requires(sizeof...(Specs) > 0) && SizedAtRunTime<Shape<Rows>, 0>
auto parse_examples(const Records& records, const Specs&... schema) {
  using namespace detail;
  return [&](FeatureColumn<Specs>... columns) {
    const std::array<Sought*, sizeof...(Specs)> all{&columns...};
    for (std::size_t row = 0; const auto& record : records) {
      ProtoInput input = ProtoInput::of("parse_examples", record);
      input.position = static_cast<Index>(row);
      ProtoReader::run(input, [&](const ProtoReader& fields) {
        find_features(fields, all);
        ((input.at = input.bytes.data(), columns.take(input, row)), ...);
      });
      ++row;
    }
    return make_list(columns.template result<Rows>()...);
  }(FeatureColumn<Specs>(schema, std::ssize(records))...);
}

}  // namespace io
}  // namespace tfdsl
