// Products of packed weights, of 16-bit tensors and of bytes, and those of mixed precision.

#include "parts.hpp"
#include "tfdsl/backend/cpu/narrow/choice.hpp"

namespace tfdsl::detail::library {

template <>
const NarrowPart& built<NarrowPart>() {
  static constexpr NarrowPart part{
      {nullptr, packed_product<PackedFormat::float32>, packed_product<PackedFormat::bfloat16>,
       packed_product<PackedFormat::float16>, packed_product<PackedFormat::q8_0>,
       packed_product<PackedFormat::q4_0>, packed_product<PackedFormat::int8>},
      mixed_product,
      gemm_halves,
      gemm_halves,
      gemm_bytes};
  return part;
}
template const NarrowPart& chosen();

}  // namespace tfdsl::detail::library
