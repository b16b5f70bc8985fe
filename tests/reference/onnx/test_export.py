"""What io::save_onnx writes passes the checker, matches in ONNX Runtime, and imports back."""

import shutil
import subprocess
import unittest

import numpy as np
import onnx
from harness import BUILD, Workshop, largest_difference, run_in_onnxruntime

SIZES = (1, 13)


class RoundTrip(unittest.TestCase):
    def check_folder(self, folder, names):
        """It has a model of each name, and the inputs and outputs of each at two sizes."""
        self.assertEqual({path.stem for path in folder.glob("*.onnx")}, set(names))
        shop = Workshop(folder)
        for name in names:
            onnx.checker.check_model(folder / f"{name}.onnx", full_check=True)
            shop.add(f"{name}_again", folder / f"{name}.onnx")
        shop.build([f"{name}_again" for name in names], per_file=5)
        for name in names:
            for size in SIZES:
                arrays = dict(np.load(folder / f"{name}.{size}.npz"))
                inputs = {key: arrays.pop(key) for key in list(arrays) if key.startswith("input")}
                with self.subTest(name=name, size=size, program="onnxruntime"):
                    self.check_outputs(run_in_onnxruntime(folder / f"{name}.onnx", inputs), arrays)
                with self.subTest(name=name, size=size, program="imported"):
                    self.check_outputs(shop.run(f"{name}_again", inputs), arrays)

    def check_outputs(self, found, expected):
        self.assertEqual(found.keys(), expected.keys())
        for name, array in expected.items():
            gap = largest_difference({name: found[name]}, {name: array})
            largest = np.abs(array.astype(np.float64)).max(initial=1)
            self.assertLessEqual(gap, 1e-5 * largest if array.dtype.kind == "f" else 0, name)


class Export(RoundTrip):
    folder = BUILD / "onnx" / "exports"

    @classmethod
    def setUpClass(cls):
        shutil.rmtree(cls.folder, ignore_errors=True)
        subprocess.run([BUILD / "tests" / "onnx_exports", cls.folder], check=True)

    def graph(self, name):
        return onnx.load(self.folder / f"{name}.onnx").graph

    def test_each_model_matches_at_other_sizes_and_imports_back(self):
        parts = "elementwise reductions shapes pictures strides sequences"
        self.check_folder(self.folder, f"{parts} resnet18 gpt bert llama whisper".split())

    def test_named_dimensions_stay_symbolic(self):
        def dims(port):
            return [own.dim_param or own.dim_value for own in port.type.tensor_type.shape.dim]

        self.assertEqual(dims(self.graph("shapes").input[0]), ["batch", "time_steps", 4])
        self.assertEqual(dims(self.graph("resnet18").input[0]), ["batch", "height", "width", 3])
        self.assertEqual(dims(self.graph("gpt").output[0]), ["batch", "steps", 50])

    def test_recurrent_layers_stay_whole(self):
        ops = [node.op_type for node in self.graph("sequences").node]
        self.assertEqual((ops.count("LSTM"), ops.count("GRU")), (5, 1))

    def test_weights_have_the_paths_of_their_fields(self):
        names = {tensor.name for tensor in self.graph("bert").initializer}
        self.assertLessEqual({"tokens.weight", "blocks.1.attention.output.bias"}, names)


if __name__ == "__main__":
    unittest.main()
