"""Loads SmolLM2 as float32 from the hub's bfloat16 file, beside Transformers, and then packed."""

import statistics
import subprocess

from environments import script_command
from measuring import PROGRAMS, peak_megabytes


def report(rounds: int) -> None:
    peer = script_command("pytorch", "loading_peer.py")
    own, theirs = [], []
    for _ in range(rounds):
        seconds, folder = subprocess.check_output(peer, text=True).strip().split(maxsplit=1)
        theirs.append(float(seconds))
        command = [str(PROGRAMS / "loading"), folder]
        own.append(float(subprocess.check_output([*command, "plain"], text=True).split()[0]))
    print(f"seconds\ttfdsl\t{statistics.median(own):.3f}")
    print(f"seconds\ttransformers\t{statistics.median(theirs):.3f}")
    print(
        f"seconds\tratio\t{statistics.median(b / a for a, b in zip(own, theirs, strict=True)):.2f}"
    )
    for weights in ["plain", "float32", "bfloat16", "float16", "int8", "q8_0", "q4_0"]:
        seconds, size = subprocess.check_output([*command, weights], text=True).split()
        peak = 1e6 * peak_megabytes([*command, weights]) / int(size)
        print(
            f"{weights}\t{float(seconds):.2f} s\tpeak of {peak:.3f} times {int(size) / 1e6:.0f} MB"
        )
