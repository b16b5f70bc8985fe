#pragma once

// The floats of a packed weight, from the layout of storage/packed_matrix.hpp.

#include "tfdsl/backend/cuda/runtime/launch.hpp"
#include "tfdsl/storage/packed_matrix.hpp"

namespace tfdsl::detail::gpu {

inline constexpr Source widen_source{"widen_channels", "", R"cuda(
enum Format { of_float32 = 1, of_bfloat16, of_float16, of_q8_0, of_q4_0, of_int8 };

float element_of(Format format, const uint8* header, const uint8* steps, int lane, I k) {
  const auto in_steps = [&]<class X>(X, I at) {
    constexpr int each = 4 / sizeof(X);
    return reinterpret_cast<const X*>(steps)[(at / each * 16 + lane) * each + at % each];
  };
  if (format == of_float32) return in_steps(float{}, k);
  if (format == of_bfloat16) return in_steps(bfloat16{}, k).widened();
  if (format == of_float16) return reinterpret_cast<const float16*>(steps)[k * 16 + lane].widened();
  if (format == of_int8) return reinterpret_cast<const float*>(header)[lane] * in_steps(int8{}, k);
  const float scale = reinterpret_cast<const float16*>(header)[k / 32 * 16 + lane].widened();
  if (format == of_q8_0) return scale * in_steps(int8{}, k);
  return scale * ((in_steps(uint8{}, k / 32 * 16 + k % 16) >> (k & 16) / 4 & 15) - 8);
}

KERNEL void widen_channels(Format format, const uint8* data, int64 channels, I depth,
                           int64 header_bytes, int64 panel_bytes, const int64* chosen, I count,
                           float* to, I row_stride, I step) {
  const I own = thread_number();
  if (own >= count * depth) return;
  const I i = step == 1 ? own / depth : own % count, k = step == 1 ? own % depth : own / count;
  const uint64 channel = chosen != nullptr ? chosen[i] : i;
  const uint8* panel = data + (channel < uint64(channels) ? channel / 16 * panel_bytes : 0);
  to[i * row_stride + k * step] =
      channel < uint64(channels) ? element_of(format, panel, panel + header_bytes, channel % 16, k) : 0;
}
)cuda"};

inline void widen_channels(const PackedMatrix& matrix, const Widening& job) {
  const Index count = job.count * matrix.depth;
  launch(widen_source, {DataType::float32, std::max(count, matrix.panel_bytes())}, count,
         matrix.format, matrix.data, matrix.channels, matrix.depth, matrix.header_bytes(),
         matrix.panel_bytes(), job.channels, job.count, job.to, job.row_stride, job.step);
}

}  // namespace tfdsl::detail::gpu
