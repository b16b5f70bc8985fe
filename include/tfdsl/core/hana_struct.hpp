#pragma once

// Makes each type with `TFDSL_FIELDS` a `boost::hana::Struct`, for `hana::keys`, `hana::at_key`,
// `hana::members` and the rest. Nothing here is instantiated unless one of those is used.

#include <boost/hana/accessors.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/string.hpp>
#include <boost/hana/tuple.hpp>
#include <cstddef>
#include <utility>

#include "tfdsl/core/reflection.hpp"

namespace tfdsl::detail {

template <class M, std::size_t Position, std::size_t... Letter>
constexpr auto hana_accessor(std::index_sequence<Letter...> /*letters*/) {
  return boost::hana::make_pair(boost::hana::string_c<fields_of<M>.names[Position][Letter]...>,
                                []<class Object>(Object&& model) -> decltype(auto) {
                                  return std::forward<Object>(model).*
                                         boost::hana::at_c<Position>(fields_of<M>.pointers);
                                });
}

}  // namespace tfdsl::detail

template <tfdsl::detail::Reflected M>
struct boost::hana::accessors_impl<M> {
  static constexpr auto apply() {
    using tfdsl::detail::fields_of;
    return []<std::size_t... Position>(std::index_sequence<Position...>) {
      return hana::make_tuple(tfdsl::detail::hana_accessor<M, Position>(
          std::make_index_sequence<fields_of<M>.names[Position].size()>{})...);
    }(std::make_index_sequence<fields_of<M>.count>{});
  }
};
