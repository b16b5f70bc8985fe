"""Ops that reshape, join, slice, index and create tensors."""

import math
from collections.abc import Iterator, Sequence

from .suite import Arrays, Attrs, Suite, Tol
from .tensors import (
    BOOL,
    C64,
    F16,
    F32,
    F64,
    I32,
    I64,
    INF,
    NAN,
    STRING,
    Array,
    Shape,
    resized,
    tensor,
)


def _ints(values: Sequence[int] | int) -> Array:
    return tensor(values, I32)


def _shapes(s: Suite, rank: int, axis: int = -1) -> Iterator[tuple[str, Shape]]:
    for shape in s.shapes(rank, axis):
        yield "ordinary", shape
    if rank:
        yield "empty", resized(s.shape(rank), 0, 0)


def _move(
    s: Suite, label: str, op: str, inputs: Arrays, attrs: Attrs | None = None, tol: Tol = Tol.EXACT
) -> None:
    """Adds a case with gradients for all of its float32 and float64 inputs."""
    s.add(label, op, inputs, attrs, grad=list(inputs), tol=tol)


def _reshaping(s: Suite) -> None:
    for dtype, source, rank in ((F32, 0, 2), (F32, 1, 3), (F32, 2, 2), (I32, 2, 3)):
        for label, shape in _shapes(s, rank):
            given = shape[rank - source :]
            given = resized(given, s.size(0, 1), 1) if source == 2 else given
            _move(
                s,
                label,
                "BroadcastTo",
                {"input": s.values(given, dtype), "shape": _ints(shape)},
                {"rank": rank},
                Tol.SUMMED,
            )
    for target in ((2, 4), (2, 1)):
        s.refuse(
            "shape does not broadcast",
            "BroadcastTo",
            {"input": s.values((2, 3)), "shape": _ints(target)},
            {"rank": 2},
        )

    for dtype, source, rank in ((F32, 3, 2), (F32, 1, 3), (F32, 2, 1), (I64, 2, 2)):
        for index, (label, shape) in enumerate(_shapes(s, 3)):
            given, target = (
                (*parts[: n - 1], math.prod(parts[n - 1 :]))
                for parts, n in ((shape, source), (shape[::-1], rank))
            )
            target = resized(target, s.size(0, rank - 1), -1) if index == 1 else target
            _move(
                s,
                label,
                "Reshape",
                {"tensor": s.values(given, dtype), "shape": _ints(target)},
                {"rank": rank},
            )
    _move(
        s,
        "empty_inferred",
        "Reshape",
        {"tensor": s.values((0, 2, 3)), "shape": _ints((-1, 3))},
        {"rank": 2},
    )
    for reason, target in (
        ("element counts differ", (5, 2)),
        ("-1 does not divide evenly", (5, -1)),
        ("more than one -1", (-1, -1)),
        ("negative size", (-2, -6)),
    ):
        s.refuse(
            reason, "Reshape", {"tensor": s.values((2, 2, 3)), "shape": _ints(target)}, {"rank": 2}
        )

    for dtype, perm in (
        (F32, [1, 0]),
        (F32, [0, 2, 1]),
        (F32, [1, 2, 0]),
        (F32, [0, 3, 1, 2]),
        (F64, [2, 0, 1]),
        (C64, [1, 0]),
        (F16, [1, 0]),
        (STRING, [1, 0]),
    ):
        for label, shape in _shapes(s, len(perm)):
            _move(s, label, "Transpose", {"x": s.values(shape, dtype)}, {"perm": perm})
    _move(
        s, "tiles", "Transpose", {"x": s.values((s.size(16, 19), s.size(8, 11)))}, {"perm": [1, 0]}
    )

    for rank, axis in ((0, 0), (2, 1), (2, -1)):
        for _ in range(2):
            _move(s, "ordinary", "ExpandDims", {"input": s.values(s.shape(rank))}, {"axis": axis})
    for rank, axes in ((1, [0]), (3, [-2]), (4, [0, 2])):
        for _ in range(2):
            shape = tuple(1 if i in axes or i - rank in axes else s.size(1, 5) for i in range(rank))
            _move(s, "ordinary", "Squeeze", {"input": s.values(shape)}, {"axis": axes})
    s.refuse("squeezed size is not 1", "Squeeze", {"input": s.values(s.shape(3))}, {"axis": [-2]})


