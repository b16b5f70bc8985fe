#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/autodiff/batching/batched_run.hpp"
#include "tfdsl/autodiff/grad.hpp"
#include "tfdsl/core/reflection/leaves.hpp"

namespace tfdsl {
namespace detail {

// clang-format off
template <class Result> struct VmapMustReturnTensors;
template <class Result> struct ResultMustLeaveRoomForBatchAxis;
// clang-format on

/// The `Value` types of all the tensors in a model, trained or not.
template <class M>
struct ValuesIn {
  template <class... Parts>
  static auto of(Pack<Parts...> /*parts*/) -> Union<typename ValuesIn<Parts>::type...>;
  using type = std::conditional_t<Tree<M>::kind == Kind::leaf, typename Tree<M>::Trained,
                                  decltype(of(typename Tree<M>::Children{}))>;
};

template <class M>
inline constexpr bool has_room_for_batch = []<class... Parts>(Pack<Parts...>) {
  if constexpr (is_tensor<M>) return M::rank < max_rank;
  return (has_room_for_batch<Parts> && ...);
}(typename Tree<M>::Children{});

template <class Y>
using VmapFlaw =
    FirstNonVoid<Unless<Model<Y> && std::is_same_v<Y, Owned<Y>>, VmapMustReturnTensors<Y>>,
                 Unless<has_room_for_batch<Y>, ResultMustLeaveRoomForBatchAxis<Y>>>;

template <class S>
using OneSample = Splice<S, 0, std::min(S::rank, 1), Shape<>>;

/// Makes the result of `vmap` from that of the first sample and from the stacked tensors, in the
/// order of their fields. `First` is the shape of the batch's dimension alone.
template <class First>
class Stacker {
 public:
  Stacker(const batching::MovesTable& moves, Array* stacked, Index count)
      : moves_(moves), next_(stacked), count_(count) {}

  template <class T, class S, class Device>
  auto operator()(const Tensor<T, S, Device>& /*one*/) {
    return Access::tensor<Splice<S, 0, 0, First>>(Value<Canonical<T>, Device>{std::move(*next_++)});
  }

  template <class A, class B>
  auto operator()(const std::pair<A, B>& one) {
    return std::pair<Of<A>, Of<B>>{(*this)(one.first), (*this)(one.second)};
  }

  template <class A, class B>
  auto operator()(const ValueAndGrad<A, B>& one) {
    return ValueAndGrad<Of<A>, Of<B>>{(*this)(one.value), (*this)(one.gradient)};
  }

  template <class... Parts>
  auto operator()(const std::tuple<Parts...>& one) {
    return std::apply(
        [&](const auto&... part) { return std::tuple<Of<Parts>...>{(*this)(part)...}; }, one);
  }

  template <template <class> class F, class... Parts>
  auto operator()(const ListOf<F, Parts...>& one) {
    return one.map([this](const auto& part) { return (*this)(part); });
  }

  template <class Part, std::size_t Count>
  auto operator()(const std::array<Part, Count>& one) {
    return std::apply(
        [&](const auto&... part) { return std::array<Of<Part>, Count>{(*this)(part)...}; }, one);
  }

  template <class Part>
  auto operator()(const std::vector<Part>& one) {
    std::vector<Of<Part>> parts;
    parts.reserve(one.size());
    for (const Part& part : one) parts.push_back((*this)(part));
    return parts;
  }

  /// A struct has no place for another dimension.
  template <class M>
  std::vector<M> operator()(const M& one) {
    std::vector<M> each;
    each.reserve(static_cast<std::size_t>(count_));
    for (Index position = 0; position < count_; ++position) {
      const Array* field = next_;
      ModelView::of(each.emplace_back(independent_copy(one)))
          .each([&](const Field& /*field*/, const Leaf& leaf) {
            *leaf.array = moves_[*field].row(*field, position);
            ++field;
          });
    }
    next_ += ModelView::of(one).leaves().size();
    return each;
  }

 private:
  template <class Y>
  using Of = std::invoke_result_t<Stacker&, const Y&>;

  const batching::MovesTable& moves_;
  Array* next_;
  Index count_;
};

}  // namespace detail

/// What `vmap(f)` returns.
template <std::move_constructible F>
class Vmapped {
 public:
  explicit Vmapped(F f) : f_(std::move(f)) {}

  /// The first dimensions of the arguments must agree. `F` is called on one sample of each.
  template <class... Ts, class... Shapes, class... Devices,
            class Y = std::remove_cvref_t<decltype(std::declval<const F&>()(
                std::declval<const Tensor<Ts, detail::OneSample<Shapes>, Devices>&>()...))>,
            class Rule = detail::VmapFlaw<Y>>
    requires(sizeof...(Ts) > 0) && (RankAtLeast<Shapes, 1> && ...) &&
            AllShapesAgree<Shape<dimension<Shapes, 0>>...> && detail::NoneBroken<Rule>
  auto operator()(const Tensor<Ts, Shapes, Devices>&... batches) const {
    return map<Y, typename detail::Common<Shape<dimension<Shapes, 0>>...>::type>(
        std::index_sequence_for<Ts...>{}, batches...);
  }

 private:
  template <class Y, class First, std::size_t... Each, class... Xs>
  [[nodiscard]] auto map(std::index_sequence<Each...> /*arguments*/, const Xs&... batches) const {
    using namespace detail;
    const Array arguments[] = {Access::value(batches)...};
    for (const Array& argument : arguments) {
      if (argument.extents[0] == arguments[0].extents[0]) continue;
      fail<ShapeError>("vmap: the first sizes differ: {} and {}", Sizes{arguments[0].extents},
                       Sizes{argument.extents});
    }
    const batching::MovesTable moves(
        batching::MovesFor<typename ValuesIn<std::tuple<Y, Xs...>>::type>::all);
    std::optional<Y> first;
    const auto on_sample = [&](std::span<const Array> samples) {
      const std::tuple given{Access::tensor<Without<typename Xs::shape_type, 0>>(
          Value<typename Xs::value_type, typename Xs::device_type>{samples[Each]})...};
      const Y result = f_(std::get<Each>(given)...);
      if (!first) first.emplace(result);
      PoolVector<Array> tensors;
      ModelView::of(result).each(
          [&](const Field& /*field*/, const Leaf& leaf) { tensors.push_back(leaf.read()); });
      return tensors;
    };
    PoolVector<Array> stacked = batching::over_samples(moves, arguments, on_sample);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the function runs at least once
    return Stacker<First>(moves, stacked.data(), arguments[0].extents[0])(*first);
  }

  F f_;
};

/// `vmap(f)(xs...)` is `f` of each position along the first axis of the tensors `xs`, stacked. `f`
/// sees one sample's shapes, and what it captures is the same for all. It returns a tensor, which
/// gains the batch's dimension; or a pair, tuple, array, vector or `List` of results; or a struct,
/// of which there is then a `std::vector` with one for each sample.
///
/// `f` usually runs once, and its ops then run on whole batches, so it should have no side effects.
/// If it reads a sample's numbers, or updates a `State` with them, it runs for each sample in turn.
template <std::move_constructible F>
Vmapped<F> vmap(F f) {
  return Vmapped<F>(std::move(f));
}

}  // namespace tfdsl
