"""Unary and broadcasting binary ops, selection, clipping and casts."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from .suite import Arrays, Attrs, Suite, Tol
from .tensors import BF16, BOOL, C64, F16, F32, F64, I32, I64, INF, NAN, Shape, is_inexact, tensor

COMPOSITES = {
    "Gelu": lambda features, approximate: {"activations": tf.nn.gelu(features, approximate)},
    "Silu": lambda features: {"activations": tf.nn.silu(features)},
}
ACTIVATIONS = ("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Gelu", "Silu")
EXACT = ("Abs", "Neg", "Sign", "Floor", "Ceil", "Round", "Relu", "Relu6", "IsNan", "IsFinite")
NO_GRADIENT = ("Floor", "Ceil", "Round", "IsNan", "IsFinite", "FloorDiv")
DOMAINS = {
    "Sqrt": (0.05, 9),
    "Rsqrt": (0.05, 9),
    "Log": (0.05, 9),
    "Log1p": (-0.9, 9),
    "Tan": (-1.4, 1.4),
    "Sin": (-10, 10),
    "Cos": (-10, 10),
    "Relu6": (-4, 9),
}
UNARY = {
    "Abs": (I32,),
    "Neg": (I32, C64),
    "Sign": (I32,),
    "Square": (I64,),
    "Sqrt": (F64, C64),
    "Rsqrt": (),
    "Reciprocal": (),
    "Exp": (F64, C64, F16),
    "Expm1": (),
    "Log": (F64,),
    "Log1p": (),
    "Sin": (F64,),
    "Cos": (),
    "Tan": (),
    "Tanh": (F64, BF16),
    "Sigmoid": (F64,),
    "Erf": (F64,),
    "Floor": (),
    "Ceil": (),
    "Round": (F64,),
    "Relu": (F16,),
    "Relu6": (),
    "LeakyRelu": (),
    "Elu": (),
    "Selu": (),
    "Softplus": (),
    "IsNan": (),
    "IsFinite": (),
    "Gelu": (),
    "Silu": (),
}  # op: its dtypes besides float32
UNARY_ATTRS = {
    "LeakyRelu": [{"alpha": 0.2}],
    "Gelu": [{"approximate": False}, {"approximate": True}],
}
BINARY = {
    "AddV2": (F64, I32, I64, C64, F16, BF16),
    "Sub": (I32,),
    "Mul": (F64, I32, C64, F16, BF16),
    "RealDiv": (F64, C64),
    "FloorDiv": (I32, I64),
    "FloorMod": (I32, I64),
    "Pow": (F64, I32),
    "Maximum": (I32,),
    "Minimum": (),
    "SquaredDifference": (),
    "Atan2": (),
}
COMPARISONS = {
    "Equal": (I32, BOOL),
    "NotEqual": (),
    "Less": (I64,),
    "LessEqual": (),
    "Greater": (),
    "GreaterEqual": (),
}
MIXED_RANKS = (
    ("AddV2", 3, 1),
    ("AddV2", 0, 2),
    ("Sub", 1, 3),
    ("Mul", 2, 0),
    ("Mul", 4, 3),
    ("RealDiv", 0, 1),
    ("Maximum", 1, 0),
    ("Pow", 1, 0),
)
SPECIALS = (NAN, INF, -INF, 0.0, -0.0, 1.0, -1.0)


def _unary(s: Suite, op: str, dtype: str, attrs: Attrs) -> None:
    name = "features" if op in ACTIVATIONS else "x"

    def add(label: str, x: np.ndarray, grad: bool = True, tol: Tol = Tol.POINTWISE) -> None:
        s.add(
            label,
            op,
            {name: x},
            attrs,
            grad=[name] if grad and op not in NO_GRADIENT else [],
            tol=Tol.EXACT if op in EXACT else Tol.SUMMED if op in COMPOSITES else tol,
            kernel=COMPOSITES.get(op),
        )

    for shape in s.shapes(1):
        add(
            "ordinary",
            s.nonzero(shape)
            if op == "Reciprocal"
            else s.values(shape, dtype, *DOMAINS.get(op, (-4, 4))),
        )
    if dtype not in (F32, F64):
        return
    add("empty", s.values((0,), dtype))
    add("nonfinite", s.mixed(SPECIALS, dtype), grad=False)
    if op not in ("Sin", "Cos", "Tan"):
        add(
            "large",
            s.mixed([-1e4, -100, -30, -12, 12, 30, 80, 1e4], dtype),
            grad=op in ACTIVATIONS or op in ("Tanh", "Sigmoid", "Erf"),
        )
    if op in ACTIVATIONS or op in ("Abs", "Sign"):
        add("kinks", s.mixed([0.0, -0.0, 6.0, -6.0, 1.0, -1.0], dtype))
    if op in ("Floor", "Ceil", "Round"):
        add(
            "halves",
            s.mixed(
                [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5, 0.49999997, 8388609, -8388609, 3e9], dtype
            ),
        )
    if op in ("Expm1", "Log1p", "Tanh", "Sin", "Erf") and dtype == F32:
        add(
            "tiny",
            s.mixed([1e-10, -1e-10, 3e-7, -3e-7, 2e-5, -2e-5, 1e-3]),
            grad=False,
            tol=Tol.RELATIVE,
        )
    if op in ("Softplus", "Sigmoid", "Exp") and dtype == F32:
        add("tail", s.values((s.size(7, 17),), F32, -60, -16), tol=Tol.RELATIVE)
    if op in ("Sin", "Cos"):
        add("many_turns", s.values((s.size(7, 17),), dtype, -5000, 5000))


def _broadcasts(s: Suite, left: int, right: int) -> Iterator[tuple[Shape, Shape]]:
    """Pairs of shapes: equal trailing sizes first, then size-1 axes that stretch at run time."""
    rank = max(left, right)
    for index, shape in enumerate(s.shapes(rank)):
        a, b = list(shape[rank - left :]), list(shape[rank - right :])
        if index == 1 and a and b:
            a[-1] = 1
            b[:-1] = [1] * (right - 1)
        elif index == 0 and right > 1:
            b[s.size(0, right - 1)] = 1
        yield tuple(a), tuple(b)


def _operands(s: Suite, op: str, dtype: str, a: Shape, b: Shape) -> Arrays:
    if op == "Pow" and dtype == I32:
        return {"x": s.integers(a, -6, 6), "y": s.integers(b, 0, 9)}
    if op == "Pow":
        return {"x": s.values(a, dtype, 0.3, 2.5), "y": s.values(b, dtype)}
    if (
        op in ("FloorDiv", "FloorMod") and dtype == F32
    ):  # quotients are exact integers or far from one
        return {"x": tensor(s.integers(a, -80, 80) / 8), "y": tensor(s.nonzero(b, I32) / 8)}
    if op in COMPARISONS and dtype != BOOL:
        return {"x": s.integers(a, -2, 2, dtype), "y": s.integers(b, -2, 2, dtype)}
    if op == "Atan2":
        return {"y": s.values(a, dtype), "x": s.nonzero(b, dtype)}
    divides = op in ("RealDiv", "FloorDiv", "FloorMod")
    return {"x": s.values(a, dtype), "y": s.nonzero(b, dtype) if divides else s.values(b, dtype)}


def _binary(s: Suite, op: str, dtype: str, left: int = 2, right: int = 2) -> None:
    names = ("y", "x") if op == "Atan2" else ("x", "y")
    grad = names if op in BINARY and op not in NO_GRADIENT else ()

    def table(
        label: str, xs: Sequence[float], ys: Sequence[float], wrt: Sequence[str] = ()
    ) -> None:
        """Every x against every y."""
        column, row = (
            s.rng.permutation(tensor(xs, dtype))[:, None],
            s.rng.permutation(tensor(ys, dtype))[None],
        )
        s.add(
            label,
            op,
            dict(zip(names, (column, row), strict=False)),
            grad=wrt,
            tol=Tol.SUMMED if wrt else Tol.POINTWISE,
        )

    for a, b in _broadcasts(s, left, right):
        s.add(
            "ordinary",
            op,
            _operands(s, op, dtype, a, b),
            grad=grad,
            tol=Tol.POINTWISE if a == b else Tol.SUMMED,
        )
    if (left, right) != (2, 2):
        return
    if dtype in (F32, I32, BOOL):
        width = s.size(2, 5)
        s.add("empty", op, _operands(s, op, dtype, (0, width), (1, width)), grad=grad)
        s.refuse("shapes do not broadcast", op, _operands(s, op, dtype, (2, width), (2, width + 1)))
    if dtype == F32:
        table("nonfinite", (*SPECIALS, 2.5), (*SPECIALS, -2.5))
        if op in ("Maximum", "Minimum"):
            table("ties", (-1, 0, 1, 2), (-1, 0, 1), grad)
        if op == "Pow":
            table("nonpositive_base", (-2, -0.5, 0, 1.5), (1, 2, 3), grad)
            table("domain", (-2, -0.5, 0, 1.5), (-2, -1, 0, 0.5))
    if not is_inexact(dtype) and op in ("FloorDiv", "FloorMod"):
        big = 2**60 if dtype == I64 else 2**30
        table("signs", (-big - 1, -7, -6, 0, 6, 7, big + 1), (-3, -2, -1, 1, 2, 3))
        s.refuse(
            "integer division by zero",
            op,
            {"x": s.values((1, 3), dtype), "y": tensor([[2, 0, 1]], dtype)},
        )
    if dtype == I64 and op in ("AddV2", "Less"):
        table("beyond_double", (2**53, 2**53 + 1, -(2**61) - 1), (1, 2**53 + 1, -3))
    if dtype == I32 and op == "Pow":
        table("zeros", (-1, 0, 1, 2), (0, 1, 30))
        s.refuse(
            "negative integer exponent",
            op,
            {"x": s.integers((1, 2), 1, 5), "y": tensor([[2, -1]], I32)},
        )


def _select_and_clip(s: Suite) -> None:
    for dtype, ranks in ((F32, (2, 2, 2)), (F32, (1, 2, 0)), (I32, (0, 1, 1))):
        for shape in itertools.chain(s.shapes(max(ranks)), [(0, 3)[: max(ranks)]]):
            condition, t, e = (shape[len(shape) - rank :] for rank in ranks)
            s.add(
                "ordinary" if all(shape) else "empty",
                "SelectV2",
                {
                    "condition": s.values(condition, BOOL),
                    "t": s.values(t, dtype),
                    "e": s.values(e, dtype),
                },
                grad=("t", "e"),
                tol=Tol.SUMMED,
            )
    n = s.size(7, 9)
    s.add(
        "stretch",
        "SelectV2",
        {"condition": s.values((3, 1), BOOL), "t": s.values((1, n)), "e": s.values((3, n))},
        grad=("t", "e"),
    )
    s.add(
        "nonfinite",
        "SelectV2",
        {"condition": s.values((2, 7), BOOL), "t": tensor([SPECIALS]), "e": s.values((2, 7))},
        grad=("t", "e"),
    )
    s.refuse(
        "shapes do not broadcast",
        "SelectV2",
        {"condition": s.values((2, n), BOOL), "t": s.values((2, n)), "e": s.values((3, n))},
    )

    def clip(
        t: tf.Tensor, clip_value_min: tf.Tensor, clip_value_max: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        return {"output": tf.clip_by_value(t, clip_value_min, clip_value_max)}

    for dtype, bound_rank in ((F32, 0), (F32, 1), (I32, 0)):
        for shape in itertools.chain(s.shapes(1), [(0,)]):
            inputs = {
                "t": s.values(shape, dtype),
                "clip_value_min": s.values(shape[:bound_rank], dtype, -1.5, -0.1),
                "clip_value_max": s.values(shape[:bound_rank], dtype, 0.1, 1.5),
            }
            s.add(
                "ordinary" if all(shape) else "empty",
                "ClipByValue",
                inputs,
                grad=list(inputs),
                kernel=clip,
                tol=Tol.SUMMED,
            )
    bounds = {"clip_value_min": tensor(-1), "clip_value_max": tensor(1)}
    s.add(
        "ties",
        "ClipByValue",
        {"t": s.mixed([-2, -1, 0, 1, 2])} | bounds,
        grad=("t", *bounds),
        kernel=clip,
    )
    s.add("nonfinite", "ClipByValue", {"t": s.mixed(SPECIALS)} | bounds, kernel=clip, tol=Tol.EXACT)


def _casts(s: Suite) -> None:
    edges = {
        (F32, I32): [-2.9, -1.5, -0.5, 0.5, 1.5, 2.9, 2147483520, -2147483648],
        (F32, BOOL): [*SPECIALS, 0.25],
        (F32, F64): [*SPECIALS, 0.1, 3.4e38],
        (F32, F16): [
            *SPECIALS,
            65504,
            65519,
            65520,
            1e-7,
            2.0**-25,
            6e-5,
            1 + 2.0**-11,
            1 + 3 * 2.0**-11,
        ],
        (F32, BF16): [*SPECIALS, 3.4e38, 1 + 2.0**-8, 1 + 3 * 2.0**-8, 1.0039064],
        (F32, C64): SPECIALS,
        (F64, F32): [*SPECIALS, 1 + 2.0**-24, 1 + 3 * 2.0**-24, 0.1],
        (F16, F32): [*SPECIALS, 65504, 2.0**-24, 2.0**-15],
        (BF16, F32): [*SPECIALS, 3e38],
        (C64, F32): [1 + 2j, -3j],
        (I32, F32): [16777217, 16777219, -2147483648, 2147483647],
        (I32, I64): [-2147483648, 2147483647],
        (I64, I32): [2**31, 2**32 + 5, -(2**31) - 1, -1],
        (BOOL, F32): [True, False],
    }
    for (source, target), pool in edges.items():
        grad = ["x"] if {source, target} == {F32, F64} else []
        for shape in s.shapes(1):
            s.add(
                "ordinary",
                "Cast",
                {"x": s.values(shape, source, -9, 9)},
                {"DstT": target},
                grad=grad,
                tol=Tol.EXACT,
            )
        s.add("edges", "Cast", {"x": s.mixed(pool, source)}, {"DstT": target}, tol=Tol.EXACT)


def build(s: Suite) -> None:
    for op, extra in UNARY.items():
        for dtype, attrs in itertools.product((F32, *extra), UNARY_ATTRS.get(op, [{}])):
            _unary(s, op, dtype, attrs)
    for shape in itertools.chain(s.shapes(1), [(0,)]):
        label = "ordinary" if all(shape) else "empty"
        for op in ("Conj", "Real", "Imag"):
            s.add(label, op, {"input": s.values(shape, C64)}, tol=Tol.EXACT)
        s.add(label, "ComplexAbs", {"x": s.values(shape, C64)}, kernel=lambda x: {"y": tf.abs(x)})
        s.add(label, "LogicalNot", {"x": s.values(shape, BOOL)})
    s.add(
        "extreme",
        "ComplexAbs",
        {"x": s.mixed([3e30 + 4e30j, -3e-25 + 4e-25j, 0j, -5 + 0j], C64)},
        tol=Tol.RELATIVE,
        kernel=lambda x: {"y": tf.abs(x)},
    )

    for op, extra in (BINARY | COMPARISONS).items():
        for dtype in (F32, *extra):
            _binary(s, op, dtype)
    for op in ("LogicalAnd", "LogicalOr"):
        _binary(s, op, BOOL)
    for op, left, right in MIXED_RANKS:
        _binary(s, op, F32, left, right)

    _select_and_clip(s)
    _casts(s)
    for dtype, count in ((F32, 3), (I32, 2)):
        for shape in s.shapes(1):
            inputs = {f"inputs_{i}": s.values(shape, dtype) for i in range(count)}
            s.add("ordinary", "AddN", inputs, grad=list(inputs))
        s.refuse(
            "shapes differ (AddN does not broadcast)",
            "AddN",
            inputs | {"inputs_1": s.values((1,), dtype)},
        )
