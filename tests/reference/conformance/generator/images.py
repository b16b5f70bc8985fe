"""More convolutions and poolings, resizing, and moves between space and batch."""

from typing import Any

import tensorflow as tf

from .suite import Arrays, Attrs, Kernel, Suite, Tensors, Tol
from .tensors import F32, I32, Array, Shape, tensor


def _add(
    s: Suite,
    op: str,
    inputs: Arrays,
    attrs: Attrs,
    kernel: Kernel | None = None,
    wide_kernel: Kernel | None = None,
) -> None:
    s.add(
        "ordinary",
        op,
        inputs,
        attrs,
        grad=list(inputs),
        tol=Tol.SUMMED,
        kernel=kernel,
        wide_kernel=wide_kernel,
    )


def _unit(s: Suite, shape: Shape) -> Array:
    return s.values(shape, F32, -1, 1)


def _conv1d(input: tf.Tensor, filter: tf.Tensor, stride: int, padding: str) -> Tensors:
    return {"output": tf.nn.conv1d(input, filter, stride, padding)}


def _grouped(input: tf.Tensor, filter: tf.Tensor, groups: int) -> Tensors:
    """The CPU has no gradient kernels for a grouped Conv2D."""
    pairs = zip(tf.split(input, groups, -1), tf.split(filter, groups, -1), strict=True)
    return {"output": tf.concat([tf.nn.conv2d(x, w, 1, "SAME") for x, w in pairs], -1)}


def _convolutions(s: Suite) -> None:
    for channels in (1, 2, s.size(7, 9)):
        for stride, padding in ((1, "VALID"), (2, "SAME")):
            inputs = {
                "input": _unit(s, (2, s.size(4, 9), channels)),
                "filter": _unit(s, (s.size(1, 4), channels, 3)),
            }
            _add(s, "Conv1D", inputs, {"stride": stride, "padding": padding}, _conv1d)
        for strides, padding in (([1, 1, 1, 1, 1], "VALID"), ([1, 2, 1, 2, 1], "SAME")):
            inputs = {
                "input": _unit(s, (1, *s.shape(3, 3, 4), channels)),
                "filter": _unit(s, (*s.shape(3, 1, 3), channels, 2)),
            }
            _add(s, "Conv3D", inputs, {"strides": strides, "padding": padding})
        inputs = {
            "input": _unit(s, (2, *s.shape(2, 3, 5), channels)),
            "filter": _unit(s, (3, 2, channels, 2)),
        }
        _add(
            s,
            "Conv2D",
            inputs,
            {
                "strides": [1, 2, 1, 1],
                "padding": "EXPLICIT",
                "explicit_paddings": [0, 0, 1, 2, 3, 0, 0, 0],
            },
        )
        inputs = {
            "input": _unit(s, (1, 3, 3, 2 * channels)),
            "filter": _unit(s, (2, 3, channels, 4)),
        }
        _add(s, "GroupedConv2D", inputs, {"groups": 2}, _grouped)


def _padded_max_pool(input: tf.Tensor, size: int, stride: int, margin: int) -> Tensors:
    margins = [[0, 0], [margin, margin], [margin, margin], [0, 0]]
    return {
        "output": tf.nn.max_pool2d(
            tf.pad(input, margins, constant_values=-1e30), size, stride, "VALID"
        )
    }


def _poolings(s: Suite) -> None:
    for channels in (1, s.size(7, 9)):
        x = s.distinct((1, *s.shape(2, 3, 6), channels))
        _add(
            s,
            "PaddedMaxPool",
            {"input": x},
            {"size": 3, "stride": 2, "margin": 1},
            _padded_max_pool,
        )
        for op in ("MaxPool3D", "AvgPool3D"):
            attrs: Attrs = {"ksize": [1, 2, 3, 2, 1], "strides": [1, 1, 2, 2, 1], "padding": "SAME"}

            def in_float32(op: str = op, **arguments: Any) -> Tensors:
                """These two have no float64 kernel to check the tolerance against."""
                narrow = arguments | {"input": tf.cast(arguments["input"], tf.float32)}
                return {"output": tf.cast(getattr(tf.raw_ops, op)(**narrow), tf.float64)}

            _add(
                s,
                op,
                {"input": s.distinct((1, *s.shape(3, 3, 4), channels))},
                attrs,
                wide_kernel=in_float32,
            )


def _resize(images: tf.Tensor, size: tf.Tensor, **attrs: bool) -> Tensors:
    """The op gives float32 whatever it is given."""
    return {
        "resized_images": tf.cast(
            tf.raw_ops.ResizeBilinear(images=images, size=size, **attrs), images.dtype
        )
    }


def _rearranging(s: Suite) -> None:
    for corners, half_pixel in ((False, False), (True, False), (False, True)):
        attrs: Attrs = {"align_corners": corners, "half_pixel_centers": half_pixel}
        for size in (s.shape(2, 6, 9), s.shape(2, 2, 3), (1, 4)):
            inputs = {"images": s.values((2, *s.shape(2, 3, 5), 2)), "size": tensor(size, I32)}
            _add(s, "ResizeBilinear", inputs, attrs, _resize)
        s.refuse("empty result", "ResizeBilinear", inputs | {"size": tensor([0, 2], I32)}, attrs)

    margins = [[1, 0], [0, 2]]
    for _ in range(3):
        batch, height, width, channels = s.shape(4, 1, 3)
        x = s.values((batch, 2 * height - 1, 3 * width - 2, channels))
        _add(s, "SpaceToBatchND", {"input": x}, {"block_shape": [2, 3], "paddings": margins})
        x = s.values((6 * batch, height, width, channels))
        _add(s, "BatchToSpaceND", {"input": x}, {"block_shape": [2, 3], "crops": margins})
    s.refuse(
        "height does not divide",
        "SpaceToBatchND",
        {"input": s.values((1, 2, 1, 1))},
        {"block_shape": [2, 3], "paddings": margins},
    )
    s.refuse(
        "batch does not divide",
        "BatchToSpaceND",
        {"input": s.values((4, 2, 1, 1))},
        {"block_shape": [2, 3], "crops": margins},
    )


def build(s: Suite) -> None:
    for part in (_convolutions, _poolings, _rearranging):
        part(s)
