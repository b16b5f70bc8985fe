"""Runs the examples in the folder that $EXAMPLES names, as a user would."""

import gzip
import math
import os
import re
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

DATA = Path("/usr/share/datasets/fashion-mnist")


def example_names():
    names = sorted(source.stem for source in (Path(__file__).parents[2] / "examples").glob("*.cpp"))
    return [name for name in names if "mpi" not in name or program(name).exists()]


def program(name):
    return Path(os.environ["EXAMPLES"], name)


def run(name, *arguments, **variables):
    command, environment = [program(name), *arguments], os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def idx(sizes, values):
    return struct.pack(f">HBB{len(sizes)}I", 0, 8, len(sizes), *sizes) + bytes(values)


def examples_with_devices():
    """to_gguf runs no model."""
    return [name for name in example_names() if name != "to_gguf"]


class LinearRegression(unittest.TestCase):
    def test_it_finds_the_line(self):
        slope, intercept = re.fullmatch(
            r"y = (\S+) x \+ (\S+)\n", run("linear_regression").stdout
        ).groups()
        self.assertAlmostEqual(float(slope), 3, delta=0.001)
        self.assertAlmostEqual(float(intercept), 8, delta=0.001)


class StreamGru(unittest.TestCase):
    def test_the_stream_follows_the_effect_once_it_is_trained(self):
        def error(*options):
            return float(run("stream_gru", *options).stdout.split()[-1])

        self.assertGreater(error("--steps", "1"), 0.3)
        with tempfile.TemporaryDirectory() as folder:
            self.assertLess(error("--export", Path(folder, "weights.h")), 0.05)
            self.assertIn("> gru_weights{", Path(folder, "weights.h").read_text())


class Sac(unittest.TestCase):
    def test_it_learns_to_swing_the_pendulum_up(self):
        # One that hangs still gets -1970, and random pushes about -1200.
        self.assertLess(float(run("sac", "--episodes", "1").stdout.split()[-1]), -900)
        self.assertGreater(float(run("sac", "--episodes", "30").stdout.split()[-1]), -300)

    def test_a_resumed_run_equals_an_unbroken_one(self):
        with tempfile.TemporaryDirectory() as folder:
            whole, broken = Path(folder, "whole"), Path(folder, "broken")
            short = ["sac", "--updates", "5", "--episodes"]
            expected = run(*short, "5", "--checkpoint", whole).stdout
            run(*short, "2", "--checkpoint", broken)
            found = run(*short, "5", "--checkpoint", broken, "--resume").stdout
            self.assertEqual(found, f"resumed after step 2\n{expected}")
            self.assertEqual(broken.read_bytes(), whole.read_bytes())


class Calibrate(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="an epidemic ")
        self.addCleanup(scratch.cleanup)
        self.table, self.plot = Path(scratch.name, "a.csv"), Path(scratch.name, "a.svg")

    def fit(self, *arguments):
        return run("calibrate", self.table, "--plot", self.plot, *arguments)

    def test_the_truth_is_within_three_standard_errors_which_are_small(self):
        found = re.findall(r"(\S+) \+- (\S+)", self.fit("--simulate", "60").stdout)
        for (value, error), truth in zip(found, (0.5, 0.2, 10), strict=True):
            self.assertAlmostEqual(float(value), truth, delta=3 * float(error))
            self.assertLess(float(error), truth / 10)
        self.assertEqual(len(ElementTree.parse(self.plot).findall("{*}circle")), 60)

    def test_bad_input_is_named(self):
        for last, text in {
            "": "needs 5 rows, but there are 4",
            "NaN,1": "row 5 has the day nan",
            "2,1": "day 2 is out of order",
            "5000,1": "over 1000 after the first",
            "4,NaN": "day 4 has nan infected",
            "4,20000": "see --population",
        }.items():
            self.table.write_text(f"day,infected\n0,1\n1,2\n2,4\n3,8\n{last}")
            self.assertIn(text, self.fit().stderr)
        self.assertIn("writes only a new file", self.fit("--simulate", "9").stderr)
        self.assertIn("must end in .svg", self.fit("--plot", self.table).stderr)


