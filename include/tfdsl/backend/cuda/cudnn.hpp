#pragma once

// Convolutions of `float` images through cuDNN. Neither a GPU nor the emulation has run this.

#include <cudnn.h>

#include <map>
#include <optional>

#include "tfdsl/backend/cuda/convolution.hpp"

namespace tfdsl::detail::gpu {

inline void check(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  fail<DeviceError>("cuda: cuDNN failed: {}", cudnnGetErrorString(status));
}

/// The descriptors and the algorithm for one part of one convolution. It lives as long as the
/// process, since a graph may point to it.
class CudnnPlan {
 public:
  CudnnPlan(cudnnHandle_t handle, const Convolution<void>& job, bool allows_tf32)
      : handle_(handle), wanted_(job.wanted) {
    const auto& [deep, high, wide] = job.windows.slides;
    const auto n = [](Index size) { return static_cast<int>(size); };
    const int batch = n(job.windows.batch);
    const int channels = n(job.windows.channels);
    check(cudnnCreateTensorDescriptor(&input_));
    check(cudnnCreateTensorDescriptor(&output_));
    check(cudnnCreateFilterDescriptor(&filter_));
    check(cudnnCreateConvolutionDescriptor(&convolution_));
    check(cudnnSetTensor4dDescriptor(input_, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, batch, channels,
                                     n(high.input), n(wide.input)));
    check(cudnnSetTensor4dDescriptor(output_, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, batch,
                                     n(job.filters), n(high.output), n(wide.output)));
    check(cudnnSetFilter4dDescriptor(filter_, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, n(job.filters),
                                     channels, n(high.size), n(wide.size)));
    check(cudnnSetConvolution2dDescriptor(
        convolution_, n(high.before), n(wide.before), n(high.stride), n(wide.stride),
        n(high.dilation), n(wide.dilation), CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    if (wanted_ == ConvolutionPart::output) {
      choose<cudnnConvolutionFwdAlgoPerf_t>(allows_tf32, cudnnGetConvolutionForwardAlgorithm_v7,
                                            cudnnGetConvolutionForwardWorkspaceSize, input_,
                                            filter_, output_);
    } else if (wanted_ == ConvolutionPart::input) {
      choose<cudnnConvolutionBwdDataAlgoPerf_t>(
          allows_tf32, cudnnGetConvolutionBackwardDataAlgorithm_v7,
          cudnnGetConvolutionBackwardDataWorkspaceSize, filter_, output_, input_);
    } else {
      choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
          allows_tf32, cudnnGetConvolutionBackwardFilterAlgorithm_v7,
          cudnnGetConvolutionBackwardFilterWorkspaceSize, input_, output_, filter_);
    }
  }

  [[nodiscard]] bool has_algorithm() const { return algorithm_ >= 0; }
  [[nodiscard]] Index workspace_size() const { return static_cast<Index>(workspace_size_); }

  /// As `convolve`, but a filter is [filters, taps, channels].
  struct Call {
    const CudnnPlan* plan;
    const void* a;
    const void* b;
    void* result;
    void* workspace;
    /// Whether `result` holds a bias.
    Index accumulates;

    void run(cudaStream_t stream) const { plan->run(*this, stream); }
  };

 private:
  static constexpr std::size_t largest_workspace = std::size_t{1} << 30U;

  /// The first of cuDNN's suggestions whose results repeat.
  template <class Suggestion>
  void choose(bool allows_tf32, auto suggest, auto measure, auto a, auto b, auto result) {
    check(cudnnSetConvolutionMathType(convolution_,
                                      allows_tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH));
    Suggestion all[16]{};
    int count = 0;
    if (suggest(handle_, a, b, convolution_, result, 16, &count, all) != CUDNN_STATUS_SUCCESS)
      return;
    for (const Suggestion& each : std::span(all, static_cast<std::size_t>(count))) {
      if (each.status != CUDNN_STATUS_SUCCESS || each.determinism != CUDNN_DETERMINISTIC) continue;
      if (measure(handle_, a, b, convolution_, result, each.algo, &workspace_size_) !=
              CUDNN_STATUS_SUCCESS ||
          workspace_size_ > largest_workspace)
        continue;
      algorithm_ = each.algo;
      return;
    }
  }

  void run(const Call& call, cudaStream_t stream) const {
    const float one = 1;
    const auto kept = static_cast<float>(call.accumulates);
    check(cudnnSetStream(handle_, stream));
    if (wanted_ == ConvolutionPart::output) {
      check(cudnnConvolutionForward(handle_, &one, input_, call.a, filter_, call.b, convolution_,
                                    static_cast<cudnnConvolutionFwdAlgo_t>(algorithm_),
                                    call.workspace, workspace_size_, &kept, output_, call.result));
    } else if (wanted_ == ConvolutionPart::input) {
      check(cudnnConvolutionBackwardData(
          handle_, &one, filter_, call.a, output_, call.b, convolution_,
          static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm_), call.workspace, workspace_size_,
          &kept, input_, call.result));
    } else {
      check(cudnnConvolutionBackwardFilter(
          handle_, &one, input_, call.a, output_, call.b, convolution_,
          static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm_), call.workspace, workspace_size_,
          &kept, filter_, call.result));
    }
  }

