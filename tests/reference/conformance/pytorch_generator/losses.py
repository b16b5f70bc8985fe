"""The losses of <tfdsl/layers.hpp>. Most cases hold the terms, their sum and their mean."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .suite import Suite, numbers, whole


def every_way(loss: Callable[..., Tensor], **settings: Any) -> Callable[..., list[Tensor]]:
    return lambda *x: [loss(*x, reduction=way, **settings) for way in ("none", "sum", "mean")]


def with_logits(x: Tensor, y: Tensor, weight: Tensor, positive: Tensor, reduction: str) -> Any:
    return functional.binary_cross_entropy_with_logits(
        x, y, weight, reduction=reduction, pos_weight=positive
    )


def kl_divergence(x: Tensor, y: Tensor) -> list[Tensor]:
    terms = functional.kl_div(x, y, reduction="none").sum(1)
    return [terms, terms.sum(), functional.kl_div(x, y, reduction="batchmean")]


def ctc(logits: Tensor, *rest: Tensor, **settings: Any) -> Any:
    """PyTorch's gradient is right only through the softmax."""
    return functional.ctc_loss(logits.log_softmax(2).transpose(0, 1), *rest, **settings)


def add_ctc(suite: Suite) -> None:
    labels = whole([1, 2, 2], [3, 1, 3], [2, 0, 0], [1, 1, 0], [0, 0, 0])
    steps, counts = whole(6, 3, 5, 3, 4), whole(3, 3, 1, 2, 0)
    too_few = whole(3, 3, 5, 2, 4)
    for dtype in (torch.float32, torch.float64):
        x = suite.draw(5, 6, 4, dtype=dtype)
        suite.add("ctc_loss", every_way(ctc), x, labels, steps, counts, blank=0)
    suite.add("ctc_loss", every_way(ctc), x, labels, too_few, counts, gradients=False, blank=0)
    forgiving = every_way(ctc, blank=3, zero_infinity=True)
    suite.add("ctc_loss", forgiving, x, (labels - 1) % 4, too_few, counts, blank=3)
    for reason, inputs in {
        "a length beyond the sequence": (labels, steps + 1, counts),
        "more labels than there are": (labels, steps, counts + 1),
        "a label that is no class": (labels + 1, steps, counts),
        "a label that is the blank": (labels - 1, steps, counts),
    }.items():
        suite.refuse("ctc_loss", reason, x, *inputs, blank=0)


def add_cases(suite: Suite) -> None:
    draw = partial(suite.draw, 3, 4)
    share = partial(draw, low=0.01, high=0.99)
    suite.add("l1_loss", every_way(functional.l1_loss), draw(), draw())
    suite.refuse("l1_loss", "sizes differ", draw(), suite.draw(3, 1))
    suite.add("huber_loss", every_way(functional.huber_loss, delta=1.5), draw(), draw())
    gaussian = every_way(functional.gaussian_nll_loss, eps=0.2)
    suite.add("gaussian_nll_loss", gaussian, draw(), draw(), share())
    binary = every_way(functional.binary_cross_entropy)
    suite.add("binary_cross_entropy", binary, share(), share(), suite.draw(4), gradients=[0, 1])
    sure = numbers([0, 0, 1, 1]), numbers([0, 1, 0, 1]), numbers(1, 1, 1, 1)
    suite.add("binary_cross_entropy", binary, *sure, gradients=False)
    for scale in (2, 400):
        inputs = draw() * scale, share(), share(), suite.draw(4, low=0.5, high=5)
        suite.add(
            "binary_cross_entropy_with_logits", every_way(with_logits), *inputs, gradients=[0, 1]
        )
    suite.add("kl_divergence", kl_divergence, draw().log_softmax(1), draw().softmax(1))
    suite.add(
        "kl_divergence",
        kl_divergence,
        numbers([-1, -2], [0, -inf]),
        numbers([0, 1], [0.5, 0.5]),
        gradients=[0],
    )
    suite.add("cosine_similarity", functional.cosine_similarity, draw(), draw())
    suite.add("cosine_similarity", functional.cosine_similarity, draw() * 0, draw(), gradients=[1])
    embedding = every_way(functional.cosine_embedding_loss, margin=-0.3)
    pairs = suite.draw(6, 4) * 100, suite.draw(6, 4) * 100
    suite.add(
        "cosine_embedding_loss", embedding, *pairs, numbers(1, -1, -1, 1, -1, -1), gradients=[0, 1]
    )
    add_ctc(suite)
