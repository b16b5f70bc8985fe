#pragma once

// Convolutions of `float` images through cuDNN.

#include <cudnn.h>

#include <map>
#include <span>
#include <vector>

#include "tfdsl/backend/cuda/kernels/convolution.hpp"

namespace tfdsl::detail::gpu {

/// From cuDNN 9 on, each of these stands for the thousand statuses from it on.
constexpr bool is_refusal(cudnnStatus_t status) {
  const int kind = status < 1000 ? status : status / 1000 * 1000;
  return kind == CUDNN_STATUS_NOT_SUPPORTED || kind == CUDNN_STATUS_BAD_PARAM ||
         kind == CUDNN_STATUS_EXECUTION_FAILED;
}

inline void check(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  constexpr const char* message = "cuda: cuDNN failed: {}";
  if (is_refusal(status)) fail<Refusal>(message, cudnnGetErrorString(status));
  fail<DeviceError>(message, cudnnGetErrorString(status));
}

/// The descriptors and the algorithms for one part of one convolution. It lives as long as the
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

  [[nodiscard]] bool has_algorithm() const { return !candidates_.empty(); }

  /// As `convolve`, but a filter is [filters, taps, channels].
  struct Call {
    const void* a;
    const void* b;
    void* result;
    /// Whether `result` holds a bias.
    Index accumulates;
    // `offer` sets the rest.
    const CudnnPlan* plan = nullptr;
    Index algorithm = 0;
    void* workspace = nullptr;
    std::size_t workspace_size = 0;

    void run(cudaStream_t stream) const { plan->run(*this, stream); }
  };

  /// Queues the call, unless cuDNN refuses all its algorithms.
  bool offer(Call call) {
    for (auto& [algorithm, workspace_size, trial] : candidates_) {
      const Room workspace(static_cast<Index>(workspace_size));
      call.plan = this;
      call.algorithm = algorithm;
      call.workspace = workspace.data();
      call.workspace_size = workspace_size;
      // cuDNN chooses its kernel by the alignments too.
      Command command = Command::of_library(call, call.plan, algorithm, call.accumulates,
                                            common_size(256, call.a), common_size(256, call.b),
                                            common_size(256, call.result));
      if (Locked()->offer(std::move(command), trial)) return true;
    }
    return false;
  }

 private:
  struct Candidate {
    int algorithm;
    std::size_t workspace_size;
    Trial trial = Trial::none;
  };

  static constexpr std::size_t largest_workspace = std::size_t{1} << 30U;

  /// Those of cuDNN's suggestions whose results repeat.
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
      std::size_t size = 0;
      if (measure(handle_, a, b, convolution_, result, each.algo, &size) == CUDNN_STATUS_SUCCESS &&
          size <= largest_workspace)
        candidates_.push_back({each.algo, size});
    }
  }

  void run(const Call& call, cudaStream_t stream) const {
    const float one = 1;
    const auto kept = static_cast<float>(call.accumulates);
    check(cudnnSetStream(handle_, stream));
    if (wanted_ == ConvolutionPart::output) {
      check(cudnnConvolutionForward(handle_, &one, input_, call.a, filter_, call.b, convolution_,
                                    static_cast<cudnnConvolutionFwdAlgo_t>(call.algorithm),
                                    call.workspace, call.workspace_size, &kept, output_,
                                    call.result));
    } else if (wanted_ == ConvolutionPart::input) {
      check(cudnnConvolutionBackwardData(
          handle_, &one, filter_, call.a, output_, call.b, convolution_,
          static_cast<cudnnConvolutionBwdDataAlgo_t>(call.algorithm), call.workspace,
          call.workspace_size, &kept, input_, call.result));
    } else {
      check(cudnnConvolutionBackwardFilter(
          handle_, &one, input_, call.a, output_, call.b, convolution_,
          static_cast<cudnnConvolutionBwdFilterAlgo_t>(call.algorithm), call.workspace,
          call.workspace_size, &kept, filter_, call.result));
    }
  }

  cudnnHandle_t handle_;
  ConvolutionPart wanted_;
  cudnnTensorDescriptor_t input_ = nullptr;
  cudnnTensorDescriptor_t output_ = nullptr;
  cudnnFilterDescriptor_t filter_ = nullptr;
  cudnnConvolutionDescriptor_t convolution_ = nullptr;
  /// The best first.
  std::vector<Candidate> candidates_;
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

inline CudnnPlan& plan_for(const Convolution<void>& job) {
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
  CudnnPlan& plan = plan_for(job);
  if (!plan.has_algorithm()) return false;
  constexpr Index size = sizeof(float);
  const Index width = job.windows.taps() * job.windows.channels;
  const Room filter(width * job.filters * size);
  const auto transpose = [](const void* from, void* to, Index rows, Index columns) {
    copy_view(from, to, {extents_of(columns, rows), extents_of(1, columns)}, size, false);
  };

  CudnnPlan::Call call{a, b, result, job.bias != nullptr ? 1 : 0};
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
  if (!plan.offer(call)) return false;
  if (job.wanted == ConvolutionPart::filter) transpose(filter.data(), result, job.filters, width);
  return true;
}

}  // namespace tfdsl::detail::gpu
