#pragma once

// QR, eigenvalues and singular values as ops. Each packs its factors into one tensor, as the
// primitive `decompose` does, so that its gradient rule has all their gradients at once.

#include <algorithm>

#include "tfdsl/backend/cpu_decompositions.hpp"
#include "tfdsl/ops/linalg/matrices.hpp"

namespace tfdsl::detail {

/// Of [M, N] and `K = min(M, N)`: [M, K], [1, K] and [N, K].
template <class T>
struct Factors {
  Matrices<T> left;
  Matrices<T> values;
  Matrices<T> right;

  Factors(const char* op, const Value<T, Cpu>& packed, Index rows)
      : left(some_rows(op, packed, 0, rows)),
        values(some_rows(op, packed, rows, 1)),
        right(some_rows(op, packed, rows + 1, rows_of(packed.extents) - rows - 1)) {}
};

template <class T, Decomposition Kind>
struct Decompose {
  using V = Value<T, Cpu>;
  using M = Matrices<T>;
  static constexpr Keeps keeps{.output = true};
  const char* name;
  /// Values that differ by less than a few times this share of the largest are taken for equal.
  double rounding;

  [[nodiscard]] V forward(const V& a) const {
    if constexpr (Kind == Decomposition::eigh) check_square(name, a.extents);
    const Extents batch = leading(a.extents);
    Factoring<T> job{Kind, a.data(), nullptr, batch.count(), rows_of(a.extents), a.extents.back()};
    const Extents each = extents_of(job.packed_rows(), std::min(job.rows, job.columns));
    V packed = V::make(name, each.splice(0, 0, batch));
    job.output = packed.writable();
    if (const Index failed = decompose(V::on, job); failed < job.batch) {
      fail<ValueError>("{}: matrix {} of {} did not converge", name, failed, Sizes{a.extents});
    }
    return packed;
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  void backward(Backward& pass) const {
    const Index rows = rows_of(pass.input(0).extents);
    const Factors<T> y(name, V{pass.output()}, rows);
    const Factors<T> dy(name, V{pass.gradient()}, rows);
    if constexpr (Kind == Decomposition::qr) pass.give(0, V{of_qr(y, dy)});
    if constexpr (Kind == Decomposition::eigh) pass.give(0, V{of_eigh(y, dy)});
    if constexpr (Kind == Decomposition::svd) pass.give(0, V{of_svd(y, dy)});
  }

 private:
  static M half(const M& x) { return x * M::number(0.5); }
  static M skew(const M& x) { return x - adjoints(x); }

  [[nodiscard]] Value<double, Cpu> noise_in(const V& x) const {
    return share_of_largest(name, x, 8 * rounding);
  }

  [[nodiscard]] M as_diagonal(const M& row) const {
    const Extents& sizes = row.extents;
    return {with_diagonals(name, only_row(row), sizes.with(sizes.rank - 2, sizes.back()))};
  }

  /// The part of `x` outside the span of the columns of `basis`, which a square one has not.
  static M outside(const M& basis, const M& x) {
    return x - chain(basis, chain(adjoints(basis), x));
  }

  /// `Q dR + (Q L + (I - Q Q') dQ) inverse(R)'`, where `L` is the lower half of the skew part of
  /// `Q' dQ - dR R'`. A dependent column then divides only what depends on it.
  [[nodiscard]] M of_qr(const Factors<T>& y, const Factors<T>& dy) const {
    const M& q = y.left;
    const Index count = q.extents.back();
    const M turn = skew(chain(adjoints(q), dy.left) - chain(adjoints(dy.right), y.right));
    const M lower = half(M{triangle_of(name, turn, true)} + M{triangle_of(name, turn, true, -1)});
    M across = chain(q, lower);
    if (rows_of(q.extents) > count) across = across + outside(q, dy.left);
    const M r = adjoints(some_rows(name, y.right, 0, count));
    const V diagonal = diagonal_of(name, V{r.detached()});
    const auto columns =
        summed(magnitudes(name, V{r.detached()}), axis_bit(r.extents.rank - 2), diagonal.extents);
    const auto noise =
        mapped<formula::Multiply>(name, columns, formula::number(8 * rounding_of<T>));
    const auto is_void = mapped<formula::LessEqual>(name, magnitudes(name, diagonal), noise);
    const M regular = r + M{with_diagonals(name, converted<T>(is_void), r.extents)};
    const V solved = run(Solve<T, true>{name}, V{regular}, adjoint_of(across));
    const int last = q.extents.rank - 1;
    return chain(q, adjoints(dy.right)) +
           M{padded(name, adjoint_of(solved), last, 0, rows_of(y.right.extents) - count)};
  }

  /// `V (diagonal(dw) + skew(V' dV) / 2 (w_j - w_i)) V'`.
  [[nodiscard]] M of_eigh(const Factors<T>& y, const Factors<T>& dy) const {
    const M gaps = reciprocals(name, y.values - adjoints(y.values), noise_in(y.values));
    const M turn = half(skew(chain(adjoints(y.left), dy.left))) * gaps;
    return chain(y.left, turn + as_diagonal(dy.values), adjoints(y.left));
  }

  /// Turning both bases together is divided by `s_j - s_i`, and one against the other by their sum.
  /// So `U V'` has its true gradient where values repeat.
  [[nodiscard]] M of_svd(const Factors<T>& y, const Factors<T>& dy) const {
    const M& s = y.values;
    const auto noise = noise_in(s);
    const M of_left = half(skew(chain(adjoints(y.left), dy.left)));
    const M of_right = half(skew(chain(adjoints(y.right), dy.right)));
    const M middle = (of_left + of_right) * reciprocals(name, s - adjoints(s), noise) +
                     (of_left - of_right) * reciprocals(name, s + adjoints(s), noise) +
                     as_diagonal(dy.values);
    const auto beyond = [&](const M& basis, const M& slope) {
      return outside(basis, slope) * reciprocals(name, s, noise);
    };
    M left = chain(y.left, middle);
    if (rows_of(left.extents) > s.extents.back()) left = left + beyond(y.left, dy.left);
    M gradient = chain(left, adjoints(y.right));
    if (rows_of(y.right.extents) == s.extents.back()) return gradient;
    return gradient + chain(y.left, adjoints(beyond(y.right, dy.right)));
  }
};

template <Decomposition Kind, class T>
Factors<T> factors_of(const char* op, const Value<T, Cpu>& a, double rounding) {
  return {op, run(Decompose<T, Kind>{op, rounding}, a), rows_of(a.extents)};
}

}  // namespace tfdsl::detail
