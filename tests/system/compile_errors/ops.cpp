// Mistakes with the shapes and settings of ops.

#include "prelude.hpp"

auto einsum_sizes(const Floats<2, 3>& a, const Floats<4, 3>& b) {
#ifdef EINSUM_SIZES  // LabelledDimensionsAgree<; Shape<2, 3>; Shape<4, 3>
  return einsum<"ij,jk->ik">(a, b);
#else
  return einsum<"ij,kj->ik">(a, b);
#endif
}

auto einsum_names(const Floats<batch, 3>& a, const Floats<steps, 3>& b) {
#ifdef EINSUM_NAMES  // LabelledDimensionsAgree<; Batch; Steps
  return einsum<"bd,bd->b">(a, b);
#else
  return einsum<"bd,td->bt">(a, b);
#endif
}

auto einsum_rank(const Floats<2, 3, 4>& a) {
#ifdef EINSUM_RANK  // OneLabelPerAxis<; Shape<2, 3, 4>
  return einsum<"ij->ji">(a);
#else
  return einsum<"...ij->...ji">(a);
#endif
}

auto einsum_unknown_label(const Floats<2, 3>& a) {
#ifdef EINSUM_UNKNOWN_LABEL  // EquationIsWellFormed<; Shape<2, 3>
  return einsum<"ij->k">(a);
#else
  return einsum<"ij->j">(a);
#endif
}

auto conv_channels(const Floats<batch, 8, 8, 6>& x, const Floats<3, 3, 3, 4>& filter) {
#ifdef CONV_CHANNELS  // ChannelsAgree<; Shape<3, 3, 3, 4>
  return conv(x, filter);
#else
  return conv<Window{.groups = 2}>(x, filter);
#endif
}

auto conv_filter_too_large(const Floats<batch, 2, 1>& x, const Floats<5, 1, 4>& filter) {
#ifdef CONV_FILTER_TOO_LARGE  // FilterFitsInput<; Shape<5, 1, 4>
  return conv(x, filter);
#else
  return conv<Window{.padding = 2}>(x, filter);
#endif
}

auto conv_without_batch(const Floats<8, 8, 3>& x, const Floats<3, 3, 3, 4>& filter) {
#ifdef CONV_WITHOUT_BATCH  // SameRank<; Shape<8, 8, 3>
  return conv(x, filter);
#else
  return conv(expand_dims<0>(x), filter);
#endif
}

auto conv_stride(const Floats<batch, 8, 1>& x, const Floats<3, 1, 4>& filter) {
#ifdef CONV_STRIDE  // WindowIsValid<
  return conv<Window{.stride = {2, 2}}>(x, filter);
#else
  return conv<Window{.stride = 2}>(x, filter);
#endif
}

auto pooling_padding(const Floats<batch, 8, 8, 1>& x) {
#ifdef POOLING_PADDING  // PoolingIsValid<
  return max_pool<2, Window{.padding = 2}>(x);
#else
  return max_pool<2, Window{.padding = 1}>(x);
#endif
}

auto stack_shapes(const Floats<2>& a, const Floats<3>& b) {
#ifdef STACK_SHAPES  // AllShapesAgree<; Shape<2>; Shape<3>
  return stack(a, b);
#else
  return concat<0>(a, b);
#endif
}

auto uneven_split(const Floats<batch, 10>& x) {
#ifdef UNEVEN_SPLIT  // SplitsEvenly<; 10>
  return split<1, 3>(x);
#else
  return split<1, 2>(x);
#endif
}

auto scatter_rows(const Floats<5, 3>& x, const Ints<2>& indices, const Floats<5, 2>& updates) {
#ifdef SCATTER_ROWS  // OneUpdatePerIndex<; Shape<5, 2>
  return scatter(x, indices, updates);
#else
  return scatter<1>(x, indices, updates);
#endif
}

auto mask_of_the_wrong_axis(const Floats<5, 3>& x, const Floats<3>& scores) {
#ifdef MASK_OF_THE_WRONG_AXIS  // LeadingDimensionsAgree<; Shape<5, 3>; Shape<3>
  return boolean_mask(x, scores > 0);
#else
  return boolean_mask(transpose(x), scores > 0);
#endif
}

auto norm_width(const Floats<4, 8>& x, const Floats<4>& scale) {
#ifdef NORM_WIDTH  // EachHasOneValuePerChannel<; Shape<4, 8>
  return layer_norm(x, scale, scale);
#else
  return layer_norm(transpose(x), scale, scale);
#endif
}

auto cholesky_of_a_rectangle(const Doubles<2, 3>& a) {
#ifdef CHOLESKY_OF_A_RECTANGLE  // SquareMatrices; Shape<2, 3>
  return cholesky(a);
#else
  return cholesky(matmul(a, transpose(a)));
#endif
}

auto sorting_complex_numbers(const Tensor<std::complex<float>, Shape<4>>& z) {
#ifdef SORTING_COMPLEX_NUMBERS  // OneOf<; complex<float>
  return argsort(z);
#else
  return argsort(abs(z));
#endif
}

auto stripping_numbers(const Floats<4>& x) {
#ifdef STRIPPING_NUMBERS  // OneOf<; float
  return string_strip(x);
#else
  return identity(x);
#endif
}

// COTANGENT_SHAPE is reported in parts

auto cotangent_shape(const Floats<2, 3>& x) {
#ifdef COTANGENT_SHAPE  // Shape<2, 3>; Shape<3, 2>; g++: ShapesMustMatch<
  return vjp([](const auto& t) { return transpose(t); }, x, x);
#else
  return vjp([](const auto& t) { return transpose(t); }, x, transpose(x));
#endif
}

auto auxiliary_first(const Floats<3>& x) {
#ifdef AUXILIARY_FIRST  // LossMustBeScalarTensor<; Shape<3>
  return grad([](const auto& t) { return std::pair(t, sum(t)); }, x);
#else
  return grad([](const auto& t) { return std::pair(sum(t), t); }, x);
#endif
}

struct Doubling {
  static constexpr auto name = "doubling";
  static auto forward(const auto& x, const auto&... /*unused*/) { return 2 * x; }
  static auto backward(const auto& gradient, const auto&... /*values*/) { return 2 * gradient; }
};

auto custom_gradient_count(const Floats<3>& x) {
#ifdef CUSTOM_GRADIENT_COUNT  // BackwardMustReturnOneGradientPerInput<; Shape<3>
  return custom_op(Doubling{}, x, x);
#else
  return custom_op(Doubling{}, x);
#endif
}
