// The primitives of float and double.

#include "primitives.hpp"

namespace tfdsl::detail::library {

template <>
const FloatPart& built<FloatPart>() {
  return filled<FloatPart>;
}
template const FloatPart& chosen();

}  // namespace tfdsl::detail::library
