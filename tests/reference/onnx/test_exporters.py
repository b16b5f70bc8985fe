"""Small models from both of PyTorch's exporters and from tf2onnx, beside ONNX Runtime.

TF2ONNX_PYTHON is a Python with TensorFlow and tf2onnx.
"""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import timm
import torch
from harness import BUILD, ROOT, Workshop, largest_difference, run_in_onnxruntime
from PIL import Image
from torch import nn
from torch.nn import functional

SHOP = Workshop(BUILD / "onnx" / "exporters")


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


class Series(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 4, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(8, 8, batch_first=True)
        self.norm = nn.LayerNorm(8)
        self.head = nn.Linear(8, 3)

    def forward(self, x):
        return self.head(functional.gelu(self.norm(self.gru(self.lstm(x)[0])[0])))[:, -1]


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, activation="gelu")
        self.encoder = nn.TransformerEncoder(layer, 3)
        self.norm = nn.RMSNorm(8)
        for weight in self.parameters():
            nn.init.normal_(weight, std=0.3)

    def forward(self, x):
        return self.norm(self.encoder(x))


class Attentions(nn.Module):
    """PyTorch's own layer, and two ways in which people write one with a joined projection."""

    def __init__(self):
        super().__init__()
        self.own = nn.MultiheadAttention(8, 2, bias=False)
        self.qkv = nn.ModuleList(nn.Linear(8, 24) for _ in range(3))
        self.out = nn.ModuleList(nn.Linear(8, 8) for _ in range(3))

    def forward(self, x):
        x = self.own(x, x, x)[0]
        batch, steps, _ = x.shape
        q, k, v = self.qkv[0](x).reshape(batch, steps, 3, 2, 4).permute(2, 0, 3, 1, 4).unbind(0)
        mixed = (q @ k.transpose(2, 3) / 2).softmax(3) @ v
        x = self.out[0](mixed.transpose(1, 2).reshape(x.shape))
        parts = (own.view(batch, steps, 2, 4).transpose(1, 2) for own in self.qkv[1](x).split(8, 2))
        mixed = functional.scaled_dot_product_attention(*parts, is_causal=True)
        x = self.out[1](mixed.transpose(1, 2).reshape(x.shape))
        # Here the heads are interleaved, which is not how tfdsl's layer has them.
        parts = self.qkv[2](x).reshape(batch, steps, 3, 4, 2).permute(2, 0, 4, 1, 3).unbind(0)
        mixed = functional.scaled_dot_product_attention(*parts)
        return self.out[2](mixed.transpose(1, 2).reshape(x.shape))


class Unet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Conv2d(3, 8, 3, 2, 1)
        self.norm = nn.GroupNorm(2, 8)
        self.gate = nn.Conv2d(8, 8, 1)
        self.up = nn.ConvTranspose2d(8, 4, 2, 2)
        self.out = nn.Conv2d(7, 4, 3, padding=1, padding_mode="reflect")
        self.instance = nn.InstanceNorm2d(4, affine=True)
        for weight in self.parameters():
            nn.init.normal_(weight, std=0.3)

    def forward(self, x):
        low = functional.silu(self.norm(self.down(x)))
        low = low * torch.sigmoid(self.gate(functional.adaptive_avg_pool2d(low, 1)))
        high = functional.interpolate(self.up(low), size=x.shape[2:], mode="bilinear")
        y = self.instance(self.out(torch.cat([x, high], 1)))
        return functional.interpolate(y, scale_factor=2.0)


def classifier():
    convolutions = [nn.Conv2d(1, 4, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 6, 3), nn.ReLU()]
    return nn.Sequential(*convolutions, nn.Flatten(), nn.Dropout(), nn.Linear(54, 10))


