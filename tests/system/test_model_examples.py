"""Runs the examples of larger models. Weights made here stand in for the published ones."""

import json
import math
import re
import shutil
import struct
import tempfile
import unittest
from pathlib import Path

from test_examples import idx, run

PICTURES = Path(__file__).parents[1] / "unit" / "io" / "files"


def save_weights(path, tensors):
    """Each is its sizes, and those of its elements that are not 0, by their positions."""
    header, content = {}, bytearray()
    for name, (sizes, elements) in tensors.items():
        start = len(content)
        content += bytes(4 * math.prod(sizes) if sizes else 8)
        dtype = "F32" if sizes else "I64"
        header[name] = {"dtype": dtype, "shape": sizes, "data_offsets": [start, len(content)]}
        for position, value in elements.items():
            struct.pack_into("<f", content, start + 4 * position, value)
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + content)


def colour_resnet():
    """Its first three features follow red, green and blue. Class 7 is blue, and class 3 red."""
    tensors = {"fc.weight": ([1000, 512], {7 * 512 + 2: 9, 3 * 512: 1}), "fc.bias": ([1000], {})}

    def add(conv, norm, inputs, outputs, size, passes):
        middles = {(c * inputs + c) * size**2 + size**2 // 2: 1 for c in range(3) if passes}
        tensors[f"{conv}.weight"] = ([outputs, inputs, size, size], middles)
        for field in ("weight", "bias", "running_mean", "running_var"):
            ones = dict.fromkeys(range(3), 1) if field in ("weight", "running_var") else {}
            tensors[f"{norm}.{field}"] = ([outputs], ones)
        tensors[f"{norm}.num_batches_tracked"] = ([], {})

    add("conv1", "bn1", 3, 64, 7, True)
    inputs = 64
    for number in range(8):
        block, outputs = f"layer{number // 2 + 1}.{number % 2}", 64 << number // 2
        add(f"{block}.conv1", f"{block}.bn1", inputs, outputs, 3, False)
        add(f"{block}.conv2", f"{block}.bn2", outputs, outputs, 3, False)
        if inputs != outputs:
            add(f"{block}.downsample.0", f"{block}.downsample.1", inputs, outputs, 1, True)
        inputs = outputs
    return tensors


def counting_gpt2(folder):
    """Writes all its files but the weights, which it gives."""
    pieces = ["a", "b", "Ġ", "ab", "Ġab", "Ã©", "<|endoftext|>", "c"]
    (folder / "vocab.json").write_text(json.dumps({p: i for i, p in enumerate(pieces)}))
    (folder / "merges.txt").write_text("#version: 0.2\na b\nĠ ab\n", encoding="utf-8")
    config = {"vocab_size": 8, "n_positions": 8, "n_embd": 8, "n_head": 2, "n_layer": 1}
    (folder / "config.json").write_text(json.dumps(config))
    # The blocks add nothing, and the token after position i is i + 1.
    tensors = {
        "wte.weight": ([8, 8], {9 * i: 1 for i in range(8)}),
        "wpe.weight": ([8, 8], {9 * i + 1: 50 for i in range(7)}),
        "ln_f.weight": ([8], dict.fromkeys(range(8), 1)),
        "ln_f.bias": ([8], {}),
    }
    layers = {"ln_1": [8], "ln_2": [8], "attn.c_attn": [8, 24], "attn.c_proj": [8, 8]}
    for name, sizes in (layers | {"mlp.c_fc": [8, 32], "mlp.c_proj": [32, 8]}).items():
        tensors |= {f"h.0.{name}.weight": (sizes, {}), f"h.0.{name}.bias": (sizes[-1:], {})}
    return {f"transformer.{name}": tensor for name, tensor in tensors.items()}


def write_album(folder):
    for kind, name in [("colours", "quarters.jpg"), ("greys", "deep.png")]:
        (folder / kind).mkdir()
        (folder / kind / "._0.jpg").write_text("left by an archiver")
        for i in range(3):
            shutil.copy(PICTURES / name, folder / kind / f"{i}{name.upper()}")


def write_two_images(folder):
    for part in ("train", "t10k"):
        images = idx([2, 28, 28], [0, 255] * 392 + [255] * 784)
        (folder / f"{part}-images-idx3-ubyte").write_bytes(images)
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(idx([2], [0, 9]))


class InFolder(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="models ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def last_number(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        return float(re.search(r": (?:up for )?(\S+)", result.stdout.splitlines()[-1])[1])


class WithoutFiles(InFolder):
    def test_pinn_finds_the_exact_solution(self):
        self.assertLess(self.last_number(run("pinn")), 2e-3)

    def test_cartpole_stays_up(self):
        self.assertGreater(self.last_number(run("cartpole")), 450)


class Training(InFolder):
    def test_fashion_cnn_learns_two_images(self):
        write_two_images(self.folder)
        result = run("fashion_cnn", "--data", self.folder, "--epochs", "20")
        self.assertEqual(self.last_number(result), 1)
        self.assertIn("421,642 trainable", result.stdout)

    def test_char_gpt_learns_a_line_however_it_was_saved(self):
        line, path = "to bé or not to bé\n", self.folder / "text"
        options = [path, "--width", "32", "--layers", "1", "--length", "200", "--steps"]
        path.write_text(line * 50, encoding="utf-8")
        result = run("char_gpt", *options, "600")
        # Knowing only the character before would leave 0.74.
        self.assertLess(self.last_number(result), 0.1)
        self.assertIn(line, result.stdout)
        brief = run("char_gpt", *options, "5")
        self.assertIn("950 characters of 8 kinds", brief.stdout)
        path.write_text(line * 50, encoding="utf-16", newline="\r\n")
        self.assertEqual(run("char_gpt", *options, "5").stdout, brief.stdout)
        path.write_text(line, encoding="utf-8")
        self.assertIn("has 19 characters, but needs 650", run("char_gpt", path).stderr)

    def test_char_gpt_replaces_and_resumes_only_its_own_run(self):
        path, notes = self.folder / "text", self.folder / "notes"
        options = [path, "--width", "4", "--layers", "1", "--length", "2", "--steps", "1"]

        def trained(checkpoint, *more):
            return run("char_gpt", *options, "--checkpoint", self.folder / checkpoint, *more)

        path.write_text("abc" * 300)
        notes.write_text("a week of work")
        self.assertIn("will not be replaced", trained("notes").stderr)
        self.assertEqual(notes.read_text(), "a week of work")
        self.assertIn("no file can be made", trained("none/run").stderr)
        self.assertEqual(trained("run").returncode, 0)
        self.assertEqual(trained("run", "--resume").returncode, 0)
        path.write_text("cba" * 300)
        self.assertIn("other characters", trained("run", "--resume").stderr)


class ResNet(InFolder):
    def setUp(self):
        super().setUp()
        self.weights = self.folder / "weights"
        save_weights(self.weights, colour_resnet())

    def test_resnet18_names_the_classes(self):
        labels = self.folder / "labels"
        labels.write_text("".join(f"kind {i}\r\n" for i in range(1000)))
        options = ["--weights", self.weights, "--labels", labels]
        for name in ("quarters.png", "quarters_turned.jpg"):
            lines = run("resnet18", PICTURES / name, *options).stdout.splitlines()
            self.assertEqual([line.split("  ")[-1] for line in lines[:2]], ["kind 7", "kind 3"])
        self.assertIn("not a JPEG or PNG", run("resnet18", labels, *options).stderr)

    def test_finetune_keeps_the_best_weights(self):
        write_album(self.folder)
        (self.folder / "greys" / "x.webp").write_text("")
        output = self.folder / "tuned"
        options = ["--images", self.folder, "--weights", self.weights, "--output", output]
        text = run("finetune", *options, "--size", "32", "--epochs", "4").stdout
        self.assertIn("2 classes; 4 pictures to train on, 2 held out", text)
        self.assertIn("passing over 1 that are not JPEG or PNG", text)
        losses = [float(loss) for loss in re.findall(r"held out: loss ([\d.]+)", text)]
        self.assertLess(losses[-1], losses[0])
        self.assertEqual(float(text.split()[-1]), min(losses))
        self.assertIn(b'"classes":"colours/greys"', output.read_bytes()[:20000])


class Gpt2(InFolder):
    def test_it_goes_on_from_the_tokens_of_its_prompt(self):
        named = counting_gpt2(self.folder)
        save_weights(self.folder / "model.safetensors", named)

        def written(prompt):
            return run("gpt2", "--model", self.folder, "--prompt", prompt, "--temperature", "0")

        self.assertEqual(written("ab abc").stdout, "ab abcab abé\n")
        self.assertIn("the prompt has 9 tokens, but the model reads 8", written("c" * 9).stderr)
        save_weights(self.folder / "model.safetensors", named | {"h.1.ln_1.bias": ([8], {})})
        self.assertIn("config.json has no place for it", written("a").stderr)
        (self.folder / "config.json").write_text("{")
        self.assertIn("config.json: ", written("a").stderr)
        (self.folder / "merges.txt").write_text("")
        self.assertIn("merges.txt has 0 merges", written("a").stderr)

    def test_it_takes_tokenizer_json_before_the_older_files(self):
        save_weights(self.folder / "model.safetensors", counting_gpt2(self.folder))
        vocabulary = json.loads((self.folder / "vocab.json").read_text())
        steps = {"type": "ByteLevel", "add_prefix_space": False}
        model = {"type": "BPE", "vocab": vocabulary, "merges": []}
        content = {"pre_tokenizer": steps, "decoder": steps, "model": model}
        (self.folder / "tokenizer.json").write_text(json.dumps(content))
        result = run("gpt2", "--model", self.folder, "--prompt", "ab ab", "--temperature", "0")
        self.assertEqual(result.stdout, "ab abé\n")


if __name__ == "__main__":
    unittest.main()
