#pragma once

#include "tfdsl/backend/cpu/products/solvers.hpp"

#include "parts.hpp"

namespace tfdsl::detail::library {

template <class T>
constexpr void fill_in(Solvers<T>& table) {
  table = {factor_cholesky, solve_triangular, solve_general, find_pivots};
}

}  // namespace tfdsl::detail::library
