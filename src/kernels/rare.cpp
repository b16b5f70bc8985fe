// The primitives of the other dtypes.

#include "primitives.hpp"
#include "tfdsl/core/resource_handle.hpp"
#include "tfdsl/core/variant.hpp"

namespace tfdsl::detail::library {

template <>
const RarePart& built<RarePart>() {
  return filled<RarePart>;
}
template const RarePart& chosen();

}  // namespace tfdsl::detail::library
