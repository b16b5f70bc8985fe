"""Published models beside ONNX Runtime, at other sizes than they were exported at."""

import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
import published
import torch
from harness import BUILD, Workshop, compile_program, largest_difference, run_in_onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

SHOP = Workshop(BUILD / "onnx" / "published")
RANDOM = np.random.default_rng(0)
TEXTS = [
    "A tensor has its shape in its type.",
    "The ferry leaves at dawn, unless the fog has not lifted from the harbour by then.",
    "Yes.",
]


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def tokens(texts):
    tokenizer = Tokenizer.from_file(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    tokenizer.enable_padding()
    rows = tokenizer.encode_batch(texts)
    parts = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    return {name: np.array([getattr(row, part) for row in rows]) for name, part in parts.items()}


class Published(unittest.TestCase):
    def check(self, name, path, *inputs):
        header = SHOP.add(name, path)
        SHOP.build([name])
        for each in inputs:
            gap = largest_difference(SHOP.run(name, each), run_in_onnxruntime(path, each))
            print(f"{name}: {header.count(chr(10))} lines, within {gap:.1e}")
            self.assertLess(gap, 1e-3)
        return header

    def check_both(self, name, export, *inputs):
        return [self.check(f"{name}_{int(own)}", export(own), *inputs) for own in (False, True)]

    def test_minilm(self):
        header = self.check("minilm", published.minilm(), tokens(TEXTS), tokens(TEXTS[:1]))
        self.assertLessEqual(header.count("\n"), 150)
        self.assertIn("nn::MultiHeadAttention", header)
        self.assertIn("for (const auto& block : layer)", header)

    def test_minilm_in_int8_is_as_near_to_float32_as_in_onnxruntime(self):
        """Both round activations, each in its own way, so neither can match the other closely."""
        path = published.minilm("model_quantized.onnx")
        self.assertIn("Packed<Int8, nn::Dense", SHOP.add("minilm8", path))
        SHOP.build(["minilm8"])
        inputs = tokens(TEXTS)
        exact, theirs, ours = (
            outputs["last_hidden_state"][inputs["attention_mask"] == 1]
            for outputs in (
                run_in_onnxruntime(published.minilm(), inputs),
                run_in_onnxruntime(path, inputs),
                SHOP.run("minilm8", inputs),
            )
        )
        own, other, apart = (
            np.linalg.norm(a - b) / np.linalg.norm(exact)
            for a, b in ((ours, exact), (theirs, exact), (ours, theirs))
        )
        print(
            f"From float32: {own:.3f}, and ONNX Runtime {other:.3f}. Between the two: {apart:.3f}"
        )
        self.assertLess(own, other)
        self.assertLess(apart, other)

    def test_resnet50(self):
        inputs = {"x": normal(1, 3, 224, 224)}, {"x": normal(3, 3, 97, 150)}
        for header in self.check_both("resnet50", published.resnet50, *inputs):
            self.assertEqual(header.count("transpose"), 1)

    def test_vit(self):
        inputs = [{"pixel_values": normal(batch, 3, 224, 224)} for batch in (1, 3)]
        for header in self.check_both("vit", published.vit, *inputs):
            self.assertIn("nn::MultiHeadAttention", header)

    def test_whisper_encoder(self):
        inputs = {"input_features": normal(1, 80, 3000) / 2}
        self.check_both("whisper", published.whisper_encoder, inputs)

    def test_distilgpt2_with_its_cache(self):
        def step(steps, past):
            return {"input_ids": RANDOM.integers(50257, size=(3, steps)), "past": past}

        prompt = step(9, normal(6, 2, 3, 12, 0, 64))
        past = run_in_onnxruntime(published.distilgpt2(True), prompt)["present"]
        for header in self.check_both(
            "distilgpt2", published.distilgpt2, prompt, step(1, past), step(4, past)
        ):
            self.assertIn(".logits(", header)

    def test_piper_without_noise(self):
        def phrase(*lengths):
            return {
                "input": RANDOM.integers(3, 130, (len(lengths), max(lengths))),
                "input_lengths": np.array(lengths),
                "scales": np.array([0, 1, 0], np.float32),
            }

        self.check("piper", published.piper(), phrase(41), phrase(17, 12))

    def test_resnet_fine_tunes_as_in_pytorch(self):
        model = published.torch_resnet50()
        path = SHOP.folder / "trainable.onnx"
        # Without folding, the file keeps its batch norms.
        torch.onnx.export(
            model.eval(),
            (torch.randn(2, 3, 64, 64),),
            path,
            input_names=["x"],
            dynamic_axes={"x": {0: "batch", 2: "height", 3: "width"}},
            do_constant_folding=False,
            dynamo=False,
        )
        self.assertIn("nn::BatchNorm", SHOP.add("resnet", path))
        random = np.random.default_rng(0)
        images = random.standard_normal((8, 3, 96, 96), np.float32)
        labels = random.integers(1000, size=8)
        np.savez(SHOP.folder / "batch.npz", images=images, labels=labels)
        program = SHOP.folder / "finetune"
        source = Path(__file__).with_name("finetune.cpp.in")
        self.assertEqual(compile_program(source, program, f"-I{SHOP.folder}"), "")
        command = [program, SHOP.folder / "resnet.safetensors", SHOP.folder / "batch.npz"]
        ours = [
            float(own) for own in re.findall(r"\S+", subprocess.check_output(command, text=True))
        ]

        # In float64, since PyTorch's own losses in float32 stray from those by up to 0.2%.
        descent, theirs = torch.optim.SGD(model.double().train().parameters(), 1e-5), []
        for _ in range(5):
            descent.zero_grad()
            loss = torch.nn.functional.cross_entropy(
                model(torch.tensor(images).double()), torch.tensor(labels)
            )
            loss.backward()
            descent.step()
            theirs.append(loss.item())
        print(f"Losses: {ours}, and PyTorch's {theirs}")
        self.assertLess(theirs[-1], 0.95 * theirs[0])
        np.testing.assert_allclose(ours, theirs, rtol=1e-3)


if __name__ == "__main__":
    unittest.main()
