#pragma once

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include "tfdsl/types/pack.hpp"
#include "tfdsl/types/type_list.hpp"

namespace tfdsl {

/// The `F` of a plain `List`.
template <class T>
using Identity = T;

template <template <class> class F, std::destructible... Ts>
class ListOf;

namespace detail {

template <template <class> class F, class... Ts>
struct Elements : std::type_identity<Pack<Ts...>> {};
template <template <class> class F, class... Ts>
struct Elements<F, TypeList<Ts...>> : std::type_identity<Pack<Ts...>> {};

/// How a list compares two items. Tensors have their own way, since their `==` is elementwise.
template <class T>
struct SameItems {
  static constexpr bool test(const T& a, const T& b)
    requires std::equality_comparable<T>
  {
    return a == b;
  }
};

template <template <class> class F, class Types>
class ListBase;

template <template <class> class F, class... Ts>
class ListBase<F, Pack<Ts...>> {
 public:
  /// The number of items.
  static constexpr std::size_t size = sizeof...(Ts);

  constexpr ListBase() = default;
  constexpr ListBase(F<Ts>... items)
    requires(size > 0)
      : items_(std::move(items)...) {}

  /// The item at `Index`.
  template <std::size_t Index>
    requires(Index < size)
  [[nodiscard]] constexpr auto& get() & {
    return boost::hana::at_c<Index>(items_);
  }
  template <std::size_t Index>
    requires(Index < size)
  [[nodiscard]] constexpr const auto& get() const& {
    return boost::hana::at_c<Index>(items_);
  }
  template <std::size_t Index>
    requires(Index < size)
  [[nodiscard]] constexpr auto&& get() && {
    return std::move(boost::hana::at_c<Index>(items_));
  }

  /// `f(items...)`.
  template <class Function>
  constexpr decltype(auto) unpack(Function&& f) const {
    return boost::hana::unpack(items_, std::forward<Function>(f));
  }

  /// The `List` of `f(item)` for each item, called in order.
  template <class Function>
  [[nodiscard]] constexpr auto map(Function f) const {
    return unpack([&](const auto&... items) {
      return ListOf<Identity, std::decay_t<decltype(f(items))>...>{f(items)...};
    });
  }

  /// This list behind `head`. `T` is deduced from `head` where `F` allows it.
  template <std::destructible T>
  [[nodiscard]] constexpr ListOf<F, T, Ts...> prepend(F<T> head) const {
    return unpack(
        [&](const auto&... items) { return ListOf<F, T, Ts...>{std::move(head), items...}; });
  }

  /// Whether all the items are equal.
  friend constexpr bool operator==(const ListBase& a, const ListBase& b)
    requires(requires(const F<Ts>& item) { SameItems<F<Ts>>::test(item, item); } && ...)
  {
    return a.unpack([&](const auto&... left) {
      return b.unpack(
          [&](const auto&... right) { return (SameItems<F<Ts>>::test(left, right) && ...); });
    });
  }

  /// Prints the items in parentheses.
  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, const ListBase& list) {
    out << '(';
    list.unpack([&](const auto&... items) {
      [[maybe_unused]] const char* separator = "";
      ((out << std::exchange(separator, ", ") << items), ...);
    });
    return out << ')';
  }

 private:
  boost::hana::basic_tuple<F<Ts>...> items_{};
};

}  // namespace detail

/// One `F<T>` for each of `Ts`, for which one `TypeList` may stand: `ListOf<std::vector, float,
/// bool>` holds a vector of each. It has `get<I>`, `prepend`, `map`, `unpack`, `==`, printing and
/// structured bindings.
template <template <class> class F, std::destructible... Ts>
class ListOf : public detail::ListBase<F, typename detail::Elements<F, Ts...>::type> {
 public:
  using detail::ListBase<F, typename detail::Elements<F, Ts...>::type>::ListBase;
};

/// One value of each of `Ts`.
template <std::destructible... Ts>
using List = ListOf<Identity, Ts...>;

namespace detail {

template <class T>
inline constexpr bool is_list = false;
template <template <class> class F, class... Ts>
inline constexpr bool is_list<ListOf<F, Ts...>> = true;

}  // namespace detail

/// A `List` of the arguments, with their types deduced as by `std::make_tuple`.
template <std::move_constructible... Ts>
constexpr List<Ts...> make_list(Ts... items) {
  return {std::move(items)...};
}

/// The item of `list` at position `Index`, as `std::get` gives it for a tuple.
template <std::size_t Index, class L>
  requires detail::is_list<std::remove_cvref_t<L>> && (Index < std::remove_cvref_t<L>::size)
constexpr decltype(auto) get(L&& list) {
  return std::forward<L>(list).template get<Index>();
}

}  // namespace tfdsl

// NOLINTBEGIN(bugprone-std-namespace-modification): as structured bindings require
template <template <class> class F, class... Ts>
struct std::tuple_size<tfdsl::ListOf<F, Ts...>>
    : std::integral_constant<std::size_t, tfdsl::ListOf<F, Ts...>::size> {};

template <std::size_t Index, template <class> class F, class... Ts>
struct std::tuple_element<Index, tfdsl::ListOf<F, Ts...>>
    : std::remove_reference<decltype(get<Index>(std::declval<tfdsl::ListOf<F, Ts...>&>()))> {};
// NOLINTEND(bugprone-std-namespace-modification)
