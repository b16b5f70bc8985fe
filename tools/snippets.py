#!/usr/bin/env python3
"""Copies the code blocks of the manual from the sources that CI builds.

A source marks a region with the lines `// [name]` and `// [/name]`, or with `#` in CMake and shell.
The regions of one name in one file are dedented, and joined with a blank line. A block of Markdown
that follows the line `<!-- name -->` holds them, and each block of C++ or CMake must be such a one.
The NAME of a case in tests/system/compile_errors gives the diff from its mistake to its twin.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCE_FOLDERS = ["tests", "examples", "bench", "include"]
SOURCE_FILES = ["*.cpp", "*.hpp", "*.cmake", "CMakeLists.txt", "*.sh"]
PAGES = ["README.md", "CONTRIBUTING.md", "docs/*.md"]
BUILT_LANGUAGES = {"cpp", "c++", "cmake"}

REGION_MARK = re.compile(r"\s*(?://|#) \[(/?)([\w-]+)\]\s*")
FOR_TOOLS = re.compile(r"\s*// (clang-format (on|off)|NOLINT).*")
CASE = re.compile(r"^#ifdef (\w+) .*\n((?:.+\n)*?)#else\n((?:.+\n)*?)#endif\n", re.MULTILINE)
BLOCK = re.compile(
    r"^(?: *<!-- (?P<name>[\w-]+) -->\n)?"
    r"(?P<indent> *)```(?P<language>\S*).*\n(?P<code>(?:.*\n)*?) *```$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Snippet:
    place: str
    code: str


def regions_in(text: str, file: Path, faults: list[str]) -> Iterator[tuple[str, Snippet]]:
    unclosed: dict[str, list[str]] = {}
    parts: dict[str, list[str]] = {}
    places: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if mark := REGION_MARK.fullmatch(line):
            closes, name = mark.groups()
            places.setdefault(name, f"{file}:{number}")
            if bool(closes) != (name in unclosed):
                faults.append(f"{file}:{number}: {name} is {'not' if closes else 'already'} open")
            elif closes:
                part = textwrap.dedent("\n".join(unclosed.pop(name))).strip("\n")
                parts.setdefault(name, []).append(part + "\n")
            else:
                unclosed[name] = []
        elif not FOR_TOOLS.fullmatch(line):
            for lines in unclosed.values():
                lines.append(line)
    faults += [f"{places[name]}: {name} is never closed" for name in unclosed]
    for name, found in parts.items():
        yield name, Snippet(places[name], "\n".join(found))


def regions(root: Path, faults: list[str]) -> dict[str, Snippet]:
    patterns = [f"{folder}/**/{name}" for folder in SOURCE_FOLDERS for name in SOURCE_FILES]
    found: dict[str, Snippet] = {}
    for file in sorted(file for pattern in patterns for file in root.glob(pattern)):
        for name, snippet in regions_in(file.read_text("utf-8"), file.relative_to(root), faults):
            if found.setdefault(name, snippet) != snippet:
                faults.append(f"{snippet.place}: {name} is also defined at {found[name].place}")
    return found


def mistakes(root: Path) -> Iterator[tuple[str, Snippet]]:
    """Each case as a diff of the paragraph that holds it."""
    for file in sorted(root.glob("tests/system/compile_errors/*.cpp")):
        for paragraph in file.read_text("utf-8").split("\n\n"):
            text = paragraph.strip("\n") + "\n"
            if case := CASE.search(text):
                parts = text[: case.start()], case[2], case[3], text[case.end() :]
                diff = "".join(map(textwrap.indent, parts, " -+ "))
                yield case[1], Snippet(str(file.relative_to(root)), diff)


def update(root: Path, *, write: bool) -> list[str]:
    """Returns what is wrong. With `write`, a stale block is mended instead."""
    faults: list[str] = []
    unused = regions(root, faults)
    snippets = dict(mistakes(root)) | unused
    for page in sorted(page for pattern in PAGES for page in root.glob(pattern)):
        old = page.read_text("utf-8")
        new, copied = "", 0
        for block in BLOCK.finditer(old):
            name, line = block["name"], old.count("\n", 0, block.start()) + 1
            place = f"{page.relative_to(root)}:{line}"
            if name in snippets:
                unused.pop(name, None)
                code = textwrap.indent(snippets[name].code, block["indent"])
                new += old[copied : block.start("code")] + code
                copied = block.end("code")
                if code != block["code"] and not write:
                    faults.append(f"{place}: {name} is stale: run tools/snippets.py")
            elif name:
                faults.append(f"{place}: {name} has no source")
            elif block["language"] in BUILT_LANGUAGES:
                faults.append(f"{place}: this block has no marker")
        new += old[copied:]
        if write and new != old:
            page.write_text(new, "utf-8")
    return faults + [f"{snippet.place}: {name} is unused" for name, snippet in unused.items()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if stale")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[1])
    options = parser.parse_args()
    faults = update(options.root, write=not options.check)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
