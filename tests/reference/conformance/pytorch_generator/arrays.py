"""What <tfdsl/array.hpp> adds."""

from functools import partial
from math import inf, nan

import torch
from torch import Tensor
from torch.nn import functional

from .suite import Suite, numbers, whole


def add_elementwise(suite: Suite) -> None:
    for dtype in (torch.float32, torch.float64):
        draw = partial(suite.draw, 19, dtype=dtype)
        edges = numbers(0, -0.0, 1, -1, 0.5, 8, 1000, -1000, 1e-30, inf, -inf, nan, dtype=dtype)
        for op, function, low, high in [
            ("log2", torch.log2, 0.1, 9),
            ("log10", torch.log10, 0.1, 9),
            ("erfinv", torch.erfinv, -0.99, 0.99),
            ("trunc", torch.trunc, -4, 4),
            ("hard_sigmoid", lambda x: functional.relu6(x + 3) / 6, -4, 4),
            ("hard_swish", functional.hardswish, -4, 4),
            ("mish", functional.mish, -6, 6),
        ]:
            suite.add(op, function, draw(low=low, high=high))
            suite.add(op, function, edges[edges != -inf], gradients=False)
        suite.add("sign_bit", torch.signbit, edges[:-1])
        pairs = torch.cartesian_prod(edges[[0, 3, 6, 8, 9, 10, 11]], edges[[0, 3, 6, 8, 9, 10]]).T
        for op in ("hypot", "logaddexp", "copysign"):
            suite.add(op, getattr(torch, op), draw(), draw())
            suite.add(op, getattr(torch, op), *pairs, gradients=False)
        suite.add("pow", torch.pow, draw(low=0.1, high=3), draw())
    suite.add("hypot", torch.hypot, numbers(3e200, 3e-200), numbers(4e200, 4e-200))
    suite.add("prelu", functional.prelu, suite.draw(4, 3), suite.draw(3))

    a, b = torch.randint(-1000, 1000, (2, 11), dtype=torch.int32)
    suite.add("bits", lambda a, b: (a & b, a | b, a ^ b, ~a), a, b)
    suite.add("bits", lambda a, b: (a & b, a | b, a ^ b, ~a), a > 0, b > 0)
    suite.add("shifts", lambda a, b: (a << b, a >> b), a, torch.arange(-4, 40, 4).int())


def sorted_unique(x: Tensor) -> tuple[Tensor, ...]:
    values, inverse, counts = x.detach().unique(return_inverse=True, return_counts=True)
    firsts = (x.flatten() == values[:, None]).int().argmax(1)
    return x.flatten()[firsts], firsts, counts, inverse


def add_indexing(suite: Suite) -> None:
    x = suite.draw(4, 3, 5)
    for index in (0, 2, -1, -4):
        suite.add("subscript", lambda x, i: x[i], x, torch.tensor(index))
    for index in (4, -5):
        suite.refuse("subscript", "outside the axis", x, torch.tensor(index))
    suite.add(
        "take_along_axis", partial(torch.take_along_dim, dim=2), x, torch.randint(5, (1, 3, 2))
    )

    at = whole([3, 0], [1, 2], [3, 0])
    suite.add("gather_nd", lambda x, at: x[*at.T], x, at)
    suite.refuse("gather_nd", "outside the axis", x, whole([0, 3]))
    suite.add("scatter_nd", lambda x, at, y: x.index_put((*at.T,), y), x, at[:2], suite.draw(2, 5))
    suite.add(
        "scatter_nd_add", lambda x, at, y: x.index_put((*at.T,), y, True), x, at, suite.draw(3, 5)
    )
    for sparse in (x.relu(), x * 0):
        suite.add("nonzero", lambda x: (x.nonzero(), x.count_nonzero(1)), sparse)
    suite.add("unique", sorted_unique, suite.draw(4, 5).round())
    suite.add("isin", torch.isin, torch.randint(9, (3, 4)), whole(7, 2, 2, 8, 0))
    for side in ("left", "right"):
        search = partial(torch.searchsorted, side=side)
        for rows, values in [((7,), (2, 6)), ((3, 8), (3, 6)), ((0,), (1, 2))]:
            table = suite.draw(*rows).round().sort().values
            suite.add("searchsorted", search, table, suite.draw(*values, high=3).round(), side=side)


def add_rearrangements(suite: Suite) -> None:
    x = suite.draw(2, 5, 3)
    for shift in (2, -1, 0, 13):
        suite.add("roll", lambda x, by: x.roll(int(by), 1), x, torch.tensor(shift))
    for counts in (torch.tensor(2), torch.tensor(0), whole(1, 0, 3, 2, 0)):
        suite.add("repeat", partial(torch.repeat_interleave, dim=1), x, counts)
    suite.refuse("repeat", "a negative count", x, whole(1, 0, -3, 2, 0))
    suite.add("move_axis", lambda x: x.movedim(0, -1), x)
    suite.add("meshgrid", partial(torch.meshgrid, indexing="ij"), suite.draw(3), suite.draw(4))
    suite.add("broadcast_arrays", torch.broadcast_tensors, x, suite.draw(5, 3))
    for mode, theirs in [("reflect", "reflect"), ("edge", "replicate"), ("wrap", "circular")]:
        pad = partial(functional.pad, pad=(2, 1), mode=theirs)
        suite.add("pad", pad, x, mode=mode)
    suite.add("pad", lambda x: torch.cat([x[..., [1, 0]], x, x[..., -1:]], 2), x, mode="symmetric")
    suite.add(
        "linspace", lambda n: torch.linspace(-1, 2, int(n), dtype=torch.float64), torch.tensor(7)
    )
    suite.add("eye", lambda n: torch.eye(*n.tolist(), dtype=torch.float64), whole(2, 4))


def add_series(suite: Suite) -> None:
    for length in (1, 2, 7, 12):
        x = suite.draw(2, length, 3)
        suite.add("diff", lambda x: (x.diff(dim=1), x.diff(2, dim=2)), x)
        for scale in (1, 400):
            suite.add("logcumsumexp", lambda x: x.logcumsumexp(1), x * scale, reverse=False)
        suite.add("logcumsumexp", lambda x: x.flip(1).logcumsumexp(1).flip(1), x, reverse=True)
        suite.add(
            "quantile", partial(torch.quantile, dim=1), x, numbers(0, 0.3, 0.75, 1), gradients=[0]
        )
        suite.add("median", lambda x: x.quantile(0.5), x)
        suite.add("standard_deviation", lambda x: x.std((1, 2), correction=0), x)
    suite.add("median", lambda x: x.quantile(0.5), numbers([[1, nan, 3]]), gradients=False)
    suite.refuse("quantile", "a share above 1", x, numbers(1.5))


def add_cases(suite: Suite) -> None:
    add_elementwise(suite)
    add_indexing(suite)
    add_rearrangements(suite)
    add_series(suite)
