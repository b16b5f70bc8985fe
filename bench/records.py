"""Times the parsing of TFRecord files beside tf.data, and measures its memory."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import ROOT, script_command

PROGRAM = str(ROOT / "build" / "release" / "bench" / "records")


def parse(command: list[str], kind: str, path: str) -> tuple[int, float, float]:
    """The sum of the labels, the seconds and the peak megabytes."""
    labels, seconds, peak = subprocess.check_output([*command, kind, path], text=True).split()
    return int(labels), float(seconds), 1.024e-3 * int(peak)


def report(rounds: int) -> None:
    commands = {"tfdsl": [PROGRAM], "tf.data": script_command("tensorflow", "records_peer.py")}
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "data.tfrecord"))
        for kind in ("images", "clicks"):
            subprocess.run([PROGRAM, kind, path, str(10**8)], check=True)
            print(f"{kind}\ttfdsl, peak MB on 0.1 GB\t{parse([PROGRAM], kind, path)[2]:.1f}")
            subprocess.run([PROGRAM, kind, path, str(10**9)], check=True)
            runs = [[parse(each, kind, path) for each in commands.values()] for _ in range(rounds)]
            if any(ours[0] != theirs[0] for ours, theirs in runs):
                sys.exit("error: the two programs read different labels")
            print(f"{kind}\ttfdsl, peak MB on 1 GB\t{max(run[0][2] for run in runs):.1f}")
            seconds = [statistics.median(run[i][1] for run in runs) for i in range(len(commands))]
            for program, median in zip(commands, seconds, strict=True):
                print(f"{kind}\t{program}, seconds\t{median:.2f}")
            print(f"{kind}\tratio\t{seconds[1] / seconds[0]:.2f}", flush=True)
