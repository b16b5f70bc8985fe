// QR, eigenvalues and singular values.

#include "tfdsl/backend/cpu/products/decompositions.hpp"

#include "parts.hpp"

namespace tfdsl::detail::library {

template <class T>
constexpr void fill_in(Factorings<T>& table) {  // NOLINT(*-internal-linkage)
  table = {decompose};
}

template <>
const FactoringPart& built<FactoringPart>() {
  return filled<FactoringPart>;
}
template const FactoringPart& chosen();

}  // namespace tfdsl::detail::library
