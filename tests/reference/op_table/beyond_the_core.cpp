#include <tfdsl/layers.hpp>
#include <tfdsl/linalg.hpp>
#include <tfdsl/signal.hpp>

#include "reference/op_table/row.hpp"

void print_ops_beyond_the_core() {
  // clang-format off
  ROW("log2", "", tfdsl::log2(v<T>));
  ROW("log10", "", tfdsl::log10(v<T>));
  ROW("erfinv", "", tfdsl::erfinv(v<T>));
  ROW("trunc", "", tfdsl::trunc(v<T>));
  ROW("sign_bit", "", tfdsl::sign_bit(v<T>));
  ROW("hard_sigmoid", "", tfdsl::hard_sigmoid(v<T>));
  ROW("hard_swish", "", tfdsl::hard_swish(v<T>));
  ROW("mish", "", tfdsl::mish(v<T>));
  ROW("nonzero", "", tfdsl::nonzero(v<T>));
  ROW("count_nonzero", "", tfdsl::count_nonzero(v<T>));
  ROW("unique", "", tfdsl::unique(v<T>));
  ROW("diff", "", tfdsl::diff(v<T>));
  ROW("logcumsumexp", "", tfdsl::logcumsumexp(v<T>));
  ROW("median", "", tfdsl::median(v<T>));
  ROW("standard_deviation", "", tfdsl::standard_deviation(v<T>));
  ROW("random_normal_like", "", tfdsl::random_normal_like(v<T>));
  ROW("hypot", "", tfdsl::hypot(v<T>, v<T>));
  ROW("logaddexp", "", tfdsl::logaddexp(v<T>, v<T>));
  ROW("copysign", "", tfdsl::copysign(v<T>, v<T>));
  ROW("prelu", "", tfdsl::prelu(v<T>, v<T>));
  ROW("searchsorted", "", tfdsl::searchsorted(v<T>, v<T>));
  ROW("isin", "", tfdsl::isin(v<T>, v<T>));
  ROW("dot", "", tfdsl::dot(v<T>, v<T>));
  ROW("outer", "", tfdsl::outer(v<T>, v<T>));
  ROW("meshgrid", "", tfdsl::meshgrid(v<T>, v<T>));
  ROW("l1_loss", "", tfdsl::l1_loss(v<T>, v<T>));
  ROW("huber_loss", "", tfdsl::huber_loss(v<T>, v<T>));
  ROW("binary_cross_entropy", "", tfdsl::binary_cross_entropy(v<T>, v<T>));
  ROW("binary_cross_entropy_with_logits", "", tfdsl::binary_cross_entropy_with_logits(v<T>, v<T>));
  ROW("kl_divergence", "", tfdsl::kl_divergence(v<T>, v<T>));
  ROW("cosine_similarity", "", tfdsl::cosine_similarity(v<T>, v<T>));
  ROW("&", "", v<T> & v<T>);
  ROW("|", "", v<T> | v<T>);
  ROW("^", "", v<T> ^ v<T>);
  ROW("<<", "", v<T> << v<T>);
  ROW(">>", "", v<T> >> v<T>);
  ROW("~", "", ~v<T>);
  ROW("gather_nd", "", gather_nd(m<T>, m<int>));
  ROW("scatter_nd", "", scatter_nd(m<T>, m<int>, v<T>));
  ROW("scatter_nd_add", "", scatter_nd_add(m<T>, m<int>, v<T>));
  ROW("roll", "", roll<0>(v<T>, 2));
  ROW("repeat", "", repeat<0>(v<T>, 2));
  ROW("quantile", "", quantile(v<T>, 0.5));
  ROW("linspace", "", linspace<T, 2>(0, 1));
  ROW("eye", "", eye<T, 2>());
  ROW("diagonal", "", tfdsl::diagonal(m<T>));
  ROW("trace", "", tfdsl::trace(m<T>));
  ROW("norm", "", tfdsl::norm(m<T>));
  ROW("inverse", "", tfdsl::inverse(m<T>));
  ROW("det", "", tfdsl::det(m<T>));
  ROW("slogdet", "", tfdsl::slogdet(m<T>));
  ROW("qr", "", tfdsl::qr(m<T>));
  ROW("eigh", "", tfdsl::eigh(m<T>));
  ROW("svd", "", tfdsl::svd(m<T>));
  ROW("pinv", "", tfdsl::pinv(m<T>));
  ROW("matrix_rank", "", tfdsl::matrix_rank(m<T>));
  ROW("matrix_exp", "", tfdsl::matrix_exp(m<T>));
  ROW("fft", "", tfdsl::fft(m<T>));
  ROW("ifft", "", tfdsl::ifft(m<T>));
  ROW("rfft", "", tfdsl::rfft(m<T>));
  ROW("irfft", "", tfdsl::irfft(m<T>));
  ROW("lstsq", "", lstsq(m<T>, v<T>));
  ROW("cholesky_solve", "", cholesky_solve(m<T>, v<T>));
  ROW("matrix_power", "", matrix_power(m<T>, 2));
  ROW("cross", "", cross(any<T, 3>, any<T, 3>));
  ROW("tensordot", "", tensordot<1>(m<T>, m<T>));
  ROW("stft", "", stft(v<T>, v<T>, 1));
  ROW("upsample", "", upsample<2>(image<T>));
  ROW("adaptive_avg_pool", "", adaptive_avg_pool<2>(image<T>));
  ROW("adaptive_max_pool", "", adaptive_max_pool<2>(image<T>));
  ROW("pixel_unshuffle", "", pixel_unshuffle<2>(image<T>));
  ROW("resize_nearest", "", resize_nearest<3, 3>(image<T>));
  ROW("grid_sample", "", grid_sample(image<T>, image<T>));
  ROW("instance_norm", "", instance_norm(image<T>));
  ROW("gaussian_nll_loss", "", gaussian_nll_loss(v<T>, v<T>, v<T>));
  ROW("ctc_loss", "", ctc_loss(any<T, 2, 2, 2>, m<int>, v<int>, v<int>));
  // clang-format on
}
