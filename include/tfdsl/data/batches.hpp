#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>

#include "tfdsl/core/walk.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/in_place.hpp"
#include "tfdsl/ops/random.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {
namespace detail {

template <class X>
struct RowsMustBeNamedOrDynamic;
template <class X>
struct DatasetMustHoldTensors;

template <class X, class Children = typename TreeOf<X>::Children>
struct DatasetFlaw;
template <class X, class... Children>
struct DatasetFlaw<X, Pack<Children...>>
    : FirstOf<typename ModelFlaw<X>::type, typename DatasetFlaw<Children>::type...> {};
template <class T, class S, class Device>
struct DatasetFlaw<Tensor<T, S, Device>, Pack<>>
    : std::type_identity<Unless<SizedAtRunTime<S, 0>, RowsMustBeNamedOrDynamic<S>>> {};
/// Cutting a batch out of a copy would cut the variable itself.
template <class T, class S, class Device>
struct DatasetFlaw<Variable<T, S, Device>, Pack<>>
    : std::type_identity<DatasetMustHoldTensors<Variable<T, S, Device>>> {};

template <class X>
Index count_samples(const char* op, const X& dataset) {
  std::optional<Index> samples;
  for_each_field(
      [&](const Field& field, const auto& tensor) {
        if (!samples) samples = tensor.dim(0);
        if (tensor.dim(0) == *samples) return;
        fail<ShapeError>("{}: {} has {} samples, but those before it have {}", op, describe(field),
                         tensor.dim(0), *samples);
      },
      dataset);
  return samples.value_or(0);
}

/// The samples that `rows` names, or if it has no buffer, `count` of them from `first`.
template <class X>
X take_samples(const char* op, X dataset, Index first, Index count,
               const Value<Index, Cpu>& rows = {}) {
  for_each_field(
      [&]<class T, class S, class Device>(const Field& /*field*/, Tensor<T, S, Device>& tensor) {
        auto& value = Access::value(tensor);
        value = rows.buffer ? gathered(op, value, 0, Value<Index, Device>::from(rows))
                            : sliced(op, value, 0, first, count);
      },
      dataset);
  return dataset;
}

}  // namespace detail

namespace data {

/// A tensor, or a struct with `TFDSL_FIELDS`, tuple or `List` of tensors. The first dimension of
/// each counts the samples, and is named or dynamic.
template <class X>
concept Dataset = detail::passes<detail::DatasetFlaw<X>>;

/// One pass over a data set. A batch has the data set's type, and the last may be short.
template <Dataset X>
class Batches {
 public:
  /// Builds each batch when it is dereferenced, and returns it by value.
  class Iterator {
   public:
    using value_type = X;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const Batches* batches, Index index) : batches_(batches), index_(index) {}

    X operator*() const { return (*batches_)[index_]; }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    Iterator operator++(int) { return {batches_, index_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const Batches* batches_ = nullptr;
    Index index_ = 0;
  };

  /// In order, or shuffled by a generator.
  Batches(X dataset, Index batch_size, Generator* shuffler)
      : dataset_(std::move(dataset)),
        batch_size_(batch_size),
        samples_(detail::count_samples("batches", dataset_)) {
    detail::check_positive("batches", "batch size", batch_size);
    if (shuffler != nullptr) order_ = detail::shuffled_positions(*shuffler, samples_);
  }

  /// The number of batches.
  [[nodiscard]] Index size() const { return samples_ == 0 ? 0 : (samples_ - 1) / batch_size_ + 1; }
  /// An iterator at the first batch. It refers to this object, which must outlive it.
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  /// An iterator past the last batch.
  [[nodiscard]] Iterator end() const { return {this, size()}; }

  /// The batch at `index`. An index outside [0, `size()`) is a `ValueError`.
  X operator[](Index index) const {
    using namespace detail;
    if (index < 0 || index >= size()) {
      fail<ValueError>("batches: there is no batch {} among {}", index, size());
    }
    const Index first = index * batch_size_;
    const Index count = std::min(batch_size_, samples_ - first);
    const auto rows = order_.buffer ? sliced("batches", order_, 0, first, count) : order_;
    return take_samples("batches", dataset_, first, count, rows);
  }

 private:
  X dataset_;
  Index batch_size_;
  Index samples_;
  /// Has no buffer if the samples come in order.
  detail::Value<Index, Cpu> order_;
};

/// One pass over `dataset` in order, `batch_size` samples at a time; the last batch may be short.
/// Tensors that differ in their number of samples are a `ShapeError`.
template <class X, IndexType Size, class Rule = typename detail::DatasetFlaw<X>::type>
  requires detail::NoneBroken<Rule>
auto batches(const X& dataset, Size batch_size) {
  return Batches<detail::Owned<X>>{dataset, static_cast<Index>(batch_size), nullptr};
}

/// Every sample once, in a new order on each call.
template <class X, IndexType Size, MutableGenerator G,
          class Rule = typename detail::DatasetFlaw<X>::type>
  requires detail::NoneBroken<Rule>
auto shuffled_batches(const X& dataset, Size batch_size, G&& generator) {
  return Batches<detail::Owned<X>>{dataset, static_cast<Index>(batch_size), &generator};
}

template <class X, IndexType Size, class Rule = typename detail::DatasetFlaw<X>::type>
  requires detail::NoneBroken<Rule>
auto shuffled_batches(const X& dataset, Size batch_size) {
  return shuffled_batches(dataset, batch_size, detail::split_default_generator());
}

}  // namespace data
}  // namespace tfdsl
