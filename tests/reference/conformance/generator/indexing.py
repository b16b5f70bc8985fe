"""Ops that sort, scatter, mask and partition."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from .suite import Arrays, Attrs, Kernel, Suite, Tensors, Tol
from .tensors import BOOL, F32, I32, I64, STRING, resized, tensor


def _add(
    s: Suite,
    op: str,
    inputs: Arrays,
    attrs: Attrs | None = None,
    kernel: Kernel | None = None,
    grad: Sequence[str] | None = None,
) -> None:
    s.add(
        "ordinary",
        op,
        inputs,
        attrs,
        grad=list(inputs) if grad is None else grad,
        tol=Tol.SUMMED,
        kernel=kernel,
    )


def _sort(values: tf.Tensor, axis: int, direction: str) -> Tensors:
    order = tf.argsort(values, axis, direction, stable=True)
    return {"values": tf.sort(values, axis, direction), "indices": tf.cast(order, tf.int64)}


def _take_along_rows(x: tf.Tensor, indices: tf.Tensor) -> Tensors:
    return {"output": tf.gather(x, indices, batch_dims=1)}


def _put_along_rows(x: tf.Tensor, indices: tf.Tensor, updates: tf.Tensor) -> Tensors:
    rows = tf.broadcast_to(tf.range(x.shape[0])[:, None], indices.shape)
    return {"output": tf.tensor_scatter_nd_update(x, tf.stack([rows, indices], -1), updates)}


def _along_an_axis(s: Suite) -> None:
    for dtype, axis, direction in (
        (F32, -1, "ASCENDING"),
        (F32, 0, "DESCENDING"),
        (I32, -1, "DESCENDING"),
    ):
        for shape in s.shapes(2, axis):
            values = s.distinct(shape) if dtype == F32 else s.integers(shape, -2, 2)
            _add(s, "Sort", {"values": values}, {"axis": axis, "direction": direction}, _sort)

    for rows, columns in s.shapes(2):
        x = s.values((rows, columns))
        _add(
            s,
            "TakeAlongAxis",
            {"x": x, "indices": s.integers((rows, 5), 0, columns - 1)},
            kernel=_take_along_rows,
        )
        count = s.size(1, columns)
        indices = tensor([s.rng.permutation(columns)[:count] for _ in range(rows)], I32)
        _add(
            s,
            "PutAlongAxis",
            {"x": x, "indices": indices, "updates": s.values((rows, count))},
            kernel=_put_along_rows,
        )
    s.refuse(
        "index out of range",
        "TakeAlongAxis",
        {"x": s.values((1, 2)), "indices": tensor([[2]], I32)},
        kernel=_take_along_rows,
    )

    for shape in s.shapes(3):
        for lower, upper in ((-1, 0), (1, -1)):
            _add(
                s,
                "MatrixBandPart",
                {"input": s.values(resized(shape, 1, shape[1] + 1))},
                {"num_lower": lower, "num_upper": upper},
            )


def _scattering(s: Suite) -> None:
    for shape in s.shapes(2, 0):
        count = s.size(1, shape[0])
        unique = tensor(s.rng.permutation(shape[0])[:count, None], I32)
        for op, indices in (("TensorScatterUpdate", unique), ("TensorScatterAdd", unique // 2)):
            inputs = {
                "tensor": s.values(shape),
                "indices": indices,
                "updates": s.values(resized(shape, 0, count)),
            }
            _add(s, op, inputs)
            s.refuse("index out of range", op, inputs | {"indices": indices + shape[0]})

        places = np.sort(s.rng.permutation(math.prod(shape))[:count])
        coordinates = tensor(np.stack(np.unravel_index(places, shape), -1), I64)
        for values in (s.values((count,)), s.values(())):
            inputs = {
                "sparse_indices": coordinates,
                "output_shape": tensor(shape, I64),
                "sparse_values": values,
                "default_value": s.values(()),
            }
            _add(
                s,
                "SparseToDense",
                inputs,
                grad=["sparse_values", "default_value"] if values.ndim else [],
            )
        s.refuse(
            "coordinate out of range",
            "SparseToDense",
            inputs | {"sparse_indices": coordinates + tensor([0, shape[1]], I64)},
        )


def _stitch(
    indices_0: tf.Tensor, indices_1: tf.Tensor, data_0: tf.Tensor, data_1: tf.Tensor
) -> Tensors:
    return {"merged": tf.dynamic_stitch([indices_0, indices_1], [data_0, data_1])}


def _lookup(ids: tf.Tensor, **shards: tf.Tensor) -> Tensors:
    return {"output": tf.compat.v1.nn.embedding_lookup(list(shards.values()), ids, "mod")}


def _mask(tensor: tf.Tensor, mask: tf.Tensor) -> Tensors:
    return {"output": tf.boolean_mask(tensor, mask)}


def _partitioning(s: Suite) -> None:
    for shape in s.shapes(3, 0):
        rows = shape[0]
        for dtype, rank in ((F32, 1), (F32, 2), (STRING, 3)):
            _add(
                s,
                "BooleanMask",
                {"tensor": s.values(shape, dtype), "mask": s.values(shape[:rank], BOOL)},
                kernel=_mask,
            )

        inputs = {"data": s.values(shape), "partitions": s.integers(shape[:2], 0, 2)}
        _add(s, "DynamicPartition", inputs, {"num_partitions": 3})
        s.refuse(
            "partition out of range",
            "DynamicPartition",
            inputs | {"partitions": inputs["partitions"] + 3},
            {"num_partitions": 3},
        )

        first, second = np.split(tensor(s.rng.permutation(rows), I32), [rows // 2])
        for indices, grad in ((second, None), (np.concatenate([second, first]), [])):
            inputs = {
                "indices_0": first,
                "indices_1": indices,
                "data_0": s.values((len(first), 3)),
                "data_1": s.values((len(indices), 3)),
            }
            _add(s, "DynamicStitch", inputs, kernel=_stitch, grad=grad)

        inputs = {
            "data": s.values(shape[:2]),
            "indices": s.integers((7,), 0, rows - 1),
            "segment_ids": np.sort(s.integers((7,), 0, 4)),
        }
        _add(s, "SparseSegmentSum", inputs)
        s.refuse(
            "index out of range", "SparseSegmentSum", inputs | {"indices": inputs["indices"] + rows}
        )

        table = s.values((rows + 2, 4))
        inputs = {"ids": s.integers((2, 3), 0, rows + 1, I64)} | {
            f"params_{i}": table[i::3] for i in range(3)
        }
        _add(s, "EmbeddingLookup", inputs, kernel=_lookup)
        s.refuse(
            "id out of range",
            "EmbeddingLookup",
            inputs | {"ids": tensor([[rows + 2]], I64)},
            kernel=_lookup,
        )


def build(s: Suite) -> None:
    for part in (_along_an_axis, _scattering, _partitioning):
        part(s)
