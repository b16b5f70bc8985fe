"""Matrix products."""

import itertools

from ..suite import Arrays, Suite
from ..tensors import C64, F32, F64, I32, INF, NAN, Shape, resized, tensor
from .common import add_summed


def products(s: Suite) -> None:
    def operands(
        names: str,
        dtype: str,
        mkn: Shape,
        flips: tuple[bool, bool],
        batches: tuple[Shape, Shape] = ((), ()),
    ) -> Arrays:
        return {
            name: s.values(batch + (shape[::-1] if flip else shape), dtype, -1, 1)
            for name, shape, flip, batch in zip(
                names, (mkn[:2], mkn[1:]), flips, batches, strict=False
            )
        }

    plain = (False, False)
    for dtype, flips in (
        *((F32, flips) for flips in itertools.product((False, True), repeat=2)),
        (F64, plain),
        (I32, plain),
        (C64, (True, False)),
    ):
        attrs = {"transpose_a": flips[0], "transpose_b": flips[1]}
        tiny, one, two, four = s.widths()
        sizes = [(tiny, one, 3), (2, four, tiny), (1, 3, two)]
        sizes += [(one, s.size(3, 5), two), (two, 3, 1)] if dtype == F32 else []
        sizes += [(s.size(13, 15), one, four)] if (dtype, flips) == (F32, plain) else []
        for mkn in sizes:
            add_summed(s, "ordinary", "MatMul", operands("ab", dtype, mkn, flips), attrs)
        for mkn in ((2, 0, 3), (0, 2, 3)):
            add_summed(s, "empty", "MatMul", operands("ab", dtype, mkn, flips), attrs)
        s.refuse(
            "inner sizes differ",
            "MatMul",
            {"a": s.values((2, 2), dtype), "b": s.values((3, 3), dtype)},
            attrs,
        )
    s.add(
        "zero_times_inf",
        "MatMul",
        {"a": tensor([[0, 1], [2, 3], [NAN, 0]]), "b": tensor([[INF, 1], [1, 0]])},
        {"transpose_a": False, "transpose_b": False},
    )

    for dtype, flips, batches in (
        (F32, plain, (((2,), (2,)), ((1,), (3,)), ((0,), (1,)))),
        (F32, (False, True), (((2, 1), (1, 2)), ((2, 2), (2, 2)))),
        (F32, (True, False), (((2, 1), (2,)), ((1, 2), (1,)))),
        (F32, plain, (((3,), ()), ((1,), ()))),
        (C64, (True, False), (((2,), (2,)), ((2,), (1,)))),
    ):
        for batch in batches:
            mkn = tuple(int(n) for n in s.rng.permutation([2, s.size(1, 4), s.size(7, 9)]))
            add_summed(
                s,
                "ordinary",
                "BatchMatMulV2",
                operands("xy", dtype, mkn, flips, batch),
                {"adj_x": flips[0], "adj_y": flips[1]},
            )
    s.refuse(
        "batch sizes do not broadcast",
        "BatchMatMulV2",
        operands("xy", F32, (2, 2, 2), plain, ((2,), (3,))),
        {"adj_x": False, "adj_y": False},
    )

    for equation in ("ij,jk->ki", "bij,bj->bi", "i,j->ij", "ij,ij->", "bqhd,bkhd->bhqk", "ijk->kj"):
        terms = equation.split("->")[0].split(",")
        letters = sorted(set("".join(terms)))
        for long in (s.size(1, 3), s.size(7, 9)):
            sizes = dict(
                zip(letters, s.shape(len(letters), 2, 2 if len(letters) > 3 else 4), strict=False)
            ) | {terms[0][-1]: long}
            inputs = {
                f"inputs_{i}": s.values([sizes[c] for c in term], F32, -1, 1)
                for i, term in enumerate(terms)
            }
            add_summed(s, "ordinary", "Einsum", inputs, {"equation": equation})
    s.refuse(
        "sizes of a label differ",
        "Einsum",
        {"inputs_0": s.values((2, 3)), "inputs_1": s.values((4, 2))},
        {"equation": "ij,jk->ki"},
    )

    for rank in (2, 4):
        for shape in (*s.shapes(rank), resized(s.shape(rank), 0, 0)):
            add_summed(
                s,
                "ordinary" if all(shape) else "empty",
                "BiasAdd",
                {"value": s.values(shape), "bias": s.values(shape[-1:])},
            )
    s.refuse(
        "bias size is not the last size",
        "BiasAdd",
        {"value": s.values((2, 3)), "bias": s.values((1,))},
    )