class Robot(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.plot = Path(scratch.name, "path.svg")

    def test_it_reaches_its_goals_and_touches_no_obstacle(self):
        self.assertIn("reached 3 of 3", run("robot", "--fast", "--plot", self.plot).stdout)
        drawing = ElementTree.parse(self.plot)
        points = drawing.find("{*}polyline").get("points").split()
        path = [tuple(map(float, point.split(","))) for point in points]
        obstacles = drawing.findall("{*}circle[@fill='#999']")
        self.assertEqual(len(obstacles), 4)
        for obstacle in obstacles:
            x, y, radius = (float(obstacle.get(name)) for name in ("cx", "cy", "r"))
            self.assertGreater(min(math.dist(point, (x, y)) for point in path), radius)

    def test_it_keeps_to_the_clock(self):
        start = time.monotonic()
        self.assertIn("reached 0", run("robot", "--ticks", "25", "--plot", self.plot).stdout)
        self.assertGreaterEqual(time.monotonic() - start, 0.5)


class Devices(unittest.TestCase):
    def test_every_example_takes_a_device(self):
        for name in examples_with_devices():
            with self.subTest(name):
                self.assertIn("--device NAME", run(name, "--help").stdout)
                result = run(name, "--device", "gpu")
                self.assertEqual(result.returncode, 1)
                self.assertIn("--device needs cpu or cuda, not 'gpu'", result.stderr)

    def test_only_a_gpu_has_tf32(self):
        self.assertIn("needs --device cuda", run("char_gpt", "--precision", "tf32").stderr)
        self.assertIn("or bfloat16, not 'half'", run("char_gpt", "--precision", "half").stderr)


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

    @unittest.skipUnless(DATA.is_dir(), "needs dataset-fashion-mnist")
    def test_a_run_that_is_killed_and_resumed_equals_an_unbroken_one(self):
        whole, broken = self.folder / "whole", self.folder / "broken"
        run("fashion_mnist", "--epochs", "2", "--checkpoint", whole)
        options = ["--epochs", "2", "--checkpoint", broken, "--logdir", self.folder / "log"]
        with subprocess.Popen(
            [program("fashion_mnist"), *options], stdout=subprocess.PIPE
        ) as first:
            while not broken.exists() and first.poll() is None:
                time.sleep(0.005)
            first.kill()
        self.assertNotEqual(broken.read_bytes(), whole.read_bytes())
        self.assertIn("resumed after step", run("fashion_mnist", *options, "--resume").stdout)
        self.assertEqual(broken.read_bytes(), whole.read_bytes())
        self.assertEqual(len(list((self.folder / "log").glob("events.out.tfevents.*"))), 2)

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
        self.assert_refused("--resume needs --checkpoint FILE", "--resume")
        self.assertIn("usage:", run("fashion_mnist", "--help").stdout)


class ClickThrough(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="clicks ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def train(self, name, *arguments):
        return run(
            "click_through", self.folder / name, "--model", self.folder / "model", *arguments
        )

    def test_it_learns_the_same_from_csv_and_tfrecord(self):
        output = self.train("a.csv", "--simulate", "20000").stdout
        self.assertEqual(self.train("a.tfrecord", "--simulate", "20000").stdout, output)
        rate = (self.folder / "a.csv").read_text().count("\n1,") / 20000
        guessing = -rate * math.log(rate) - (1 - rate) * math.log(1 - rate)
        self.assertLess(float(re.search(r"log loss (\S+)", output)[1]), 0.9 * guessing)
        # At most one for each of the 253 strings.
        self.assertIn(int(re.search(r"(\d+) weights", output)[1]), range(100, 254))

    def test_it_resumes(self):
        self.train("a.csv", "--simulate", "1000", "--epochs", "2")
        whole = (self.folder / "model").read_bytes()
        self.train("a.csv", "--checkpoint", self.folder / "run")
        output = self.train(
            "a.csv", "--checkpoint", self.folder / "run", "--resume", "--epochs", "2"
        )
        self.assertNotIn("epoch 1", output.stdout)
        self.assertEqual((self.folder / "model").read_bytes(), whole)

    def test_bad_input_is_named(self):
        (self.folder / "a.csv").write_text("Site;Ad;Device;Clicked\na;b;c;1\na;b;c;maybe\n")
        self.assertIn('line 3, column 4: "maybe"', self.train("a.csv").stderr)
        self.assertIn("named for two things", self.train("model").stderr)
        self.assertIn("writes only a new file", self.train("a.csv", "--simulate", "5").stderr)


if __name__ == "__main__":
    unittest.main()
