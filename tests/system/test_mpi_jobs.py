"""Starts $PROGRAM's job and the example in $EXAMPLES under $MPIRUN, and ends them in many ways."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PATIENCE = 30
"""Seconds. A rank that waited for a dead one would wait for ever."""


def mpirun(ranks, *command, patience=None):
    words = [os.environ["MPIRUN"], "-n", str(ranks), *command]
    return subprocess.run(words, capture_output=True, text=True, timeout=patience, check=False)


class Jobs(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="ranks ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def job(self, ranks, ending, name):
        command = [os.environ["PROGRAM"], "--job", ending, self.folder / name]
        return mpirun(ranks, *command, patience=PATIENCE)

    def finished(self, ranks, name):
        """The step that it went on from, and some of the last weights."""
        result = self.job(ranks, "none", name)
        self.assertEqual(result.returncode, 0, result.stderr)
        start, weights = result.stdout.splitlines()
        return int(start.split()[-1]), json.loads(weights)

    def test_a_failing_rank_ends_the_job_which_resumes_on_other_ranks(self):
        _, expected = self.finished(1, "alone")
        for ending, before, after, cause in [
            ("kill", 2, 4, "signal 9"),
            ("throw", 4, 2, "the disk is on fire"),
            ("label", 2, 3, "is outside [0, 3)"),
            ("return", 2, 1, "rank 0 is at step 8 of DataParallel 1, but rank 1 is at its end"),
        ]:
            with self.subTest(ending):
                result = self.job(before, ending, ending)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(cause, result.stdout + result.stderr)
                start, weights = self.finished(after, ending)
                self.assertEqual(start, 7)
                for found, wanted in zip(weights, expected, strict=True):
                    self.assertAlmostEqual(found, wanted, delta=1e-5)

    @unittest.skipUnless(os.environ.get("EXAMPLES"), "the examples are not built")
    def test_the_example_learns_and_resumes(self):
        command = [Path(os.environ["EXAMPLES"], "fashion_mpi"), "--checkpoint", self.folder / "run"]
        self.assertEqual(mpirun(2, *command, "--epochs", "1").returncode, 0)
        lines = mpirun(3, *command, "--epochs", "1", "--resume").stdout.splitlines()
        self.assertEqual(len(lines), 1)
        self.assertGreater(float(lines[0].split()[-1]), 0.8)


class ThreadLevels(unittest.TestCase):
    def at_level(self, starter, level, threads=2):
        command = ["env", f"TFDSL_THREADS={threads}", os.environ["PROGRAM"], "--level"]
        return mpirun(2, *command, starter, level, patience=PATIENCE)

    def test_only_the_serialized_level_lets_another_thread_call(self):
        for starter, level, threads in [
            ("tfdsl", "SERIALIZED", 2),
            ("tfdsl", "FUNNELED", 2),
            ("tfdsl", "SINGLE", 1),
            ("program", "SERIALIZED", 2),
            ("program", "FUNNELED", 2),
            ("program", "SINGLE", 2),
        ]:
            with self.subTest(starter=starter, level=level):
                result = self.at_level(starter, level, threads)
                self.assertEqual(result.returncode, 0, result.stderr)
                *others, main = result.stdout.splitlines()
                self.assertEqual(main, "sum 2")
                self.assertEqual(len(others), 3)
                for line in others:
                    refusal = f"MPI provides only MPI_THREAD_{level};"
                    self.assertIn("done" if level == "SERIALIZED" else refusal, line)

    def test_an_mpi_without_threads_is_refused_beside_helper_threads(self):
        result = self.at_level("tfdsl", "SINGLE")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("only MPI_THREAD_SINGLE, but ops use 2 threads", result.stderr)


if __name__ == "__main__":
    unittest.main()
