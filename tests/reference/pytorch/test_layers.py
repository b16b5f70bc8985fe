"""Each layer, given PyTorch's weights, against its outputs and gradients in double precision."""

import numpy as np
import torch
from beside import Beside
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional

OUR_NAMES = {
    "self_attn": "attention",
    "in_proj_": "input.",
    "out_proj": "output",
    "linear1": "up",
    "linear2": "down",
}


def ours(name, layer):
    if isinstance(layer, nn.RNNBase) and layer.num_layers == 1:
        return name.removesuffix("_l0")
    for theirs, own in OUR_NAMES.items():
        name = name.replace(theirs, own)
    return name


def channels_last(layer, x):
    return layer(x.movedim(-1, 1)).movedim(1, -1)


def later(steps):
    return torch.ones(steps, steps, dtype=torch.bool).triu(1)


class Layers(Beside):
    def assert_close(self, name, got, want):
        want = want.detach().numpy()
        self.assertEqual(tuple(got.shape), want.shape, name)
        self.assertLessEqual(np.abs(np.asarray(got) - want).max(), 1e-5 * np.abs(want).max(), name)

    def check(self, name, layer, sizes, f=lambda layer, x: layer(x), **more):
        with self.subTest(name):
            with torch.no_grad():
                for tensor in layer.state_dict().values():
                    if tensor.ndim == 1:
                        tensor.uniform_(0.2, 1)
            weights = {
                ours(key, layer): tensor.clone() for key, tensor in layer.state_dict().items()
            }
            save_file(weights, self.folder / "weights.safetensors")
            x = torch.randn(sizes).double().requires_grad_()
            y = f(layer.double(), x)
            upstream = torch.randn(y.shape)
            y.backward(upstream.double())

            got = self.run_case(name, x=x.detach().float(), upstream=upstream, **more)
            self.assert_close("output", got["y"], y)
            self.assert_close("input's gradient", got["x"], x.grad)
            gradients = load_file(self.folder / "gradients.safetensors")
            for key, tensor in layer.named_parameters():
                self.assert_close(key, gradients[ours(key, layer)].numpy(), tensor.grad)
            after = load_file(self.folder / "after.safetensors")
            for key, tensor in layer.named_buffers():
                self.assert_close(key, after[key].numpy(), tensor)

    def test_dense_and_sequential(self):
        self.check("dense", nn.Linear(33, 19), (4, 5, 33))
        chain = [nn.Linear(9, 17), nn.BatchNorm1d(17), nn.SiLU(), nn.Dropout(), nn.Linear(17, 3)]
        self.check("sequential", nn.Sequential(*chain).eval(), (6, 9))
        flat = nn.Sequential(nn.Conv2d(2, 3, 3), nn.Flatten(), nn.Linear(18, 4))
        self.check("flatten", flat, (2, 4, 5, 2), lambda layer, x: layer(x.movedim(-1, 1)))

    def test_convolutions(self):
        for name, layer, sizes in [
            ("conv1d", nn.Conv1d(5, 7, 4, 3, 2, 2), (3, 20, 5)),
            ("conv2d", nn.Conv2d(19, 37, 3, padding="same"), (9, 13, 11, 19)),
            (
                "conv2d_strided",
                nn.Conv2d(3, 20, (7, 2), (2, 3), (3, 0), bias=False),
                (2, 16, 15, 3),
            ),
            ("conv2d_groups", nn.Conv2d(6, 9, 3, 2, dilation=2, groups=3), (2, 12, 9, 6)),
            ("conv2d_depthwise", nn.Conv2d(10, 20, 3, padding=1, groups=10), (2, 6, 7, 10)),
            ("conv_transpose1d", nn.ConvTranspose1d(4, 6, 3, 2, groups=2, dilation=2), (3, 8, 4)),
            ("conv_transpose2d", nn.ConvTranspose2d(9, 5, 4, 2, 1), (2, 5, 6, 9)),
        ]:
            self.check(name, layer, sizes, channels_last)

    def test_pooling_and_resizing(self):
        sizes = (2, 23, 12, 11)
        self.check("max_pool", nn.MaxPool2d(3, 2, 1), sizes, channels_last)
        self.check("avg_pool", nn.AvgPool2d(3, 2, 1, count_include_pad=False), sizes, channels_last)
        self.check("global_avg_pool", nn.Identity(), sizes, lambda _, x: x.mean((1, 2)))
        for name, mode in [("resize_linear", "bilinear"), ("resize_cubic", "bicubic")]:

            def resized(x, mode=mode):
                return functional.interpolate(x, (7, 30), mode=mode, antialias=True)

            self.check(name, nn.Identity(), sizes, lambda _, x, f=resized: channels_last(f, x))

    def test_a_tied_embedding(self):
        ids = torch.randint(13, (4, 9))
        tied = lambda table, x: (table(ids) + x) @ table.weight.T  # noqa: E731
        self.check("embedding", nn.Embedding(13, 6), (4, 9, 6), tied, ids=ids)

    def test_norms(self):
        self.check("layer_norm", nn.LayerNorm(21), (5, 70, 21))
        self.check("rms_norm", nn.RMSNorm(21), (5, 70, 21))
        sizes = (3, 5, 4, 12)
        self.check("group_norm", nn.GroupNorm(3, 12), sizes, channels_last)
        self.check("batch_norm_training", nn.BatchNorm2d(12), sizes, channels_last)
        self.check("batch_norm_evaluation", nn.BatchNorm2d(12).eval(), sizes, channels_last)

    def test_lstm_and_gru(self):
        for name, kind in [("lstm", nn.LSTM), ("gru", nn.GRU)]:
            whole, stepped = (kind(11, 21, batch_first=True) for _ in range(2))
            self.check(name, whole, (53, 14, 11), lambda layer, x: layer(x)[0])
            self.check(f"{name}_steps", stepped, (1, 6, 11), lambda layer, x: layer(x)[0][:, -1])

    def test_stacks_load_as_they_are_saved(self):
        lstm = nn.LSTM(11, 21, 3, batch_first=True, bidirectional=True)
        for name, stack in [
            ("lstm_stack", lstm),
            ("gru_stack", nn.GRU(11, 21, 2, batch_first=True)),
        ]:
            self.check(name, stack, (5, 9, 11), lambda layer, x: layer(x)[0])

    def test_attention(self):
        steps = 203
        mask = torch.arange(steps) < torch.tensor([[steps], [150], [1]])
        for name, options in [
            ("attention", {}),
            ("attention_padded", {"key_padding_mask": ~mask}),
            ("attention_causal", {"key_padding_mask": ~mask, "attn_mask": later(steps)}),
            ("attention_cached", {"attn_mask": later(steps)}),
            ("attention_cross", {"key_padding_mask": ~mask}),
        ]:

            def attended(layer, x, options=options, name=name):
                parts = (x[:, :5], x.sin(), x.sin()) if name == "attention_cross" else (x, x, x)
                return layer(*parts, **options)[0]

            layer = nn.MultiheadAttention(36, 3, batch_first=True)
            self.check(name, layer, (3, steps, 36), attended, mask=mask)

    def test_transformer_blocks(self):
        first = nn.TransformerEncoderLayer(36, 3, 50, 0, "gelu", batch_first=True, norm_first=True)
        self.check("block", first, (2, 60, 36), lambda layer, x: layer(x, later(60)))
        last = nn.TransformerEncoderLayer(36, 3, 50, 0, batch_first=True, bias=False)
        self.check("block_post_norm", last, (2, 60, 36))

    def test_cross_entropy(self):
        ids = torch.randint(7, (4, 9)).masked_fill(torch.rand(4, 9) < 0.3, -100)
        weights = torch.rand(7)

        def losses(_, x):
            return torch.stack(
                [
                    functional.cross_entropy(x.mT, ids, weight, label_smoothing=smoothing)
                    for weight in (None, weights.double())
                    for smoothing in (0, 0.2)
                ]
            )

        self.check(
            "cross_entropy", nn.Identity(), (4, 9, 7), losses, ids=ids, class_weights=weights
        )
