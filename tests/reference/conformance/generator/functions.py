"""More elementwise functions, reductions and scans."""

from functools import partial

import tensorflow as tf

from .suite import Suite, Tensors, Tol
from .tensors import F32, F64, I32, INF, NAN, STRING, tensor

DOMAINS = {
    "Asin": (-0.95, 0.95),
    "Acos": (-0.95, 0.95),
    "Atan": (-9, 9),
    "Sinh": (-4, 4),
    "Cosh": (-4, 4),
    "Asinh": (-9, 9),
    "Acosh": (1.1, 9),
    "Atanh": (-0.95, 0.95),
    "Erfc": (-3, 5),
    "Lgamma": (0.1, 9),
    "Digamma": (0.1, 9),
}


def _unary(s: Suite) -> None:
    for op, domain in DOMAINS.items():
        for dtype in (F32, F64) if op in ("Lgamma", "Digamma") else (F32,):
            for shape in s.shapes(1):
                s.add("ordinary", op, {"x": s.values(shape, dtype, *domain)}, grad=["x"])
        if op != "Digamma":
            s.add("nonfinite", op, {"x": s.mixed([NAN, INF, -INF, 0.0, -0.0, 1.0, -1.0, 2.5])})
    s.add("tail", "Erfc", {"x": s.values((17,), F32, 4, 9)}, grad=["x"], tol=Tol.RELATIVE)
    s.add("negative", "Lgamma", {"x": s.mixed([-0.5, -1.25, -7.75, -40.5], F64)}, grad=["x"])
    s.add("nonfinite", "IsInf", {"x": s.mixed([NAN, INF, -INF, 0.0, 3e38])})

    for shape in s.shapes(2):
        s.add("ordinary", "Identity", {"input": s.values(shape)}, grad=["input"], tol=Tol.EXACT)
        s.add("ordinary", "ZerosLike", {"x": s.values(shape)}, tol=Tol.EXACT)
        s.add(
            "ordinary",
            "TimesStopGradient",
            {"x": s.values(shape)},
            grad=["x"],
            kernel=lambda x: {"y": x * tf.stop_gradient(x)},
        )


def _variance(input: tf.Tensor, axis: list[int], keep_dims: bool) -> Tensors:
    return {"output": tf.math.reduce_variance(input, axis, keep_dims)}


def _reductions(s: Suite) -> None:
    for rank, axes, keep in ((2, [0], False), (3, [0, -1], True)):
        add = partial(
            s.add,
            op="Variance",
            attrs={"axis": axes, "keep_dims": keep},
            grad=["input"],
            kernel=_variance,
        )
        for shape in s.shapes(rank):
            add("ordinary", inputs={"input": s.values(shape)}, tol=Tol.SUMMED)
        add(
            "offset",
            inputs={"input": s.values(s.shape(rank, 4, 5), F32, 998, 1002)},
            tol=Tol.CANCELLING,
        )

    for dtype, axis, exclusive, reverse in (
        (F32, 1, False, False),
        (F32, 0, True, True),
        (I32, 1, True, False),
    ):
        attrs = {"axis": axis, "exclusive": exclusive, "reverse": reverse}
        for shape in s.shapes(2):
            x = s.nonzero(shape, F32, 0.7, 1.3) if dtype == F32 else s.integers(shape, -1, 2)
            s.add("ordinary", "Cumprod", {"x": x}, attrs, grad=["x"], tol=Tol.SUMMED)


def _split(input: tf.Tensor, sep: str) -> Tensors:
    pieces = tf.strings.split(input, sep)
    return {"pieces": pieces.values, "counts": pieces.row_lengths()}


def _strings(s: Suite) -> None:
    for separator in ("", ",", ", "):
        for shape in s.shapes(1):
            texts = ["".join(s.rng.choice(list("ab, \té"), s.size(0, 8))) for _ in range(shape[0])]
            inputs = {"input": tensor([text.encode() for text in texts], STRING)}
            s.add("ordinary", "StringSplit", inputs, {"sep": separator}, kernel=_split)


def build(s: Suite) -> None:
    for part in (_unary, _reductions, _strings):
        part(s)
