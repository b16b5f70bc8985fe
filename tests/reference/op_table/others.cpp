#include "reference/op_table/row.hpp"

void print_other_ops() {
  // clang-format off
  ROW("sum", "Sum", sum(m<T>));
  ROW("mean", "Mean", mean(m<T>));
  ROW("prod", "Prod", prod(m<T>));
  ROW("reduce_max", "Max", reduce_max(m<T>));
  ROW("reduce_min", "Min", reduce_min(m<T>));
  ROW("reduce_all", "", reduce_all(m<T>));
  ROW("reduce_any", "", reduce_any(m<T>));
  ROW("variance", "", variance(m<T>));
  ROW("logsumexp", "", logsumexp(m<T>));
  ROW("argmax", "ArgMax", argmax(m<T>));
  ROW("argmin", "ArgMin", argmin(m<T>));
  ROW("cumsum", "Cumsum", cumsum(m<T>));
  ROW("cumprod", "Cumprod", cumprod(m<T>));
  ROW("sort", "", sort(m<T>));
  ROW("argsort", "", argsort(m<T>));
  ROW("top_k", "TopKV2", top_k(m<T>, 1));
  ROW("matmul", "MatMul BatchMatMulV2", matmul(m<T>, m<T>));
  ROW("einsum", "Einsum", einsum<"ij,jk">(m<T>, m<T>));
  ROW("cholesky", "Cholesky", cholesky(m<T>));
  ROW("logdet", "", logdet(m<T>));
  ROW("softmax", "Softmax", softmax(m<T>));
  ROW("log_softmax", "LogSoftmax", log_softmax(m<T>));
  ROW("solve", "MatrixSolve", solve(m<T>, m<T>));
  ROW("triangular_solve", "MatrixTriangularSolve", triangular_solve(m<T>, m<T>));
  ROW("softmax_cross_entropy", "SoftmaxCrossEntropyWithLogits", softmax_cross_entropy(m<T>, m<T>));
  ROW("sigmoid_cross_entropy", "", sigmoid_cross_entropy(m<T>, m<T>));
  ROW("mean_squared_error", "", mean_squared_error(m<T>, m<T>));
  ROW("masked_softmax", "", masked_softmax(m<T>, m<bool>));
  ROW("sparse_softmax_cross_entropy", "SparseSoftmaxCrossEntropyWithLogits", sparse_softmax_cross_entropy(m<T>, v<int>));
  ROW("sparse_softmax_cross_entropy (labels)", "SparseSoftmaxCrossEntropyWithLogits.Tlabels", sparse_softmax_cross_entropy(m<float>, v<T>));
  ROW("conv", "Conv2D Conv3D", conv(image<T>, image<T>));
  ROW("conv_transpose", "Conv2DBackpropInput", conv_transpose(image<T>, image<T>));
  ROW("depthwise_conv", "DepthwiseConv2dNative", depthwise_conv(image<T>, image<T>));
  ROW("max_pool", "MaxPool MaxPool3D", max_pool<2>(image<T>));
  ROW("avg_pool", "AvgPool AvgPool3D", avg_pool<2>(image<T>));
  ROW("resize_bilinear", "ResizeBilinear", resize_bilinear<3, 3>(image<T>));
  ROW("resize", "", resize<3, 3>(image<T>));
  ROW("attention", "", attention(image<T>, image<T>, image<T>));
  ROW("rotary_embedding", "", rotary_embedding(image<T>));
  ROW("cross_entropy", "", cross_entropy(m<T>, v<int>));
  ROW("accuracy", "", accuracy(m<T>, v<int>));
  ROW("confusion_matrix", "", confusion_matrix(m<T>, v<int>));
  ROW("dropout", "", dropout(m<T>, 0.5));
  ROW("rms_norm", "", rms_norm(m<T>, v<T>));
  ROW("group_norm", "", group_norm(m<T>, 1, v<T>, v<T>));
  ROW("layer_norm", "", layer_norm(m<T>, v<T>, v<T>));
  ROW("batch_norm", "FusedBatchNormV3", batch_norm(m<T>, v<T>, v<T>, v<T>, v<T>));
  ROW("batch_norm_training", "FusedBatchNormV3 FusedBatchNormV3.U", batch_norm_training(m<T>, v<T>, v<T>, v<T>, v<T>));
  ROW("random_uniform", "", random_uniform<T, Shape<2>>());
  ROW("random_normal", "", random_normal<T, Shape<2>>());
  ROW("random_truncated_normal", "", random_truncated_normal<T, Shape<2>>());
  ROW("random_integers", "", random_integers<T, Shape<2>>(2));
  ROW("random_bernoulli", "", random_bernoulli(m<T>));
  ROW("random_categorical", "", random_categorical(m<T>));
  ROW("sample_tokens", "", sample_tokens(m<T>));
  ROW("string_strip", "", string_strip(m<T>));
  ROW("string_length", "", string_length(m<T>));
  ROW("string_split", "", string_split(m<T>));
  ROW("string_join", "", string_join("", m<T>, m<T>));
  ROW("string_to_hash_bucket", "", string_to_hash_bucket(m<T>, 2));
  ROW("string_to_number (to)", "StringToNumber.out_type", string_to_number<T>(m<std::string>));
  // clang-format on
}
