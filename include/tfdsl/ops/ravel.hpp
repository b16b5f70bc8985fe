#pragma once

// Models as vectors.
//
// Each function takes its model by value, and ends in a pack that is always empty. So where a
// program has a template of its own with that name, the compiler prefers that one.

#include <cstddef>
#include <utility>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/ops/concat.hpp"

namespace tfdsl {
namespace detail {

template <class Values>
struct OnlyValue {};
template <class T, class Device>
struct OnlyValue<Pack<Value<T, Device>>> {
  using Flat = Tensor<T, Shape<dynamic>, Device>;
};

template <class M>
using Raveled = typename OnlyValue<typename TreeOf<M>::Trained>::Flat;

inline PoolVector<Leaf> trainable_leaves(ModelView model) {
  PoolVector<Leaf> leaves = model.leaves();
  std::erase_if(leaves, [](const Leaf& leaf) { return leaf.role != Role::trainable; });
  return leaves;
}

template <class T, class Device>
Value<T, Device> raveled(ModelView model) {
  PoolVector<Value<T, Device>> parts;
  for (const Leaf& leaf : trainable_leaves(model)) {
    parts.push_back(flattened(Value<T, Device>{leaf.read()}));
  }
  return parts.empty() ? Value<T, Device>::make("ravel", extents_of(0)) : joined(0, parts);
}

/// `model` shares no `Variable`.
template <class T, class Device>
void unravel_into(ModelView model, const Value<T, Device>& flat) {
  const PoolVector<Leaf> leaves = trainable_leaves(model);
  Index count = 0;
  for (const Leaf& leaf : leaves) count += leaf.array->extents.count();
  if (count != flat.extents[0]) {
    fail<ShapeError>("unravel: the model has {} trainable numbers, but the vector {}", count,
                     flat.extents[0]);
  }
  Index first = 0;
  for (const Leaf& leaf : leaves) {
    const Extents sizes = leaf.array->extents;
    *leaf.array = reshaped(sliced("unravel", flat, 0, first, sizes.count()), sizes);
    first += sizes.count();
  }
}

}  // namespace detail

/// It has trainable tensors, and they have one dtype and one device.
template <class M>
concept WeightsShareDtypeAndDevice = requires { typename detail::Raveled<M>; };

/// The trainable tensors end to end, in the order of `TFDSL_FIELDS`: [dynamic].
template <Model M, class... None>
  requires WeightsShareDtypeAndDevice<M> && (sizeof...(None) == 0)
auto ravel(M model, None... /*none*/) {
  using namespace detail;
  return Access::tensor<Shape<dynamic>>(
      raveled<typename Raveled<M>::value_type, TrainedDevice<M>>(ModelView::of(model)));
}

/// The inverse of `ravel`: a copy of `like` whose trainable tensors are cut from `flat`.
template <TypedTensor Flat, Model M, class... None>
  requires WeightsShareDtypeAndDevice<M> && (sizeof...(None) == 0) &&
           SameDtype<typename Flat::value_type, typename detail::Raveled<M>::value_type> &&
           SameDevice<typename Flat::device_type, detail::TrainedDevice<M>> && (Flat::rank == 1)
detail::Owned<M> unravel(Flat flat, M like, None... /*none*/) {
  using namespace detail;
  Owned<M> model = independent_copy(like);
  unravel_into(ModelView::of(model), Access::value(flat));
  return model;
}

/// A copy in which every tensor is zero, `State` and `Frozen` ones too, as in a gradient.
template <Model M, class... None>
  requires(!TypedTensor<M> && sizeof...(None) == 0)
detail::Owned<M> zeros_like(M model, None... /*none*/) {
  using namespace detail;
  Owned<M> zeros = independent_copy(model);
  for (const Leaf& leaf : ModelView::of(zeros).leaves()) {
    if (leaf.link != nullptr) *leaf.link = {};
    *leaf.array = leaf.lazy_zeros(leaf.array->extents);
  }
  return zeros;
}

}  // namespace tfdsl
