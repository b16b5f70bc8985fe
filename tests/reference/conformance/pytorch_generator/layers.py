"""The ops on images and the layers of <tfdsl/layers.hpp>."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional
from torch.nn.utils import rnn

from .suite import Suite, whole


def channels_last(function: Callable[..., Tensor], **settings: Any) -> Callable[..., Tensor]:
    return lambda x, *rest: function(x.movedim(-1, 1), *rest, **settings).movedim(1, -1)


def instance_norm(x: Tensor, *affine: Tensor) -> Any:
    """PyTorch 2.10's own has a wrong gradient for one image whose channels lie last in memory."""
    return functional.group_norm(x.contiguous(), x.shape[1], *affine)


def add_images(suite: Suite) -> None:
    average = partial(functional.avg_pool2d, count_include_pad=False)
    ceiled = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
    for sizes in [(2, 6, 4, 1), (1, 5, 7, 2)]:
        x = suite.draw(*sizes)
        for op, function in {
            "resize_nearest": channels_last(functional.interpolate, size=(4, 9)),
            "resize_nearest_exact": channels_last(
                functional.interpolate, size=(3, 9), mode="nearest-exact"
            ),
            "upsample": channels_last(functional.interpolate, scale_factor=(2, 1)),
            "adaptive_avg_pool": channels_last(functional.adaptive_avg_pool2d, output_size=(3, 5)),
            "adaptive_max_pool": channels_last(functional.adaptive_max_pool2d, output_size=(3, 5)),
            "ceiled_max_pool": channels_last(functional.max_pool2d, **ceiled),
            "ceiled_avg_pool": channels_last(average, **ceiled),
            "dilated_max_pool": channels_last(
                functional.max_pool2d, kernel_size=2, stride=1, dilation=2, padding=1
            ),
            "instance_norm": channels_last(instance_norm),
        }.items():
            suite.add(op, function, x)
    suite.add("instance_norm", channels_last(instance_norm), x, suite.draw(2), suite.draw(2))
    suite.add("pixel_shuffle", channels_last(nn.PixelShuffle(2)), suite.draw(1, 2, 3, 8))
    suite.add("pixel_unshuffle", channels_last(nn.PixelUnshuffle(2)), suite.draw(1, 4, 6, 2))
    suite.refuse("pixel_shuffle", "channels that do not divide", suite.draw(1, 2, 3, 6))
    for mode in ("bilinear", "nearest"):
        for outside in ("zeros", "border", "reflection"):
            for corners in (False, True):
                settings = {"mode": mode, "padding_mode": outside, "align_corners": corners}
                sample = channels_last(functional.grid_sample, **settings)
                grid = suite.draw(2, 2, 4, 2) * suite.draw(2, 2, 4, 1)
                suite.add("grid_sample", sample, suite.draw(2, 3, 4, 2), grid, **settings)


def weights_of(module: Any, flat: Tensor, names: list[str]) -> dict[str, Tensor]:
    """From the order of tfdsl's `ravel`, in which a matrix is transposed."""
    shapes = [module.get_parameter(name).shape for name in names]
    parts = flat.split([shape.numel() for shape in shapes])
    return {
        name: part.view(shape[::-1]).t()
        for name, part, shape in zip(names, parts, shapes, strict=True)
    }


def add_recurrent(suite: Suite, kind: str, layers: int, both_ways: bool) -> None:
    module = getattr(nn, kind)(2, 3, layers, batch_first=True, bidirectional=both_ways).double()
    names = [name for name, _ in module.named_parameters()]

    def run(flat: Tensor, x: Tensor, state: Tensor, lengths: Tensor | None = None) -> list[Tensor]:
        given = x if lengths is None else rnn.pack_padded_sequence(x, lengths, True, False)
        first = (state, state * 2) if kind == "LSTM" else state
        y, last = functional_call(module, weights_of(module, flat, names), (given, first))
        if lengths is not None:
            y, _ = rnn.pad_packed_sequence(y, True, total_length=x.shape[1])
        return [y, *(last if kind == "LSTM" else [last])]

    inputs = (
        suite.draw(sum(each.numel() for each in module.parameters()), low=-1, high=1),
        suite.draw(3, 4, 2),
        suite.draw(layers * (1 + both_ways), 3, 3),
    )
    suite.add(kind, run, *inputs, layers=layers)
    suite.add(kind, run, *inputs, whole(2, 4, 1), layers=layers)
    suite.refuse(kind, "a length beyond the sequence", *inputs, whole(2, 5, 1), layers=layers)


def add_decoder(suite: Suite, norm_first: bool) -> None:
    module = nn.TransformerDecoderLayer(
        4, 2, 5, 0.0, "gelu", batch_first=True, norm_first=norm_first
    )
    parts = "norm1. self_attn.in_proj_ self_attn.out_proj. norm2. multihead_attn.in_proj_"
    parts += " multihead_attn.out_proj. norm3. linear1. linear2."
    names = [part + field for part in parts.split() for field in ("weight", "bias")]

    def run(flat: Tensor, x: Tensor, memory: Tensor, counts: Tensor) -> Any:
        masks = {"tgt_mask": torch.ones(3, 3).triu(1) > 0, "memory_key_padding_mask": ~counts}
        return functional_call(module, weights_of(module, flat, names), (x, memory), masks)

    flat = suite.draw(sum(each.numel() for each in module.parameters()), low=-1, high=1)
    counts = torch.arange(4) < whole([4], [2])
    suite.add(
        "decoder",
        run,
        flat,
        suite.draw(2, 3, 4),
        suite.draw(2, 4, 4),
        counts,
        norm_first=norm_first,
    )


def add_cases(suite: Suite) -> None:
    add_images(suite)
    for kind in ("LSTM", "GRU"):
        add_recurrent(suite, kind, 1, both_ways=False)
        add_recurrent(suite, kind, 2, both_ways=True)
    for norm_first in (True, False):
        add_decoder(suite, norm_first)
