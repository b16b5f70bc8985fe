"""The models that the example programs define in their own sources export, and import back."""

import shutil
import subprocess
import unittest
from pathlib import Path

import test_export
from harness import BUILD, ROOT, compile_program, in_parallel

IMAGES = "exports::batch_of<Shape<batch, 784>>"
# For each example: what to declare, the function, and what makes its inputs.
CASES = {
    "linear_regression": (
        "const Line<Cpu> m{scalar(3.0F), scalar(8.0F)};",
        "[&](const auto& x) { return m.slope * x + m.intercept; }",
        "exports::batch_of<Shape<dynamic>>",
    ),
    "pinn": (
        "const Network<Cpu> m;",
        "motion(m)",
        "exports::batch_of<Shape<points, 1>, double>",
    ),
    "cartpole": ("", "Policy<Cpu>()", "exports::batch_of<Shape<steps, 4>>"),
    "fashion_mnist": ("", "Classifier<Cpu>()", IMAGES),
    "fashion_cnn": (
        "const Network<Cpu> m;",
        "[&](const auto& x) { return m(x, Mode::evaluation); }",
        IMAGES,
    ),
    "finetune": (
        "const Classifier<Cpu> m{{}, decltype(m.head)(5)};",
        "[&](const Images& x) { return m(x, Mode::evaluation); }",
        "[](int n) { return std::tuple("
        "random_normal<float, Images::shape_type>(1 + n / 2, 30 + n, 40)); }",
    ),
    "stream_gru": (
        "const Imitation<Cpu> m;",
        "[&](const auto& x) { return m.output(m.gru(x).outputs); }",
        "[](int n) { return std::tuple("
        "random_normal<float, Shape<dynamic, dynamic, 1>>(n, 3 * n)); }",
    ),
    "sac": (
        "const Agent<Cpu> m;",
        "[&](const auto& x) { const auto best = m.actor(x, 0);"
        " return std::pair(best, m.critic(x, best.first)); }",
        "exports::batch_of<Shape<batch, 3>>",
    ),
    # Its days set the number of steps, so they are constant, and its rates are the input.
    "calibrate": (
        "const Series days = constant<double, Shape<dynamic>>({0, 1, 3});",
        "[&](const auto& x) { return Epidemic<Cpu>{x[0], x[1], x[2]}.infected(days, 100); }",
        "[](int) { return std::tuple(random_uniform<double, Shape<3>>()); }",
    ),
    # ONNX cannot hash a string, so the input is the rows.
    "click_through": (
        "const Predictor<Cpu> m{random_normal<float, Shape<3 * buckets>>(), scalar(1.0F)};",
        "[&](const auto& rows) { return sum<1>(gather(m.weights, rows)) + m.bias; }",
        "[](int n) { return std::tuple(random_integers<Index, Shape<batch, 3>>(3 * buckets, n)); }",
    ),
}
PROGRAM = """
#define main example_main
#include "{name}.cpp"
#undef main
#include "exports.hpp"
int main() {{
  {0}
  exports::write_case("{name}", {1}, {2});
}}
"""


class ExamplePrograms(test_export.RoundTrip):
    folder = BUILD / "onnx" / "example_programs"

    def export(self, name):
        source = self.folder / f"{name}_export.cpp"
        source.write_text(PROGRAM.format(*CASES[name], name=name))
        flags = [f"-I{ROOT}/examples", f"-I{Path(__file__).parent}", "-w", "-Wl,--no-as-needed"]
        program = source.with_suffix("")
        self.assertEqual(compile_program(source, program, *flags, "-lpng", "-ljpeg"), "")
        subprocess.run([program], cwd=self.folder, check=True)

    def test_each_model_matches_at_other_sizes_and_imports_back(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        in_parallel(self.export, CASES)
        self.check_folder(self.folder, list(CASES))


if __name__ == "__main__":
    unittest.main()
