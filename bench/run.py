"""Prints `workload, program, microseconds` rows, separated by tabs."""

import argparse
import statistics
import subprocess
import sys
from collections import defaultdict

import compile_time
import records
from environments import ROOT, peer_commands, tensorflow_command

PROGRAMS = ROOT / "build" / "release" / "bench"
# It reads four arrays of 2^24 floats, and writes three.
ADAM_BYTES = 7 * 4 * 2**24


def measure(command: list[str]) -> list[tuple[str, str, float]]:
    rows = (line.split("\t") for line in subprocess.check_output(command, text=True).splitlines())
    return [(workload, program, float(microseconds)) for workload, program, microseconds in rows]


def memory_ceiling() -> float:
    """The microseconds that Adam's memory traffic alone takes."""
    lines = subprocess.check_output([PROGRAMS / "ceilings"], text=True).splitlines()
    return ADAM_BYTES / float(dict(line.split("\t") for line in lines)["GB/s"]) / 1e3


def report(suite: str, workloads: list[str], peers: list[list[str]], rounds: int) -> None:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    shares = []
    for number in range(1, rounds + 1):
        if rounds > 1:
            print(f"round {number} of {rounds}", file=sys.stderr)
        for command in ([str(PROGRAMS / suite)], *peers):
            # The peers have other workloads than tfdsl: they run those that it just did.
            for workload, program, microseconds in measure([*command, *(workloads or times)]):
                times[workload][program].append(microseconds)
        if suite == "rules" and "adam_16m" in times:
            shares.append(memory_ceiling() / measure([str(PROGRAMS / suite), "adam_16m"])[0][2])

    for workload, programs in times.items():
        medians = {program: statistics.median(values) for program, values in programs.items()}
        for program, median in medians.items():
            print(f"{workload}\t{program}\t{median:.3f}")
        own = medians.pop("tfdsl")
        if medians:
            print(f"{workload}\tratio\t{min(medians.values()) / own:.2f}")
    if shares:
        print(f"adam_16m\tshare of the memory ceiling\t{statistics.median(shares):.2f}")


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
        "--rules", action="store_true", help="time each optimizer's kernel; its peer is TensorFlow"
    )
    parser.add_argument(
        "--compile", action="store_true", help="time the compiler instead, beside LibTorch"
    )
    parser.add_argument(
        "--records", action="store_true", help="parse 1 GB of TFRecord instead, beside tf.data"
    )
    parser.add_argument(
        "--rounds", type=int, help="default: 1, with --peers 5, and with --compile or --records 3"
    )
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be positive")
    if (options.compile or options.records) and options.workloads:
        parser.error("--compile and --records take no workloads")
    try:
        if options.compile:
            compile_time.report(options.rounds or 3)
        elif options.records:
            records.report(options.rounds or 3)
        else:
            rounds = options.rounds or (5 if options.peers else 1)
            peers = []
            if options.peers:
                peers = (
                    [tensorflow_command("tensorflow_peer.py")] if options.rules else peer_commands()
                )
            report("rules" if options.rules else "workloads", options.workloads, peers, rounds)
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed with status {error.returncode}")


if __name__ == "__main__":
    main()
