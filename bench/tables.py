"""Times the reading of CSV files beside pandas, and measures its memory."""

import math
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import script_command
from measuring import PROGRAMS

KINDS = ("floats", "pipe", "gzip", "quoted", "utf-16", "windows-1252", "strings")


def read(command: list[str], kind: str, path: str) -> tuple[float, float, float]:
    """The sum of the cells, the seconds and the peak megabytes."""
    command = [*command, kind, "/dev/stdin" if kind == "pipe" else path]
    if kind == "pipe":
        command = ["sh", "-c", f"cat {shlex.quote(path)} | {shlex.join(command)}"]
    total, seconds, peak = subprocess.check_output(command, text=True).split()
    return float(total), float(seconds), 1.024e-3 * int(peak)


def report(kinds: list[str], rounds: int) -> None:
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        sys.exit(f"error: {unknown[0]} is not one of {', '.join(KINDS)}")
    commands = {"tfdsl": [str(PROGRAMS / "csv")], "pandas": script_command("pandas", "csv_peer.py")}
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.csv"))
        for kind in kinds or KINDS:
            subprocess.run([*commands["pandas"], kind, path, str(10**6)], check=True)
            runs = [[read(each, kind, path) for each in commands.values()] for _ in range(rounds)]
            if not all(math.isclose(ours[0], theirs[0], rel_tol=1e-7) for ours, theirs in runs):
                sys.exit("error: the two programs read different values")
            print(f"{kind}\tfile, MB\t{1e-6 * Path(path).stat().st_size:.0f}")
            seconds = [statistics.median(run[i][1] for run in runs) for i in range(len(commands))]
            for i, program in enumerate(commands):
                print(f"{kind}\t{program}, seconds\t{seconds[i]:.2f}")
                print(f"{kind}\t{program}, peak MB\t{max(run[i][2] for run in runs):.0f}")
            print(f"{kind}\tratio\t{seconds[1] / seconds[0]:.2f}", flush=True)
