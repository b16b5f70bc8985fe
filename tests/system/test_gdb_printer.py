"""gdb prints the tensors of the program that PROGRAM names."""

import os
import re
import subprocess
import unittest
from pathlib import Path

PRINTERS = Path(__file__).resolve().parents[2] / "tools" / "gdb_printers.py"
MATRIX = "float32 [2, 2] = [[1, 2.5], [-3, 0.1]]"
EXPECTED = {
    "exhibits.matrix": MATRIX,
    "by_reference": MATRIX,
    "exhibits.long_vector": "int32 [1000] = [0, 1, 2, ..., 997, 998, 999]",
    "exhibits.half": "bfloat16 [] = 1.5",
    "exhibits.number": "complex128 [] = 1-2i",
    "exhibits.words": 'string [1] = ["hello"]',
    "exhibits.empty": "float32 [0, 3] = []",
    "exhibits.variable": "float64 [2] = [1, 1]",
    "exhibits.flags": "bool [2] = [true, false]",
    "(exhibits.half.value_.extents.rank = -1, exhibits.half)": "<not a valid tensor>",
}


class Printer(unittest.TestCase):
    def test_tensors_print_with_their_dtype_sizes_and_values(self):
        commands = [f"source {PRINTERS}", "break look_here", "run", "up"]
        commands += [f"print {expression}" for expression in EXPECTED]
        arguments = [part for command in commands for part in ("-ex", command)]
        result = subprocess.run(
            ["gdb", "-batch", "-nx", *arguments, os.environ["PROGRAM"]],
            capture_output=True,
            text=True,
        )
        printed = re.findall(r"^\$\d+ = (.*)$", result.stdout, re.MULTILINE)
        self.assertEqual(printed, list(EXPECTED.values()), result.stderr)


if __name__ == "__main__":
    unittest.main()
