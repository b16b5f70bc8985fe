"""Runs the examples in the folder that $EXAMPLES names, as a user would."""

import gzip
import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

DATA = Path("/usr/share/datasets/fashion-mnist")


def run(name, *arguments):
    program = Path(os.environ["EXAMPLES"], name)
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False)


def idx(sizes, values):
    return struct.pack(f">HBB{len(sizes)}I", 0, 8, len(sizes), *sizes) + bytes(values)


class LinearRegression(unittest.TestCase):
    def test_it_finds_the_line(self):
        slope, intercept = re.fullmatch(
            r"y = (\S+) x \+ (\S+)\n", run("linear_regression").stdout
        ).groups()
        self.assertAlmostEqual(float(slope), 3, delta=0.001)
        self.assertAlmostEqual(float(intercept), 8, delta=0.001)


class Optimizers(unittest.TestCase):
    def test_it_draws_a_falling_curve_for_each_minimizer(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "the race.svg")
            losses = dict(line.split() for line in run("optimizers", path).stdout.splitlines()[:-1])
            chart = ElementTree.parse(path)
        self.assertEqual(len(chart.findall("{*}polyline")), len(losses))
        self.assertLessEqual(set(losses), {label.text for label in chart.findall("{*}text")})
        self.assertGreater(len(losses), 10)
        # The heights have a variance of about 0.5.
        self.assertLess(max(map(float, losses.values())), 0.3)
        self.assertLess(float(losses["Adam"]), 0.01)


class FashionMnist(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="fashion data ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        images, labels = idx([2, 28, 28], [0] * 784 + [255] * 784), idx([2], [0, 9])
        (self.folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
        (self.folder / "train-labels-idx1-ubyte").write_bytes(labels)
        (self.folder / "t10k-images.idx3-ubyte").write_bytes(images)
        (self.folder / "t10k-labels-idx1-ubyte.gz").write_bytes(labels)

    def assert_refused(self, text, *arguments):
        result = run("fashion_mnist", "--data", self.folder, *arguments)
        self.assertEqual(result.returncode, 1)
        self.assertIn(text, result.stderr)

    @unittest.skipUnless(DATA.is_dir(), "needs dataset-fashion-mnist")
    def test_it_reaches_its_accuracy(self):
        last = run("fashion_mnist").stdout.splitlines()[-1]
        self.assertRegex(last, r"^test accuracy: 0\.\d{4}$")
        self.assertGreaterEqual(float(last.split()[-1]), 0.88)

    def test_it_reads_files_however_they_were_unpacked(self):
        self.assertIn("test accuracy: 1.0000", run("fashion_mnist", "--data", self.folder).stdout)

    def test_a_missing_file_is_named(self):
        (self.folder / "train-labels-idx1-ubyte").unlink()
        self.assert_refused("has no train-labels-idx1-ubyte")

    def test_a_truncated_file_is_named(self):
        file = self.folder / "train-images-idx3-ubyte.gz"
        file.write_bytes(file.read_bytes()[:-12])
        self.assert_refused("train-images-idx3-ubyte.gz: its gzip stream is truncated")

    def test_bad_labels_are_named(self):
        file = self.folder / "train-labels-idx1-ubyte"
        file.write_bytes(idx([2], [0, 10]))
        self.assert_refused("has label 10, outside [0, 10)")
        file.write_bytes(idx([1], [0]))
        self.assert_refused("has 1 labels for 2 images")

    def test_bad_options_are_named(self):
        self.assert_refused("--epochs needs a positive number, not '3x'", "--epochs", "3x")
        self.assert_refused("unknown option '--fast'", "--fast")
        self.assertIn("usage:", run("fashion_mnist", "--help").stdout)


if __name__ == "__main__":
    unittest.main()
