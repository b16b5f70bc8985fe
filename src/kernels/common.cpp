// Indices and masks, and what gains nothing from wide instructions.

#include "primitives.hpp"

namespace tfdsl::detail::library {

template <>
const CommonPart& built<CommonPart>() {
  return filled<CommonPart>;
}
template const CommonPart& chosen();

}  // namespace tfdsl::detail::library
