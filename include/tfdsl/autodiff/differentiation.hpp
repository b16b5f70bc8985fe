#pragma once

// One gradient computation: a copy of the model is tracked, and then becomes its own gradient.

#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tape/tape.hpp"

namespace tfdsl::detail {

/// `f(value, other)` for the trainable tensors of a model, and those of a vector that has its
/// sizes.
template <class M, class Vector, class F>
void for_each_pair(const char* op, const M& model, const Vector& vector, const F& f) {
  const auto visit = [&]<class X>(const Field& field, const X& own, const X& other) {
    if constexpr (GradientCompatible<typename X::value_type>) {
      if (field.role() != Role::trainable) return;
      if (own.dims() != other.dims()) {
        fail<ShapeError>("{}: a tensor of sizes {} was given a vector of sizes {}", op,
                         Sizes{Access::value(own).extents}, Sizes{Access::value(other).extents});
      }
      f(Access::value(own), Access::value(other));
    }
  };
  for_each_field(visit, model, vector);
}

class Differentiation {
 public:
  /// Tracks the trainable leaves of `copy`, after giving it variables and states of its own. With
  /// `push`, that is in forward mode.
  [[gnu::noinline]] explicit Differentiation(ModelView copy, Tape::PushTangents push = nullptr)
      : copy_(copy), leaves_(copy.leaves()), entries_(leaves_.size()), tape_(push) {
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      Leaf& leaf = leaves_[i];
      if (leaf.link != nullptr) {
        links_.all.push_back(*leaf.link = make_pooled<StateLink>());
        links_.all.back()->home = leaf.tensor;
      }
      if (leaf.role != Role::trainable) continue;
      if (leaf.variable != nullptr) replace(leaf, leaf.read());
      entries_[i] = &tape_.track(*leaf.array);
      entries_[i]->argument = static_cast<unsigned>(i);
    }
  }

  /// Differentiates the scalar `loss`. `ready(position, gradient)` is called for each
  /// trainable leaf that it reaches, as soon as that gradient is complete.
  template <class T, class Device, class Ready>
  void backward(const Value<T, Device>& loss, const Ready& ready) {
    check_fields_in_place();
    const auto report = [&](const Entry& leaf) {
      if (leaf.gradient.buffer) ready(leaf.argument, leaf.total());
    };
    static_cast<void>(is_tracked(loss));  // Throws if it comes from another thread's tape.
    const Entry* itself = tape_.entry_of(loss);
    const bool is_unused_leaf = itself != nullptr && itself->is_argument() && itself->users == 0;
    tape_.seed(loss, Value<T, Device>::filled("grad", {}, static_cast<T>(1)));
    tape_.unwind(report);
    if (is_unused_leaf) report(*itself);
  }

  /// Differentiates the tensors of the model `results`, each weighted by that of `weights`.
  template <class Y>
  void backward_from(const char* op, const Y& results, const Y& weights) {
    check_fields_in_place();
    for_each_pair(op, results, weights, [&](const auto& result, const auto& weight) {
      static_cast<void>(is_tracked(result));
      tape_.seed(result, weight);
    });
    tape_.unwind([](const Entry& /*argument*/) {});
  }

  /// The gradient of the only leaf for this gradient of `result`. The tape stays for another.
  template <class V>
  Array gradient_for(const V& result, V seed) {
    static_cast<void>(is_tracked(result));
    tape_.seed(result, std::move(seed));
    tape_.sweep();
    Array gradient = entries_[0]->take_gradient();
    return gradient.buffer ? gradient : leaves_[0].lazy_zeros(leaves_[0].array->extents);
  }

  [[nodiscard]] const Tape& tape() const { return tape_; }

  /// Throws, naming it, if some trainable field got no gradient.
  void check_all_reached(const char* op) const {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (entries_[i] == nullptr || entries_[i]->gradient.buffer) continue;
      fail<ValueError>(
          "{}: the loss does not reach {}. It must use the model it is passed, not one it "
          "captures; if the field is meant to be unused, pass {{.allow_unused = true}}",
          op, copy_.describe(i));
    }
  }

  /// Replaces each tensor of the copy by its gradient: a lazy zero if it has none.
  [[gnu::noinline]] void become_gradients() {
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      Leaf& leaf = leaves_[i];
      const bool reached = entries_[i] != nullptr && entries_[i]->gradient.buffer;
      replace(leaf, reached ? entries_[i]->take_total() : leaf.lazy_zeros(leaf.read().extents));
    }
  }

 private:
  /// Copies of a `State` that outlive the pass keep their own values.
  struct Links {
    PoolVector<Shared<StateLink>> all;
    ~Links() {
      for (const auto& link : all) link->home = nullptr;
    }
  };

  /// A `Variable` gets a new cell, and leaves the old one to those who share it.
  static void replace(Leaf& leaf, Array value) {
    if (leaf.variable == nullptr) {
      *leaf.array = std::move(value);
    } else {
      *leaf.variable = make_pooled<Cell>(std::move(value));
      leaf.array = &(*leaf.variable)->value;
    }
  }

  /// The parts of a `std::tie` are not const, so a function can move what `leaves_` points to.
  void check_fields_in_place() const {
    std::size_t count = 0;
    bool in_place = true;
    copy_.each([&](const Field& /*field*/, const Leaf& leaf) {
      in_place = in_place && count < leaves_.size() && leaves_[count].array == leaf.array;
      ++count;
    });
    if (in_place && count == leaves_.size()) return;
    fail<ValueError>("grad: the function added, removed or moved fields of its argument");
  }

  ModelView copy_;
  PoolVector<Leaf> leaves_;
  /// Null for a leaf that is not trained.
  PoolVector<Entry*> entries_;
  Links links_;
  Tape tape_;
};

/// The copy of a model as a function sees it: that of a `std::tie` is tied too.
template <class M, class Copy>
decltype(auto) as_passed(Copy& copy) {
  if constexpr (std::is_same_v<M, Copy>) {
    return std::as_const(copy);
  } else {
    return std::apply([](auto&... parts) { return std::tie(parts...); }, copy);
  }
}

template <class M>
using Passed = decltype(as_passed<std::remove_cvref_t<M>>(std::declval<Owned<M>&>()));

}  // namespace tfdsl::detail
