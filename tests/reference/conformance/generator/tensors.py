"""Making NumPy tensors and writing them as JSON."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

Array = np.ndarray
Shape = tuple[int, ...]

F16, BF16, F32, F64, C64 = "float16", "bfloat16", "float32", "float64", "complex64"
C128 = "complex128"
I32, I64, BOOL, STRING = "int32", "int64", "bool", "string"
NAN, INF = math.nan, math.inf

# One length from each group: below, around one, around two and around four 8-lane vectors.
WIDTHS = ((1, 1, 2, 3), (7, 8, 9), (15, 16, 17), (31, 32, 33, 35))


def tensor(values: Any, dtype: str = F32) -> Array:
    return np.asarray(values, dtype=tf.as_dtype(dtype).as_numpy_dtype)


def dtype_of(x: Array) -> str:
    return tf.as_dtype(x.dtype).name


def is_inexact(dtype: str) -> bool:
    return tf.as_dtype(dtype).is_floating or tf.as_dtype(dtype).is_complex


def resized(shape: Shape, axis: int, size: int) -> Shape:
    sizes = list(shape)
    sizes[axis] = size
    return tuple(sizes)


def _real(value: Any, single: bool) -> float | str:
    if not math.isfinite(value):
        return str(float(value))
    short = float(str(np.float32(value))) if single else float(value)
    return short if not single or np.float32(short) == np.float32(value) else float(value)


def encode(x: Array) -> dict[str, Any]:
    """Floats get the shortest decimal that survives parsing as double and then narrowing."""
    dtype, flat = dtype_of(x), x.ravel()
    if dtype == STRING:
        values = [item.hex() for item in flat]
    elif dtype.startswith("complex"):
        values = [[_real(z.real, dtype == C64), _real(z.imag, dtype == C64)] for z in flat]
    elif is_inexact(dtype):
        values = [_real(item, dtype != F64) for item in flat.astype(np.float64)]
    else:
        values = flat.tolist()
    return {"dtype": dtype, "shape": list(x.shape), "values": values}


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


class Sampler:
    """Seeded sizes and values."""

    def __init__(self, *seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def size(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def widths(self) -> list[int]:
        return [int(self.rng.choice(group)) for group in WIDTHS]

    def shape(self, rank: int, low: int = 2, high: int = 4) -> Shape:
        return tuple(self.size(low, high) for _ in range(rank))

    def shapes(self, rank: int, axis: int = -1) -> Iterator[Shape]:
        """Shapes whose `axis` runs through WIDTHS while the other sizes stay small."""
        if rank == 0:
            yield from [(), ()]
            return
        for group, width in enumerate(self.widths()):
            shape = resized(self.shape(rank, 2, 4 if group == 0 else 3), axis, width)
            others = [i for i in self.rng.permutation(rank) if i != axis % rank]
            for i in others * 3:
                if math.prod(shape) > 140:
                    shape = resized(shape, i, max(1, shape[i] - 1))
            yield shape

    def values(
        self, shape: Sequence[int], dtype: str = F32, low: float = -2, high: float = 2
    ) -> Array:
        """Uniform. Floats have three decimals, to keep files small; integers span 10x the range."""
        if dtype == BOOL:
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype == STRING:
            words = [self.rng.bytes(self.size(0, 4)) for _ in range(math.prod(shape))]
            return tensor(words, STRING).reshape(shape)
        if not is_inexact(dtype):
            return self.integers(shape, int(10 * low), int(10 * high), dtype)
        parts = np.round(self.rng.uniform(low, high, (2, *shape)), 3)
        return tensor(parts[0] + 1j * parts[1] if dtype.startswith("complex") else parts[0], dtype)

    def integers(self, shape: Sequence[int], low: int, high: int, dtype: str = I32) -> Array:
        return tensor(self.rng.integers(low, high + 1, shape), dtype)

    def nonzero(self, shape: Shape, dtype: str = F32, low: float = 0.3, high: float = 2) -> Array:
        return tensor(self.values(shape, dtype, low, high) * self.rng.choice([-1, 1], shape), dtype)

    def distinct(self, shape: Shape, dtype: str = F32) -> Array:
        count = math.prod(shape)
        picks = self.rng.choice(4 * count, count, replace=False).reshape(shape) - 2 * count
        return tensor(picks / 100 if is_inexact(dtype) else picks, dtype)

    def mixed(self, pool: Sequence[Any], dtype: str = F32) -> Array:
        """Every value of `pool` and a few repeats, shuffled so each may land in any SIMD lane."""
        order = np.concatenate(
            [np.arange(len(pool)), self.rng.integers(0, len(pool), self.size(1, 6))]
        )
        return tensor(pool, dtype)[self.rng.permutation(order)]
