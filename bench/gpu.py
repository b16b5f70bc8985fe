"""Times tfdsl on a GPU beside a plain copy, cuBLAS and PyTorch, and prints each ratio.

A ratio is the peer's time over tfdsl's. A workload meets its target if its fastest row does. The
status is 1 if a program fails or a target is missed.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from measuring import PROGRAMS

Times = dict[tuple[str, str], float]
"""Microseconds, by workload and program."""


class Target(NamedTuple):
    peer: tuple[str, str]
    least: float
    scale: float = 1
    """The work over the peer's."""


def share_of_copy(floats_moved: int) -> Target:
    """The copy reads and writes 2^26 floats."""
    return Target(("copy_64m", "cudaMemcpy"), 0.85, floats_moved / 2**27)


TARGETS = {
    "add_64m": share_of_copy(3 * 2**26),
    "adam_16m": share_of_copy(7 * 2**24),
    **{
        name: Target((name, "cublas"), 1 / 1.05)
        for name in ("matmul_4096", "matmul_4096_tf32", "matmul_4096_bfloat16")
    },
    **{name: Target((name, "pytorch"), 5) for name in ("policy_train", "mlp_train")},
    **{name: Target((name, "pytorch"), 1) for name in ("cnn_train", "gpt_train")},
    **{name: Target((name, "pytorch"), 1) for name in ("gpt_train_mixed", "wide_train_mixed")},
    **{name: Target((name, "pytorch"), 1) for name in ("attention_1024", "attention_1024_mixed")},
    **{name: Target((name, "pytorch"), 1) for name in ("lstm_train", "conv_56", "normal_64m")},
    **{name: Target((name, "pytorch"), 1) for name in ("sort_4m", "sort_rows", "top_k_rows")},
    **{name: Target((name, "pytorch"), 1) for name in ("cumsum_16m", "cumsum_rows")},
}


def measure(command: list[str], environment: dict[str, str], times: Times) -> bool:
    """Says whether the program succeeded. The rows that it printed count either way."""
    try:
        result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return False
    for name, program, time in (line.split("\t") for line in result.stdout.splitlines()):
        times[name, program] = float(time)
    if result.returncode != 0:
        print(f"error: {' '.join(command)} failed with status {result.returncode}", file=sys.stderr)
    return result.returncode == 0


def print_row(*cells: str) -> None:
    layout = "{:<21} {:<17} {:>9}  {:<10} {:>9} {:>6} {:>6}  {:<6} {:>13} {:>6}"
    print(layout.format(*cells, *[""] * 10).rstrip())


def report(times: Times) -> list[str]:
    """Gives the workloads that miss their targets, or were not measured."""
    header = ["workload", "program", "us", "peer", "us", "ratio", "target", "", "pytorch graph"]
    print_row(*header, "ratio")
    missed = []
    for name, (peer, least, scale) in TARGETS.items():
        own = {p: time for (n, p), time in times.items() if n == name and p.startswith("tfdsl")}
        bar = times[peer] * scale if peer in times else None
        if not own:
            print_row(name, "not measured")
        for program, time in own.items():
            cells = [name, program, f"{time:.1f}", peer[1]]
            if bar is None:
                cells += ["-", "-", f"{least:.2f}", "-"]
            else:
                verdict = "met" if bar / time >= least else "missed"
                cells += [f"{bar:.1f}", f"{bar / time:.2f}", f"{least:.2f}", verdict]
            if graph := times.get((name, "pytorch graph")):
                cells += [f"{graph:.1f}", f"{graph / time:.2f}"]
            print_row(*cells)
        if not own or bar is None or bar / min(own.values()) < least:
            missed.append(name)
    if copy := times.get(("copy_64m", "cudaMemcpy")):
        print(f"A copy reads and writes {2**29 / copy / 1e3:.0f} GB/s.", end=" ")
        print("Its times above are for as many bytes as the workload moves.")
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--programs",
        type=Path,
        default=PROGRAMS,
        metavar="DIR",
        help="the folder of gpu_workloads and gpu_ceilings (default: build/release/bench)",
    )
    parser.add_argument(
        "--libraries", metavar="PATH", help="LD_LIBRARY_PATH for those two, and not for PyTorch"
    )
    parser.add_argument(
        "--once",
        action="store_true",
        help="rehearse: one step of each, mostly at small sizes, so the figures mean nothing",
    )
    options = parser.parse_args()
    flags = ["--once"] if options.once else []
    plain = dict(os.environ)
    own = plain | ({"LD_LIBRARY_PATH": options.libraries} if options.libraries else {})
    peer = Path(__file__).parent / "peers" / "gpu_peer.py"
    times: Times = {}
    succeeded = [
        measure([str(options.programs.resolve() / "gpu_ceilings"), *flags], own, times),
        measure([str(options.programs.resolve() / "gpu_workloads"), *flags], own, times),
        measure([sys.executable, "-B", str(peer), *flags], plain, times),
    ]
    missed = report(times)
    if options.once:
        print("This was a rehearsal: its figures mean nothing.")
    else:
        print(f"Short of their targets: {', '.join(missed)}" if missed else "Every target is met.")
    sys.exit(not all(succeeded) or (bool(missed) and not options.once))


if __name__ == "__main__":
    main()
