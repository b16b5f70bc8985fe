"""The dtypes that TensorFlow's op registry allows, and those that have a CPU kernel."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.framework import types_pb2
from tensorflow.python.framework import kernels, op_def_registry

from .tensors import compact


def _names(numbers: Iterable[int]) -> list[str]:
    return [tf.as_dtype(number).name for number in sorted(set(numbers))]


def _type_attrs(op: str) -> dict[str, Any]:
    """Per type attribute. "any" means that the registry, or some CPU kernel, sets no constraint."""
    on_cpu = [
        {c.name: c.allowed_values.list.type for c in kernel.constraint}
        for kernel in kernels.get_registered_kernels_for_op(op).kernel
        if kernel.device_type == "CPU" and not kernel.label
    ]
    table: dict[str, Any] = {}
    for attr in op_def_registry.get(op).attr:
        if attr.type == "type":
            free = any(attr.name not in kernel for kernel in on_cpu)
            table[attr.name] = {
                "allowed": _names(attr.allowed_values.list.type) or "any",
                "cpu": "any" if free else _names(t for kernel in on_cpu for t in kernel[attr.name]),
            }
            if attr.HasField("default_value"):
                table[attr.name]["default"] = tf.as_dtype(attr.default_value.type).name
    return table


def write(path: Path, ops: set[str]) -> None:
    registered = sorted(op for op in ops if op_def_registry.get(op))
    enum = {
        name: {"number": number, "name": tf.as_dtype(number).name if number else None}
        for name, number in types_pb2.DataType.items()
        if not name.endswith("_REF")
    }

    def lines(table: dict[str, Any]) -> str:
        return (
            "{\n"
            + ",\n".join(f"{compact(key)}:{compact(value)}" for key, value in table.items())
            + "\n}"
        )

    path.write_text(
        f'{{"tensorflow":{compact(tf.__version__)},\n"enum":{lines(enum)},\n'
        f'"not_registered":{compact(sorted(ops.difference(registered)))},\n'
        f'"ops":{lines({op: _type_attrs(op) for op in registered})}}}\n'
    )
