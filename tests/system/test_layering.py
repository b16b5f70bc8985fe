"""The folders of include/tfdsl are layers, and each includes only those before it."""

import re
import unittest
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[2] / "include" / "tfdsl"
LAYERS = [
    "types",
    "platform",
    "formula",
    "common",
    "storage",
    "backend",
    "core",
    "ops",
    "graph",
    "autodiff",
    "debug",
    "optim",
    "compile",
    "nn",
    "data",
    "io",
    "text",
    "audio",
    "distributed",
]


def headers():
    return sorted(LIBRARY.glob("*/**/*.hpp"))


class Layering(unittest.TestCase):
    def test_a_folder_includes_only_earlier_folders(self):
        self.assertTrue(headers())
        for header in headers():
            own = LAYERS.index(header.relative_to(LIBRARY).parts[0])
            for folder in re.findall(r'(?m)^#include ["<]tfdsl/([\w.]+)', header.read_text()):
                self.assertIn(folder, LAYERS[: own + 1], header)

    def test_the_type_layer_needs_neither_eigen_nor_fmt(self):
        for header in LIBRARY.glob("types/*.hpp"):
            self.assertNotRegex(header.read_text(), r"#include <(Eigen|fmt)/")

    def test_one_header_includes_eigen_and_silences_its_false_warnings(self):
        users = [header for header in headers() if "<Eigen/Core>" in header.read_text()]
        self.assertEqual(users, [LIBRARY / "common" / "eigen.hpp"])

    def test_only_the_packet_headers_use_the_internals_of_eigen(self):
        internals = re.compile(r"Eigen::internal|\bsimd::")
        users = [header.name for header in headers() if internals.search(header.read_text())]
        self.assertEqual(users, ["packet.hpp", "packet_ops.hpp"])


if __name__ == "__main__":
    unittest.main()
