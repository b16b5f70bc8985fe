// cuDNN's convolution over two axes by its documentation, for `float` in the NHWC format: images
// are [batch, rows, columns, channels], and filters [filters, rows, columns, channels].

#include <cudnn.h>

#include <array>

#include "device.hpp"

using namespace emulated;

namespace {

struct Sizes {
  long count, rows, columns, channels;

  [[nodiscard]] long total() const { return count * rows * columns * channels; }
  [[nodiscard]] long at(long item, long row, long column) const {
    return ((item * rows + row) * columns + column) * channels;
  }
};

struct Slide {
  long padding, stride, dilation;

  [[nodiscard]] long input_at(long output, long tap) const {
    return output * stride + tap * dilation - padding;
  }
  [[nodiscard]] long outputs(long inputs, long taps) const {
    return 1 + (inputs + 2 * padding - ((taps - 1) * dilation + 1)) / stride;
  }
};

using Slides = std::array<Slide, 2>;

constexpr std::size_t workspace_step = 1000;

template <class Own, class Handle>
cudnnStatus_t create(Handle* handle) {
  *handle = reinterpret_cast<Handle>(new Own{});
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t describe(void* handle, cudnnTensorFormat_t format, cudnnDataType_t type,
                       Sizes sizes) {
  require(format == CUDNN_TENSOR_NHWC && type == CUDNN_DATA_FLOAT, "a tensor of this format");
  if (sizes.total() <= 0) return CUDNN_STATUS_BAD_PARAM;
  *static_cast<Sizes*>(handle) = sizes;
  return CUDNN_STATUS_SUCCESS;
}

/// An algorithm is its rank.
template <class Suggestion>
cudnnStatus_t suggest(int wanted, int* found, Suggestion* all) {
  if (!emulated_controls.has_algorithms) return CUDNN_STATUS_NOT_SUPPORTED;
  *found = std::min(wanted, algorithm_count);
  for (int rank = 0; rank < *found; ++rank) {
    all[rank].algo = static_cast<decltype(all->algo)>(rank);
    all[rank].status = CUDNN_STATUS_SUCCESS;
    all[rank].determinism = CUDNN_DETERMINISTIC;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t measure(int algorithm, std::size_t* size) {
  *size = workspace_step * static_cast<std::size_t>(algorithm);
  return CUDNN_STATUS_SUCCESS;
}

struct Operand {
  Operand(const void* descriptor, const void* address)
      : sizes(*static_cast<const Sizes*>(descriptor)),
        data(static_cast<float*>(const_cast<void*>(address))) {
    require(device().memory.holds(data, static_cast<std::size_t>(sizes.total()) * sizeof(float)),
            "a tensor outside device memory");
  }

  Sizes sizes;
  float* data;
};

/// `term(x, w, y)` for each input, weight and output that meet.
void for_each_term(const std::array<Operand, 3>& all, const Slides& slides, auto term) {
  const auto& [x, w, y] = all;
  for (long pixel = 0; pixel < y.sizes.total() / y.sizes.channels; ++pixel) {
    for (long tap = 0; tap < w.sizes.rows * w.sizes.columns; ++tap) {
      const long row =
          slides[0].input_at(pixel / y.sizes.columns % y.sizes.rows, tap / w.sizes.columns);
      const long column = slides[1].input_at(pixel % y.sizes.columns, tap % w.sizes.columns);
      if (row < 0 || row >= x.sizes.rows || column < 0 || column >= x.sizes.columns) continue;
      float* const input = x.data + x.sizes.at(pixel / y.sizes.columns / y.sizes.rows, row, column);
      for (long filter = 0; filter < w.sizes.count; ++filter) {
        float* const weights = w.data + w.sizes.at(filter, 0, tap);
        for (long channel = 0; channel < x.sizes.channels; ++channel)
          term(input[channel], weights[channel], y.data[pixel * y.sizes.channels + filter]);
      }
    }
  }
}

struct Call {
  cudnnHandle_t handle;
  const void* alpha;
  const void* convolution;
  int algorithm;
  void* workspace;
  std::size_t workspace_size;
  const void* beta;
};

/// `all` are the input, the filter and the output, of which one is the result.
cudnnStatus_t convolve(const Call& call, const std::array<Operand, 3>& all, std::size_t result,
                       auto term) {
  const Slides slides = *static_cast<const Slides*>(call.convolution);
  const auto& [x, w, y] = all;
  require(y.sizes.count == x.sizes.count && y.sizes.channels == w.sizes.count &&
              x.sizes.channels == w.sizes.channels &&
              y.sizes.rows == slides[0].outputs(x.sizes.rows, w.sizes.rows) &&
              y.sizes.columns == slides[1].outputs(x.sizes.columns, w.sizes.columns),
          "sizes that do not fit");
  require(call.workspace_size >= workspace_step * static_cast<std::size_t>(call.algorithm) &&
              device().memory.holds(call.workspace, call.workspace_size),
          "a workspace that is too small");
  require(*static_cast<const float*>(call.alpha) == 1, "a scaled convolution");
  if (call.algorithm < emulated_controls.refused_algorithms) return CUDNN_STATUS_NOT_SUPPORTED;
  ++emulated_controls.convolutions;
  const auto work = [=, own = all[result], kept = *static_cast<const float*>(call.beta)] {
    std::for_each_n(own.data, own.sizes.total(), [&](float& z) { z = kept == 0 ? 0 : kept * z; });
    for_each_term(all, slides, term);
  };
  device().submit(*reinterpret_cast<cudaStream_t*>(call.handle), work, cluster_for(x.sizes.count));
  return CUDNN_STATUS_SUCCESS;
}

using Tensor = cudnnTensorDescriptor_t;
using Filter = cudnnFilterDescriptor_t;
using Convolution = cudnnConvolutionDescriptor_t;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

/// A handle is its stream.
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return create<cudaStream_t>(handle); }

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  *reinterpret_cast<cudaStream_t*>(handle) = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnCreateTensorDescriptor(Tensor* own) { return create<Sizes>(own); }
cudnnStatus_t cudnnCreateFilterDescriptor(Filter* own) { return create<Sizes>(own); }
cudnnStatus_t cudnnCreateConvolutionDescriptor(Convolution* own) { return create<Slides>(own); }

cudnnStatus_t cudnnSetTensor4dDescriptor(Tensor own, cudnnTensorFormat_t format,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  return describe(own, format, type, {n, h, w, c});
}

cudnnStatus_t cudnnSetFilter4dDescriptor(Filter own, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w) {
  return describe(own, format, type, {k, h, w, c});
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(Convolution own, int pad_h, int pad_w, int u, int v,
                                              int dilation_h, int dilation_w,
                                              cudnnConvolutionMode_t mode, cudnnDataType_t type) {
  require(mode == CUDNN_CROSS_CORRELATION && type == CUDNN_DATA_FLOAT, "this kind of convolution");
  *reinterpret_cast<Slides*>(own) = {{{pad_h, u, dilation_h}, {pad_w, v, dilation_w}}};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(Convolution, cudnnMathType_t) {
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t, Tensor, Filter, Convolution,
                                                     Tensor, int wanted, int* found,
                                                     cudnnConvolutionFwdAlgoPerf_t* all) {
  return suggest(wanted, found, all);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnnHandle_t, Filter, Tensor,
                                                          Convolution, Tensor, int wanted,
                                                          int* found,
                                                          cudnnConvolutionBwdDataAlgoPerf_t* all) {
  return suggest(wanted, found, all);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(
    cudnnHandle_t, Tensor, Tensor, Convolution, Filter, int wanted, int* found,
    cudnnConvolutionBwdFilterAlgoPerf_t* all) {
  return suggest(wanted, found, all);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, Tensor, Filter, Convolution,
                                                      Tensor, cudnnConvolutionFwdAlgo_t algorithm,
                                                      std::size_t* size) {
  return measure(algorithm, size);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t, Filter, Tensor,
                                                           Convolution, Tensor,
                                                           cudnnConvolutionBwdDataAlgo_t algorithm,
                                                           std::size_t* size) {
  return measure(algorithm, size);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t, Tensor, Tensor, Convolution, Filter, cudnnConvolutionBwdFilterAlgo_t algorithm,
    std::size_t* size) {
  return measure(algorithm, size);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, Tensor of_x,
                                      const void* x, Filter of_w, const void* w, Convolution own,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
                                      std::size_t size, const void* beta, Tensor of_y, void* y) {
  return convolve({handle, alpha, own, algorithm, workspace, size, beta},
                  {{{of_x, x}, {of_w, w}, {of_y, y}}}, 2,
                  [](float input, float weight, float& output) { output += input * weight; });
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha, Filter of_w,
                                           const void* w, Tensor of_y, const void* y,
                                           Convolution own, cudnnConvolutionBwdDataAlgo_t algorithm,
                                           void* workspace, std::size_t size, const void* beta,
                                           Tensor of_x, void* x) {
  return convolve({handle, alpha, own, algorithm, workspace, size, beta},
                  {{{of_x, x}, {of_w, w}, {of_y, y}}}, 0,
                  [](float& input, float weight, float output) { input += weight * output; });
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha, Tensor of_x,
                                             const void* x, Tensor of_y, const void* y,
                                             Convolution own,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm,
                                             void* workspace, std::size_t size, const void* beta,
                                             Filter of_w, void* w) {
  return convolve({handle, alpha, own, algorithm, workspace, size, beta},
                  {{{of_x, x}, {of_w, w}, {of_y, y}}}, 1,
                  [](float input, float& weight, float output) { weight += input * output; });
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
