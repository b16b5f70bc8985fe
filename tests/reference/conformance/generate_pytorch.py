"""Write cases of the ops that follow PyTorch's definitions."""

import argparse
from pathlib import Path

from pytorch_generator import algebra, arrays, layers, losses, signals
from pytorch_generator.suite import Suite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for family in (arrays, algebra, signals, layers, losses):
        suite = Suite(options.seed)
        family.add_cases(suite)
        name = family.__name__.rpartition(".")[2]
        (options.out_dir / f"pytorch_{name}.jsonl").write_text("".join(suite.lines))


if __name__ == "__main__":
    main()
