"""Prints `workload, program, microseconds` rows, separated by tabs."""

import argparse
import statistics
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import chart
import compile_time
import imported
import kernels
import loading
import records
import scaling
import tables
import transforms
from environments import blas_commands, peer_commands, script_command
from measuring import PROGRAMS, least_microseconds, measure

# The suites whose workloads are in several programs.
SHARED_SUITES = {"workloads": ["workloads", "science", "language", "mixed"]}


def programs_of(suite: str, is_shipped: bool) -> dict[str, Path]:
    if is_shipped:
        return {program: kernels.shipped(program) for program in ("workloads", "science")}
    return {program: PROGRAMS / program for program in SHARED_SUITES.get(suite, [suite])}


def report(
    programs: dict[str, Path], names: list[str], with_peers: bool, rounds: int
) -> dict[str, float]:
    """Each workload is run by all the programs in turn. Gives the ratios."""
    homes = {
        name: program
        for program, path in programs.items()
        for name in subprocess.check_output([path, "--list"], text=True).split()
    }
    if unknown := [name for name in names if name not in homes]:
        sys.exit(f"error: there is no workload '{unknown[0]}'")
    ratios = {}
    for name in names or homes:
        times: dict[str, list[float]] = defaultdict(list)
        shares, leads = [], []
        peers = peers_of(homes[name]) if with_peers else []
        for _ in range(rounds):
            [row] = measure([str(programs[homes[name]]), name])
            if row.work > 0:
                shares.append(
                    row.work * least_microseconds()[name == "adam_16m"] / row.microseconds
                )
            others = [
                each
                for command in peers
                for each in measure([*command, name.removesuffix("_eager")])
            ]
            if others:
                leads.append(min(each.microseconds for each in others) / row.microseconds)
            for each in [row, *others]:
                times[each.program].append(each.microseconds)
        medians = {program: statistics.median(values) for program, values in times.items()}
        for program, median in medians.items():
            print(f"{name}\t{program}\t{median:.3f}")
        if leads:
            ratios[name] = statistics.median(leads)
            print(f"{name}\tratio\t{ratios[name]:.2f}\t({min(leads):.2f} to {max(leads):.2f})")
        if shares:
            print(f"{name}\tshare of the ceiling\t{statistics.median(shares):.2f}")
        sys.stdout.flush()
    return ratios


@cache
def peers_of(program: str) -> list[list[str]]:
    if program == "language":
        return [script_command("engines", "engines_peer.py")]
    if program == "mixed":
        return [script_command("pytorch", "mixed_peer.py")]
    if program == "rules":
        return [script_command("tensorflow", "tensorflow_peer.py")]
    if program == "models":
        return [script_command("pytorch", "models_peer.py")]
    return [*peer_commands(), *blas_commands()]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="`--cliffs [TEXT]` times single ops beside plain loops, `--latency` gives the "
        "percentiles of policy_infer, `--idle` gives the CPU cost of a short periodic step, "
        "`--growth` times loops that append under grad, `--recompute` a deep gradient, "
        "`--text TOKENIZER...` long lines, and "
        "`--ranks [N]` times gpt_train under MPI.",
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="default: all")
    parser.add_argument(
        "--peers",
        action="store_true",
        help="also install and run the peers, and print the fastest one's time over tfdsl's",
    )
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw those ratios as SVG")
    parser.add_argument(
        "--rounds",
        type=int,
        help="default: 5 with --peers; else 1 for one program, and 3 for several",
    )
    suites = parser.add_mutually_exclusive_group()
    suites.add_argument(
        "--shipped",
        action="store_true",
        help="link tfdsl::kernels and pass no -march; default: header-only, for this processor",
    )
    for suite, text in {
        "rules": "time each optimizer's kernel; its peer is TensorFlow",
        "models": "time ResNet-18 and distilgpt2; their peer is PyTorch",
        "scaling": "vary the workloads' sizes and threads, and measure their memory",
        "compile": "time the compiler, beside LibTorch",
        "kernels": "time tfdsl::kernels with no -march, beside header-only builds",
        "transforms": "time compile and vmap at three sizes, beside JAX and release 0.1.0",
        "onnx": "time imported models and their compilation, beside ONNX Runtime",
        "loading": "load SmolLM2 and measure its memory, beside Transformers",
        "records": "parse 1 GB of TFRecord, beside tf.data",
        "csv": "read a million rows of CSV, saved in several ways, beside pandas",
    }.items():
        suites.add_argument(
            f"--{suite}", action="store_const", dest="suite", const=suite, help=text
        )
    options = parser.parse_args()
    suite = options.suite or "workloads"
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be positive")
    if suite in ("compile", "records", "loading") and options.workloads:
        parser.error(f"--{suite} takes no workloads")
    if options.chart and (not options.peers or suite not in ("workloads", "rules", "models")):
        parser.error("--chart draws the ratios of --peers")
    try:
        if suite == "compile":
            compile_time.report(options.rounds or 3)
        elif suite == "kernels":
            kernels.report(options.workloads, options.rounds or 7)
        elif suite == "transforms":
            transforms.report(options.workloads, options.rounds or 5)
        elif suite == "onnx":
            imported.report(options.workloads, options.rounds or 5)
        elif suite == "loading":
            loading.report(options.rounds or 5)
        elif suite == "records":
            records.report(options.rounds or 3)
        elif suite == "csv":
            tables.report(options.workloads, options.rounds or 3)
        elif suite == "scaling":
            scaling.report(options.workloads, options.rounds or 3)
        else:
            rounds = options.rounds or (5 if options.peers else 1)
            programs = programs_of(suite, options.shipped)
            ratios = report(programs, options.workloads, options.peers, rounds)
            if options.chart:
                chart.draw(ratios, options.chart)
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed with status {error.returncode}")


if __name__ == "__main__":
    main()
