// Mistakes in the use of layers.

#include <tfdsl/nn/grouped_attention.hpp>

#include "prelude.hpp"

auto normalize(const nn::BatchNorm<float, 8>& norm, const Floats<batch, 8>& x) {
#ifdef NO_MODE  // 2 arguments
  return norm(x);
#else
  return norm(x, Mode::training);
#endif
}

auto chain(const nn::Sequential<nn::Relu, nn::Dropout>& model, const Floats<batch, 8>& x) {
#ifdef SEQUENTIAL_WITHOUT_MODE  // LayerMustBeGivenMode<1>
  return model(x);
#else
  return model(x, Mode::evaluation);
#endif
}

auto chain(const Floats<batch, 8>& x) {
#ifdef SEQUENTIAL_WIDTHS  // LayerMustAcceptInput<2, Tensor<float; 4>
  return nn::Sequential<nn::Dense<float, 8, 4>, nn::Relu, nn::Dense<float, 5, 3>>()(x);
#else
  return nn::Sequential<nn::Dense<float, 8, 4>, nn::Relu, nn::Dense<float, 4, 3>>()(x);
#endif
}

auto convolve(const nn::Conv2d<float, 3, 8, 3>& layer, const Floats<batch, 3, 28, 28>& x) {
#ifdef CHANNELS_FIRST  // InputWidthAgrees<; 28>; Shape<3>
  return layer(x);
#else
  return layer(transpose<0, 2, 3, 1>(x));
#endif
}

auto count_heads() {
#ifdef HEADS_DO_NOT_DIVIDE  // DividesInto<; 10; 4
  return sizeof(nn::MultiHeadAttention<float, 10, 4>);
#else
  return sizeof(nn::MultiHeadAttention<float, 12, 4>);
#endif
}

auto attend(const nn::MultiHeadAttention<float, 8, 2>& layer, const Floats<batch, steps, 8>& x,
            const Tensor<bool, Shape<steps, batch>>& mask) {
#ifdef MASK_TRANSPOSED  // MaskThenCache<
  return layer(x, mask);
#else
  return layer(x, transpose(mask));
#endif
}

auto read(const nn::Gru<float, 4, 8>& layer, const Floats<batch, 4>& x) {
#ifdef ONE_STEP_AS_SEQUENCE  // HasRank<; 3
  return layer(x);
#else
  return layer.step(x, layer.initial_state<batch>(x.dim(0)));
#endif
}

auto read(const nn::Lstm<float, 4, 8>& layer, const Floats<batch, 6, 5>& x) {
#ifdef SEQUENCE_OF_ANOTHER_WIDTH  // InputWidthAgrees<; 5; Shape<4>
  return layer(x).outputs;
#else
  return layer(zeros<float, Shape<batch, 6, 4>>(x.dim(0))).outputs;
#endif
}

auto count_groups() {
#ifdef KEY_HEADS_DO_NOT_DIVIDE  // DividesInto<; 9; 2
  return sizeof(nn::GroupedQueryAttention<float, 16, 9, 2, 4>);
#else
  return sizeof(nn::GroupedQueryAttention<float, 16, 9, 3, 4>);
#endif
}

auto turn(const Floats<batch, 5, 2, 8>& x, const Tensor<Index, Shape<6>>& positions) {
#ifdef POSITIONS_OF_OTHER_STEPS  // OnePositionPerStep<; Shape<6>
  return rotary_embedding(x, positions);
#else
  return rotary_embedding(x, slice<0, 0, 5>(positions));
#endif
}
