"""Loads SmolLM2 as float32 from the hub's bfloat16 file, beside Transformers."""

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
        seconds, weights = subprocess.check_output(command, text=True).split()
        own.append(float(seconds))
    print(f"seconds\ttfdsl\t{statistics.median(own):.3f}")
    print(f"seconds\ttransformers\t{statistics.median(theirs):.3f}")
    print(
        f"seconds\tratio\t{statistics.median(b / a for a, b in zip(own, theirs, strict=True)):.2f}"
    )
    print(f"peak over the weights\ttfdsl\t{1e6 * peak_megabytes(command) / int(weights):.3f}")
