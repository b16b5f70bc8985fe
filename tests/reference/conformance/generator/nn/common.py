"""What the parts share."""

from typing import Any

from ..suite import Arrays, Attrs, Suite, Tol
from ..tensors import Shape


def add_summed(
    s: Suite, label: str, op: str, inputs: Arrays, attrs: Attrs | None = None, **options: Any
) -> None:
    s.add(label, op, inputs, attrs, **{"grad": list(inputs), "tol": Tol.SUMMED} | options)


def image_shapes(s: Suite, least: int) -> list[Shape]:
    """Both parities of height and width, then many channels."""
    h, w = least + s.size(0, 1), least + s.size(1, 2)
    return [(2, h, w, 1), (1, h + 1, w + 1, 2), (1, least, least, s.size(7, 9) if least < 5 else 3)]
