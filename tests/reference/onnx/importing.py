"""Small models, and a test case that imports one into a folder of its own."""

import shutil
import unittest

import numpy as np
import onnx
from harness import (
    BUILD,
    Failure,
    Workshop,
    largest_difference,
    run_in_onnxruntime,
)
from onnx import helper, numpy_helper

FOLDER = BUILD / "onnx" / "import"
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def model_of(text, opset=18, **weights):
    head = f'<ir_version: 9, opset_import: ["": {opset}, "own": 1]>'
    model = onnx.parser.parse_model(head + text)
    model.graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in weights.items())
    return model


def dense():
    return model_of("g (float[n, 3] x) => (float[n, 2] y) { y = MatMul(x, w) }", w=normal(3, 2))


def chain_of(names, module_of=str):
    """A dense layer for each name, which is also that of an input, a size and an output."""
    nodes, weights = [], []
    for name in names:
        weights.append(numpy_helper.from_array(normal(2, 2), f"{module_of(name)}.weight"))
        nodes.append(helper.make_node("MatMul", [name, weights[-1].name], [f"{name}!"], name))
    inputs = [helper.make_tensor_value_info(name, 1, [name, 2]) for name in names]
    outputs = [helper.make_tensor_value_info(f"{name}!", 1, None) for name in names]
    graph = helper.make_graph(nodes, "*/", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


class Importing(unittest.TestCase):
    def setUp(self):
        self.name = self.id().rsplit(".", 1)[1][:40].strip("_")
        shutil.rmtree(FOLDER / self.name, ignore_errors=True)
        self.shop = Workshop(FOLDER / self.name)
        self.path = self.shop.folder / f"{self.name}.onnx"

    def add(self, model, *options):
        self.path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        return self.shop.add(self.name, self.path, *options)

    def check(self, model, *inputs, tolerance=1e-5):
        header = self.add(model)
        self.shop.build([self.name])
        for each in inputs:
            found = self.shop.run(self.name, each)
            self.assertLess(
                largest_difference(found, run_in_onnxruntime(self.path, each)), tolerance
            )
        return header

    def refusal(self, model, *options):
        with self.assertRaises(Failure) as caught:
            self.add(model, *options)
        kind, message = caught.exception.args
        self.assertEqual(kind, "refused", message)
        return message
