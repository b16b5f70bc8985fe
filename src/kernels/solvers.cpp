// The factorisations of float and double.

#include "solvers.hpp"

namespace tfdsl::detail::library {

template <>
const SolverPart& built<SolverPart>() {
  return filled<SolverPart>;
}
template const SolverPart& chosen();

}  // namespace tfdsl::detail::library
