"""How the workloads' time and memory change with sizes, threads and company."""

import statistics
import subprocess
import sys

from environments import peer_commands
from measuring import PROGRAMS, measure, peak_megabytes

PROGRAM = str(PROGRAMS / "workloads")
VARIANTS = {
    "sizes 10% smaller": ["--sizes", "0.9"],
    "sizes 10% larger": ["--sizes", "1.1"],
    "one thread": ["--threads", "1"],
}


def microseconds(workload: str, *options: str) -> float:
    [row] = measure([PROGRAM, *options, workload])
    return row.microseconds


def beside_busy_process(workload: str) -> float:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            return microseconds(workload)
        finally:
            busy.kill()


def rates(workload: str) -> dict[str, float]:
    """Work in a second, over that of the workload as it usually runs."""
    longer = {"ten times the batch": ["--batches", "10"]} if "_train" in workload else {}
    found = {
        variant: float(subprocess.check_output([PROGRAM, *options, "--turns", "25", workload]))
        for variant, options in (VARIANTS | longer).items()
    }
    shared = microseconds(workload, "--callers", "2")
    alone = microseconds(workload)
    found["each of two callers"] = alone / shared
    found["beside a busy process"] = alone / beside_busy_process(workload)
    return found


def peaks(workload: str) -> dict[str, float]:
    """Less each program's peak on policy_infer, which is that of its code and libraries."""
    runs = {
        "tfdsl": (PROGRAM, []),
        "ten times the batch": (PROGRAM, ["--batches", "10", "--steps", "3"]),
        "libtorch": (peer_commands()[0][0], []),
    }
    if workload == "policy_train":
        runs["a thousand steps"] = (PROGRAM, ["--steps", str(10**3)])
        runs["a million steps"] = (PROGRAM, ["--steps", str(10**6)])
    return {
        what: peak_megabytes([program, *options, workload])
        - peak_megabytes([program, "policy_infer"])
        for what, (program, options) in runs.items()
    }


def report(workloads: list[str], rounds: int) -> None:
    for name in workloads or [row.workload for row in measure([PROGRAM, "--steps", "1"])]:
        found = [rates(name) for _ in range(rounds)]
        for variant in found[0]:
            ratio = statistics.median(each[variant] for each in found)
            print(f"{name}\trate, {variant}\t{ratio:.2f}", flush=True)
        for what, peak in peaks(name).items() if name.endswith("_train") else []:
            print(f"{name}\tpeak MB, {what}\t{peak:.1f}", flush=True)
