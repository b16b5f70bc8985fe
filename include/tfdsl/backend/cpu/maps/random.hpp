#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/storage/half.hpp"

namespace tfdsl::detail {
namespace cpu {

template <class T>
inline constexpr unsigned significant_bits = std::numeric_limits<T>::digits;
template <>
inline constexpr unsigned significant_bits<float16> = 11;
template <>
inline constexpr unsigned significant_bits<bfloat16> = 8;

/// In [0, 1), with no more bits than `T` holds, so that it cannot round up to 1.
template <class T>
double unit_interval(std::uint64_t bits) {
  constexpr unsigned kept = significant_bits<T>;
  return static_cast<double>(bits >> (64 - kept)) / static_cast<double>(std::uint64_t{1} << kept);
}

/// Box and Muller's transform.
inline std::array<double, 2> normal_pair(RandomBlock bits) {
  const double radius = std::sqrt(-2 * std::log(1 - unit_interval<double>(bits[0])));
  const double angle = 2 * std::numbers::pi * unit_interval<double>(bits[1]);
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

/// A value beyond 2 is drawn again from a stream that its own block seeds, so no other is moved.
inline std::array<double, 2> truncated_normal_pair(RandomBlock bits) {
  std::array<double, 2> pair = normal_pair(bits);
  const RandomStream retries{bits[0], bits[1]};
  for (std::uint64_t tries = 0; double& value : pair) {
    while (std::abs(value) > 2) value = normal_pair(retries[tries++])[0];
  }
  return pair;
}

template <class T>
std::array<T, 2> draw_pair(const RandomFill<T>& job, RandomBlock bits) {
  const auto pair = [](auto a, auto b) { return std::array{static_cast<T>(a), static_cast<T>(b)}; };
  if constexpr (std::is_integral_v<T>) {
    return pair(scale_bits(bits[0], job.bound), scale_bits(bits[1], job.bound));
  } else if (job.distribution == Distribution::uniform) {
    return pair(unit_interval<T>(bits[0]), unit_interval<T>(bits[1]));
  } else {
    const auto [a, b] =
        job.distribution == Distribution::normal ? normal_pair(bits) : truncated_normal_pair(bits);
    return pair(a, b);
  }
}

}  // namespace cpu

template <class T>
void random_fill(On<Cpu> /*device*/, const RandomFill<T>& job) {
  cpu::parallel_for(job.count, cpu::parallel_grain / 8, [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += 2) {
      const auto pair = cpu::draw_pair(job, job.stream[static_cast<std::uint64_t>(i / 2)]);
      job.output[i] = pair[0];
      if (i + 1 < end) job.output[i + 1] = pair[1];
    }
  });
}

/// Each block gives four.
template <std::same_as<bool> T>
void random_fill(On<Cpu> /*device*/, const RandomFill<T>& job) {
  cpu::parallel_for(job.count, cpu::parallel_grain / 4, [job](Index begin, Index end) {
    for (Index i = begin; i < end; i += 4) {
      const RandomBlock bits = job.stream[static_cast<std::uint64_t>(i / 4)];
#pragma GCC unroll 4
      for (unsigned k = 0; k < 4; ++k) {
        if (i + k < end)
          job.output[i + k] = (bits[k / 2] >> (k % 2 * 32) & 0xFFFF'FFFFU) >= job.bound;
      }
    }
  });
}

}  // namespace tfdsl::detail
