"""Convolution and pooling."""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf

from ..suite import Attrs, Suite, Tensors, Tol
from ..tensors import F32, F64, I32, Array, Shape, resized, tensor
from .common import add_summed, image_shapes


def _nhwc(pair: tuple[int, int]) -> list[int]:
    return [1, *pair, 1]


def _dilated_conv(
    input: tf.Tensor, filter: tf.Tensor, dilations: list[int], **attrs: Any
) -> Tensors:
    """Differentiated through a zero-stuffed filter: the CPU gradient kernels refuse dilations."""
    value = tf.raw_ops.Conv2D(input=input, filter=filter, dilations=dilations, **attrs)
    rows, columns = (
        tf.eye((taps - 1) * step + 1, dtype=filter.dtype)[::step]
        for taps, step in zip(filter.shape[:2], dilations[1:3], strict=False)
    )
    twin = tf.raw_ops.Conv2D(
        input=input, filter=tf.einsum("hwio,hy,wx->yxio", filter, rows, columns), **attrs
    )
    np.testing.assert_allclose(twin, value, atol=1e-5)
    return {"output": tf.stop_gradient(value) + (twin - tf.stop_gradient(twin))}


def convolutions(s: Suite) -> None:
    def window(
        padding: str, strides: tuple[int, int], dilations: tuple[int, int] = (1, 1)
    ) -> Attrs:
        return {"strides": _nhwc(strides), "padding": padding, "dilations": _nhwc(dilations)}

    def unit(shape: Shape, dtype: str = F32) -> Array:
        return s.values(shape, dtype, -1, 1)

    for dtype, attrs in (
        (F32, window("VALID", (1, 1))),
        (F32, window("SAME", (1, 1))),
        (F32, window("SAME", (2, 2))),
        (F32, window("VALID", (2, 1))),
        (F32, window("SAME", (1, 3))),
        (F32, window("SAME", (1, 1), (2, 2))),
        (F32, window("VALID", (1, 1), (2, 1))),
        (F64, window("SAME", (2, 2))),
    ):
        dilated = max(attrs["dilations"]) > 1
        shapes = image_shapes(s, 5 if dilated else 3)
        for shape, taps, filters in zip(
            shapes,
            ((3, 3), (2, 3), (2, 2)),
            (s.size(1, 3), s.size(2, 3), s.size(2, 3)),
            strict=False,
        ):
            add_summed(
                s,
                "ordinary",
                "Conv2D",
                {"input": unit(shape, dtype), "filter": unit((*taps, shape[3], filters), dtype)},
                attrs,
                kernel=_dilated_conv if dilated else None,
            )
    same = window("SAME", (1, 1))
    for label, shape, taps in (
        ("pointwise", (1, 2, 3, 3), (1, 1, 3, s.size(15, 17))),
        ("many_filters", (1, 3, 3, 1), (3, 3, 1, s.size(15, 17))),
        ("filter_exceeds_image", (1, 2, 2, 2), (5, 4, 2, 1)),
        ("empty", (0, 3, 3, 2), (2, 2, 2, 2)),
    ):
        add_summed(s, label, "Conv2D", {"input": unit(shape), "filter": unit(taps)}, same)
    s.refuse(
        "channel counts differ",
        "Conv2D",
        {"input": unit((1, 3, 3, 3)), "filter": unit((2, 2, 2, 2))},
        same,
    )
    s.refuse(
        "filter exceeds the image",
        "Conv2D",
        {"input": unit((1, 2, 2, 1)), "filter": unit((4, 4, 1, 1))},
        window("VALID", (1, 1)),
    )

    for attrs in (window("VALID", (1, 1)), window("SAME", (2, 2)), window("VALID", (2, 2))):
        for shape, taps in zip(image_shapes(s, 3), ((3, 3), (2, 3), (2, 2)), strict=False):
            weights = unit((*taps, shape[3], s.size(1, 3)))
            result = tf.raw_ops.Conv2D(input=tf.zeros(shape), filter=weights, **attrs).shape
            inputs = {
                "input_sizes": tensor(shape, I32),
                "filter": weights,
                "out_backprop": unit(tuple(result)),
            }
            add_summed(s, "ordinary", "Conv2DBackpropInput", inputs, attrs)
        s.refuse(
            "out_backprop does not match input_sizes",
            "Conv2DBackpropInput",
            inputs | {"input_sizes": tensor(resized(shape, 1, 9), I32)},
            attrs,
        )

    for attrs in (window("VALID", (1, 1)), window("SAME", (1, 1)), window("SAME", (2, 2))):
        for shape, taps, multiplier in zip(
            image_shapes(s, 3), ((3, 3), (2, 3), (2, 2)), (3, 2, 1), strict=False
        ):
            add_summed(
                s,
                "ordinary",
                "DepthwiseConv2dNative",
                {"input": unit(shape), "filter": unit((*taps, shape[3], multiplier))},
                attrs,
            )
    s.refuse(
        "channel counts differ",
        "DepthwiseConv2dNative",
        {"input": unit((1, 3, 3, 3)), "filter": unit((2, 2, 2, 1))},
        attrs,
    )

    for (op, name), (ksize, strides, padding) in itertools.product(
        (("MaxPool", "input"), ("AvgPool", "value")),
        (
            ((2, 2), (2, 2), "VALID"),
            ((3, 3), (2, 2), "SAME"),
            ((2, 3), (1, 1), "SAME"),
            ((3, 2), (1, 2), "VALID"),
        ),
    ):
        attrs = {"ksize": _nhwc(ksize), "strides": _nhwc(strides), "padding": padding}
        for shape in image_shapes(s, 3):
            add_summed(s, "ordinary", op, {name: s.distinct(shape)}, attrs, tol=Tol.POINTWISE)
        add_summed(s, "empty", op, {name: s.values((0, 4, 4, 1))}, attrs, grad=())
        if op == "MaxPool":
            add_summed(
                s,
                "negative",
                op,
                {name: s.distinct((1, 3, s.size(3, 5), 1)) - np.float32(8)},
                attrs,
            )
            add_summed(s, "ties", op, {name: s.integers((1, 4, s.size(4, 5), 1), 0, 1, F32)}, attrs)
