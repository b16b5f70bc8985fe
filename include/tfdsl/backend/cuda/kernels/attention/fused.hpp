#pragma once

// Fits the kernels of sweeps.hpp to a head's sizes and the precision, and launches them.

#include "tfdsl/backend/cuda/kernels/attention/sweeps.hpp"
#include "tfdsl/backend/cuda/kernels/tensor_cores.hpp"
#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::detail::gpu {

class FusedAttention {
 public:
  FusedAttention(const Attention<float>& job, const AttentionParts<const float>& inputs)
      : job_(job),
        inputs_(inputs),
        key_width_(round_up(job.key_size, 16)),
        value_width_(round_up(job.value_size, 16)) {}

  /// The precision has no say in this, since it may change between the two passes.
  [[nodiscard]] bool can_attend() const {
    return std::max(key_width_, value_width_) <= widest_head &&
           std::max({job_.queries + job_.keys, job_.heads * job_.value_size,
                     inputs_.queries.step_stride, inputs_.keys.step_stride,
                     inputs_.values.step_stride}) < largest_count &&
           Locked()->capability() >= 80;
  }

  [[nodiscard]] bool can_differentiate() const {
    return can_attend() && tile_rows(Result::queries) > 0;
  }

  void attend(float* output) const {
    sweep(Result::output, {inputs_, joined_heads<float, const float>(job_, output)}, nullptr);
  }

  void differentiate(const float* upstream, const AttentionParts<float>& gradients) const {
    const Room means(job_.batch * job_.heads * job_.queries * Index{sizeof(float)});
    const Tensors all{inputs_, joined_heads(job_, job_.output), joined_heads(job_, upstream),
                      gradients};
    sweep(Result::queries, all, means.data());
    if (tile_rows(Result::keys_and_values) > 0)
      return sweep(Result::keys_and_values, all, means.data());
    sweep(Result::keys, all, means.data());
    sweep(Result::values, all, means.data());
  }

 private:
  static constexpr Index widest_head = 128;
  /// The kernels count positions, and the bytes from one to the next, in 32 bits.
  static constexpr Index largest_count = Index{1} << 29U;
  static constexpr Index block_rows = block_threads / 32 * 16;

  /// The output, or the gradient of the others.
  enum class Result : std::uint8_t { output, queries, keys, values, keys_and_values };

  /// These two make the `Job` of the kernels.
  struct Tensors {
    AttentionParts<const float> inputs;
    Sequences<const float> output;
    Sequences<const float> upstream{};
    AttentionParts<float> gradients{};
  };
  struct Job {
    Tensors tensors;
    void *log_totals, *means;
    const bool* mask;
    const Index* lengths;
    Index heads, group, queries, keys, key_size, value_size, back, ahead;
  };

  [[nodiscard]] Index pieces() const {
    if (precision_ == cuda::Precision::float32) return 3;
    return precision_ == cuda::Precision::tf32 ? 2 : 1;
  }

  /// The most rows for which a thread's 255 registers and a block's 48 KiB of shared memory
  /// suffice, or 0.
  [[nodiscard]] Index tile_rows(Result result) const {
    const bool has_slopes = result != Result::output && result != Result::values;
    const bool mixes_values = !has_slopes || result == Result::keys_and_values;
    const Index factors = (key_width_ + (has_slopes ? value_width_ : 0)) * pieces() / 4;
    const Index sums = ((has_slopes ? key_width_ : 0) + (mixes_values ? value_width_ : 0)) / 2;
    const Index widths = key_width_ + value_width_;
    for (Index rows = 64; rows >= 16; rows /= 2) {
      const Index for_tile = rows * ((has_slopes ? 4 : 2) + pieces()) / 4 + rows * widths / 256;
      if (factors + sums + for_tile <= 200 && rows * (2 * pieces() * (widths + 16) + 8) <= 49152)
        return rows;
    }
    return 0;
  }

  /// Whether every row of every head can be moved 16 bytes at a time.
  [[nodiscard]] bool is_aligned(const Tensors& tensors) const {
    const auto size_in = [](const auto&... each) {
      return std::min({common_size(16, each.data, 4 * each.batch_stride, 4 * each.step_stride)...});
    };
    const auto& [inputs, output, upstream, gradients] = tensors;
    return common_size(4, job_.key_size, job_.value_size) == 4 &&
           size_in(inputs.queries, inputs.keys, inputs.values, output, upstream, gradients.queries,
                   gradients.keys, gradients.values) == 16;
  }

  void sweep(Result result, const Tensors& tensors, void* means) const {
    const auto preface = [&] {
      return fmt::format(
          "constexpr int pieces = {}, tile_rows = {}, key_width = {}, value_width = {};\n"
          "constexpr bool wants_keys = {}, wants_values = {}, has_mask = {};\n{}{}",
          pieces(), tile_rows(result), key_width_, value_width_, result != Result::values,
          result != Result::keys, job_.mask != nullptr, tensor_cores_source, sweep_source);
    };
    const auto as_byte = [](auto number) { return static_cast<std::uint8_t>(number); };
    const std::array<std::uint8_t, 8> detail{as_byte(key_width_), as_byte(value_width_),
                                             as_byte(pieces()), as_byte(result),
                                             as_byte(job_.mask != nullptr)};
    const Variant variant{
        .dtype = precision_ == cuda::Precision::float16 ? DataType::float16 : DataType::bfloat16,
        .reach = 0,
        .lanes = is_aligned(tensors) ? 4 : 1,
        .preface = preface,
        .detail = std::bit_cast<std::uint64_t>(detail)};
    const bool owns_queries = result == Result::output || result == Result::queries;
    const Index blocks = owns_queries ? job_.heads * divide_up(job_.queries, block_rows)
                                      : job_.key_heads() * divide_up(job_.keys, block_rows);
    const Source& of_gradient = owns_queries ? query_gradient_source : key_gradient_source;
    launch(result == Result::output ? attend_source : of_gradient, variant,
           job_.batch * blocks * block_threads,
           Job{tensors, job_.log_totals, means, job_.mask, job_.lengths, job_.heads, job_.group,
               job_.queries, job_.keys, job_.key_size, job_.value_size, job_.reach_back(),
               job_.reach_ahead()},
           Bits::of(job_.scale));
  }

  const Attention<float>& job_;
  const AttentionParts<const float>& inputs_;
  cuda::Precision precision_ = process.precision;
  Index key_width_;
  Index value_width_;
};

}  // namespace tfdsl::detail::gpu
