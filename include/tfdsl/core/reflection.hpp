#pragma once

#include <array>
#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tfdsl/types/pack.hpp"

/// Names the members that make up a model, after their declarations and in its public part. Each is
/// a tensor, a `Variable`, a `State`, another model, or an array, vector, optional or tuple of
/// them. Up to 256 names; there may be none.
#define TFDSL_FIELDS(Self, ...) TFDSL_DETAIL_MEMBERS(tfdsl_fields, Self, __VA_ARGS__)

/// Names the members of a model that are not fields, such as its settings. They are copied with it
/// and otherwise ignored. A member of an aggregate that neither macro names is a compile error.
#define TFDSL_SKIP(Self, ...) TFDSL_DETAIL_MEMBERS(tfdsl_skipped, Self, __VA_ARGS__)

// No template and no static data member, so that a class inside a function can use it.
#define TFDSL_DETAIL_MEMBERS(function, Self, ...)                                              \
  [[maybe_unused]] static constexpr auto function() {                                          \
    return ::tfdsl::detail::members<Self>(                                                     \
        #__VA_ARGS__ __VA_OPT__(TFDSL_DETAIL_SCAN(TFDSL_DETAIL_POINTERS(Self, __VA_ARGS__)))); \
  }                                                                                            \
  static_assert(true)

// `, &Self::a, &Self::b`: each scan of the text expands one more name.
// clang-format off
#define TFDSL_DETAIL_POINTERS(Self, name, ...) \
  , &Self::name __VA_OPT__(TFDSL_DETAIL_AGAIN TFDSL_DETAIL_PARENTHESES(Self, __VA_ARGS__))
#define TFDSL_DETAIL_AGAIN() TFDSL_DETAIL_POINTERS
#define TFDSL_DETAIL_PARENTHESES ()
#define TFDSL_DETAIL_SCAN(...) TFDSL_DETAIL_SCAN64(TFDSL_DETAIL_SCAN64(TFDSL_DETAIL_SCAN64(TFDSL_DETAIL_SCAN64(__VA_ARGS__))))
#define TFDSL_DETAIL_SCAN64(...) TFDSL_DETAIL_SCAN16(TFDSL_DETAIL_SCAN16(TFDSL_DETAIL_SCAN16(TFDSL_DETAIL_SCAN16(__VA_ARGS__))))
#define TFDSL_DETAIL_SCAN16(...) TFDSL_DETAIL_SCAN4(TFDSL_DETAIL_SCAN4(TFDSL_DETAIL_SCAN4(TFDSL_DETAIL_SCAN4(__VA_ARGS__))))
#define TFDSL_DETAIL_SCAN4(...) TFDSL_DETAIL_SCAN1(TFDSL_DETAIL_SCAN1(TFDSL_DETAIL_SCAN1(__VA_ARGS__)))
#define TFDSL_DETAIL_SCAN1(...) __VA_ARGS__
// clang-format on

namespace tfdsl::detail {

/// Splits "a, b", as the preprocessor spells a list.
template <std::size_t Count>
constexpr std::array<std::string_view, Count> split_names(const char* list) {
  std::array<std::string_view, Count> names;
  for (std::string_view& name : names) {
    while (*list == ',' || *list == ' ') ++list;
    std::size_t length = 0;
    while (list[length] != ',' && list[length] != ' ' && list[length] != '\0') ++length;
    name = {list, length};
    list += length;
  }
  return names;
}

template <class Self, class... Pointers>
struct Members {
  static constexpr std::size_t count = sizeof...(Pointers);
  std::array<std::string_view, count> names;
  boost::hana::basic_tuple<Pointers...> pointers;
};

template <class Self, class... Types, class... Owners>
constexpr Members<Self, Types Owners::*...> members(const char* names,
                                                    Types Owners::*... pointers) {
  return {split_names<sizeof...(Types)>(names),
          boost::hana::basic_tuple<Types Owners::*...>(pointers...)};
}

template <class M>
concept Reflected = requires { M::tfdsl_fields(); };

template <Reflected M>
inline constexpr auto fields_of = M::tfdsl_fields();

template <class M>
inline constexpr auto skipped_of = members<M>("");
template <class M>
  requires requires { M::tfdsl_skipped(); }
inline constexpr auto skipped_of<M> = M::tfdsl_skipped();

// The members of an aggregate are counted by how many initializers it takes.

template <std::size_t>
struct Anything {
  template <class T>
  operator T() const {
    std::abort();  // Never called, but clang wants a body if it is named for a local type.
  }
};

/// Whether `Class`, which is the model `M` or one of its bases, has a member that `M` does not
/// name.
template <class M, class Class = M>
struct Forgets;

template <class Base, class Class>
concept ProperBaseOf = std::is_base_of_v<Base, Class> && !std::is_same_v<Base, Class>;

/// Converts to the bases of `Class`; unless `M` is void, only to those that it names in full.
template <class Class, class M, std::size_t>
struct AnyBase {
  /// So that a `std::any` does not take it for a value.
  AnyBase(const AnyBase&) = delete;
  AnyBase() = default;

  template <ProperBaseOf<Class> Base>
  operator Base() const;
  template <ProperBaseOf<Class> Base>
    requires(!std::is_void_v<M> && Forgets<M, Base>::value)
  operator Base() const = delete;
};

template <class Class, class M, std::size_t... Base, std::size_t... Member>
constexpr bool takes(std::index_sequence<Base...> /*bases*/,
                     std::index_sequence<Member...> /*own*/) {
  return requires { Class{AnyBase<Class, M, Base>{}..., Anything<Member>{}...}; };
}

template <class Class, std::size_t Bases, std::size_t Count, class M = void>
inline constexpr bool takes_initializers =
    takes<Class, M>(std::make_index_sequence<Bases>{}, std::make_index_sequence<Count>{});

/// Whether an aggregate has more than `Named` members of its own, or a base with a member that `M`
/// does not name. Too few initializers are refused too, if a later member has no default
/// constructor, so a refusal is followed up.
template <class M, class Class, std::size_t Named, std::size_t Bases = 0, std::size_t Extra = 1>
consteval bool has_more_members() {
  if constexpr (takes_initializers<Class, Bases + 1, 0> ||
                takes_initializers<Class, Bases + 1, Named>) {
    return has_more_members<M, Class, Named, Bases + 1>();
  } else if constexpr (takes_initializers<Class, Bases, Named + Extra>) {
    return true;
  } else if constexpr (takes_initializers<Class, Bases, Named>) {
    return Bases > 0 && !takes_initializers<Class, Bases, Named, M>;
  } else if constexpr (Extra < 16) {
    return has_more_members<M, Class, Named, Bases, Extra + 1>();
  } else {
    return false;
  }
}

template <class T>
inline constexpr std::size_t initializers = 1;
template <class T, std::size_t Count>
inline constexpr std::size_t initializers<T[Count]> = Count * initializers<T>;

/// How many initializers those of the named members take that `Class` declares itself.
template <class Class, class Self, class... Types, class... Owners>
constexpr std::size_t named_in(const Members<Self, Types Owners::*...>& /*members*/) {
  return (0 + ... + (std::is_same_v<Owners, Class> ? initializers<Types> : 0));
}

template <class M, class Class>
struct Forgets {
  static constexpr std::size_t named =
      named_in<Class>(fields_of<M>) + named_in<Class>(skipped_of<M>);
  static constexpr bool value = [] {
    if constexpr (std::is_aggregate_v<Class>) {
      return has_more_members<M, Class, named>();
    } else if constexpr (Reflected<Class>) {
      return named < named_in<Class>(fields_of<Class>);
    } else {
      return false;
    }
  }();
};

template <Reflected M>
inline constexpr bool names_a_member_twice = [] {
  const auto& names = fields_of<M>.names;
  // Comparing the texts of every pair of 256 would take more steps than clang allows.
  std::size_t hashes[std::remove_cvref_t<decltype(fields_of<M>)>::count + 1]{};
  for (std::size_t i = 0; i != names.size(); ++i) {
    for (const char letter : names[i])
      hashes[i] = 31 * hashes[i] + static_cast<std::size_t>(letter);
    for (std::size_t k = 0; k != i; ++k) {
      if (hashes[k] == hashes[i] && names[k] == names[i]) return true;
    }
    for (const std::string_view skipped : skipped_of<M>.names) {
      if (skipped == names[i]) return true;
    }
  }
  return false;
}();

}  // namespace tfdsl::detail
