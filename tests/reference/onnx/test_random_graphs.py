"""Seeded chains of ops that move axes and compute with sizes, beside ONNX Runtime.

The node cases have only static sizes, and one op each. GRAPHS sets how many of these there are.
"""

import os
import random
import unittest

import numpy as np
import onnx
from harness import BUILD, Workshop, largest_difference, run_in_onnxruntime
from onnx import helper, numpy_helper

DIMS = {"x": ["n", 4, "h", "w"], "y": ["n", 1, None, "w"]}
SIZES = [{"n": 2, "h": 5, "w": 6}, {"n": 1, "h": 8, "w": 3}, {"n": 3, "h": 3, "w": 7}]


def inputs_at(sizes):
    numbers = np.random.default_rng(0)
    shapes = {name: [sizes.get(own or "h", own) for own in dims] for name, dims in DIMS.items()}
    return {name: numbers.standard_normal(shape, np.float32) for name, shape in shapes.items()}


class Chain:
    """Each step gives a new value from `self.value`, whose shapes at all SIZES it is told."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.constants = [], []
        self.value, self.earlier = "x", ["x", "y"]

    def op(self, kind, *inputs, **attributes):
        names = [own if isinstance(own, str) else self.constant(own) for own in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, *shape):
        return np.random.default_rng(self.random.randrange(99)).standard_normal(shape, np.float32)

    def size(self, axis):
        return self.op("Gather", self.op("Shape", self.value), [axis])

    def model(self):
        inputs = [helper.make_tensor_value_info(name, 1, dims) for name, dims in DIMS.items()]
        outputs = [helper.make_tensor_value_info(self.value, 1, None)]
        graph = helper.make_graph(self.nodes, "chain", inputs, outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)

    def steps(self, shapes):
        x, rank, pick = self.value, len(shapes[0]), self.random.choice
        axis = self.random.randrange(rank)
        static = [each[0] if len(set(each)) == 1 else None for each in zip(*shapes, strict=True)]
        bound = lambda: pick([[0], [1], [2], [-1], [-2], [9], [-9], [2**63 - 1], self.size(0)])  # noqa: E731
        spatial = {"pads": [pick([0, 1]) for _ in range(2 * rank - 4)]}
        spatial["strides"] = [pick([1, 2]) for _ in range(rank - 2)]
        # ONNX Runtime gives one output for a window that is too large, where ONNX gives none.
        taps = [min(pick([1, 2, 3]), *sizes) for sizes in list(zip(*shapes, strict=True))[2:]]

        def reshape(*middle, skip):
            sizes = [self.size(own) for own in range(rank)]
            sizes[axis : axis + skip] = middle
            return self.op("Reshape", x, self.op("Concat", *sizes, axis=0))

        return [
            lambda: self.op("Transpose", x, perm=self.random.sample(range(rank), rank)),
            lambda: self.op("Transpose", x, perm=self.random.sample(range(rank), rank)),
            lambda: reshape([-1], skip=2),
            lambda: reshape(self.op("Mul", self.size(axis), self.size(axis + 1)), skip=2),
            lambda: reshape([2], [-1], skip=1),
            lambda: reshape(self.size(axis + 1), self.size(axis), skip=2),
            lambda: self.op("Flatten", x, axis=axis),
            lambda: self.op("Unsqueeze", x, [axis]),
            lambda: self.op("Squeeze", x, [axis]),
            lambda: self.op("Slice", x, bound(), bound(), [axis], [pick([1, 1, 2, -1])]),
            lambda: self.op("Concat", x, pick(self.earlier), axis=axis),
            lambda: self.op(pick(["Add", "Mul", "Max"]), x, pick(self.earlier)),
            lambda: self.op("Sub", self.op("ReduceMean", x, [axis]), x),
            lambda: self.op("Mul", x, self.weight(static[axis] or 1, *[1] * (rank - 1 - axis))),
            lambda: self.op("Div", x, self.op("Cast", self.size(axis), to=1)),
            lambda: self.op(pick(["ReduceSum", "ReduceMean"]), x, [axis], keepdims=pick([0, 1])),
            lambda: self.op("Softmax", x, axis=axis),
            lambda: self.op("Gather", x, pick([-1, 0, [0, -1], [[0], [1]]]), axis=axis),
            lambda: self.op("Pad", x, [pick([-1, 0, 1, 2]) for _ in range(2 * rank)]),
            lambda: self.op("Tile", x, [pick([1, 1, 2]) for _ in range(rank)]),
            lambda: self.op("Expand", x, self.op("Shape", pick(self.earlier))),
            lambda: self.op("CumSum", x, axis),
            lambda: self.op("MatMul", x, self.weight(static[-1] or 1, 3)),
            lambda: self.op("MatMul", x, pick(self.earlier)),
            lambda: self.op("LayerNormalization", x, self.weight(static[-1] or 1), epsilon=0.5),
            lambda: self.op("Conv", x, self.weight(4, static[1] or 1, *taps), **spatial),
            lambda: self.op("ConvTranspose", x, self.weight(static[1] or 1, 2, *taps), **spatial),
            lambda: self.op(pick(["MaxPool", "AveragePool"]), x, kernel_shape=taps, **spatial),
        ]

    def grow(self, length):
        """A step stays if ONNX Runtime takes it at all the sizes."""
        shapes = [inputs_at(sizes)["x"].shape for sizes in SIZES]
        while len(self.earlier) < length + 2:
            before = self.value, len(self.nodes), len(self.constants)
            try:
                self.value = self.random.choice(self.steps(shapes))()
                model = self.model().SerializeToString()
                found = [run_in_onnxruntime(model, inputs_at(own))[self.value] for own in SIZES]
            except Exception:  # noqa: BLE001
                found = []
            if found and all(0 < own.ndim < 6 and 0 < own.size < 5000 for own in found):
                shapes = [own.shape for own in found]
                self.earlier.append(self.value)
            else:
                self.value = before[0]
                del self.nodes[before[1] :], self.constants[before[2] :]
        return self.model()


class RandomGraphs(unittest.TestCase):
    def test_they_match_onnxruntime_at_three_sizes(self):
        shop = Workshop(BUILD / "onnx" / "random_graphs")
        names = [f"chain{seed}" for seed in range(int(os.environ.get("GRAPHS", "100")))]
        for seed, name in enumerate(names):
            onnx.save(Chain(seed).grow(8), shop.folder / f"{name}.onnx")
            shop.add(name, shop.folder / f"{name}.onnx")
        shop.build(names, "-ferror-limit=0", per_file=50)
        for name in names:
            with self.subTest(name):
                for inputs in map(inputs_at, SIZES):
                    expected = run_in_onnxruntime(shop.folder / f"{name}.onnx", inputs)
                    largest = max(np.abs(own).max(initial=1) for own in expected.values())
                    gap = largest_difference(shop.run(name, inputs), expected)
                    self.assertLess(gap, 1e-4 * largest)


if __name__ == "__main__":
    unittest.main()
