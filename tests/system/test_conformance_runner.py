"""The runner that PROGRAM names fails on each kind of wrong case."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path


def vector(*values):
    return {"dtype": "float32", "shape": [len(values)], "values": list(values)}


SQUARE = {
    "id": "square",
    "op": "Square",
    "attrs": {},
    "inputs": {"x": vector(1, 3)},
    "outputs": {"y": vector(1, 9)},
    "upstream": {"y": vector(1, 2)},
    "gradients": {"x": vector(2, 12)},
    "rtol": 1e-5,
    "atol": 0,
}
CHANGES = {
    "y[1] is 9, not 9.001": {"outputs": {"y": vector(1, 9.001)}},
    "y[1] is 9, not nan": {"outputs": {"y": vector(1, "nan")}},
    "y[1] is 9, not inf": {"outputs": {"y": vector(1, "inf")}},
    "y is float32 [2], not float32 [1]": {"outputs": {"y": vector(1)}},
    "the gradient of x[1] is 12, not 6": {"gradients": {"x": vector(2, 6)}},
    "no error for: a reason": {"error": "a reason"},
    "unknown signature Cube(float32/1)": {"op": "Cube"},
    'unknown signature Square(float32/1){"fast":true}': {"attrs": {"fast": True}},
}


def run(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cases.jsonl").write_bytes(text.encode())
        return subprocess.run([os.environ["PROGRAM"], folder], capture_output=True, text=True)


class Runner(unittest.TestCase):
    def test_right_cases_pass_however_the_file_was_saved(self):
        result = run(f"\ufeff{json.dumps(SQUARE)}\r\n\r\n{json.dumps(SQUARE)}")
        self.assertEqual((result.returncode, result.stdout), (0, "2 passed, 0 failed, 0 skipped\n"))

    def test_a_wrong_case_fails_with_its_cause(self):
        for cause, change in CHANGES.items():
            result = run(f"{json.dumps(SQUARE | change)}\n{json.dumps(SQUARE)}\n")
            self.assertEqual(result.returncode, 1, cause)
            self.assertIn(cause, result.stdout)
            self.assertTrue(result.stdout.endswith("1 passed, 1 failed, 0 skipped\n"))

    def test_a_damaged_or_empty_file_is_no_success(self):
        self.assertIn("FAILED cases.jsonl:1", run('{"id": ').stdout)
        self.assertEqual(run("").returncode, 2)


if __name__ == "__main__":
    unittest.main()
