"""Runs cases in TensorFlow, checks their tolerances against float64 and collects them."""

import enum
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from .tensors import (
    BF16,
    C128,
    F16,
    F32,
    F64,
    Array,
    Sampler,
    compact,
    dtype_of,
    encode,
    is_inexact,
    tensor,
)

Attrs = dict[str, Any]
Arrays = dict[str, Array]
Tensors = dict[str, tf.Tensor]
Kernel = Callable[..., Tensors]  # takes inputs and attrs as keywords

DTYPE_ATTRS = ("DstT", "out_type", "output_type")
MAX_SPENT = 0.5  # share of a tolerance that TensorFlow's own rounding error may use
MAX_WIDENING = 16


class Tol(enum.Enum):
    """(rtol, atol) for float32."""

    EXACT = (0.0, 0.0)
    RELATIVE = (1e-5, 1e-30)  # tiny results must be accurate too
    POINTWISE = (1e-5, 2e-6)
    SUMMED = (2e-5, 2e-5)  # the order of accumulation is free
    CANCELLING = (1e-3, 1e-3)  # the input itself costs three digits

    def of(self, dtypes: set[str]) -> tuple[float, float]:
        if self is Tol.EXACT or not any(map(is_inexact, dtypes)):
            return 0.0, 0.0
        if BF16 in dtypes:
            return 1.6e-2, 4e-3
        if F16 in dtypes:
            return 2e-3, 5e-4
        return (1e-12, 1e-12) if dtypes & {F64, C128} else self.value


def raw_kernel(op: str) -> Kernel:
    """tf.raw_ops.<op>, with list arguments and results spelled name_0, name_1, ..."""

    def kernel(**arguments: Any) -> Tensors:
        keywords: Attrs = {}
        for name, value in arguments.items():
            if item := re.fullmatch(r"(\w+)_\d+", name):
                keywords.setdefault(item[1], []).append(value)
            elif name != "rank":
                keywords[name] = tf.as_dtype(value) if name in DTYPE_ATTRS else value
        result = getattr(tf.raw_ops, op)(**keywords)
        declared = op_def_registry.get(op).output_arg
        if declared[0].number_attr:
            return {f"{declared[0].name}_{i}": y for i, y in enumerate(result)}
        return {
            arg.name: y
            for arg, y in zip(declared, result if len(declared) > 1 else [result], strict=False)
        }

    return kernel


def _widened(arrays: Arrays) -> Arrays:
    return {
        name: x.astype(np.complex128 if np.iscomplexobj(x) else np.float64)
        if is_inexact(dtype_of(x))
        else x
        for name, x in arrays.items()
    }


def _arrays(tensors: Tensors) -> Arrays:
    return {
        name: tensor(tf.convert_to_tensor(y).numpy(), y.dtype.name) for name, y in tensors.items()
    }


def _encoded(arrays: Arrays) -> dict[str, Any]:
    return {name: encode(x) for name, x in arrays.items()}


def _forward(kernel: Kernel, inputs: Arrays, attrs: Attrs) -> Arrays:
    return _arrays(
        kernel(**{name: tf.constant(x, dtype_of(x)) for name, x in inputs.items()}, **attrs)
    )


def _backward(
    kernel: Kernel, inputs: Arrays, attrs: Attrs, wrt: Sequence[str], upstream: Arrays
) -> Arrays:
    if not wrt:
        return {}
    tensors = {name: tf.constant(x) for name, x in inputs.items()}
    sources = [tensors[name] for name in wrt]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        outputs = kernel(**tensors, **attrs)
    gradients = tape.gradient(
        [outputs[name] for name in upstream], sources, [tf.constant(dy) for dy in upstream.values()]
    )
    return _arrays(dict(zip(wrt, gradients, strict=False)))


def _spent(narrow: Array, wide: Array, rtol: float, atol: float) -> float:
    """The largest share of the tolerance that separates a result from its float64 twin."""
    with np.errstate(all="ignore"):
        a, b = narrow.astype(wide.dtype), wide.astype(narrow.dtype).astype(wide.dtype)
        same = (a == b) | ((a != a) & (b != b))
        if same.all():
            return 0.0
        share = np.abs(a[~same] - b[~same]) / (atol + rtol * np.abs(a[~same]))
    return float(np.nan_to_num(share, nan=np.inf, posinf=np.inf).max())


