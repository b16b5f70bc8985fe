// The first and second derivatives of what the headers beside <tfdsl/tfdsl.hpp> add.

#include <tfdsl/layers.hpp>
#include <tfdsl/linalg.hpp>
#include <tfdsl/signal.hpp>

#include "support/slopes.hpp"

namespace {

template <auto... Dims>
Doubles<Dims...> seeded(std::uint64_t seed) {
  return random_normal<double, Shape<Dims...>>(Generator(seed));
}

}  // namespace

TEST_CASE("decompositions have second derivatives") {
  const auto square_matrix = seeded<3, 3>(1);
  const auto rotated = complex(square_matrix, seeded<3, 3>(2));
  for (const auto& matrix : {with_shape<Shape<dynamic, dynamic>>(seeded<4, 2>(3)),
                             with_shape<Shape<dynamic, dynamic>>(seeded<2, 4>(3))}) {
    CHECK_SLOPES(concat<0>(flatten(qr(a).q), flatten(qr(a).r)), matrix);
    CHECK_SLOPES(matmul(svd(a).u * exp(svd(a).s), svd(a).vt), matrix);
    CHECK_SLOPES(pinv(a), matrix);
  }
  CHECK_SLOPES(square(eigh(a + transpose(a)).vectors) * eigh(a + transpose(a)).values,
               square_matrix);
  CHECK_SLOPES(inverse(a) * slogdet(a).log_abs + matrix_exp(a) * norm(a), square_matrix);
  CHECK_SLOPES(det(a) + slogdet(a).sign, rotated);
  CHECK_SLOPES(matmul(svd(a).u, svd(a).vt), rotated);
  CHECK_SLOPES(det(a), square_matrix * vector_of({1.0, 0.0, 0.0}));
}

TEST_CASE("transforms and the rarer functions have second derivatives") {
  const auto x = seeded<2, 14>(4);
  CHECK_SLOPES(irfft(square(rfft(a))), x);
  CHECK_SLOPES(istft<2>(square(stft<2>(a, b)), b), x, 2 + tanh(seeded<5>(5)));
  CHECK_SLOPES(erfinv(tanh(a)) + hypot(a, b) + mish(a) * log2(exp(b)) + logcumsumexp<1>(a), x,
               seeded<2, 14>(6));
  CHECK_SLOPES(square(quantile<1>(a, 0.3)) * standard_deviation<1>(a), x);
}

TEST_CASE("padded sequences, sampled images and the losses have second derivatives") {
  const auto x = seeded<2, 4, 3>(7);
  const auto lengths = vector_of({4, 2});
  const nn::StackedLstm<double, 3, 2, 1, nn::Bidirectional> lstm(Generator(8));
  CHECK_SLOPES(flatten(lstm(a, lengths).outputs), x);
  CHECK_SLOPES(flatten(unravel(b, lstm)(a, lengths).state.cell), x, ravel(lstm));
  CHECK_SLOPES(ctc_loss(a, constant<int, Shape<2, 2>>({1, 1, 2, 0}), lengths, vector_of({2, 1})),
               x);
  CHECK_SLOPES(grid_sample(a, b), seeded<1, 3, 3, 2>(9), seeded<1, 2, 2, 2>(10));
  CHECK_SLOPES(huber_loss(a, b) + gaussian_nll_loss(a, b, exp(b)) +
                   binary_cross_entropy_with_logits(a, b, 1, 2) + kl_divergence(a, softmax(b)) +
                   sum(cosine_similarity(a, b)),
               x, seeded<2, 4, 3>(11));
}
