"""The manual's code is that of the sources, and its links lead somewhere."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def snippets(root, *options):
    """The exit status, and the lines that were printed."""
    command = [sys.executable, ROOT / "tools/snippets.py", "--root", root, *options]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return result.returncode, result.stdout.splitlines()


def prose(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them of the headings."""
    found = set()
    for heading in re.findall(r"^#+ (.+)", prose(page), re.MULTILINE):
        anchor = plain = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{plain}-{repeats}"
        found.add(anchor)
    return found


def broken_links(root):
    for pattern in ["*.md", "docs/**/*.md", "tests/**/*.md", "examples/**/*.md", "bench/**/*.md"]:
        for page in sorted(root.glob(pattern)):
            text = re.sub(r"`[^`]*`", "", prose(page))
            for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", text):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    yield f"{page.relative_to(root)}: {link}"


class Manual(unittest.TestCase):
    maxDiff = None

    def test_every_block_is_cut_from_a_source(self):
        self.assertEqual(snippets(ROOT, "--check"), (0, []))

    def test_every_link_resolves(self):
        self.assertEqual(list(broken_links(ROOT)), [])


class Checks(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, *lines):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{line}\n" for line in lines))
        return file

    def assert_block(self, name, language, *lines):
        head = [f"<!-- {name} -->", f"```{language}"]
        page = self.write("docs/page.md", "Before", *head, "old", "```", "After")
        stale = f"docs/page.md:2: {name} is stale: run tools/snippets.py"
        self.assertEqual(snippets(self.root, "--check"), (1, [stale]))
        self.assertIn("old", page.read_text())
        self.assertEqual(snippets(self.root), (0, []))
        self.assertEqual(page.read_text().splitlines(), ["Before", *head, *lines, "```", "After"])
        self.assertEqual(snippets(self.root, "--check"), (0, []))

    def test_regions_are_dedented_and_joined_without_the_lines_for_tools(self):
        first = ["// [a]", "// clang-format off", "int x;", "// clang-format on", "// [/a]"]
        second = ["  // [a]", "  // NOLINTNEXTLINE(x)", "  if (x)", r'    f("\n");', "  // [/a]"]
        self.write("tests/deep/a.cpp", *first, "void g() {", *second, "}")
        self.assert_block("a", "cpp", "int x;", "", "if (x)", r'  f("\n");')

    def test_cmake_marks_with_a_hash_and_regions_may_nest(self):
        lines = ["# [all]", "one()", "# [part]", "two()", "# [/part]", "# [/all]"]
        self.write("examples/CMakeLists.txt", *lines)
        self.write("README.md", "<!-- part -->", "```cmake", "two()", "```")
        self.assert_block("all", "cmake", "one()", "two()")

    def test_a_mistake_is_a_diff_to_its_twin(self):
        case = ["#ifdef WRONG  // Rule", "  bad();", "#else", "  good();", "#endif"]
        self.write("tests/system/compile_errors/a.cpp", "int other;", "", "void f() {", *case, "}")
        self.assert_block("WRONG", "diff", " void f() {", "-  bad();", "+  good();", " }")

    def test_each_fault_is_named(self):
        self.write("bench/a.cpp", "// [twice]", "// [/twice]", "// [/shut]", "// [open]")
        self.write("include/b.hpp", "// [twice]", "// [twice]", "// [/twice]")
        self.write("README.md", "```sh", "```", "```cpp", "```", "- A list", "  ```cmake", "  ```")
        self.write("CONTRIBUTING.md", "<!-- lost -->", "```text", "```")
        faults = [
            "bench/a.cpp:3: shut is not open",
            "bench/a.cpp:4: open is never closed",
            "include/b.hpp:2: twice is already open",
            "include/b.hpp:1: twice is also defined at bench/a.cpp:1",
            "CONTRIBUTING.md:1: lost has no source",
            "README.md:3: this block has no marker",
            "README.md:6: this block has no marker",
            "bench/a.cpp:1: twice is unused",
        ]
        self.assertEqual(snippets(self.root, "--check"), (1, faults))

    def test_a_missing_file_or_heading_is_a_broken_link(self):
        self.write("docs/a.md", "## `tf.Example`, again", "```sh", "# code", "```", "[up](#top)")
        good = "[a](docs/a.md#tfexample-again) [b](https://example.org) `[](auto)`"
        self.write("README.md", good, "[c](docs/a.md#code) [d](docs/b.md)")
        broken = ["README.md: docs/a.md#code", "README.md: docs/b.md", "docs/a.md: #top"]
        self.assertEqual(list(broken_links(self.root)), broken)


if __name__ == "__main__":
    unittest.main()
