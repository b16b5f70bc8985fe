"""Runs the programs that time workloads."""

import subprocess
from typing import NamedTuple

from environments import ROOT

PROGRAMS = ROOT / "build" / "release" / "bench"


class Row(NamedTuple):
    workload: str
    program: str
    microseconds: float
    work: int = 0
    """Multiply-adds, or for an optimizer weights. Only tfdsl's programs count it."""


def measure(command: list[str]) -> list[Row]:
    rows = (line.split("\t") for line in subprocess.check_output(command, text=True).splitlines())
    return [Row(name, program, float(time), *map(int, work)) for name, program, time, *work in rows]


def peak_megabytes(command: list[str]) -> float:
    """By GNU time, since a child of this process would start with its peak."""
    result = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return 1.024e-3 * int(result.stderr.split()[-1])


def least_microseconds() -> tuple[float, float]:
    """At the machine's ceilings: of one multiply-add, and of the traffic of Adam on one weight."""
    lines = subprocess.check_output([PROGRAMS / "ceilings"], text=True).splitlines()
    rates = {unit: 1e3 * float(rate) for unit, rate in map(str.split, lines)}
    # It reads four floats, and writes three.
    return 2 / rates["GFLOP/s"], 7 * 4 / rates["GB/s"]