class Exporters(unittest.TestCase):
    def check(self, name, *shapes):
        path = SHOP.folder / f"{name}.onnx"
        header = SHOP.add(name, path)
        SHOP.build([name])
        for shape in shapes:
            inputs = {"x": normal(*shape)}
            gap = largest_difference(SHOP.run(name, inputs), run_in_onnxruntime(path, inputs))
            self.assertLess(gap, 1e-4, name)
        return header

    def headers(self, model, open_axes, example, *shapes, opsets=(11, 17, None)):
        """The older exporter at these opsets, and for `None` the newer one."""
        for opset in opsets:
            name = f"{type(model).__name__.lower()}_{opset or 'dynamo'}"
            older = {"dynamic_axes": {"x": open_axes}, "opset_version": opset, "dynamo": False}
            path = SHOP.folder / f"{name}.onnx"
            options = older if opset else {"dynamic_shapes": [open_axes]}
            torch.onnx.export(
                model.eval(), (torch.randn(example),), path, input_names=["x"], **options
            )
            yield self.check(name, *shapes)

    def test_recurrent_layers(self):
        axes = {0: "batch", 1: "steps"}
        for header in self.headers(Series(), axes, (2, 5, 4), (3, 7, 4), opsets=(11, 17)):
            for layer in ("nn::Lstm", "nn::Gru", "nn::LayerNorm", "gelu("):
                self.assertIn(layer, header)
        [header] = self.headers(Series(), {0: "batch"}, (2, 5, 4), (3, 5, 4), opsets=[None])
        self.assertIn("nn::Lstm", header)

    def test_pytorchs_own_transformer(self):
        axes = {0: "batch", 1: "steps"}
        for header in self.headers(Encoder(), axes, (2, 5, 8), (3, 7, 8), opsets=[None]):
            for part in ("nn::MultiHeadAttention", "nn::RmsNorm", "const auto& block : layers"):
                self.assertIn(part, header)

    def test_self_attention_is_one_layer_however_it_is_written(self):
        axes = {0: "batch", 1: "steps"}
        for header in self.headers(Attentions(), axes, (2, 5, 8), (3, 7, 8), opsets=[None]):
            layers = re.findall(r"nn::MultiHeadAttention<float, 8, 2, (.*)Device>", header)
            self.assertCountEqual(layers, ["nn::NoBias, ", "", "nn::Causal, "])
        [header] = self.headers(Attentions(), {}, (2, 5, 8), (2, 5, 8), opsets=[17])
        self.assertEqual(header.count("nn::MultiHeadAttention"), 3)

    def test_images_stay_channels_last(self):
        axes = {0: "batch", 2: "height", 3: "width"}
        for header in self.headers(Unet(), axes, (2, 3, 8, 10), (1, 3, 13, 6), (3, 3, 4, 4)):
            self.assertEqual(header.count("transpose<"), 2, header)
            self.assertEqual(header.count("nn::GroupNorm"), 2)
        for header in self.headers(classifier(), {0: "batch"}, (2, 1, 12, 12), (5, 1, 12, 12)):
            self.assertNotIn("transpose", header)

    def test_keras(self):
        script = Path(__file__).with_name("keras_models.py")
        command = [os.environ["TF2ONNX_PYTHON"], "-B", script, SHOP.folder]
        subprocess.run(command, check=True, capture_output=True)
        self.assertNotIn("transpose", self.check("keras_images", (1, 9, 12, 3), (3, 16, 7, 3)))
        self.assertIn("nn::LayerNorm", self.check("keras_series", (1, 4, 8), (3, 9, 8)))

    def test_the_five_commands_of_the_manual(self):
        """But for the first, which installs what this Python has."""
        lines = re.search(r"(?s)```sh\n(pip .*?)```", (ROOT / "docs" / "onnx.md").read_text())[1]
        self.assertIn(lines, (ROOT / "README.md").read_text())
        _, *commands = lines.splitlines()
        self.assertEqual(len(commands), 4)
        picture = SHOP.folder / "picture.png"
        squares = (np.indices((224, 224)) // 16).sum(0) % 2 * 255
        Image.fromarray(squares.astype(np.uint8)).convert("RGB").save(picture)
        for command in commands:
            words = [sys.executable if own == "python" else own for own in command.split()]
            words = [picture if own == "picture.jpg" else own for own in words]
            printed = subprocess.check_output(words, cwd=ROOT, text=True)
        model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
        mean, spread = (torch.tensor(model.pretrained_cfg[own]) for own in ("mean", "std"))
        images = (torch.tensor(squares / 255.0).float()[None, :, :, None] - mean) / spread
        best = model(images.permute(0, 3, 1, 2)).topk(3).indices[0].tolist()
        self.assertIn(f"classes {best}", printed)

    def test_onnx_run_gives_the_results_under_their_names(self):
        path, given, found = (SHOP.folder / name for name in ("a model.onnx", "in.npz", "out.npz"))
        options = {"input_names": ["x:0"], "dynamic_shapes": [{0: "batch"}]}
        torch.onnx.export(classifier().eval(), (torch.randn(2, 1, 12, 12),), path, **options)
        inputs = {"x:0": normal(3, 1, 12, 12)}
        np.savez(given, **inputs)
        subprocess.run([ROOT / "scripts" / "onnx-run", path, given, found], check=True)
        self.assertLess(largest_difference(np.load(found), run_in_onnxruntime(path, inputs)), 1e-5)


if __name__ == "__main__":
    unittest.main()
