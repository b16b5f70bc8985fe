"""Runs a function in double, and writes down its results and gradients."""

import json
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

WIDER = {torch.float32: torch.float64, torch.complex64: torch.complex128}
NARROWER = {wide: narrow for narrow, wide in WIDER.items()}


def is_fractional(x: Tensor) -> bool:
    return bool(x.is_floating_point() or x.is_complex())


def encode(x: Tensor) -> dict[str, Any]:
    digits = 9 if x.dtype in WIDER else 17

    def element(value: Any) -> Any:
        if isinstance(value, complex):
            return [element(value.real), element(value.imag)]
        if isinstance(value, float):
            return float(f"{value:.{digits}g}") if math.isfinite(value) else str(value)
        return value

    values = [element(value) for value in x.detach().resolve_conj().flatten().tolist()]
    return {"dtype": str(x.dtype).removeprefix("torch."), "shape": list(x.shape), "values": values}


class Suite:
    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        self.lines: list[str] = []

    @staticmethod
    def draw(*sizes: int, low: float = -2, high: float = 2, dtype: Any = torch.float64) -> Tensor:
        """With four decimals, which keep the files small."""

        def part() -> Tensor:
            return (low + (high - low) * torch.rand(sizes, dtype=torch.float64)).round(decimals=4)

        return (torch.complex(part(), part()) if dtype.is_complex else part()).to(dtype)

    def add(
        self,
        op: str,
        function: Callable[..., Any],
        *inputs: Tensor,
        gradients: bool | list[int] = True,
        **attributes: Any,
    ) -> None:
        """`gradients` may list the inputs that get one."""
        is_single = any(x.dtype in WIDER for x in inputs)
        wide = [x.to(WIDER.get(x.dtype, x.dtype)).clone() for x in inputs]
        if isinstance(gradients, bool):
            gradients = [i for i, x in enumerate(wide) if gradients and is_fractional(x)]
        tracked = {i: wide[i].requires_grad_() for i in gradients}
        result = function(*wide)
        outputs = dict(enumerate([result] if isinstance(result, Tensor) else result))

        def named(prefix: str, tensors: dict[int, Tensor]) -> dict[str, Any]:
            return {
                f"{prefix}{i}": encode(x.to(NARROWER.get(x.dtype, x.dtype)) if is_single else x)
                for i, x in tensors.items()
            }

        tolerance = 2e-5 if is_single else 1e-10
        case = self.header(op, inputs, attributes) | {"outputs": named("y", outputs)}
        if live := {i: y for i, y in outputs.items() if y.requires_grad}:
            upstream = {i: self.draw(*y.shape, dtype=y.dtype) for i, y in live.items()}
            slopes = torch.autograd.grad(
                [*live.values()], [*tracked.values()], [*upstream.values()], materialize_grads=True
            )
            case["upstream"] = named("y", upstream)
            case["gradients"] = named("x", dict(zip(tracked, slopes, strict=True)))
        self.write(case | {"rtol": tolerance, "atol": tolerance})

    def refuse(self, op: str, reason: str, *inputs: Tensor, **attributes: Any) -> None:
        self.write(self.header(op, inputs, attributes) | {"error": reason})

    def header(self, op: str, inputs: tuple[Tensor, ...], attributes: Any) -> dict[str, Any]:
        return {
            "id": f"{op}.{len(self.lines)}",
            "op": op,
            "attrs": attributes,
            "inputs": {f"x{i}": encode(x) for i, x in enumerate(inputs)},
        }

    def write(self, case: dict[str, Any]) -> None:
        self.lines.append(json.dumps(case, separators=(",", ":")) + "\n")


def numbers(*values: Any, dtype: Any = torch.float64) -> Tensor:
    return torch.tensor(values, dtype=dtype)


def whole(*values: Any) -> Tensor:
    return numbers(*values, dtype=torch.int64)
