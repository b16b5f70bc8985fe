"""Reductions and scans."""

import numpy as np
import tensorflow as tf

from .suite import Suite, Tensors, Tol
from .tensors import (
    BF16,
    BOOL,
    C64,
    F16,
    F32,
    F64,
    I32,
    I64,
    INF,
    NAN,
    Array,
    Shape,
    resized,
    tensor,
)

# (dtype, rank, axes, keep_dims)
COMMON = ((F32, 1, [0], False), (F32, 2, [0], False), (F32, 2, [-1], True), (F32, 3, [0, 2], False))
REDUCTIONS = {
    "Sum": (
        *COMMON,
        (F32, 3, [1], False),
        (F32, 2, [0, 1], False),
        (F32, 4, [1, 2], True),
        (F64, 2, [1], False),
        (I32, 2, [0], False),
        (I64, 1, [0], False),
        (C64, 2, [1], False),
        (F16, 1, [0], False),
        (BF16, 1, [0], False),
    ),
    "Mean": (*COMMON, (F32, 4, [0, 1, 2], False), (F64, 2, [0], False), (I32, 2, [1], False)),
    "Prod": (*COMMON, (I32, 2, [1], False)),
    "Max": (*COMMON, (F64, 2, [1], False), (I32, 2, [1], False)),
    "Min": (*COMMON[:3], (I64, 2, [0], False)),
    "All": ((BOOL, 1, [0], False), (BOOL, 2, [0], True)),
    "Any": ((BOOL, 2, [0, 1], False), (BOOL, 3, [-1], False)),
    "LogSumExp": (*COMMON[:3], (F64, 2, [1], False)),
}


def _logsumexp(input: tf.Tensor, axis: list[int], keep_dims: bool) -> Tensors:
    return {"output": tf.reduce_logsumexp(input, axis, keep_dims)}


def _data(s: Suite, op: str, shape: Shape, dtype: str) -> Array:
    if dtype == BOOL:  # mostly the identity, so that both answers occur
        return (s.rng.random(shape) < 1 / max(2, *shape)) ^ (op == "All")
    if op == "Prod":
        return (
            s.nonzero(shape, dtype, 0.7, 1.4)
            if dtype == F32
            else s.rng.choice(tensor([-2, -1, 1, 1], dtype), shape)
        )
    if dtype in (F16, BF16):  # every partial sum is exact, whatever the accumulator
        return s.integers(shape, -6, 6, dtype)
    return s.values(shape, dtype)


def _sprinkled(s: Suite, x: Array, *specials: float) -> Array:
    x.flat[s.rng.choice(x.size, len(specials), replace=False)] = specials
    return x


def _reduction(s: Suite, op: str, dtype: str, rank: int, axes: list[int], keep_dims: bool) -> None:
    def add(label: str, x: Array, grad: bool = True) -> None:
        s.add(
            label,
            op,
            {"input": x},
            {"axis": axes, "keep_dims": keep_dims},
            grad=["input"] if grad else [],
            tol={"Max": Tol.POINTWISE, "Min": Tol.POINTWISE, "Prod": Tol.RELATIVE}.get(
                op, Tol.SUMMED
            ),
            kernel=_logsumexp if op == "LogSumExp" else None,
        )

    def small() -> Shape:
        return s.shape(rank, 2, 3) if rank > 2 else resized(s.shape(rank), axes[-1], s.size(5, 11))

    for shape in s.shapes(rank):
        add("ordinary", _data(s, op, shape, dtype))
    if rank == 2 and axes == [0]:
        add("tall", _data(s, op, (s.size(15, 19), s.size(2, 3)), dtype))
    if (op, dtype) != ("Mean", I32):
        add("empty_axis", _data(s, op, resized(small(), axes[0], 0), dtype), grad=False)
    if len(axes) < rank:
        kept = next(i for i in range(rank) if i not in axes and i - rank not in axes)
        add("empty_result", _data(s, op, resized(small(), kept, 0), dtype), grad=False)
    if dtype != F32:
        return
    if rank <= 2:
        add("nan", _sprinkled(s, _data(s, op, small(), dtype), NAN), grad=False)
        add("infinite", _sprinkled(s, _data(s, op, small(), dtype), INF, -INF), grad=False)
    if op in ("Max", "Min"):
        add("ties", s.integers(small(), -1, 1, F32))
    if op in ("Max", "LogSumExp"):
        add("all_minus_inf", tensor(np.full(small(), -INF)), grad=False)
    if op == "Prod":
        add("one_zero", _sprinkled(s, _data(s, op, small(), dtype), 0))
        add("zeros", _sprinkled(s, _data(s, op, small(), dtype), 0, 0, 0))
    if op == "LogSumExp":
        add("huge", s.values(small(), F32, -1e4, 1e4))
        add("masked", _sprinkled(s, _data(s, op, small(), dtype), -INF))


def _arg_reduction(s: Suite, op: str, dtype: str, rank: int, axis: int, output_type: str) -> None:
    attrs = {"dimension": axis, "output_type": output_type}
    for shape in s.shapes(rank):
        s.add("ordinary", op, {"input": s.distinct(shape, dtype)}, attrs)
    shape = resized(s.shape(rank, 2, 3), axis, s.size(9, 19))
    s.add("ties", op, {"input": s.integers(shape, -1, 1, dtype)}, attrs)
    if dtype == F32:
        s.add("infinite", op, {"input": _sprinkled(s, s.values(shape), INF, -INF)}, attrs)
    s.refuse(
        "the reduced axis is empty", op, {"input": s.values(resized(shape, axis, 0), dtype)}, attrs
    )


def build(s: Suite) -> None:
    for op, signatures in REDUCTIONS.items():
        for signature in signatures:
            _reduction(s, op, *signature)
    for signature in (
        ("ArgMax", F32, 1, 0, I64),
        ("ArgMax", F32, 2, -1, I64),
        ("ArgMax", F32, 3, 1, I32),
        ("ArgMax", I32, 2, 0, I64),
        ("ArgMin", F32, 2, 1, I64),
        ("ArgMin", F32, 2, 0, I32),
    ):
        _arg_reduction(s, *signature)

    for dtype, rank, axis, exclusive, reverse in (
        (F32, 1, 0, False, False),
        (F32, 2, -1, True, False),
        (F32, 2, 0, False, True),
        (F32, 3, 1, True, True),
        (I32, 2, 1, False, False),
    ):
        attrs = {"axis": axis, "exclusive": exclusive, "reverse": reverse}
        for shape in s.shapes(rank):
            s.add(
                "ordinary",
                "Cumsum",
                {"x": s.values(shape, dtype)},
                attrs,
                grad=["x"],
                tol=Tol.SUMMED,
            )
        s.add(
            "empty",
            "Cumsum",
            {"x": s.values(resized(s.shape(rank), axis, 0), dtype)},
            attrs,
            grad=["x"],
        )
        if dtype == F32:
            s.add(
                "infinite",
                "Cumsum",
                {"x": _sprinkled(s, s.values(s.shape(rank, 3, 4)), INF)},
                attrs,
                tol=Tol.SUMMED,
            )
