"""The code that tfdsl-import writes beyond single ops: layers, control flow and names."""

import re
import subprocess
import unittest

import numpy as np
from harness import (
    COMPILER,
    FLAGS,
    compile_program,
    run_in_onnxruntime,
)
from importing import RANDOM, Importing, chain_of, dense, model_of, normal


class Graphs(Importing):
    def test_branches_and_loops_have_sizes_that_depend_on_data(self):
        model = model_of(
            """g (float[n, 3] x, int64 most) => (float[?, 3] grown, float[?] sums, float[?, 3] z) {
              yes = Constant <value = bool {1}> ()
              grown, sums = Loop (most, yes, x) <body = body (int64 i, bool go, float[?, 3] rows)
                  => (bool more, float[?, 3] next, float total) {
                product = MatMul(rows, w)
                next = Concat <axis = 0> (rows, product)
                total = ReduceSum <keepdims = 0> (product)
                count = Size(next)
                limit = Constant <value = int64 {40}> ()
                more = Less(count, limit)
              }>
              all = ReduceSum <keepdims = 0> (x)
              zero = Constant <value = float {0}> ()
              positive = Greater(all, zero)
              z = If (positive) <
                then_branch = a () => (float[?, 3] twice) { twice = Concat <axis = 0> (x, x) },
                else_branch = b () => (float[?, 3] minus) { minus = Neg(x) }>
            }""",
            w=normal(3, 3) / 2,
        )
        self.check(
            model,
            {"x": np.abs(normal(2, 3)), "most": np.array(9)},
            {"x": -np.abs(normal(1, 3)), "most": np.array(2)},
            {"x": normal(4, 3), "most": np.array(0)},
        )

    def test_scan_runs_backward_along_another_axis(self):
        model = model_of(
            """g (float[n, 2] first, float[n, t, 2] x) => (float[n, 2] last, float[n, t, 2] all) {
              last, all = Scan (first, x) <num_scan_inputs = 1, scan_input_axes = [1],
                  scan_output_axes = [1], scan_input_directions = [1], scan_output_directions = [1],
                  body = body (float[?, 2] state, float[?, 2] row)
                      => (float[?, 2] next, float[?, 2] out) {
                sum = Add(state, row)
                next = Tanh(sum)
                out = Identity(next)
              }>
            }"""
        )
        self.check(model, {"first": normal(3, 2), "x": normal(3, 5, 2)})

    def test_functions_take_attributes_defaults_and_other_functions(self):
        model = model_of(
            """g (float[n, 3] x) => (float[n, 3] y, float[n, 3] z) {
              y = own.Twice <slope = 0.5> (x)
              z = own.Bend(x)
            }
            <domain: "own", opset_import: ["": 18]>
            Bend <slope: float = 0.25> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }
            <domain: "own", opset_import: ["": 18, "own": 1]>
            Twice <slope> (a) => (c) {
              b = own.Bend <slope: float = @slope> (a)
              c = own.Bend <slope: float = @slope> (b)
            }"""
        )
        self.check(model, {"x": normal(4, 3)})

    def test_a_named_size_of_1_is_expanded(self):
        model = model_of(
            """g (float[a, 3] x, float[b, 3] like, int64[2] sizes)
                => (float[?, 3] y, float[?, 3] z) {
              shape = Shape(like)
              y = Expand(x, shape)
              z = Expand(x, sizes)
            }"""
        )
        self.check(
            model,
            {"x": normal(1, 3), "like": normal(4, 3), "sizes": np.array([5, 3])},
            {"x": normal(2, 3), "like": normal(1, 3), "sizes": np.array([2, 1])},
        )

    def test_a_scale_gives_the_size_that_its_decimal_number_would(self):
        model = model_of(
            """g (float[1, 1, 10, w] x) => (float[1, 1, ?, ?] y) { y = Resize(x, , scales) }""",
            scales=np.array([1, 1, 0.7, 0.9], np.float32),
        )
        self.assertIn("Shape<1, 1, 7, dynamic>", self.check(model, {"x": normal(1, 1, 10, 10)}))

    def test_large_integers_beside_sizes_stay_exact(self):
        model = model_of(
            """g (float[n] x) => (int64[2] y, int64[1] z) {
              size = Shape(x)
              y = Concat <axis = 0> (size, large)
              z = Sub(large, size)
            }""",
            large=np.array([2**63 - 2]),
        )
        self.check(model)
        found = self.shop.run(self.name, {"x": normal(3)})
        self.assertEqual([*found["y"].tolist(), *found["z"].tolist()], [3, 2**63 - 2, 2**63 - 5])

    def test_a_parameter_that_looks_like_no_bias_or_a_causal_mask_stays_a_field(self):
        text = """g (float[n, 2, 3, 4] x) => (float[n, 2, 3, 4] y) {
          keys = Transpose <perm = [0, 1, 3, 2]> (x)
          products = MatMul(x, keys)
          scores = Add(products, offsets)
          weights = Softmax(scores)
          y = MatMul(weights, x)
        }"""
        for later in (0, -1e4):
            header = self.add(model_of(text, offsets=np.triu(np.full((2, 3, 3), later, "f"), 1)))
            self.assertIn("attention(", header)
            self.assertIn("TFDSL_FIELDS(Model, offsets);", header)

    def test_stale_output_shapes_are_not_believed(self):
        header = self.add(model_of("g (float[n, 3] x) => (float[2, 9] y) { y = Relu(x) }"))
        self.assertNotIn("9", header.split("struct Model")[1])

    def test_a_quantized_graph_becomes_packed_layers(self):
        model = model_of(
            """g (float[n, 4, h, w] x) => (float[n, 8, h, w] y) {
              filter = DequantizeLinear <axis = 0> (bytes, scales)
              y = Conv <pads = [1, 1, 1, 1]> (x, filter)
            }""",
            bytes=RANDOM.integers(-127, 128, (8, 4, 3, 3)).astype(np.int8),
            scales=np.abs(normal(8)) / 500,
        )
        header = self.check(model, {"x": normal(2, 4, 5, 6)}, tolerance=0.05)
        self.assertIn("Packed<Int8, nn::Conv2d", header)

    def test_more_layers_than_one_struct_can_name(self):
        nodes = "".join(f"v{i + 1} = MatMul(v{i}, w{i})\n" for i in range(260))
        turns = {f"w{i}": np.linalg.qr(normal(2, 2))[0] for i in range(260)}
        model = model_of(f"g (float[n, 2] v0) => (float[n, 2] v260) {{ {nodes} }}", **turns)
        self.check(model, {"v0": normal(3, 2)}, tolerance=1e-4)

    def test_embedded_weights_need_no_file(self):
        self.add(dense())
        folder, x = self.shop.folder, np.array([[1, 2, 3]], np.float32)
        model = f"{self.name}::Model<>"
        programs = {
            "embed": f"""#include <tfdsl/io.hpp>
              int main() {{ tfdsl::io::save_embedded("weights.h",
                tfdsl::io::load_new<{model}>("{self.name}.safetensors"), "weights"); }}""",
            "use": f"""#include "weights.h"
              int main() {{ using namespace {self.name}; {model} model;
                load_embedded(weights, model);
                const auto y = model(constant<float, Shape<n, 3>>({{1, 2, 3}}));
                fmt::print("{{}}", y.at(0, 1)); }}""",
        }
        for name, text in programs.items():
            (folder / f"{name}.cpp").write_text(f'#include "{self.name}.hpp"\n{text}')
            self.assertEqual(compile_program(folder / f"{name}.cpp", folder / name), "")
            printed = subprocess.check_output([folder / name], cwd=folder, text=True)
            (folder / f"{self.name}.safetensors").unlink(missing_ok=True)
        self.assertAlmostEqual(
            float(printed), run_in_onnxruntime(self.path, {"x": x})["y"][0, 1], 5
        )


