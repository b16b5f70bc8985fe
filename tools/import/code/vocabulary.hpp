#pragma once

// The names that the generated code takes from outside, which none of its own may hide.
// tests/reference/onnx/node_cases.py checks that the calls of all its cases are here.

#include <string_view>

namespace importer {

inline constexpr std::string_view used_names =
    " a abs acos acosh argmax argmin argsort asin asinh at atan atanh attention avg_pool b"
    " bfloat16 block broadcast_to cast ceil clip_by_value complex concat constant conv"
    " conv_transpose cos cosh cumprod cumsum det dynamic einsum elu erf exp expand_dims expm1"
    " fft fill float16 floor floor_div floor_mod gather gather_nd gelu gelu_tanh grid_sample"
    " hard_sigmoid hard_swish ifft imag imported input_names irfft is_inf is_nan keep_dims"
    " leaky_relu log log1p log_softmax logcumsumexp logsumexp matmul matmul_int32 max_pool"
    " maximum mean minimum mish nn nonzero output_names pad pow prod random_normal"
    " random_uniform range real reciprocal reduce_all reduce_any reduce_max reduce_min relu"
    " relu6 reshape reverse round scalar scatter scatter_add scatter_nd sigmoid sign silu sin"
    " sinh slice softmax softplus sqrt square squeeze stack std sum take_along_axis tan tanh"
    " tfdsl tile to transpose tril triu unique where with_dim with_shape ";

inline constexpr std::string_view used_types =
    " Coordinates Cpu Device Index Int8 Kernel Mode Model NamedDim Order Outputs Outside Packed"
    " PadMode Padding PerAxis Shape State Tensor Window ";

}  // namespace importer
