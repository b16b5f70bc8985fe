"""How the workloads' time and memory change with sizes, threads and company."""

import statistics
import subprocess
import sys

from environments import peer_commands
from measuring import PROGRAMS, measure, peak_megabytes

PROGRAM = str(PROGRAMS / "workloads")
BUSY = "beside a busy process"
VARIANTS = {
    "sizes 10% smaller": ["--sizes", "0.9"],
    "sizes 10% larger": ["--sizes", "1.1"],
    "one thread": ["--threads", "1"],
    "each of two callers": ["--callers", "2"],
    BUSY: [],
}
TRAINING_VARIANTS = {"ten times the batch": ["--batches", "10"]}


def rate(workload: str, options: list[str]) -> float:
    [row] = measure([PROGRAM, *options, workload])
    return row.work / row.microseconds


def relative_rate(workload: str, variant: str, options: list[str]) -> float:
    usual = rate(workload, [])
    if variant != BUSY:
        return rate(workload, options) / usual
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            return rate(workload, options) / usual
        finally:
            busy.kill()


def report(workloads: list[str], rounds: int) -> None:
    libtorch = peer_commands()[0]
    for name in workloads or [row.workload for row in measure([PROGRAM, "--steps", "1"])]:
        is_training = name.endswith("_train")
        for variant, options in (VARIANTS | (TRAINING_VARIANTS if is_training else {})).items():
            ratio = statistics.median(relative_rate(name, variant, options) for _ in range(rounds))
            print(f"{name}\trate, {variant}\t{ratio:.2f}", flush=True)
        peaks = {
            "tfdsl": [PROGRAM],
            "ten times the batch": [PROGRAM, "--batches", "10", "--steps", "3"],
        }
        peaks["libtorch"] = libtorch
        if name == "policy_train":
            peaks["a million steps"] = [PROGRAM, "--steps", str(10**6)]
        for what, command in peaks.items() if is_training else []:
            print(f"{name}\tpeak MB, {what}\t{peak_megabytes([*command, name]):.1f}", flush=True)