class Names(Importing):
    def test_no_name_becomes_code(self):
        names = [
            *("class", "int", "errno", "NULL", "linux", "assert", "Model", "Device", "std", "nn"),
            *("relu", "x1", "block", "mode", "Mode", "outputs", "input_names", "tfdsl_fields"),
            *('"); #error', "*/ #error /*", "a\n#error", "a\\", "??/", "$0", "@", "{}", "0", "é"),
            *("same", "Same", "same_", "same_1", "_X", "a__b", "long" * 200, "a\0b", "a.0", "."),
        ]
        inputs = {name: normal(1 + i % 3, 2) for i, name in enumerate(names)}
        self.add(chain_of(names))
        # ONNX Runtime's Python and the header's names end at a zero byte.
        names.remove("a\0b")
        del inputs["a\0b"]
        header = self.check(chain_of(names), inputs)
        self.assertTrue(header.isascii())
        self.assertNotIn("#error", header)

    def test_no_macro_is_taken_for_a_name(self):
        source = "#include <tfdsl/imported.hpp>\n#include <tfdsl/io.hpp>\n"
        command = [COMPILER, *FLAGS, "-std=gnu++20", "-dM", "-E", "-xc++", "-"]
        defined = subprocess.check_output(command, input=source, text=True)
        macros = set(re.findall(r"(?m)^#define ([a-z]\w*)", defined))
        self.assertIn("errno", macros)
        names = sorted(macros)
        for first in range(0, len(names), 200):
            code = re.sub(r'"[^"]*"', "", self.add(chain_of(names[first : first + 200])))
            self.assertEqual(set(re.findall(r"\w+", code)) & macros, set())

    def test_fields_have_the_shortest_names_that_tell_them_apart(self):
        modules = {"a": "body.Head.out", "b": "body.tail.out", "c": "body.tail.inProjection"}
        header = self.add(chain_of("abc", modules.get))
        self.assertIn("TFDSL_FIELDS(Model, head_out, tail_out, in_projection);", header)


if __name__ == "__main__":
    unittest.main()
