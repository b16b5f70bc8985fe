"""Runs $PROGRAM, which is built from bare/ with no exceptions, no RTTI and no threads."""

import math
import os
import signal
import subprocess
import unittest


def run(*arguments):
    command = [os.environ["PROGRAM"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


class Bare(unittest.TestCase):
    def test_it_streams_through_the_weights_that_are_compiled_in(self):
        state = 0
        for x, found in zip([1, -0.5, 0.25], run("stream").stdout.split(), strict=True):
            reset, keep = sigmoid(0.5 * x + 2 * state), sigmoid(-x + 0.25 * state)
            state = keep * state + (1 - keep) * math.tanh(1.5 * x + reset * (0.125 - state))
            self.assertAlmostEqual(float(found), state, delta=1e-6)

    def test_it_trains(self):
        self.assertAlmostEqual(float(run("train").stdout), -0.5, delta=1e-3)

    def test_errors_reach_the_handler(self):
        for task, message in {
            "index": "at: index [3] is outside [3]",
            "cramped": "Arena: it has 100 bytes, but needs",
            "exhaust": "out of memory",
        }.items():
            result = run(task, "handled")
            self.assertEqual(result.returncode, 3)
            self.assertIn(f"stopping: {message}", result.stdout)

    def test_with_no_handler_an_error_is_printed_and_aborts(self):
        result = run("index")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertEqual(result.stderr, "tfdsl: at: index [3] is outside [3]\n")

    def test_it_links_nothing_of_threads_or_exceptions(self):
        self.assertIn(" 1 thread, no CUDA", run("describe").stdout)
        symbols = subprocess.check_output(["nm", "-C", os.environ["PROGRAM"]], text=True)
        self.assertIn("tfdsl::", symbols)
        for name in ("pthread_", "std::thread", "__cxa_thread", "__cxa_throw", "typeinfo for"):
            self.assertFalse(name in symbols, name)


if __name__ == "__main__":
    unittest.main()
