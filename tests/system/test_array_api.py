"""Compiles each spelling in the manual's tables of the array API, and counts the functions."""

import argparse
import re
import subprocess
from collections import Counter
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "array-api.md"
PRELUDE = """#include <tfdsl/linalg.hpp>
#include <tfdsl/signal.hpp>
using namespace tfdsl;
using T = float;
using S = Shape<3, 3>;
void spell(Tensor<T, S> x, Tensor<T, S> y, Tensor<T, Shape<3>> v, Tensor<int, S> i,
           Tensor<int, S> k, Tensor<bool, S> p, Tensor<bool, S> q, Tensor<std::complex<T>, S> z) {
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--include", action="append", default=[])
    options = parser.parse_args()
    found: Counter[str] = Counter()
    names, lines = set(), []
    for section in PAGE.read_text(encoding="utf-8").split("\n## ")[1:]:
        title = section.partition("\n")[0]
        for theirs, ours in re.findall(r"^\| (`.*?) \| (.*?) \|", section, re.MULTILINE):
            functions = re.findall(r"`(.*?)`", theirs)
            found[title] += len(functions)
            names |= {(title, name) for name in functions}
            if title != "Without an op":
                spellings = re.findall(r"`(.*?)`", ours.replace(r"\|", "|"))
                assert len(spellings) == len(functions), theirs
                lines += [f"(void)({each});" for each in spellings]
    assert found == {"Core": 128, "linalg": 23, "fft": 14, "Without an op": 8}, found
    assert len(names) == 173
    folders = [f"-I{folder}" for folder in options.include if folder != "/usr/include"]
    command = [options.compiler, "-std=c++20", "-fsyntax-only", "-DTFDSL_PRECOMPILED_KERNELS"]
    source = "\n".join([PRELUDE, *lines, "}"])
    subprocess.run([*command, *folders, "-xc++", "-"], input=source, text=True, check=True)


if __name__ == "__main__":
    main()
