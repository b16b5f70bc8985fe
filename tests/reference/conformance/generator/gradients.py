"""Gradients in the halves and in complex numbers."""

from typing import Any

import tensorflow as tf

from .suite import Arrays, Attrs, Suite, Tol
from .tensors import BF16, C64, C128, F16, F32, F64, tensor

ANALYTIC = (
    "Neg",
    "Square",
    "Reciprocal",
    "Sqrt",
    "Rsqrt",
    "Exp",
    "Expm1",
    "Log",
    "Log1p",
    "Sin",
    "Cos",
    "Tan",
    "Sinh",
    "Cosh",
    "Tanh",
    "Sigmoid",
    "Asinh",
    "Atanh",
)


def _add(s: Suite, op: str, inputs: Arrays, attrs: Attrs | None = None, **options: Any) -> None:
    s.add("ordinary", op, inputs, attrs, **{"grad": list(inputs), "tol": Tol.SUMMED} | options)


def _every_dtype(s: Suite, dtype: str) -> None:
    for _ in range(2):
        rows, columns = s.shape(2, 2, 5)
        x = s.values((rows, columns), dtype, 0.5, 1.5)
        for op in ("Mul", "RealDiv", "Pow"):
            _add(s, op, {"x": x, "y": s.values((1, columns), dtype, 0.5, 1.5)})
        for op in ("Mean", "Prod"):
            _add(s, op, {"input": x}, {"axis": [1], "keep_dims": False})
        _add(s, "Cumsum", {"x": x}, {"axis": 1, "exclusive": False, "reverse": False})
        _add(
            s,
            "MatMul",
            {"a": x, "b": s.values((columns, 3), dtype, 0, 1)},
            {"transpose_a": False, "transpose_b": False},
        )


def _halves(s: Suite, dtype: str) -> None:
    for shape in s.shapes(1):
        for op in ("Exp", "Sqrt", "Tanh"):
            _add(s, op, {"x": s.values(shape, dtype, 0.2, 1)})
        _add(s, "Relu", {"features": s.values(shape, dtype)})
        _add(s, "Softmax", {"logits": s.values(shape, dtype)})
    inputs = {
        "input": s.values((1, 3, 3, 1), dtype, 0, 0.5),
        "filter": s.values((2, 2, 1, 2), dtype, 0, 0.5),
    }
    _add(
        s,
        "Conv2D",
        inputs,
        {"strides": [1, 1, 1, 1], "padding": "VALID", "dilations": [1, 1, 1, 1]},
    )


def _complex(s: Suite, dtype: str, real: str) -> None:
    for size in (3, s.size(7, 9)):
        z = tensor(s.values((size,), dtype, 0.2, 0.9) * s.rng.choice([1, 1j, -1, -1j], size), dtype)
        for op in ANALYTIC if dtype == C64 else ("Exp", "Log1p", "Tanh"):
            _add(s, op, {"x": z})
        _add(s, "Conj", {"input": z})
        _add(s, "Real", {"input": z}, kernel=lambda input: {"output": tf.math.real(input)})
        _add(s, "Imag", {"input": z}, kernel=lambda input: {"output": tf.math.imag(input)})
        _add(s, "Angle", {"input": z}, kernel=lambda input: {"output": tf.math.angle(input)})
        _add(s, "ComplexAbs", {"x": z}, kernel=lambda x: {"y": tf.abs(x)})
        parts = {"real": s.values((size,), real), "imag": s.values((size,), real)}
        _add(s, "Complex", parts, kernel=lambda real, imag: {"out": tf.complex(real, imag)})
        if dtype == C64:
            # TensorFlow's gradients of these three are not the true ones, or do not exist.
            _add(s, "Sign", {"x": z}, grad=[])
            _add(s, "SquaredDifference", {"x": z, "y": z[::-1]}, grad=[])
            bounds = {
                "clip_value_min": tensor(-0.5 - 0.3j, dtype),
                "clip_value_max": tensor(0.4 + 0.6j, dtype),
            }
            _add(s, "ClipByValue", {"t": z} | bounds, grad=[])


def build(s: Suite) -> None:
    for dtype in (F16, BF16, C64, C128):
        _every_dtype(s, dtype)
    for dtype in (F16, BF16):
        _halves(s, dtype)
    for dtype, real in ((C64, F32), (C128, F64)):
        _complex(s, dtype, real)
