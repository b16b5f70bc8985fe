#include <tfdsl/linalg.hpp>

#include "support/test.hpp"

namespace {

/// `q diagonal(values) q'`, for a `q` that is orthogonal.
Doubles<3, 3> with_eigenvalues(const Doubles<3>& values) {
  const auto q = qr(constant<double, Shape<3, 3>>({1, 2, 3, -1, 0, 2, 4, 1, 1})).q;
  return matmul(q * values, transpose(q));
}

}  // namespace

TEST_CASE("static sizes give factors of static sizes") {
  const auto a = ones<float, Shape<batch, 5, 3>>(2);
  const auto [u, s, vt] = svd(a);
  CHECK(has_type<Floats<batch, 5, 3>>(u));
  CHECK(has_type<Floats<batch, 3>>(s));
  CHECK(has_type<Floats<batch, 3, 3>>(vt));
  CHECK(has_type<Floats<batch, 3, 5>>(qr(matrix_transpose(a)).r));
  CHECK(has_type<Floats<batch, 3, 5>>(pinv(a)));
  CHECK(has_type<Floats<batch, 3>>(lstsq(a, ones<float, Shape<5>>())));
  CHECK(has_type<Floats<batch, 5>>(matmul(a, ones<float, Shape<3>>())));
  CHECK(has_type<Floats<batch>>(det(vt)));
  CHECK(has_type<Floats<2>>(eigh(eye<std::complex<float>, 2>()).values));
  CHECK(has_type<Floats<batch, 2>>(diagonal<1>(a)));
  CHECK(has_type<Floats<>>(norm(a)));
}

TEST_CASE("the factors of larger matrices multiply back, at any scale and rank") {
  Generator generator(3);
  const auto tall = random_normal<double, Shape<70, 40>>(generator);
  const auto low_rank = matmul(slice<1, 0, 3>(tall), slice<0, 0, 3>(tall));
  const auto graded = tall * pow(0.4, cast<double>(with_shape<Shape<40>>(range<int>(0, 40))));
  for (const Doubles<70, 40>& unit : {tall, low_rank, graded}) {
    for (const double scale : {1e-200, 1.0, 1e200}) {
      const auto [u, s, vt] = svd(unit * scale);
      const auto [q, r] = qr(unit * scale);
      check_close(matmul(u * (s / scale), vt), doubles(unit), 1e-12);
      check_close(matmul(q, r / scale), doubles(unit), 1e-12);
      check_close(matmul(transpose(u), u), doubles(eye<double, 40>()), 1e-12);
      check_close(norm(s) / scale, doubles(norm(unit)), 1e-12);
    }
  }
  CHECK(matrix_rank(low_rank).item() == 3);
}

TEST_CASE("functions of repeated eigenvalues and singular values have their true gradients") {
  for (const auto& values : {vector_of({2.0, 2.0, 5.0}), vector_of({1.0, 1.0, 1.0})}) {
    const auto a = with_eigenvalues(values);
    const auto gradient = [&](auto f) { return grad(f, a); };
    check_close(gradient([](const auto& x) { return sum(square(eigh(x).values)); }), doubles(2 * a),
                1e-12);
    check_close(gradient([](const auto& x) { return sum(log(svd(x).s)); }), doubles(inverse(a)),
                1e-12);
    check_close(gradient([](const auto& x) { return trace(matrix_exp(x)); }),
                doubles(with_eigenvalues(exp(values))), 1e-12);
  }
  // The projection on the first two vectors, which a gap sets apart from the third.
  const auto a = diagonal_matrix(vector_of({2.0, 2.0, 5.0}));
  const auto corner = [](const auto& x) {
    const auto both = slice<1, 0, 2>(eigh(x).vectors);
    return matmul(both, transpose(both))[0][2];
  };
  check_close(grad(corner, a), {0, 0, -1.0 / 6, 0, 0, 0, -1.0 / 6, 0, 0}, 1e-12);
}

TEST_CASE("det has its true second derivatives at a singular matrix") {
  const std::vector<double> of_ad_less_bc{0, 0, 0, 1, 0, 0, -1, 0, 0, -1, 0, 0, 1, 0, 0, 0};
  for (const auto& a : {constant<double, Shape<2, 2>>({1, 2, 2, 4}), Doubles<2, 2>()}) {
    check_close(hessian([](const auto& x) { return det(x); }, a), of_ad_less_bc, 1e-10);
  }
  check_close(grad([](const auto& x) { return norm(x); }, Doubles<2>()), {0, 0});
  check_close(grad([](const auto& x) { return slogdet(x).log_abs; }, Doubles<2, 2>()),
              {0, 0, 0, 0});
}

TEST_CASE("rows and columns of very different sizes do not spoil a gradient") {
  const auto slopes = [](const auto& values) {
    return diagonal(grad([](const auto& x) { return det(x); }, diagonal_matrix(values)));
  };
  check_close(slopes(vector_of({1e8, 1e-8, 0.0})), {0, 0, 1}, 1e-12);
  check_close(slopes(vector_of({1e200, 2e200})) * 1e-200, {2, 1}, 1e-12);
  check_close(slopes(vector_of({1e-200, 2e-200})) * 1e200, {2, 1}, 1e-12);
  check_close(
      grad([](const auto& x) { return det(x); }, constant<double, Shape<2, 2>>({1e9, 2, 3e9, 6})),
      {6, -3e9, -2, 1e9}, 1e-12);
  const auto tall = constant<double, Shape<3, 2>>({1e16, 0, 0, 1, 0, 1});
  check_close(grad([](const auto& x) { return qr(x).q[2][1]; }, tall)[2][1], {std::sqrt(0.125)},
              1e-12);
}

TEST_CASE("a matrix that is not finite gives NaN, and leaves the others of its batch alone") {
  for (const float bad : {not_a_number, inf}) {
    const auto a = constant<float, Shape<2, 2, 2>>({bad, 1, 1, 2, 2, 0, 0, 1});
    const auto check = [](const auto& result) {
      CHECK_FALSE(reduce_any(is_finite(result[0])).item());
      CHECK(reduce_all(is_finite(result[1])).item());
    };
    check(svd(a).s);
    check(eigh(a).vectors);
    check(qr(a).q);
    check(pinv(a));
    check(inverse(a));
    check(det(a));
    check(matrix_exp(a));
    check(grad([](const auto& x) { return sum(svd(x).s) + sum(det(x)); }, a));
    CHECK(matrix_rank(a).to_vector() == std::vector<Index>{0, 2});
  }
}

TEST_CASE("matrices with no elements, and bad ones, have stated results") {
  const Doubles<dynamic, dynamic> none;
  CHECK(det(none).item() == 1);
  CHECK(svd(none).s.size() + eigh(none).values.size() + inverse(none).size() +
            matrix_exp(none).size() ==
        0);
  CHECK(pinv(Doubles<dynamic, 3>()).dims() == std::array<Index, 2>{3, 0});
  CHECK(norm(none).item() == 0);
  CHECK_FAILS(ValueError, "inverse: matrix 0 of [2, 2] is singular", inverse(Floats<2, 2>()));
  CHECK_FAILS(ShapeError, "eigh: [0, 3] is not square", eigh(Floats<dynamic, 3>()));
  CHECK_FAILS(ValueError, "pinv: the tolerance must be in [0, 1], not -1",
              pinv(Floats<2, 2>(), -1));
  CHECK_FAILS(ShapeError, "lstsq: the numbers of rows differ",
              lstsq(Floats<3, 2>(), Floats<dynamic>()));
  CHECK_FAILS(ValueError, "a power of -1 needs floats", matrix_power(eye<int, 2>(), -1));
}
