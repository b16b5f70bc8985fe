"""Runs a case of cases.hpp."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch

BUILD = Path(os.environ["BUILD"])


class Beside(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        torch.manual_seed(0)

    def run_case(self, name, **inputs):
        np.savez(self.folder / "in.npz", **inputs)
        subprocess.run([BUILD / "tests" / "beside_pytorch", name], cwd=self.folder, check=True)
        with np.load(self.folder / "out.npz") as outputs:
            return dict(outputs)
