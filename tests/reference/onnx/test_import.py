"""What tfdsl-import does beyond single ops: layers, control flow, names, options and bad files."""

import os
import re
import shutil
import subprocess
import unittest

import numpy as np
import onnx
from harness import (
    BUILD,
    COMPILER,
    FLAGS,
    IMPORTER,
    ROOT,
    Failure,
    Workshop,
    compile_program,
    largest_difference,
    run_in_onnxruntime,
)
from onnx import helper, numpy_helper

FOLDER = BUILD / "onnx" / "import"
RANDOM = np.random.default_rng(0)


def setUpModule():
    shutil.rmtree(FOLDER, ignore_errors=True)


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


class Options(Importing):
    TWO = """g (float[a, 3] x, float[b, ?] y, int64[1] axes) => (float z) {
      s = Add(x, y)
      z = ReduceSum(s, axes)
    }"""

    def test_sizes_are_fixed_and_named_and_inputs_bound(self):
        options = ["--size", "a=batch", "--size=b=batch", "--size", "y:1=3", "--bind", "axes=-1"]
        header = self.add(model_of(self.TWO), *options)
        self.assertEqual(header.count("Tensor<float, Shape<batch, 3>, Device>&"), 2)
        self.assertIn("Tensor<float, Shape<batch, 1>, Device>", header)
        self.assertNotIn("axes", header)

    def test_mistakes_in_options_are_named(self):
        model = model_of(self.TWO)
        self.assertIn("its axes must be constant; --bind", self.refusal(model))
        message = self.refusal(model, "--size=c=1", "--bind=w=1", "--bind=axes=0.5")
        for part in ('size "c"; they have {"a", "b", "y:1"}', 'no input "w"', "int64 cannot hold"):
            self.assertIn(part, message)
        for word, part in {
            "--size=a": "takes NAME=VALUE",
            "--size=a=-1": "takes a number",
            "--size=a=1,b=2": "give --size again",
            "--bind=axes=1,x": "takes numbers",
            "--name=int": "is a C++ keyword",
            "--name=attention": "is a name in tfdsl",
            "two": "one model",
        }.items():
            command = [IMPORTER, self.path, word]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 2, word)
            self.assertIn(part, result.stderr)

    def test_a_size_that_no_input_could_have_is_refused(self):
        model = model_of(
            """g (float[n, t] x) => (float[n, 2, 3] y) { y = Reshape(x, sizes) }""",
            sizes=np.array([0, 2, 3]),
        )
        self.assertIn("Shape<n, 8> cannot be reshaped", self.refusal(model, "--size=t=8"))


