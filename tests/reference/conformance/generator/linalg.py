"""Factorisations, linear systems, and the rarer forms of einsum."""

import numpy as np
import tensorflow as tf

from .suite import Suite, Tensors, Tol
from .tensors import C128, F32, F64, Array, tensor


def _logdet(matrix: tf.Tensor) -> Tensors:
    return {"output": tf.linalg.logdet(matrix)}


def _systems(s: Suite) -> None:
    for dtype in (F32, F64, C128):
        for size in (1, s.size(2, 4), s.size(7, 9)):
            square = s.values((2, size, size), dtype, -1, 1)
            shift = size * np.eye(size)
            hermitian = tensor(np.round(square @ square.conj().swapaxes(1, 2), 3) + shift, dtype)
            s.add("ordinary", "Cholesky", {"input": hermitian}, grad=["input"], tol=Tol.SUMMED)
            s.add(
                "ordinary",
                "LogDet",
                {"matrix": hermitian},
                grad=["matrix"],
                tol=Tol.SUMMED,
                kernel=_logdet,
            )

            right = s.values((2, size, s.size(1, 3)), dtype)
            dominant = tensor(square + 2 * shift, dtype)
            inputs: dict[str, Array] = {"matrix": s.rng.permutation(dominant, axis=1), "rhs": right}
            s.add("ordinary", "MatrixSolve", inputs, grad=list(inputs), tol=Tol.SUMMED)
            for lower in (True, False):
                s.add(
                    "ordinary",
                    "MatrixTriangularSolve",
                    inputs | {"matrix": dominant},
                    {"lower": lower},
                    grad=list(inputs),
                    tol=Tol.SUMMED,
                )
        s.refuse("singular", "MatrixSolve", inputs | {"matrix": 0 * square})
        s.refuse("not square", "Cholesky", {"input": s.values((1, 2, 3), dtype)})


def _einsum(equation: str, **inputs: tf.Tensor) -> Tensors:
    return {"output": tf.einsum(equation, *inputs.values())}


def _einsums(s: Suite) -> None:
    for _ in range(3):
        b, i, j, k = s.shape(4, 1, 5)
        for equation, shapes in (
            ("bii->b", [(b, i, i)]),
            ("...ij,jk", [(b, 2, i, j), (j, k)]),
            ("ji,kj,kb->ib", [(j, i), (k, j), (k, b)]),
            ("bi,bi->bi", [(b, i), (b, i)]),
        ):
            inputs = {f"inputs_{n}": s.values(shape, F32, -1, 1) for n, shape in enumerate(shapes)}
            s.add(
                "ordinary",
                "Einsum",
                inputs,
                {"equation": equation},
                grad=list(inputs),
                tol=Tol.SUMMED,
                kernel=_einsum,
            )


def build(s: Suite) -> None:
    _systems(s)
    _einsums(s)
