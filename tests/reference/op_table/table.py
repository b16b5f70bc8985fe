"""Holds the ops' constraints to TensorFlow's dtypes, and docs/op-dtypes.md to the constraints."""

import argparse
import fnmatch
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[3]
PAGE = ROOT / "docs" / "op-dtypes.md"
TENSORFLOW = ROOT / "tests" / "reference" / "conformance" / "cases" / "dtypes.json"

KINDS = {
    "`float`, `double`": {"float32", "float64"},
    "float16 and bfloat16": {"float16", "bfloat16"},
    "Signed integers": {"int8", "int16", "int32", "int64"},
    "Unsigned integers": {"uint8", "uint16", "uint32", "uint64"},
    "Complex": {"complex64", "complex128"},
    "`bool`": {"bool"},
    "String": {"string"},
    "`ResourceHandle`, `Variant`": {"resource", "variant"},
}
DTYPES = set().union(*KINDS.values())
NOT_REAL = {"complex64", "complex128", "bool", "string", "resource", "variant"}

# What TensorFlow has a kernel for, and tfdsl refuses.
EXCEPTIONS = {
    # Arithmetic on a Variant is whatever TensorFlow's registry holds for its contents.
    "AddN.T": {"variant"},
    "Conj.T": {"variant"},
    # Its kernel fails at run time unless the two dtypes are the same, and then `cast` takes them.
    "Cast.SrcT": {"string", "resource", "variant"},
    "Cast.DstT": {"string", "resource", "variant"},
}

# Beyond TensorFlow's dtypes an op may take more real numbers, but only these may take other kinds.
WIDER = {
    "abs", "conj", "conv", "conv_transpose", "depthwise_conv", "sparse_segment_sum",
    "concat", "dynamic_partition", "dynamic_stitch", "pad", "reverse", "scatter", "slice",
    "space_to_batch", "batch_to_space", "sparse_to_dense", "tril", "triu", "zeros_like",
}  # fmt: skip

# The types of axes, sizes and results, which in tfdsl are template arguments or plain integers.
NOT_OPERANDS = {
    "Index", "Taxis", "Tblock_shape", "Tcrops", "Tdim", "Tidx", "Tindex", "Tk", "Tmultiples",
    "Tnumsegments", "Tout", "Tpaddings", "Tperm", "Tshape", "index_type", "output_type",
}  # fmt: skip


class Row(NamedTuple):
    name: str
    attributes: list[str]
    accepted: set[str]


def read_rows(program: Path, known: list[str]) -> Iterator[Row]:
    for line in subprocess.check_output([program], text=True).splitlines():
        name, attributes, accepted = line.split("\t")
        keys = [key if "." in key else f"{key}.T" for key in attributes.split()]
        matches = [match for key in keys for match in fnmatch.filter(known, key) or [key]]
        yield Row(name, matches, set(accepted.split()))


def usable_dtypes(table: Path) -> dict[str, set[str]]:
    def listed(names: Any) -> set[str]:
        return DTYPES if names == "any" else DTYPES & set(names)

    ops = json.loads(table.read_text())["ops"]
    return {
        f"{op}.{name}": listed(attribute["allowed"]) & listed(attribute["cpu"])
        for op, attributes in ops.items()
        for name, attribute in attributes.items()
    }


def flaws(rows: list[Row], usable: dict[str, set[str]]) -> Iterator[str]:
    for name, attributes, accepted in rows:
        for key in attributes:
            if (refused := usable[key] - accepted) != EXCEPTIONS.get(key, set()):
                yield f"{name} refuses {sorted(refused)} of what {key} takes"
        beyond = accepted - set().union(*(usable[key] for key in attributes))
        if attributes and beyond & NOT_REAL and name not in WIDER:
            yield f"{name} takes {sorted(beyond & NOT_REAL)}, which TensorFlow does not"
        if any(kind & accepted and kind - accepted for kind in KINDS.values()) or not accepted:
            yield f"{name} takes {sorted(accepted)}, which the table cannot show"
    covered = {key for row in rows for key in row.attributes}
    for key in usable.keys() - covered:
        if key.split(".")[1] not in NOT_OPERANDS:
            yield f"no op answers for {key}"


def page(rows: list[Row]) -> str:
    groups: dict[tuple[bool, ...], list[str]] = defaultdict(list)
    for row in rows:
        op, _, operand = row.name.replace("|", r"\|").partition(" ")
        groups[tuple(kind <= row.accepted for kind in KINDS.values())].append(
            f"`{op}` {operand}".strip()
        )
    lines = [
        "# The dtypes of each op",
        "",
        "Generated from the ops' constraints by `tests/reference/op_table/table.py --write`.",
        "Any other dtype is a compile error, but that `cast` takes every dtype to itself.",
        "",
        f"| Ops | {' | '.join(KINDS)} |",
        "|---" + "|:-:" * len(KINDS) + "|",
    ]
    for marks in sorted(groups, key=lambda marks: (sum(marks), marks), reverse=True):
        cells = [", ".join(groups[marks]), *("✓" if mark else "" for mark in marks)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built op_table")
    parser.add_argument("--write", action="store_true", help="rewrite the page")
    options = parser.parse_args()
    usable = usable_dtypes(TENSORFLOW)
    rows = list(read_rows(options.program, list(usable)))
    if options.write:
        PAGE.write_text(page(rows), encoding="utf-8")
    found = list(flaws(rows, usable))
    if PAGE.read_text(encoding="utf-8") != page(rows):
        found.append(f"{PAGE.name} is out of date: run this with --write")
    if found:
        sys.exit("\n".join(found))
    print(f"{len(rows)} rows agree")


if __name__ == "__main__":
    main()
