// The conversions of single float16 and bfloat16 values.

#include "tfdsl/storage/half.hpp"

namespace tfdsl::detail {

template std::uint16_t half_bits<float16>(float);
template std::uint16_t half_bits<bfloat16>(float);
template float half_value<float16>(std::uint16_t);
template float half_value<bfloat16>(std::uint16_t);

}  // namespace tfdsl::detail
