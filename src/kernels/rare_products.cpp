// Products and convolutions of integers and complex numbers.

#include "primitives.hpp"

namespace tfdsl::detail::library {

template <>
const RareProductPart& built<RareProductPart>() {
  return filled<RareProductPart>;
}
template const RareProductPart& chosen();

}  // namespace tfdsl::detail::library
