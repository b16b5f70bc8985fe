// The factorisations of complex numbers.

#include "solvers.hpp"

namespace tfdsl::detail::library {

template <>
const ComplexSolverPart& built<ComplexSolverPart>() {
  return filled<ComplexSolverPart>;
}
template const ComplexSolverPart& chosen();

}  // namespace tfdsl::detail::library