  cudnnHandle_t handle_;
  ConvolutionPart wanted_;
  cudnnTensorDescriptor_t input_ = nullptr;
  cudnnTensorDescriptor_t output_ = nullptr;
  cudnnFilterDescriptor_t filter_ = nullptr;
  cudnnConvolutionDescriptor_t convolution_ = nullptr;
  int algorithm_ = -1;
  std::size_t workspace_size_ = 0;
};

/// cuDNN pads both ends alike, and counts in 32 bits.
inline bool suits_cudnn(const Convolution<void>& job) {
  const auto is_even = [](const Slide& own) {
    const Index room = own.input + 2 * own.before - (own.size - 1) * own.dilation - 1;
    return room >= 0 && room / own.stride + 1 == own.output;
  };
  const Windows& windows = job.windows;
  const Slide& deep = windows.slides[0];
  const Index largest =
      std::max({reach_of(windows), windows.batch * windows.outputs() * job.filters,
                windows.taps() * windows.channels * job.filters});
  return deep.input == 1 && deep.size == 1 && deep.output == 1 && deep.before == 0 &&
         std::ranges::all_of(windows.slides, is_even) && largest <= std::numeric_limits<int>::max();
}

inline const CudnnPlan& plan_for(const Convolution<void>& job) {
  using Sizes = std::array<Index, sizeof(Windows) / sizeof(Index)>;
  static cudnnHandle_t handle = nullptr;
  static auto& plans = *new std::map<std::tuple<Sizes, Index, ConvolutionPart, bool>, CudnnPlan>;
  const Locked context;
  if (handle == nullptr) check(cudnnCreate(&handle));
  const bool allows_tf32 = process.precision != cuda::Precision::float32;
  return plans
      .try_emplace({std::bit_cast<Sizes>(job.windows), job.filters, job.wanted, allows_tf32},
                   handle, job, allows_tf32)
      .first->second;
}

/// A `Convolver`.
inline bool convolve_by_cudnn(DataType dtype, const Convolution<void>& job, const void* a,
                              const void* b, void* result) {
  if (dtype != DataType::float32 || !suits_cudnn(job)) return false;
  const CudnnPlan& plan = plan_for(job);
  if (!plan.has_algorithm()) return false;
  constexpr Index size = sizeof(float);
  const Index width = job.windows.taps() * job.windows.channels;
  const Room filter(width * job.filters * size);
  const Room workspace(plan.workspace_size());
  const auto transpose = [](const void* from, void* to, Index rows, Index columns) {
    copy_view(from, to, {extents_of(columns, rows), extents_of(1, columns)}, size, false);
  };

  CudnnPlan::Call call{&plan, a, b, result, workspace.data(), job.bias != nullptr ? 1 : 0};
  if (job.wanted == ConvolutionPart::filter) {
    call.result = filter.data();
  } else {
    const void*& given = job.wanted == ConvolutionPart::output ? call.b : call.a;
    transpose(std::exchange(given, filter.data()), filter.data(), width, job.filters);
  }
  if (job.bias != nullptr) {
    copy_view(
        job.bias, result,
        {extents_of(job.windows.batch * job.windows.outputs(), job.filters), extents_of(0, 1)},
        size, false);
  }
  Locked()->submit(Command::of_library(call));
  if (job.wanted == ConvolutionPart::filter) transpose(filter.data(), result, job.filters, width);
  return true;
}

}  // namespace tfdsl::detail::gpu
