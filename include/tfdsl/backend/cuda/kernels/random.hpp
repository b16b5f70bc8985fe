#pragma once

// The same streams as on the CPU, so a seed gives the same draws, up to the rounding of a
// logarithm.

#include "tfdsl/backend/cuda/runtime/launch.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source random_source{"random_fill", "", R"cuda(
struct Block {
  uint64 first, second;
};

struct Stream {
  uint64 key, stream, position;

  // Philox4x32-10.
  Block operator[](uint64 block) const {
    uint32 key0 = uint32(key), key1 = uint32(key >> 32);
    Block x{position + block, stream};
    for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
      const uint64 p = 0xD2511F53ULL * uint32(x.first), q = 0xCD9E8D57ULL * uint32(x.second);
      x = {(q >> 32 ^ x.first >> 32 ^ key0) | q << 32, (p >> 32 ^ x.second >> 32 ^ key1) | p << 32};
    }
    return x;
  }
};

enum Distribution { uniform, normal, truncated_normal };

template <class X>
double unit_interval(uint64 bits) {
  constexpr int kept = is_same<X, double>    ? 53
                       : is_same<X, float>   ? 24
                       : is_same<X, float16> ? 11
                                             : 8;
  return double(bits >> (64 - kept)) * (1.0 / double(1ULL << kept));
}

complex128 normal_pair(Block bits) {
  const double radius = sqrt(-2 * log(1 - unit_interval<double>(bits.first)));
  const double angle = 6.283185307179586 * unit_interval<double>(bits.second);
  return {radius * cos(angle), radius * sin(angle)};
}

template <class X>
void draw(Block bits, Distribution distribution, uint64 bound, Lanes<X>& values) {
  if constexpr (is_same<X, bool>) {
    values = {uint32(bits.first) >= bound, bits.first >> 32 >= bound, uint32(bits.second) >= bound,
              bits.second >> 32 >= bound};
  } else if constexpr (Integer<X>) {
    values = {X(__umul64hi(bits.first, bound)), X(__umul64hi(bits.second, bound))};
  } else {
    complex128 pair = distribution == uniform
                          ? complex128(unit_interval<X>(bits.first), unit_interval<X>(bits.second))
                          : normal_pair(bits);
    const Stream retries{bits.first, bits.second, 0};
    for (uint64 tries = 0;
         distribution == truncated_normal && fmax(fabs(pair.re), fabs(pair.im)) > 2;) {
      const double again = normal_pair(retries[tries++]).re;
      pair = fabs(pair.re) > 2 ? complex128(again, pair.im) : complex128(pair.re, again);
    }
    values = {convert<X>(pair.re), convert<X>(pair.im)};
  }
}

KERNEL void random_fill(T* to, I count, Distribution distribution, Stream stream, uint64 bound) {
  const I first = thread_number() * lanes;
  if (first >= count) return;
  Lanes<T> values;
  draw(stream[thread_number()], distribution, bound, values);
  store(to + first, values, count - first);
}
)cuda"};

}  // namespace gpu

template <class T>
void random_fill(On<Cuda> /*device*/, const RandomFill<T>& job) {
  constexpr Index each = std::is_same_v<T, bool> ? 4 : 2;
  gpu::launch(gpu::random_source, {data_type<T>, job.count, each}, divide_up(job.count, each),
              job.output, job.count, job.distribution, job.stream, job.bound);
}

}  // namespace tfdsl::detail
