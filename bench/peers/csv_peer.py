"""`csv_peer.py KIND FILE` reads a file with pandas, and prints what csv.cpp does.

`csv_peer.py KIND FILE ROWS` writes the file.
"""

import csv
import resource
import sys
import time
from typing import Any

import numpy as np
import pandas as pd

FORMATS: dict[str, dict[str, Any]] = {
    "gzip": {"compression": {"method": "gzip", "compresslevel": 1}},
    "utf-16": {"encoding": "utf-16"},
    "windows-1252": {"encoding": "windows-1252", "sep": ";", "decimal": ","},
}


def write(kind: str, path: str, rows: int) -> None:
    generator = np.random.default_rng(1)
    table = pd.DataFrame(
        generator.standard_normal((rows, 10), dtype=np.float32), columns=list("abcdefghij")
    )
    if kind == "strings":
        table = "x" + table.astype(str)
    quoting = csv.QUOTE_ALL if kind == "quoted" else csv.QUOTE_MINIMAL
    table.to_csv(path, index=False, quoting=quoting, **FORMATS.get(kind, {}))


def read(kind: str, path: str) -> None:
    options = {"compression": "gzip"} if kind == "gzip" else FORMATS.get(kind, {})
    start = time.perf_counter()
    table = pd.read_csv(path, dtype=str if kind == "strings" else np.float32, **options)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if kind == "strings":
        table = table.apply(lambda column: column.str.len())
    print(table.to_numpy().sum(dtype=np.float64), seconds, peak)


if __name__ == "__main__":
    if len(sys.argv) == 4:
        write(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    else:
        read(*sys.argv[1:])
