"""Softmax and losses."""

import numpy as np
import tensorflow as tf

from ..suite import Attrs, Suite, Tensors, Tol
from ..tensors import F32, F64, I32, I64, INF, NAN, Array, Shape, resized, tensor
from .common import add_summed


def _masked(s: Suite, shape: Shape, dtype: str) -> Array:
    """Logits with -inf in every row, but never in column 0."""
    logits = s.values(shape, dtype)
    logits[..., 1:][s.rng.random(resized(shape, -1, shape[-1] - 1)) < 0.3] = -INF
    logits[..., -1] = -INF
    return logits


def softmaxes(s: Suite) -> None:
    for op, dtype, rank in (
        ("Softmax", F32, 1),
        ("Softmax", F32, 2),
        ("Softmax", F32, 4),
        ("Softmax", F64, 2),
        ("LogSoftmax", F32, 2),
        ("LogSoftmax", F32, 3),
        ("LogSoftmax", F64, 1),
    ):
        for shape in s.shapes(rank):
            add_summed(
                s, "ordinary", op, {"logits": s.values(shape, dtype, -4, 4)}, tol=Tol.POINTWISE
            )
        if rank != 2:
            continue
        shape = (3, s.size(7, 11))
        add_summed(s, "huge", op, {"logits": s.values(shape, dtype, -1e4, 1e4)})
        add_summed(
            s,
            "offset",
            op,
            {"logits": s.values(shape, dtype) + tensor([[1000], [-1000], [0]], dtype)},
        )
        add_summed(s, "masked", op, {"logits": _masked(s, shape, dtype)})
        add_summed(s, "empty", op, {"logits": s.values((0, 3), dtype)})
        rows = tensor([[-INF] * 3, [0, INF, 1], [0, NAN, 1], [1, 2, 3]], dtype)
        add_summed(s, "nonfinite", op, {"logits": s.rng.permutation(rows)}, grad=())


def losses(s: Suite) -> None:
    def distribution(shape: Shape, dtype: str) -> Array:
        return tensor(s.rng.multinomial(64, np.full(shape[1], 1 / shape[1]), shape[0]) / 64, dtype)

    dense, sparse = "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"
    options: Attrs = {"grad": ["features"], "seeds": ["loss"]}
    for dtype, label_type in ((F32, I32), (F32, I64), (F64, I64)):
        batch = [("ordinary", s.values(shape, dtype, -4, 4)) for shape in s.shapes(2)]
        batch += [
            ("huge", s.values((3, s.size(3, 9)), dtype, -1e4, 1e4)),
            ("empty", s.values((0, 3), dtype)),
        ]
        for label, logits in batch:
            classes = s.integers(logits.shape[:1], 0, logits.shape[1] - 1, label_type)
            add_summed(s, label, sparse, {"features": logits, "labels": classes}, **options)
            if label_type == I64:
                add_summed(
                    s,
                    label,
                    dense,
                    {"features": logits, "labels": distribution(logits.shape, dtype)},
                    **options,
                )
        for bad in (3, -1):
            s.refuse(
                "label out of range",
                sparse,
                {"features": s.values((2, 3), dtype), "labels": tensor([0, bad], label_type)},
            )
    n = s.size(5, 9)
    add_summed(
        s,
        "masked",
        sparse,
        {"features": _masked(s, (3, n), F32), "labels": tensor([0, 0, n - 1], I32)},
        **options,
    )
    add_summed(
        s,
        "unnormalized",
        dense,
        {"features": s.values((2, n)), "labels": s.values((2, n), F32, 0, 1)},
        grad=(),
    )
    s.refuse(
        "batch sizes differ",
        sparse,
        {"features": s.values((2, n)), "labels": tensor([0, 1, 0], I32)},
    )
    s.refuse(
        "shapes do not broadcast",
        dense,
        {"features": s.values((2, n)), "labels": distribution((2, n + 1), F32)},
    )

    def sigmoid(labels: tf.Tensor, logits: tf.Tensor) -> Tensors:
        return {"loss": tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)}

    batch = [("ordinary", s.values(shape, F32, -5, 5)) for shape in s.shapes(2)]
    batch += [
        ("huge", s.mixed([-1e4, -100, -20, 20, 100, 1e4])[None]),
        ("zero", s.mixed([0, -0.0, 1])[None]),
    ]
    for label, logits in batch:
        add_summed(
            s,
            label,
            "SigmoidCrossEntropyWithLogits",
            {"labels": tensor(s.integers(logits.shape, 0, 4) / 4), "logits": logits},
            kernel=sigmoid,
        )
