#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace tfdsl::detail {

/// A list of any types. The public `TypeList` holds dtypes only.
template <class... Ts>
struct Pack {};

/// Where `T` first stands among `Ts`; their count if it does not.
template <class T, class... Ts>
inline constexpr int position = [] {
  constexpr bool matches[] = {std::is_same_v<T, Ts>..., true};
  int index = 0;
  while (!matches[index]) ++index;
  return index;
}();

template <class T, class... Ts>
inline constexpr bool is_among = (std::is_same_v<T, Ts> || ...);

template <std::size_t Index, class First, class... Rest>
struct Pick : Pick<Index - 1, Rest...> {};
template <class First, class... Rest>
struct Pick<0, First, Rest...> : std::type_identity<First> {};

template <std::size_t Index, class... Ts>
using At = typename Pick<Index, Ts...>::type;

template <class... Ts>
struct FirstOf : std::type_identity<void> {};
template <class First, class... Rest>
struct FirstOf<First, Rest...> : std::type_identity<First> {};
template <class... Rest>
struct FirstOf<void, Rest...> : FirstOf<Rest...> {};

/// The first of `Ts` that is not `void`; `void` if there is none.
template <class... Ts>
using FirstNonVoid = typename FirstOf<Ts...>::type;

template <class... Packs>
struct Unite : std::type_identity<Pack<>> {};
template <class... Ts>
struct Unite<Pack<Ts...>> : std::type_identity<Pack<Ts...>> {};
template <class... Ts, class... Rest>
struct Unite<Pack<Ts...>, Pack<>, Rest...> : Unite<Pack<Ts...>, Rest...> {};
template <class... Ts, class U, class... Us, class... Rest>
struct Unite<Pack<Ts...>, Pack<U, Us...>, Rest...>
    : Unite<std::conditional_t<is_among<U, Ts...>, Pack<Ts...>, Pack<Ts..., U>>, Pack<Us...>,
            Rest...> {};

/// The types of all `Packs`, each once.
template <class... Packs>
using Union = typename Unite<Pack<>, Packs...>::type;

template <class T>
concept TupleLike = requires { typename std::tuple_size<T>::type; };

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <class... Ts, template <class...> class Template>
inline constexpr bool is_instance<Template<Ts...>, Template> = true;

}  // namespace tfdsl::detail
