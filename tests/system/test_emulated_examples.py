"""Runs the examples in $EXAMPLES with `--device cuda`, emulated by the library that $EMULATION
names, and compares what they print with `--device cpu`."""

import math
import os
import random
import re
import unittest

from test_examples import examples_with_devices, run
from test_model_examples import (
    PICTURES,
    InFolder,
    colour_resnet,
    counting_gpt2,
    save_weights,
    write_album,
    write_two_images,
)

NUMBER = r"-?\d+\.(\d+)(?:e([-+]\d+))?"


def emulated(name, *arguments):
    libraries = [os.environ["NCCL_EMULATION"]] if name == "fashion_mpi" else []
    preloaded = ":".join([*libraries, os.environ["EMULATION"]])
    return run(name, *arguments, "--device", "cuda", LD_PRELOAD=preloaded)


class Emulated(InFolder):
    def printed(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        return re.sub(r"trained in .*\n", "", result.stdout)

    def assert_alike(self, found, expected, tolerance=1e-3):
        """The same text, but that a decimal may be off by that share and in its last digit."""
        self.assertEqual(*(re.sub(rf" *{NUMBER}", " #", text) for text in (found, expected)))
        for a, b in zip(re.finditer(NUMBER, found), re.finditer(NUMBER, expected), strict=True):
            last_digit = 10.0 ** (int(b[2] or 0) - len(b[1]))
            delta = 1.01 * last_digit + tolerance * abs(float(b[0]))
            self.assertAlmostEqual(float(a[0]), float(b[0]), delta=delta, msg=found + expected)

    def compare(self, name, *arguments):
        expected = self.printed(run(name, *arguments, "--device", "cpu"))
        self.assert_alike(self.printed(emulated(name, *arguments)), expected)

    def test_linear_regression(self):
        self.compare("linear_regression")

    def test_pinn(self):
        self.compare("pinn", "--iterations", "3")

    def test_cartpole(self):
        self.compare("cartpole", "--rounds", "2")

    def test_sac(self):
        self.compare("sac", "--episodes", "1", "--updates", "2")

    def test_calibrate(self):
        table = self.folder / "a.csv"
        table.write_text("day,infected\n0,10\n0.5,15\n1,19\n1.5,30\n2,37\n")
        self.compare("calibrate", table, "--plot", self.folder / "a.svg", "--iterations", "2")

    def test_stream_gru(self):
        self.compare("stream_gru", "--steps", "2")

    def test_optimizers(self):
        self.compare("optimizers", self.folder / "chart.svg", "--steps", "3")

    def test_fashion_mnist(self):
        write_two_images(self.folder)
        options = ["--data", self.folder, "--epochs", "2", "--logdir", self.folder / "log"]
        options += ["--export", self.folder / "graph.pb", "--logits", self.folder / "logits.npy"]
        self.compare("fashion_mnist", *options)

    def test_fashion_cnn(self):
        write_two_images(self.folder)
        self.compare("fashion_cnn", "--data", self.folder, "--epochs", "2")

    @unittest.skipUnless(os.environ.get("NCCL_EMULATION"), "there is no MPI, or no NCCL")
    def test_fashion_mpi(self):
        write_two_images(self.folder)
        self.compare("fashion_mpi", "--data", self.folder, "--epochs", "2")

    def test_click_through(self):
        options = [self.folder / "clicks.csv", "--model", self.folder / "model"]
        self.printed(run("click_through", *options, "--simulate", "1000"))
        self.compare("click_through", *options, "--logdir", self.folder / "log")

    def char_gpt_options(self, length):
        path = self.folder / "text"
        path.write_text("to bé or not to bé\n" * 50, encoding="utf-8")
        return [path, "--width", "8", "--layers", "1", "--length", length]

    def test_char_gpt(self):
        self.compare("char_gpt", *self.char_gpt_options("8"), "--steps", "3")

    def test_char_gpt_in_lower_precisions(self):
        options = [*self.char_gpt_options("1"), "--steps", "1"]
        expected = self.printed(run("char_gpt", *options))
        for precision in ("tf32", "bfloat16"):
            found = self.printed(emulated("char_gpt", *options, "--precision", precision))
            self.assert_alike(found, expected, tolerance=0.01)

    def test_a_run_goes_on_from_a_checkpoint_of_the_other_device(self):
        data, saved = self.folder / "clicks.csv", self.folder / "run"
        options = ["click_through", data, "--model", self.folder / "model", "--epochs"]
        whole = self.printed(run(*options, "3", "--simulate", "300"))
        self.printed(run(*options, "1", "--checkpoint", saved))
        self.printed(emulated(*options, "2", "--checkpoint", saved, "--resume"))
        last = self.printed(run(*options, "3", "--checkpoint", saved, "--resume"))
        self.assertNotIn("epoch 2", last)
        self.assert_alike(last[last.index("epoch 3") :], whole[whole.index("epoch 3") :])

    def test_resnet18(self):
        weights = self.folder / "weights"
        tensors = colour_resnet()
        tensors["fc.bias"] = ([1000], {20: 3, 30: 2, 40: 1})
        save_weights(weights, tensors)
        self.compare("resnet18", PICTURES / "quarters.png", "--weights", weights, "--size", "16")

    def test_finetune(self):
        weights = self.folder / "weights"
        save_weights(weights, colour_resnet())
        write_album(self.folder)
        options = ["--images", self.folder, "--weights", weights, "--output", self.folder / "tuned"]
        self.compare("finetune", *options, "--size", "16", "--epochs", "1")

    def test_gpt2(self):
        draw = random.Random(1)
        tensors = {
            name: (sizes, {i: draw.gauss(0, 0.5) for i in range(math.prod(sizes))})
            for name, (sizes, _) in counting_gpt2(self.folder).items()
        }
        save_weights(self.folder / "model.safetensors", tensors)
        self.compare("gpt2", "--model", self.folder, "--prompt", "ab abc", "--tokens", "10")


class WithoutGpu(unittest.TestCase):
    def test_every_example_names_the_cause(self):
        for name in examples_with_devices():
            with self.subTest(name):
                result = run(name, "--device", "cuda", CUDA_VISIBLE_DEVICES="")
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertRegex(result.stderr, "^error: cuda: .*(NVIDIA driver|finds no GPU)")


if __name__ == "__main__":
    unittest.main()