def _joining(s: Suite) -> None:
    for dtype, rank, axis, count in (
        (F32, 1, 0, 2),
        (F32, 2, 0, 2),
        (F32, 2, -1, 3),
        (F32, 3, 1, 2),
        (I32, 2, 1, 2),
        (STRING, 1, 0, 2),
    ):
        for index, (label, shape) in enumerate(_shapes(s, rank, axis)):
            sizes = [
                shape[axis],
                *(0 if index == 1 and i == 1 else s.size(1, 3) for i in range(1, count)),
            ]
            inputs = {
                f"values_{i}": s.values(resized(shape, axis, n), dtype) for i, n in enumerate(sizes)
            }
            _move(s, label, "ConcatV2", inputs, {"axis": axis})
    s.refuse(
        "sizes differ off the axis",
        "ConcatV2",
        {"values_0": s.values((2, 3)), "values_1": s.values((2, 4))},
        {"axis": 0},
    )

    for dtype, rank, axis, count in (
        (F32, 0, 0, 3),
        (F32, 1, -1, 2),
        (F32, 2, 1, 2),
        (BOOL, 1, 0, 2),
    ):
        for label, shape in _shapes(s, rank):
            _move(
                s,
                label,
                "Pack",
                {f"values_{i}": s.values(shape, dtype) for i in range(count)},
                {"axis": axis},
            )
    s.refuse(
        "shapes differ",
        "Pack",
        {"values_0": s.values((3,)), "values_1": s.values((4,))},
        {"axis": -1},
    )

    for rank, axis, count in ((1, 0, 3), (2, 0, 2), (3, -1, 2)):
        for _ in range(3):
            shape = resized(s.shape(rank, 1, 9 if rank == 2 else 4), axis, count)
            _move(s, "ordinary", "Unpack", {"value": s.values(shape)}, {"num": count, "axis": axis})
    s.refuse("axis size is not num", "Unpack", {"value": s.values((3, 2))}, {"num": 2, "axis": 0})

    for dtype, rank, axis, count in ((F32, 2, 0, 2), (F32, 2, -1, 3), (I32, 3, 1, 2)):
        for label, shape in _shapes(s, rank):
            shape = resized(shape, axis, count * math.ceil(shape[axis] / count))
            _move(
                s,
                label,
                "Split",
                {"value": s.values(shape, dtype)},
                {"axis": axis, "num_split": count},
            )
    s.refuse(
        "axis size is not a multiple of num_split",
        "Split",
        {"value": s.values((3, 2))},
        {"axis": 0, "num_split": 2},
    )


