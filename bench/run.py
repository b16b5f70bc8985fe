"""Prints `workload, program, microseconds` rows, separated by tabs."""

import argparse
import statistics
import subprocess
import sys
from collections import defaultdict

import compile_time
from environments import ROOT, peer_commands

TFDSL = [str(ROOT / "build" / "release" / "bench" / "workloads")]


def measure(command: list[str]) -> list[tuple[str, str, float]]:
    rows = (line.split("\t") for line in subprocess.check_output(command, text=True).splitlines())
    return [(workload, program, float(microseconds)) for workload, program, microseconds in rows]


def report(workloads: list[str], with_peers: bool, rounds: int) -> None:
    peers = peer_commands() if with_peers else []
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number in range(1, rounds + 1):
        if rounds > 1:
            print(f"round {number} of {rounds}", file=sys.stderr)
        for command in (TFDSL, *peers):
            # The peers have more workloads than tfdsl: they run those that it just did.
            for workload, program, microseconds in measure([*command, *(workloads or times)]):
                times[workload][program].append(microseconds)

    for workload, programs in times.items():
        medians = {program: statistics.median(values) for program, values in programs.items()}
        for program, median in medians.items():
            print(f"{workload}\t{program}\t{median:.3f}")
        own = medians.pop("tfdsl")
        if medians:
            print(f"{workload}\tratio\t{min(medians.values()) / own:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="`scripts/bench --cliffs [TEXT]` times single ops beside plain loops.",
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="default: all")
    parser.add_argument(
        "--peers",
        action="store_true",
        help="also install and run LibTorch and JAX, and print the faster one's time over tfdsl's",
    )
    parser.add_argument(
        "--compile", action="store_true", help="time the compiler instead, beside LibTorch"
    )
    parser.add_argument(
        "--rounds", type=int, help="default: 1, with --peers 5, and with --compile 3"
    )
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be positive")
    if options.compile and options.workloads:
        parser.error("--compile takes no workloads")
    try:
        if options.compile:
            compile_time.report(options.rounds or 3)
        else:
            rounds = options.rounds or (5 if options.peers else 1)
            report(options.workloads, options.peers, rounds)
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed with status {error.returncode}")


if __name__ == "__main__":
    main()
