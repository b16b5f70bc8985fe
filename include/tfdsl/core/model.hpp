#pragma once

// What counts as a model, and what can be known about one at compile time.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/core/operands.hpp"
#include "tfdsl/core/reflection.hpp"
#include "tfdsl/core/state.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/core/variable.hpp"
#include "tfdsl/types/list_of.hpp"

namespace tfdsl {

template <class M>
class Frozen;

namespace detail {

// clang-format off
template <class M> struct ModelMustHaveTfdslFields;
template <class Member> struct FieldMustBeTensorOrModel;
template <class M> struct TfdslFieldsMustNameEveryMember;
template <class M> struct TfdslFieldsMustNameEachMemberOnce;
// clang-format on

enum class Kind { unknown, leaf, state, frozen, optional, sequence, tuple, structure };

/// The type of a field is a tree. Each level has a `kind`, the `Flaw` that keeps it from being a
/// model (or `void`), and the `Value` types of the tensors under it that are `Trained`.
template <class M>
struct Tree {
  static constexpr Kind kind = Kind::unknown;
  using Flaw = std::conditional_t<std::is_class_v<M> && !std::is_same_v<M, std::string>,
                                  ModelMustHaveTfdslFields<M>, FieldMustBeTensorOrModel<M>>;
  using Children = Pack<>;
  using Trained = Pack<>;
  /// Whether a copy allocates, and whether it holds anything but tensors and plain data.
  static constexpr bool allocates = false;
  static constexpr bool holds_resources = false;
  static constexpr bool has_state = false;
  static constexpr bool has_packed = false;
};

template <Kind K, class... Parts>
struct Branch {
  static constexpr Kind kind = K;
  using Flaw = FirstNonVoid<typename Tree<Parts>::Flaw...>;
  using Children = Pack<Parts...>;
  using Trained = std::conditional_t<K == Kind::state || K == Kind::frozen, Pack<>,
                                     Union<typename Tree<Parts>::Trained...>>;
  static constexpr bool allocates = (Tree<Parts>::allocates || ...);
  static constexpr bool holds_resources = (Tree<Parts>::holds_resources || ...);
  static constexpr bool has_state = K == Kind::state || (Tree<Parts>::has_state || ...);
  static constexpr bool has_packed = (Tree<Parts>::has_packed || ...);
};

template <class T, class Device>
struct LeafTree : Branch<Kind::leaf> {
  using Trained = Pack<Value<Canonical<T>, Device>>;
};

// clang-format off
template <class T, class S, class D> struct Tree<Tensor<T, S, D>> : LeafTree<T, D> {};
template <class T, class S, class D> struct Tree<Variable<T, S, D>> : LeafTree<T, D> {};
template <class X> struct Tree<State<X>> : Branch<Kind::state, X> {};
template <class M> struct Tree<Frozen<M>> : Branch<Kind::frozen, M> {};
template <class M> struct Tree<std::optional<M>> : Branch<Kind::optional, M> {};
template <class M, std::size_t N> struct Tree<M[N]> : Branch<Kind::sequence, M> {};
template <class M, std::size_t N> struct Tree<std::array<M, N>> : Branch<Kind::sequence, M> {};
template <class A, class B> struct Tree<std::pair<A, B>> : Branch<Kind::tuple, A, B> {};
template <class... Ms> struct Tree<std::tuple<Ms...>> : Branch<Kind::tuple, std::remove_cvref_t<Ms>...> {};
// clang-format on

template <class M, class Allocator>
struct Tree<std::vector<M, Allocator>> : Branch<Kind::sequence, M> {
  static constexpr bool allocates = true;
};

template <class L, class Positions>
struct ListTree;
template <class L, std::size_t... Position>
struct ListTree<L, std::index_sequence<Position...>>
    : Branch<Kind::tuple, std::tuple_element_t<Position, L>...> {};

template <template <class> class F, class... Ts>
struct Tree<ListOf<F, Ts...>>
    : ListTree<ListOf<F, Ts...>, std::make_index_sequence<ListOf<F, Ts...>::size>> {};

template <class T>
inline constexpr bool is_mere_data =
    std::is_trivially_destructible_v<T> || std::is_same_v<T, std::string>;
template <class T>
inline constexpr bool is_mere_data<std::vector<T>> = is_mere_data<T>;

template <class M, class Fields, class Skipped>
struct StructTree;
template <class M, class Self, class... Fields, class... Owners, class Other, class... Skipped,
          class... Others>
struct StructTree<M, const Members<Self, Fields Owners::*...>,
                  const Members<Other, Skipped Others::*...>> : Branch<Kind::structure, Fields...> {
  using Base = Branch<Kind::structure, Fields...>;
  /// A derived class that adds members needs a `TFDSL_FIELDS` of its own.
  using Flaw = FirstNonVoid<Unless<sizeof(M) == sizeof(Self), ModelMustHaveTfdslFields<M>>,
                            Unless<!names_a_member_twice<M>, TfdslFieldsMustNameEachMemberOnce<M>>,
                            Unless<!Forgets<M>::value, TfdslFieldsMustNameEveryMember<M>>,
                            typename Base::Flaw>;
  static constexpr bool allocates =
      Base::allocates || !(std::is_trivially_destructible_v<Skipped> && ...);
  static constexpr bool holds_resources = Base::holds_resources || !(is_mere_data<Skipped> && ...);
};

template <Reflected M>
struct Tree<M> : StructTree<M, decltype(fields_of<M>), decltype(skipped_of<M>)> {};

template <class M>
using TreeOf = Tree<std::remove_cvref_t<M>>;

template <class Types, class Values>
inline constexpr bool are_all_among = false;
template <class Types, class... Ts, class... Devices>
inline constexpr bool are_all_among<Types, Pack<Value<Ts, Devices>...>> = (OneOf<Ts, Types> && ...);

template <class M, class Types>
inline constexpr bool has_weights_among = are_all_among<Types, typename TreeOf<M>::Trained>;

template <class... Ts, class... Devices>
FirstNonVoid<Devices..., Cpu> first_device(Pack<Value<Ts, Devices>...> /*trained*/);

/// That of the first trainable tensor.
template <class M>
using TrainedDevice = decltype(first_device(typename TreeOf<M>::Trained{}));

template <class... Ms>
struct ModelFlaw : std::type_identity<FirstNonVoid<typename TreeOf<Ms>::Flaw...>> {};

template <class M>
struct ModelMustNotBeConstOrTemporary;

/// Whether a step can be written to the argument `M&&`: a variable, or a `std::tie` of them.
template <class M>
inline constexpr bool is_writable =
    std::is_lvalue_reference_v<M> && !std::is_const_v<std::remove_reference_t<M>>;
template <class... Ms>
inline constexpr bool is_writable<std::tuple<Ms...>> = (is_writable<Ms> && ...);
template <class M, class... Ms>
inline constexpr bool is_writable<std::tuple<M&, Ms&...>&> = is_writable<std::tuple<M&, Ms&...>>;
template <class M, class... Ms>
inline constexpr bool is_writable<const std::tuple<M&, Ms&...>&> =
    is_writable<std::tuple<M&, Ms&...>>;

template <class M>
struct Own : std::type_identity<M> {};
template <class... Ms>
struct Own<std::tuple<Ms...>>
    : std::type_identity<std::tuple<typename Own<std::remove_cvref_t<Ms>>::type...>> {};

/// The type of a copy of a model: for a `std::tie`, a tuple of values.
template <class M>
using Owned = typename Own<std::remove_cvref_t<M>>::type;

}  // namespace detail

/// A tensor, a `Variable`, a `State`, a struct with `TFDSL_FIELDS`, or a `Frozen`, array, vector,
/// optional, pair, tuple, `std::tie` or `List` of models.
template <class M>
concept Model = detail::passes<detail::ModelFlaw<M>>;

}  // namespace tfdsl
