"""The speed of tfdsl::kernels in a project with no -march, over that of a native build."""

import statistics
import subprocess
import sys
from pathlib import Path

from environments import ROOT
from measuring import measure

OUTSIDE = ROOT / "build" / "outside"

# The builds of each suite that stand beside the header-only one with -march=native.
BUILDS = {"workloads": ["kernels", "debug"], "formulas": ["kernels", "plain"]}


def configure(*options: str) -> None:
    """With no compiler cache, since the builds are timed too."""
    command = ["cmake", "-S", str(ROOT / "bench" / "outside"), "-B", str(OUTSIDE), "-G", "Ninja"]
    subprocess.run(
        [*command, "-DCMAKE_CXX_COMPILER_LAUNCHER=", *options], check=True, stdout=sys.stderr
    )


def build(*targets: str) -> list[str]:
    return ["ninja", "-C", str(OUTSIDE), "-j2", *targets]


def shipped(suite: str) -> Path:
    """Builds a suite's program on tfdsl::kernels."""
    configure()
    subprocess.run(build(f"{suite}_kernels"), check=True, stdout=sys.stderr)
    return OUTSIDE / f"{suite}_kernels"


def compare(programs: list[str], workload: str, rounds: int) -> None:
    times: dict[str, list[float]] = {program: [] for program in programs}
    for number in range(rounds):
        for program in programs[:: -1 if number % 2 else 1]:
            [row] = measure([str(OUTSIDE / program), workload])
            times[program].append(row.microseconds)
    native, *others = programs
    print(f"{workload}\t{native}\t{statistics.median(times[native]):.3f}")
    for program in others:
        ratios = [a / b for a, b in zip(times[native], times[program], strict=True)]
        spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{workload}\t{program}\t{statistics.median(ratios):.2f}\t{spread}", flush=True)


def report(names: list[str], rounds: int) -> None:
    configure()
    suites = {
        suite: [f"{suite}_{kind}" for kind in ["native", *kinds]] for suite, kinds in BUILDS.items()
    }
    targets = [program for programs in suites.values() for program in programs]
    subprocess.run(build(*targets), check=True, stdout=sys.stderr)
    known = {
        row.workload: programs
        for programs in suites.values()
        for row in measure([str(OUTSIDE / programs[0]), "--steps", "1"])
    }
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"error: there is no workload '{unknown[0]}'")
    for name in names or known:
        compare(known[name], name, rounds)