class Suite(Sampler):
    """The cases of one file."""

    def __init__(self, name: str, seed: int, every_gradient: bool) -> None:
        super().__init__(seed, zlib.crc32(name.encode()))
        self.name = name
        self.every_gradient = every_gradient
        self.cases: list[dict[str, Any]] = []
        self.signatures: dict[str, int] = {}
        self.counts: Counter[str] = Counter()
        self.widened: list[str] = []

    def add(
        self,
        label: str,
        op: str,
        inputs: Arrays,
        attrs: Attrs | None = None,
        *,
        grad: Sequence[str] = (),
        tol: Tol = Tol.POINTWISE,
        kernel: Kernel | None = None,
        wide_kernel: Kernel | None = None,
        seeds: Sequence[str] | None = None,
    ) -> None:
        """Record a case. `grad` names inputs to differentiate, `seeds` outputs with cotangents."""
        attrs, kernel = attrs or {}, kernel or raw_kernel(op)
        case = self._start(label, op, inputs, attrs, valid=True)
        outputs = _forward(kernel, inputs, attrs)
        wrt = [name for name in grad if self._has_gradient(dtype_of(inputs[name]))]
        upstream = {
            name: self.nonzero(y.shape, dtype_of(y), 0.3, 1.5)
            for name, y in outputs.items()
            if wrt and is_inexact(dtype_of(y)) and (seeds is None or name in seeds)
        }
        gradients = _backward(kernel, inputs, attrs, wrt, upstream)

        rtol, atol = tol.of({dtype_of(x) for x in (*inputs.values(), *outputs.values())})
        if rtol:
            wide, wide_inputs = wide_kernel or kernel, _widened(inputs)
            twins = [
                *_forward(wide, wide_inputs, attrs).values(),
                *_backward(wide, wide_inputs, attrs, wrt, _widened(upstream)).values(),
            ]
            pairs = zip((*outputs.values(), *gradients.values()), twins, strict=True)
            factor = max(_spent(a, b, rtol, atol) for a, b in pairs) / MAX_SPENT
            if factor > MAX_WIDENING:
                raise ValueError(
                    f"{case['id']} is ill-conditioned: it needs {factor:.3g}x its tolerance"
                )
            if factor > 1:
                rtol, atol = (float(f"{bound * np.ceil(factor):.3g}") for bound in (rtol, atol))
                self.widened.append(case["id"])

        case["outputs"] = _encoded(outputs)
        if wrt:
            case.update(upstream=_encoded(upstream), gradients=_encoded(gradients))
        case.update(rtol=rtol, atol=atol)

    def refuse(
        self,
        reason: str,
        op: str,
        inputs: Arrays,
        attrs: Attrs | None = None,
        *,
        kernel: Kernel | None = None,
    ) -> None:
        """Record an input that TensorFlow rejects. An earlier valid case has its signature."""
        case = self._start("error", op, inputs, attrs or {}, valid=False)
        try:
            _forward(kernel or raw_kernel(op), inputs, attrs or {})
        except tf.errors.InvalidArgumentError:
            case["error"] = reason
        else:
            raise ValueError(f"{case['id']}: TensorFlow accepts '{reason}'")

    def _has_gradient(self, dtype: str) -> bool:
        return is_inexact(dtype) if self.every_gradient else dtype in (F32, F64)

    def _start(
        self, label: str, op: str, inputs: Arrays, attrs: Attrs, valid: bool
    ) -> dict[str, Any]:
        operands = ",".join(f"{name}:{dtype_of(x)}/{x.ndim}" for name, x in inputs.items())
        signature = f"{op}({operands}){compact(attrs)}"
        if signature not in self.signatures:
            if not valid:
                raise ValueError(f"no valid case has the signature {signature}")
            self.signatures[signature] = self.counts[op]
            self.counts[op] += 1
        stem = f"{op}.{self.signatures[signature]}.{label}"
        self.cases.append(
            {
                "id": f"{stem}.{self.counts[stem]}",
                "op": op,
                "attrs": attrs,
                "inputs": _encoded(inputs),
            }
        )
        self.counts[stem] += 1
        return self.cases[-1]

    def write(self, path: Path) -> None:
        path.write_text("".join(compact(case) + "\n" for case in self.cases))

    def summary(self) -> str:
        errors, gradients = (
            sum(key in case for case in self.cases) for key in ("error", "gradients")
        )
        return (
            f"{self.name}: {len(self.cases)} cases ({gradients} with gradients, {errors} errors), "
            f"{len(self.signatures)} signatures, tolerance widened for {self.widened or 'none'}"
        )
