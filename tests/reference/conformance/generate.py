"""Write tfdsl's conformance cases, with every expected value computed by TensorFlow."""

import argparse
import sys
from pathlib import Path

sys.dont_write_bytecode = True

from generator import EVERY_GRADIENT, FAMILIES, dtypes, files  # noqa: E402
from generator.suite import Suite  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument(
        "--seed", type=int, default=0, help="changes sizes and values, never signatures"
    )
    parser.add_argument("--files", action="store_true", help="write the sample files instead")
    args = parser.parse_args()
    if args.files:
        files.write(args.out_dir)
        return
    args.out_dir.mkdir(parents=True, exist_ok=True)

    ops: set[str] = set()
    for name, build in FAMILIES.items():
        suite = Suite(name, args.seed, name in EVERY_GRADIENT)
        build(suite)
        suite.write(args.out_dir / f"{name}.jsonl")
        ops |= {case["op"] for case in suite.cases}
        print(suite.summary())
    dtypes.write(args.out_dir / "dtypes.json", ops)


if __name__ == "__main__":
    main()
