"""Prints tfdsl's tensors in gdb. Load it with `source gdb_printers.py`, perhaps from .gdbinit.

It reads memory and calls nothing in the program, so it works on core files too.
"""

import itertools
import math
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import gdb

# By the numbers of tfdsl::DataType: the name, and the format of an element for `struct`.
DTYPES = {
    1: ("float32", "f"),
    2: ("float64", "d"),
    3: ("int32", "i"),
    4: ("uint8", "B"),
    5: ("int16", "h"),
    6: ("int8", "b"),
    7: ("string", ""),
    8: ("complex64", "ff"),
    9: ("int64", "q"),
    10: ("bool", "?"),
    14: ("bfloat16", "H"),
    17: ("uint16", "H"),
    18: ("complex128", "dd"),
    19: ("float16", "e"),
    20: ("resource", ""),
    21: ("variant", ""),
    22: ("uint32", "I"),
    23: ("uint64", "Q"),
}
MOST_SHOWN = 200
SHOWN_AT_ENDS = 3
MAX_RANK = 8


def quoted(text: Any) -> str:
    """A `std::string`, also where libstdc++'s own printers are not loaded."""
    if gdb.default_visualizer(text) is not None:
        return str(text)
    return str(text["_M_dataplus"]["_M_p"].format_string(address=False))


def element_reader(dtype: str, layout: str, data: Any, owner: Any) -> Callable[[int], str]:
    if not layout:
        if dtype != "string" or not owner.tag.startswith("tfdsl::Tensor<"):
            return lambda _: f"<{dtype}>"
        strings = data.cast(owner.template_argument(0).pointer())
        return lambda position: quoted(strings[position])

    def read(position: int) -> str:
        size = struct.calcsize(layout)
        memory = gdb.selected_inferior().read_memory(int(data) + position * size, size)
        parts = struct.unpack(layout, memory)
        if dtype == "bfloat16":
            parts = struct.unpack("f", struct.pack("I", parts[0] << 16))
        if not isinstance(parts[0], float):
            return str(parts[0]).lower()
        digits = 16 if "d" in layout else 7
        return f"{parts[0]:.{digits}g}" + "".join(f"{part:+.{digits}g}i" for part in parts[1:])

    return read


def nested(sizes: list[int], first: int, read: Callable[[int], str], ends: int) -> Iterator[str]:
    """The text in pieces. A long axis shows only `ends` positions at each end."""
    if not sizes:
        yield read(first)
        return
    size, stride = sizes[0], math.prod(sizes[1:])
    shown = range(size) if size <= 2 * ends else [*range(ends), -1, *range(size - ends, size)]
    yield "["
    for i in shown:
        yield ", " if i != 0 else ""
        yield from ["..."] if i < 0 else nested(sizes[1:], first + i * stride, read, ends)
    yield "]"


class ArrayPrinter:
    def __init__(self, array: Any, owner: Any) -> None:
        self.array = array
        self.owner = owner

    def to_string(self) -> str:
        try:
            return self.describe()
        except (gdb.error, KeyError, ValueError, OverflowError):
            return "<not a valid tensor>"

    def describe(self) -> str:
        pointer, extents = self.array["buffer"]["object_"], self.array["extents"]
        if int(pointer) == 0:
            return "<moved-from tensor>"
        buffer = pointer.cast(self.array["buffer"].type.template_argument(0).pointer())
        dtype, layout = DTYPES[int(buffer["dtype"])]
        rank = int(extents["rank"])
        sizes = [int(extents["sizes"][axis]) for axis in range(min(rank, MAX_RANK))]
        if len(sizes) != rank or min([0, *sizes]) < 0 or math.prod(sizes) > buffer["capacity"]:
            raise ValueError
        if int(buffer["data"]) == 0:
            return f"{dtype} {sizes} <zeros, or sparse rows that have not been read>"
        read = element_reader(dtype, layout, buffer["data"], self.owner)
        is_small = max([math.prod(sizes), *sizes]) <= MOST_SHOWN
        pieces = nested(sizes, 0, read, MOST_SHOWN if is_small else SHOWN_AT_ENDS)
        text = "".join(itertools.islice(pieces, 10 * MOST_SHOWN))
        return f"{dtype} {sizes} = {text}{'' if next(pieces, None) is None else '...'}"


def find_printer(value: Any) -> ArrayPrinter | None:
    if value.type.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    owner = value.type.strip_typedefs().unqualified()
    if re.fullmatch(r"tfdsl::(Tensor<.*>|TensorData<.*>|AnyTensor)", owner.tag or ""):
        return ArrayPrinter(value["value_"], owner)
    if re.fullmatch(r"tfdsl::Variable<.*>", owner.tag or ""):
        cell = value["value_"].type.template_argument(0).pointer()
        return ArrayPrinter(value["value_"]["object_"].cast(cell)["value"], owner)
    return None


gdb.pretty_printers.append(find_printer)
