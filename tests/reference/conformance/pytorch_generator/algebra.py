"""What <tfdsl/linalg.hpp> adds. Of a basis, only what no choice of signs changes is compared."""

from functools import partial
from math import inf
from typing import Any

import torch
from torch import Tensor, linalg

from .suite import Suite, numbers


def qr(a: Tensor) -> tuple[Tensor, Tensor]:
    q, r = linalg.qr(a)
    signs = r.diagonal(0, -2, -1).real.sign().detach()
    return q * signs[..., None, :], r * signs[..., None]


def eigh(a: Tensor) -> tuple[Tensor, Tensor]:
    values, vectors = linalg.eigh(a + a.mH)
    return values, vectors.abs()


def svd(a: Tensor) -> tuple[Tensor, ...]:
    u, s, vt = linalg.svd(a, full_matrices=False)
    return s, u.abs(), vt.abs(), u @ vt


def norms(x: Tensor) -> list[Tensor]:
    return [linalg.norm(x), *(linalg.vector_norm(x, p, -1) for p in (2, 1, 3, 0.5, inf, -inf))]


def matrix_norms(a: Tensor) -> list[Tensor]:
    return [linalg.matrix_norm(a, order) for order in ("fro", 2, "nuc", 1, inf)]


def add_for(suite: Suite, dtype: Any) -> None:
    draw = partial(suite.draw, dtype=dtype)
    for sizes in [(2, 3, 3), (1, 5, 3), (1, 2, 4), (1, 1, 1)]:
        a = draw(*sizes)
        for op, function in [("qr", qr), ("svd", svd), ("pinv", linalg.pinv)]:
            suite.add(op, function, a)
        suite.add("lstsq", lambda a, b: linalg.pinv(a) @ b, a, draw(*sizes[:2], 2))
    suite.add("norm", norms, draw(2, 2, 3))
    suite.add("matrix_norm", matrix_norms, draw(2, 3, 2))
    for size in (1, 4):
        a = draw(2, size, size)
        regular = a + 5 * torch.eye(size)
        suite.add("eigh", eigh, a)
        suite.add("det", linalg.det, a)
        suite.add("slogdet", linalg.slogdet, a)
        suite.add("inverse", linalg.inv, regular)
        suite.add("matrix_exp", linalg.matrix_exp, a)
        suite.add(
            "cholesky_solve",
            lambda factor, b: torch.cholesky_solve(b, factor.tril()),
            regular,
            draw(2, size, 2),
        )


def add_products(suite: Suite) -> None:
    draw = suite.draw
    for left, right in [((4,), (4,)), ((3, 4), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,))]:
        suite.add("matmul", torch.matmul, draw(*left), draw(*right))
    a = draw(2, 3, 3) + 5 * torch.eye(3)
    suite.add("solve", linalg.solve, a, draw(3))
    suite.add("triangular_solve", lambda a, b: linalg.solve(a.tril(), b), a, draw(3))
    for exponent in (0, 1, 6, -3):
        suite.add(
            "matrix_power",
            lambda a, n: linalg.matrix_power(a, int(n)),
            a / 5,
            torch.tensor(exponent),
        )
    for op, function in [
        ("dot", linalg.vecdot),
        ("outer", lambda a, b: a[..., None] * b),
        ("cross", lambda a, b: linalg.cross(a, b[None])),
    ]:
        suite.add(op, function, draw(2, 3), draw(3))
    suite.refuse("dot", "lengths differ", draw(2, 3), draw(4))
    suite.add("tensordot", torch.tensordot, draw(2, 3, 4), draw(3, 4, 2))
    suite.add(
        "diagonals",
        lambda a: (
            *(a.diagonal(k, 1, 2) for k in (0, 2, -1)),
            a.diagonal(0, 1, 2).sum(1),
            a.diag_embed(),
        ),
        draw(2, 3, 4),
    )


def cofactor_expansion(a: Tensor) -> Tensor:
    """A determinant of 3 x 3 whose gradient holds at any rank."""
    return linalg.vecdot(a[:, 0], linalg.cross(a[:, 1], a[:, 2]))


def add_degenerate(suite: Suite) -> None:
    rows = [[1, 2, 3], [2, 4, 6]]
    singular = numbers([*rows, [1, 0, 1]], [*rows, [3, 6, 9]], [[0] * 3] * 3)
    suite.add("det", cofactor_expansion, singular)
    suite.add("slogdet", linalg.slogdet, singular, gradients=False)
    suite.add("pinv", linalg.pinv, singular)
    suite.add("matrix_rank", linalg.matrix_rank, singular, gradients=False)
    suite.add("matrix_exp", linalg.matrix_exp, singular * numbers([[-3]], [[0.001]], [[1]]))
    suite.refuse("inverse", "singular", singular)
    for op in ("inverse", "det", "eigh", "matrix_exp"):
        suite.refuse(op, "not square", suite.draw(1, 2, 3))


def add_cases(suite: Suite) -> None:
    for dtype in (torch.float32, torch.float64, torch.complex128):
        add_for(suite, dtype)
    add_products(suite)
    add_degenerate(suite)
