#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/types/list_of.hpp"

namespace tfdsl {
namespace detail {

/// Two of a kernel's inputs are left for its derivative.
inline constexpr std::size_t max_fused_operands = max_map_inputs - 2;

template <std::size_t Count, std::size_t Limit>
struct TooManyOperands;

template <class X>
using NumericDtype = std::conditional_t<std::is_same_v<DtypeOf<X>, bool>, void, DtypeOf<X>>;

/// The dtype in which `fuse` computes: that of the tensors that are not conditions.
template <class... Xs>
using FuseDtype = FirstNonVoid<FusedOf<Xs...>, NumericDtype<Xs>..., bool>;

template <class... Xs>
struct FuseFlaw {};
template <class... Xs>
  requires are_operands<Xs...>
struct FuseFlaw<Xs...> {
  using T = FuseDtype<Xs...>;
  template <class X>
  using Checked = std::conditional_t<is_among<bool, X, DtypeOf<X>>, Tensor<T, Shape<>>, X>;
  using type = FirstNonVoid<DtypesFlaw<PlainTypes, T, Checked<Xs>...>, PlacementFlaw<Xs...>,
                            Unless<sizeof...(Xs) <= max_fused_operands,
                                   TooManyOperands<sizeof...(Xs), max_fused_operands>>>;
};

template <class... Results>
struct Outputs {
  boost::hana::basic_tuple<Results...> results;
};

template <class T, class Device, class F, class... Erased, int... Position>
auto fuse_erased(F& f, std::integer_sequence<int, Position...> /*all*/, const Erased&... operands) {
  const auto run_all = [&]<class... Nodes>(const Nodes&... nodes) {
    auto arrays = KernelFor<T, Device, Erased...>::run("fuse", {Slot<Erased>::operand(operands)...},
                                                       nodes...);
    Array* next = arrays.data();
    return List<Value<ResultOf<T, Nodes>, Device>...>{
        Value<ResultOf<T, Nodes>, Device>{std::move(*next++)}...};
  };
  const auto result = f(placeholder<T>(Slot<Erased>::template node<Position>(operands))...);
  if constexpr (is_instance<std::remove_const_t<decltype(result)>, Outputs>) {
    return boost::hana::unpack(
        result.results, [&](const auto&... each) { return run_all(lower<T>("fuse", each)...); });
  } else {
    return get<0>(run_all(lower<T>("fuse", result)));
  }
}

}  // namespace detail

/// Several results of one formula.
template <class... Results>
  requires((detail::is_formula<Results> || detail::is_number<Results>) && ...) &&
          (sizeof...(Results) >= 1 && sizeof...(Results) <= detail::max_map_outputs)
detail::Outputs<Results...> outputs(Results... results) {
  return {boost::hana::basic_tuple<Results...>(results...)};
}

/// Computes `f(operands...)` elementwise in one pass over memory, and its gradient in one pass for
/// each operand. `f` is a generic lambda of elementwise ops, and is called once, on placeholders.
/// The result is a tensor, or a `List` of them if `f` returns `outputs(...)`.
/// The operands are up to 12 tensors and numbers of one dtype, or `bool`, whose shapes broadcast.
/// Inside another `fuse`, it becomes part of that formula.
template <class F, Operand... Xs, class Rule = typename detail::FuseFlaw<Xs...>::type>
  requires detail::NoneBroken<Rule>
auto fuse(F f, Xs... operands) {
  if constexpr (std::is_void_v<detail::FusedOf<Xs...>>) {
    using S = detail::ShapeOf<Xs...>;
    using T = detail::FuseDtype<Xs...>;
    auto result = detail::fuse_erased<T, detail::DeviceOf<Xs...>>(
        f, std::make_integer_sequence<int, sizeof...(Xs)>{}, detail::lower<T>("fuse", operands)...);
    (detail::let_go(operands), ...);
    if constexpr (detail::is_list<decltype(result)>) {
      return result.map([](const auto& value) { return detail::Access::tensor<S>(value); });
    } else {
      return detail::Access::tensor<S>(std::move(result));
    }
  } else {
    using T = detail::FusedOf<Xs...>;
    return f(detail::placeholder<T>(detail::lower<T>("fuse", operands))...);
  }
}

}  // namespace tfdsl