class BadFiles(Importing):
    def test_one_error_lists_every_problem_and_no_file_changes(self):
        self.add(dense())
        before = {
            path: path.read_bytes() for path in self.shop.folder.iterdir() if path != self.path
        }
        model = model_of(
            """g (float[n, 3] x, bool c) => (float z) {
              [first] a = Frobnicate(x)
              [second] b = Pad <mode = "mirror"> (a, x)
              [third] d = Relu <speed = 2> (b)
              [fourth] e = MatMul(x, w)
              z = If (c) <then_branch = t () => (float u) { [inner] u = own.Thing(d) },
                          else_branch = f () => (float v) { v = Identity(e) }>
            }""",
            w=normal(4, 2),
        )
        message = self.refusal(model)
        for part in (
            "5 problems",
            'node "first" (Frobnicate): the op is not supported',
            'node "second" (Pad): its attribute mode is "mirror"',
            'node "third" (Relu): its attribute "speed" is not supported',
            'node "fourth" (MatMul): the sizes 3 and 4 must be equal',
            'node "inner" (own.Thing)',
        ):
            self.assertIn(part, message)
        after = {
            path: path.read_bytes() for path in self.shop.folder.iterdir() if path != self.path
        }
        self.assertEqual(after, before)

    def with_data_at(self, location, **more):
        model = dense()
        weight = model.graph.initializer[0]
        data = weight.raw_data
        onnx.external_data_helper.set_external_data(weight, location, **more)
        weight.ClearField("raw_data")
        return model, data

    def test_external_data_is_read_from_the_models_folder(self):
        model, data = self.with_data_at("parts/../parts/data", offset=5, length=24)
        (self.shop.folder / "parts").mkdir()
        (self.shop.folder / "parts" / "data").write_bytes(b"12345" + data)
        self.add(model, "--depfile", self.shop.folder / "rule")
        self.assertIn(data, (self.shop.folder / f"{self.name}.safetensors").read_bytes())
        self.assertIn("parts/data", (self.shop.folder / "rule").read_text())
        short, _ = self.with_data_at("parts/data", offset=6)
        self.assertIn("does not have its 24 bytes at 6", self.refusal(short))
        self.assertIn("is not a file", self.refusal(self.with_data_at("absent")[0]))

    def test_external_data_cannot_lead_out_of_it(self):
        outside = FOLDER / "outside"
        outside.write_bytes(bytes(24))
        (self.shop.folder / "link").symlink_to(outside)
        (self.shop.folder / "up").symlink_to(FOLDER)
        for location in ("../outside", str(outside), "link", "up/outside", "a/../../outside"):
            message = self.refusal(self.with_data_at(location)[0])
            self.assertIn("leads out of the model's folder", message)

    def test_damaged_files_and_other_files_are_told_apart(self):
        whole = dense().SerializeToString()
        for content, part in {
            b"": "it is not an ONNX model",
            b"a few words": "it is not an ONNX model",
            b"PK\3\4": "use torch.onnx.export",
            whole[: len(whole) // 2]: "truncated",
            b"version https://git-lfs.github.com/spec/v1\n": "pointer of Git LFS",
            model_of("g (float x) => (float x) {}", opset=99).SerializeToString(): "opset 99",
        }.items():
            self.assertIn(part, self.refusal(content))

    def test_limits_are_met_quickly(self):
        calls = "".join(
            f"""<domain: "own", opset_import: ["": 18, "own": 1]>
            F{i} (a) => (e) {{ b = own.F{i + 1}(a) c = own.F{i + 1}(b)
                               d = own.F{i + 1}(c) e = own.F{i + 1}(d) }}"""
            for i in range(15)
        )
        last = '<domain: "own", opset_import: ["": 18]> F15 (a) => (b) { b = Neg(a) }'
        start = "g (float[2] x) => (float[2] y) { y = own.F0(x) }"
        self.assertIn("past the limit of", self.refusal(model_of(start + calls + last)))
        itself = '<domain: "own", opset_import: ["own": 1]> F0 (a) => (b) { b = own.F0(a) }'
        self.assertIn("nested past the limit of 16", self.refusal(model_of(start + itself)))
        nested = dense().graph
        for _ in range(12):
            node = helper.make_node("If", ["x"], ["y"], then_branch=nested)
            nested = helper.make_graph([node], "g", [], [])
        self.assertIn("nested past the limit of 32", self.refusal(helper.make_model(nested)))
        huge = dense()
        huge.graph.initializer[0].dims[:] = [2**40, 2**40]
        self.assertIn("no tensor can have the sizes", self.refusal(huge))


class Building(Importing):
    def test_cmake_imports_again_when_the_model_or_its_data_changes(self):
        folder = self.shop.folder / "a project"
        folder.mkdir()
        (folder / "CMakeLists.txt").write_text(
            f"""cmake_minimum_required(VERSION 3.25)
            project(user CXX)
            set(TFDSL_FIND_CUDA OFF)
            add_subdirectory("{ROOT}" tfdsl)
            tfdsl_import_onnx(net net.onnx OPTIONS --size n=4)"""
        )

        def save(model):
            (folder / "data").unlink(missing_ok=True)
            options = {"save_as_external_data": True, "location": "data", "size_threshold": 0}
            onnx.save(model, folder / "net.onnx", **options)

        def built():
            subprocess.run(["ninja", "-C", folder / "out", "net"], check=True, capture_output=True)
            return (folder / "out" / "net.imported" / "net.safetensors").read_bytes()

        save(dense())
        command = ["cmake", "-GNinja", "-S", folder, "-B", folder / "out"]
        command += [f"-DTFDSL_IMPORT_PROGRAM={IMPORTER}"]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"CXX": COMPILER})
        first = built()
        self.assertIn("Shape<4, 3>", (folder / "out" / "net.imported" / "net.hpp").read_text())
        save(dense())
        self.assertNotEqual(built(), first)
        (folder / "data").write_bytes(b"abcd" * 6)
        self.assertIn(b"abcd" * 6, built())

    def test_an_installed_copy_imports_with_its_own_program(self):
        folder = self.shop.folder
        (folder / "CMakeLists.txt").write_text(
            """cmake_minimum_required(VERSION 3.25)
            project(user CXX)
            find_package(tfdsl REQUIRED)
            tfdsl_import_onnx(net net.onnx)"""
        )
        onnx.save(dense(), folder / "net.onnx")
        prefix, out = folder / "prefix", folder / "out"
        for command in (
            ["cmake", "--install", BUILD, "--prefix", prefix],
            ["cmake", "-GNinja", "-S", folder, "-B", out, f"-DCMAKE_PREFIX_PATH={prefix}"],
            ["ninja", "-v", "-C", out, "net"],
        ):
            printed = subprocess.check_output(
                command, text=True, env=os.environ | {"CXX": COMPILER}
            )
        self.assertIn(str(prefix / "bin" / "tfdsl-import"), printed)
        self.assertIn("nn::Dense<float, 3, 2", (out / "net.imported" / "net.hpp").read_text())


if __name__ == "__main__":
    unittest.main()