def _slicing(s: Suite) -> None:
    for dtype, rank in ((F32, 1), (F32, 3), (I32, 2)):
        for index, (label, shape) in enumerate(_shapes(s, rank)):
            begin = [s.size(0, n // 2) for n in shape]
            size = [
                -1 if index == 1 else s.size(min(1, n), n - b)
                for n, b in zip(shape, begin, strict=False)
            ]
            _move(
                s,
                label,
                "Slice",
                {"input": s.values(shape, dtype), "begin": _ints(begin), "size": _ints(size)},
            )
    n = s.size(4, 9)
    _move(s, "at_end", "Slice", {"input": s.values((n,)), "begin": _ints([n]), "size": _ints([0])})
    for reason, begin, size in (("slice runs past the end", 2, n - 1), ("negative begin", -1, 1)):
        s.refuse(
            reason,
            "Slice",
            {"input": s.values((n,)), "begin": _ints([begin]), "size": _ints([size])},
        )

    def strided(shape: Shape, *spec: tuple[int, int, int]) -> Arrays:
        begin, end, strides = map(_ints, zip(*spec, strict=False))
        return {"input": s.values(shape), "begin": begin, "end": end, "strides": strides}

    for spec in (
        (1, n - 1, 2),
        (-3, -1, 1),
        (n - 1, 0, -2),
        (-99, 99, 3),
        (99, -99, -1),
        (3, 1, 1),
        (n - 1, -1, -1),
    ):
        _move(s, "bounds", "StridedSlice", strided((n,), spec))
    s.refuse("zero stride", "StridedSlice", strided((n,), (0, n, 0)))
    for rank, masks in (
        (3, {}),
        (2, {"begin_mask": 1, "end_mask": 3}),
        (2, {"shrink_axis_mask": 1}),
    ):
        for step in (1, 2, -1, -2):
            shape = s.shape(rank, 3, 4 if rank == 3 else 7)
            spec = [
                (s.size(0, 1), size, abs(step)) if step > 0 or i == 1 else (-1, s.size(0, 1), step)
                for i, size in enumerate(shape)
            ]
            if "shrink_axis_mask" in masks:
                spec[0] = (step, step + 1, 1)
            _move(s, "ordinary", "StridedSlice", strided(shape, *spec), masks)
    s.refuse(
        "index out of range",
        "StridedSlice",
        strided((3, n), (3, 4, 1), (0, n, 1)),
        {"shrink_axis_mask": 1},
    )

    for dtype, rank in ((F32, 1), (F32, 2), (F32, 4), (I32, 2)):
        for label, shape in (
            _shapes(s, rank) if rank < 4 else [("ordinary", s.shape(4, 1, 3)) for _ in range(2)]
        ):
            paddings = s.integers((rank, 2), 0, 2 if rank < 4 else 1)
            _move(s, label, "Pad", {"input": s.values(shape, dtype), "paddings": paddings})
    s.refuse("negative padding", "Pad", {"input": s.values((n,)), "paddings": _ints([[1, -1]])})

    for dtype, rank in ((F32, 1), (F32, 3), (BOOL, 2)):
        for index in range(4):
            multiples = resized(s.shape(rank, 1, 2), -1, index)
            shape = s.shape(rank, 1, 3 if rank > 1 else 17)
            _move(
                s,
                "ordinary" if index else "empty",
                "Tile",
                {"input": s.values(shape, dtype), "multiples": _ints(multiples)},
                tol=Tol.SUMMED,
            )
    s.refuse("negative multiple", "Tile", {"input": s.values((n,)), "multiples": _ints([-1])})

    for dtype, rank, axes in ((F32, 1, [0]), (F32, 3, [0, -1]), (I32, 2, [0])):
        for label, shape in _shapes(s, rank):
            _move(s, label, "ReverseV2", {"tensor": s.values(shape, dtype)}, {"axis": axes})


def _indexing(s: Suite) -> None:
    for dtype, rank, index_type, index_rank, axis in (
        (F32, 1, I32, 1, 0),
        (F32, 2, I32, 2, 0),
        (F32, 2, I64, 1, -1),
        (F32, 3, I32, 0, 1),
        (I32, 2, I32, 1, 0),
        (STRING, 1, I64, 1, 0),
    ):
        for shape in s.shapes(rank):
            picks = (
                s.shape(index_rank, 1, 2)
                if index_rank == 2
                else s.shape(index_rank, 3, 5 if rank > 1 else 12)
            )
            inputs = {
                "params": s.values(shape, dtype),
                "indices": s.integers(picks, 0, shape[axis] - 1, index_type),
            }
            _move(s, "ordinary", "GatherV2", inputs, {"axis": axis}, Tol.SUMMED)
        params = s.values(s.shape(rank), dtype)
        if index_rank:
            for label, size in (("empty", 0), ("repeats", 2)):
                indices = s.integers((size,) * index_rank, 1, 1, index_type)
                _move(
                    s,
                    label,
                    "GatherV2",
                    {"params": params, "indices": indices},
                    {"axis": axis},
                    Tol.POINTWISE,
                )
        for index in (params.shape[axis], -1):
            indices = s.integers((1,) * index_rank, index, index, index_type)
            s.refuse(
                "index out of range",
                "GatherV2",
                {"params": params, "indices": indices},
                {"axis": axis},
            )

    for dtype, index_type, rank, axis in ((F32, I32, 1, -1), (F32, I64, 2, 1), (I32, I32, 1, 0)):
        for label, depth, margin in (
            ("ordinary", s.size(7, 17), 0),
            ("out_of_range", s.size(2, 4), 2),
            ("empty", 0, 1),
        ):
            indices = s.integers(s.shape(rank, 2, 3), 0, max(0, depth - 1), index_type)
            if margin:
                indices.flat[:2] = -1, depth
            inputs = {
                "indices": indices,
                "depth": _ints(depth),
                "on_value": s.values((), dtype, 1, 2),
                "off_value": s.values((), dtype, -1, 0),
            }
            s.add(label, "OneHot", inputs, {"axis": axis}, tol=Tol.EXACT)
        s.refuse("negative depth", "OneHot", inputs | {"depth": _ints(-1)}, {"axis": axis})

    for dtype, rank, id_rank in ((F32, 1, 1), (F32, 2, 1), (F32, 3, 2), (I32, 2, 1)):
        for index, (label, shape) in enumerate(_shapes(s, rank)):
            count = s.size(2, 3)
            ids = s.integers(shape[:id_rank], 0, count - 1)
            if index == 1:
                label, ids.flat[0] = "negative_id", -1
            inputs = {
                "data": s.values(shape, dtype),
                "segment_ids": ids,
                "num_segments": _ints(count),
            }
            _move(s, label, "UnsortedSegmentSum", inputs, tol=Tol.SUMMED)
    for reason, ids in (
        ("segment id out of range", [0, 2, 1]),
        ("ids' shape is not a prefix of data's", [0, 1]),
    ):
        s.refuse(
            reason,
            "UnsortedSegmentSum",
            {"data": s.values((3, 2)), "segment_ids": _ints(ids), "num_segments": _ints(2)},
        )

    for dtype, rank in ((F32, 1), (F32, 2), (I32, 2)):
        for shape in s.shapes(rank):
            _move(
                s,
                "ordinary",
                "TopKV2",
                {"input": s.distinct(shape, dtype), "k": _ints(s.size(1, shape[-1]))},
            )
        n = s.size(7, 17)
        shape = (2, n)[-rank:]
        for k in (1, 4, n):
            _move(s, "ties", "TopKV2", {"input": s.integers(shape, -1, 1, dtype), "k": _ints(k)})
        s.add("empty", "TopKV2", {"input": s.values(shape, dtype), "k": _ints(0)}, tol=Tol.EXACT)
        s.refuse(
            "k exceeds the last size",
            "TopKV2",
            {"input": s.values(shape, dtype), "k": _ints(n + 1)},
        )
    _move(s, "infinite", "TopKV2", {"input": s.mixed([INF, -INF, 0, 1, -1]), "k": _ints(5)})


def _creating(s: Suite) -> None:
    for dtype in (F32, I32, I64):

        def bounds(*values: float, dtype: str = dtype) -> Arrays:
            return {
                name: tensor(value, dtype)
                for name, value in zip(("start", "limit", "delta"), values, strict=False)
            }

        unit = 0.25 if dtype == F32 else 1  # exact in binary, so that the count is beyond doubt
        start = s.size(-9, 9) + (2**40 if dtype == I64 else 0)
        for label, span, step in (
            ("ordinary", s.size(7, 33), 1),
            ("inexact_end", 3 * s.size(3, 9) + 1, 3),
            ("descending", -s.size(7, 33), -2),
            ("empty", 0, 1),
        ):
            s.add(
                label,
                "Range",
                bounds(start * unit, (start + span) * unit, step * unit),
                tol=Tol.EXACT,
            )
        s.refuse("zero delta", "Range", bounds(0, 5, 0))
        s.refuse("delta points away from limit", "Range", bounds(5, 0, 1))

    for dtype, rank in ((F32, 1), (F32, 3), (I64, 2), (STRING, 1)):
        for label, shape in _shapes(s, rank):
            _move(
                s,
                label,
                "Fill",
                {"dims": _ints(shape), "value": s.values((), dtype)},
                {"rank": rank},
                Tol.SUMMED,
            )
    s.add(
        "nonfinite",
        "Fill",
        {"dims": _ints([s.size(2, 9)]), "value": tensor(NAN)},
        {"rank": 1},
        tol=Tol.EXACT,
    )
    s.refuse("negative size", "Fill", {"dims": _ints([-1]), "value": tensor(1)}, {"rank": 1})


def build(s: Suite) -> None:
    for part in (_reshaping, _joining, _slicing, _indexing, _creating):
        part(s)
