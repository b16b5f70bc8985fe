"""Batch and layer normalization."""

from typing import Any

import numpy as np
import tensorflow as tf

from ..suite import Suite, Tensors, Tol, raw_kernel
from ..tensors import F32, F64, Array, resized, tensor
from .common import add_summed, image_shapes


def _batch_norm(**arguments: Any) -> Tensors:
    outputs = raw_kernel("FusedBatchNormV3")(**arguments)
    names = ("y", "batch_mean", "batch_variance") if arguments["is_training"] else ("y",)
    return {name: outputs[name] for name in names}


def _unfused_batch_norm(
    x: tf.Tensor,
    scale: tf.Tensor,
    offset: tf.Tensor,
    mean: tf.Tensor,
    variance: tf.Tensor,
    epsilon: float,
    exponential_avg_factor: float,
    is_training: bool,
) -> Tensors:
    """The float64 twin: the fused op has no float64 kernel."""
    if not is_training:
        return {"y": tf.nn.batch_normalization(x, mean, variance, offset, scale, epsilon)}
    mu, sigma2 = tf.nn.moments(x, [0, 1, 2])
    count, share = x.shape[:3].num_elements(), exponential_avg_factor
    return {
        "y": tf.nn.batch_normalization(x, mu, sigma2, offset, scale, epsilon),
        "batch_mean": (1 - share) * mean + share * mu,
        "batch_variance": (1 - share) * variance + share * sigma2 * count / max(1, count - 1),
    }


def _layer_norm(
    x: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor, axis: int, epsilon: float
) -> Tensors:
    mean, variance = tf.nn.moments(x, [axis], keepdims=True)
    return {"y": (x - mean) * tf.math.rsqrt(variance + epsilon) * gamma + beta}


def normalizations(s: Suite) -> None:
    for training, factor in ((True, 1.0), (True, 0.25), (False, 1.0)):
        attrs = {"epsilon": 0.0078125, "exponential_avg_factor": factor, "is_training": training}
        for shape in (*image_shapes(s, 2), (1, 1, 1, 3)):
            channels = shape[3:]
            inputs = {
                "x": s.values(shape),
                "scale": s.nonzero(channels),
                "offset": s.values(channels),
                "mean": s.values(channels),
                "variance": s.values(channels, F32, 0.2, 2),
            }
            add_summed(
                s,
                "ordinary" if shape[1] > 1 else "one_sample",
                "FusedBatchNormV3",
                inputs,
                attrs,
                grad=("x", "scale", "offset"),
                seeds=["y"],
                kernel=_batch_norm,
                wide_kernel=_unfused_batch_norm,
            )
        s.refuse(
            "scale size is not the channel count",
            "FusedBatchNormV3",
            inputs | {"scale": s.values((2,))},
            attrs,
        )

    def layer_norm(label: str, x: Array, tol: Tol = Tol.SUMMED) -> None:
        inputs = {
            "x": x,
            "gamma": s.nonzero(x.shape[-1:], x.dtype.name),
            "beta": s.values(x.shape[-1:], x.dtype.name),
        }
        add_summed(
            s,
            label,
            "LayerNorm",
            inputs,
            {"axis": -1, "epsilon": 0.0078125},
            kernel=_layer_norm,
            tol=tol,
        )

    for dtype, rank in ((F32, 2), (F32, 3), (F64, 2)):
        for shape in s.shapes(rank):
            layer_norm("ordinary", s.values(shape, dtype))
        layer_norm(
            "constant", tensor(np.full(resized(s.shape(rank, 1, 2), -1, 8), s.size(1, 3)), dtype)
        )
    layer_norm(
        "offset", s.values((3, s.size(15, 17)), F32, 998, 1002), Tol.CANCELLING
    )  # defeats E[x^2] - E[x]^2
