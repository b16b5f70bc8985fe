"""One step of each ResourceApply* and ResourceSparseApply* op."""

from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from .suite import Arrays, Attrs, Kernel, Suite, Tensors
from .tensors import C64, F32, F64, I32, I64, Shape, resized, tensor

RULES = (
    "GradientDescent",
    "Adadelta",
    "ProximalGradientDescent",
    "Adagrad",
    "AdagradDA",
    "ProximalAdagrad",
    "Ftrl",
    "FtrlV2",
    "Momentum",
    "Adam",
    "RMSProp",
    "CenteredRMSProp",
    "AddSign",
    "PowerSign",
    "AdaMax",
    "AdamWithAmsgrad",
)
COMPLEX_RULES = (
    "GradientDescent",
    "Adadelta",
    "Adagrad",
    "Momentum",
    "Adam",
    "RMSProp",
    "CenteredRMSProp",
)
SQUARED_SLOTS = ("accum", "accum_update", "gradient_squared_accumulator", "v", "vhat", "ms")
GRADIENTS = ("grad", "delta")

# Large steps and a large epsilon, so that a misplaced term moves the result far past the tolerance.
HYPER = {
    "lr": (0.1, 0.5),
    "alpha": (0.2, 0.9),
    "rho": (0.7, 0.95),
    "epsilon": (0.02, 0.2),
    "l1": (0.3, 0.9),
    "l2": (0.1, 0.9),
    "l2_shrinkage": (0.1, 0.5),
    "lr_power": (-0.9, -0.6),
    "momentum": (0.5, 0.95),
    "beta": (0.6, 0.95),
    "beta1": (0.7, 0.95),
    "beta2": (0.85, 0.99),
    "beta1_power": (0.3, 0.7),
    "beta2_power": (0.5, 0.85),
    "sign_decay": (0.3, 0.9),
    "logbase": (0.5, 1.2),
}
USUAL = {
    "epsilon": 1e-7,
    "beta1": 0.9,
    "beta2": 0.999,
    "beta1_power": 0.9,
    "beta2_power": 0.999,
    "l1": 0.0,
    "l2": 0.0,
    "lr_power": -0.5,
    "global_step": 1,
}


def _state_names(op: str) -> list[str]:
    return [
        arg.name
        for arg in op_def_registry.get(op).input_arg
        if arg.type == tf.resource.as_datatype_enum
    ]


def _kernel(op: str) -> Kernel:
    def step(**arguments: Any) -> Tensors:
        state = {name: tf.Variable(arguments[name]) for name in _state_names(op)}
        getattr(tf.raw_ops, op)(**arguments | {name: slot.handle for name, slot in state.items()})
        return {name: slot.read_value() for name, slot in state.items()}

    return step


def _inputs(
    s: Suite, op: str, dtype: str, shape: Shape, fixed: dict[str, float], rows: int | None = None
) -> Arrays:
    """A mid-training state. Squared slots stay well clear of zero and of the complex branch cut."""
    bound = 0.6 if dtype == C64 else 1.5
    if "Sparse" in op and rows is None:
        rows = s.size(1, max(1, shape[0] - 1))
    inputs: Arrays = {}
    for name in (arg.name for arg in op_def_registry.get(op).input_arg):
        if name in SQUARED_SLOTS and "Momentum" not in op:
            inputs[name] = s.values(shape, dtype, 0.7, 2.5)
        elif name in _state_names(op):
            inputs[name] = s.values(shape, dtype, *((-0.5, 0.5) if name == "mg" else (-1.5, 1.5)))
        elif name in GRADIENTS:
            inputs[name] = s.values(
                shape if rows is None else resized(shape, 0, rows), dtype, -bound, bound
            )
        elif name == "indices":
            inputs[name] = tensor(s.rng.permutation(shape[0])[:rows], I64 if dtype == F64 else I32)
        elif name == "global_step":
            inputs[name] = tensor(fixed.get(name, s.size(2, 3)), I64)
        else:
            inputs[name] = tensor(fixed.get(name, s.values((), F64, *HYPER[name])), dtype)
    return inputs


def _cases(s: Suite, op: str, attrs: Attrs, dtype: str, rank: int) -> None:
    sparse, kernel = "Sparse" in op, _kernel(op)
    gradient = "delta" if "GradientDescent" in op and not sparse else "grad"

    def add(label: str, inputs: Arrays) -> None:
        s.add(label, op, inputs, attrs, kernel=kernel)

    def shape(width: int) -> Shape:
        return (s.size(3, 4), width) if rank == 2 else (width + 2 * sparse,)

    tiny, one, two, four = s.widths()
    add("ordinary", _inputs(s, op, dtype, shape(four), {}))
    add("ordinary", _inputs(s, op, dtype, shape(one), {}))
    add("ordinary", _inputs(s, op, dtype, shape(tiny), {"lr_power": -0.5}))
    names = [arg.name for arg in op_def_registry.get(op).input_arg]
    if "l1" in names:
        add("no_l1", _inputs(s, op, dtype, shape(s.size(2, 5)), {"l1": 0.0}))
    if "lr_power" in names:
        add("sqrt_power", _inputs(s, op, dtype, shape(two if rank == 1 else 3), {"lr_power": -0.5}))
        add("zero_power", _inputs(s, op, dtype, shape(s.size(2, 4)), {"lr_power": 0.0}))
    if dtype != F32:
        return

    fresh = _inputs(s, op, dtype, shape(s.size(3, 5)), USUAL)
    for name in _state_names(op)[1:]:
        fresh[name][...] = 0.1 if name in SQUARED_SLOTS and ("Adagrad" in op or "Ftrl" in op) else 0
    fresh[gradient].flat[0] = 0
    add("first_step", fresh)
    if sparse:
        add("no_rows", _inputs(s, op, dtype, shape(2), {}, rows=0))
        bad = _inputs(s, op, dtype, shape(2), {}, rows=1)
        for index in (len(bad["var"]), -1):
            s.refuse(
                "index out of range",
                op,
                bad | {"indices": tensor([index], I32)},
                attrs,
                kernel=kernel,
            )
    else:
        add("empty", _inputs(s, op, dtype, (0,), {}))
        bad = _inputs(s, op, dtype, shape(3), {})
        s.refuse(
            "gradient shape differs from the variable's",
            op,
            bad | {gradient: s.values((4,))},
            attrs,
            kernel=kernel,
        )
    if "SparseApplyFtrl" in op or op.endswith(
        "ProximalAdagrad"
    ):  # the other kernels do not check ranges
        for name, value in (("lr", 0.0), ("l1", -0.1), ("l2", -0.1), ("lr_power", 0.5)):
            if name in names:
                s.refuse(
                    f"{name} out of range",
                    op,
                    _inputs(s, op, dtype, shape(2), {name: value}),
                    attrs,
                    kernel=kernel,
                )


def build(s: Suite) -> None:
    for prefix in ("ResourceApply", "ResourceSparseApply"):
        for rule in RULES:
            if not hasattr(tf.raw_ops, prefix + rule):
                continue
            variants = (
                [{"use_nesterov": flag} for flag in (False, True)]
                if rule in ("Momentum", "Adam")
                else [{}]
            )
            for attrs in variants:
                for dtype in (F32, F64, C64) if rule in COMPLEX_RULES else (F32, F64):
                    # The sparse kernels have separate code for rows and for single elements.
                    rank = 2 if (dtype == F32) == ("Sparse" in prefix) and dtype != C64 else 1
                    _cases(s, prefix + rule, attrs, dtype, rank)
