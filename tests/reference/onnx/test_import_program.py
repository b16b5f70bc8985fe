"""tfdsl-import as a program: its options, bad files, and its place in a build."""

import os
import subprocess
import unittest

import numpy as np
import onnx
from harness import (
    BUILD,
    COMPILER,
    IMPORTER,
    ROOT,
)
from importing import FOLDER, Importing, dense, model_of, normal
from onnx import helper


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
