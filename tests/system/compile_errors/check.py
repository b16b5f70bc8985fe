"""Checks what a compiler says about the mistakes in a file of cases.

A case is `#ifdef NAME  // text; text`, the mistake, and after `#else` its correct twin. The file
must compile as it is. With one NAME defined it must give one error, in at most 25 lines, on a line
of the mistake (or the line marked `// NAME fails here`), and each text must be in the explanation.
A text that starts with `g++: ` is asked of g++ alone. After `// NAME is reported in parts`, the
one line may have several errors.
Under g++-12, the message must also hold what the gallery in docs/errors.md quotes of it.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

MOST_LINES = 25
HERE = Path(__file__).resolve().parent
GALLERY = HERE.parents[2] / "docs/errors.md"


@dataclass(frozen=True)
class Case:
    file: Path
    name: str
    texts: list[str]
    lines: range
    in_parts: bool
    alone: str
    """The file with the other cases blanked out, which compiles faster."""


def isolate(source: list[str], number: int) -> str:
    """Keeps the includes and what lies between the ends of two functions."""
    ends = [n for n, line in enumerate(source) if line == "}" or line.startswith("#include")]
    first = max(n for n in ends if n < number)
    last = min(n for n in ends if n >= number)
    includes = [n for n in ends if source[n] != "}"]
    kept = (line if first < n <= last or n in includes else "" for n, line in enumerate(source))
    return "\n".join(kept) + "\n"


def cases_in(file: Path) -> list[Case]:
    source = file.read_text().splitlines()
    cases = []
    for number, line in enumerate(source, 1):
        if match := re.fullmatch(r"#ifdef (\w+) +// (.+)", line):
            end = next(n for n in range(number, len(source)) if source[n].startswith("#else"))
            lines = range(number + 1, end + 1)
            for marked, other in enumerate(source, 1):
                if other.endswith(f"// {match[1]} fails here"):
                    lines = range(marked, marked + 1)
            in_parts = f"// {match[1]} is reported in parts" in source
            texts = match[2].split("; ")
            cases.append(Case(file, match[1], texts, lines, in_parts, isolate(source, number)))
        elif line.startswith("#if"):
            sys.exit(f"{file}:{number}: not a case")
    return cases


def plain(text: str) -> str:
    """One spelling for both compilers: no namespaces, spaces, or `()` and `{}` after a name."""
    return re.sub(r"\b\w+::|\bstruct |\s|\(\)|\{(\{\})?\}", "", text)


def explanation(output: str) -> str:
    """Without quoted source and whole signatures, which name every rule and not the broken one."""
    quoted = r"^ *\d* +\|.*|note: candidate: .*|In substitution of .*?\[with"
    return plain(re.sub(quoted, "", output, flags=re.MULTILINE))


def length(output: str) -> int:
    """Counts lines as if the case included tfdsl itself, less the standard library's candidates."""
    count = includes = 0
    counted = True
    for line in output.splitlines():
        if re.match(r"(In file included| +) from ", line):
            includes += "/prelude.hpp:" not in line
            continue
        if place := re.match(r"(\S+?):(\d+:\d+:)? ", line):
            counted = not re.search(r"/c\+\+/|/bits/|/sys/|/math\.h$", place[1])
        count += (1 + includes) * (counted or line.endswith("generated."))
        includes = 0
    return count


def gallery() -> dict[str, str]:
    """The block of text that follows each case's diff."""
    entry = r"<!-- (\w+) -->\n```diff\n[^`]*```\n+```text\n([^`]*)```"
    page = GALLERY.read_text("utf-8")
    quotes = dict(re.findall(entry, page))
    if not quotes or len(quotes) != page.count("```diff"):
        sys.exit(f"{GALLERY}: each diff needs a case's name before it, and its message after it")
    return quotes


def misquoted(quote: str, output: str) -> list[str]:
    """The parts between `...` that do not come in turn. Wrapping and the locale do not matter."""
    quote, rest = (" ".join(re.sub("[‘’]", "'", text).split()) for text in (quote, output))
    missing = []
    for part in map(str.strip, quote.split("...")):
        if part in rest:
            rest = rest[rest.index(part) + len(part) :]
        else:
            missing.append(f"{GALLERY.name} misquotes '{part}'")
    return missing


def faults(case: Case, output: str, compiler: str) -> list[str]:
    errors = re.findall(r"^(.+?):(\d+):\d+: (?:fatal )?error:", output, re.MULTILINE)
    if not errors:
        return ["it compiles"]
    texts = [
        text.removeprefix("g++: ")
        for text in case.texts
        if not (text.startswith("g++: ") and "clang" in compiler)
    ]
    found = [f"'{text}' is missing" for text in texts if plain(text) not in explanation(output)]
    if len(set(errors) if case.in_parts else errors) > 1:
        found.append(f"{len(errors)} errors")
    if Path(errors[0][0]).name != case.file.name or int(errors[0][1]) not in case.lines:
        found.append("the first error is not on the user's line")
    if length(output) > MOST_LINES:
        found.append(f"{length(output)} lines")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--include", action="append", default=[])
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--gallery", action="store_true", help="only the gallery's mistakes")
    parser.add_argument("--show", action="store_true", help="print every message")
    parser.add_argument("--no-pch", action="store_true", help="do not precompile the prelude")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    command = [options.compiler, "-std=c++20", "-fdiagnostics-color=never"]
    command += [f"-I{folder}" for folder in (HERE, *options.include)]
    files = sorted(HERE.glob("*.cpp"))
    cases = [
        case for file in files for case in cases_in(file) if re.search(options.only, case.name)
    ]
    twin_files = sorted({case.file for case in cases})
    if options.gallery:
        cases = [case for case in cases if case.name in gallery()]
    quotes = gallery() if re.search(r"\bg\+\+-12$", options.compiler) else {}

    with tempfile.TemporaryDirectory() as scratch:
        if not options.no_pch:
            # g++ and clang both look for `.gch` beside a header that `-include` names.
            header = Path(scratch, "precompiled.hpp")
            header.write_text(f'#include "{HERE / "prelude.hpp"}"\n')
            flags = [
                "-xc++-header",
                *["-fpch-instantiate-templates"] * ("clang" in options.compiler),
            ]
            subprocess.run([*command, *flags, header, "-o", f"{header}.gch"], check=True)
            # g++ forgets, in a precompiled header, the pragma by which Eigen silences this.
            command += ["-include", str(header), "-Wno-ignored-attributes"]

        def compile_with(file: Path, *flags: str) -> subprocess.CompletedProcess[str]:
            whole = [*command, "-fsyntax-only", *flags, str(file)]
            return subprocess.run(whole, capture_output=True, text=True, check=False)

        def compile_mistake(case: Case) -> subprocess.CompletedProcess[str]:
            file = Path(scratch, case.name, case.file.name)
            file.parent.mkdir()
            file.write_text(case.alone)
            return compile_with(file, f"-D{case.name}")

        with ThreadPoolExecutor(options.jobs) as pool:
            twins = list(pool.map(compile_with, twin_files))
            mistakes = list(pool.map(compile_mistake, cases))

    failed = 0
    for twin in twins:
        if twin.returncode != 0:
            print(f"FAILED: the twins do not compile\n{twin.stderr}")
            failed += 1
    for case, result in zip(cases, mistakes, strict=True):
        found = faults(case, result.stderr, options.compiler)
        found += misquoted(quotes.get(case.name, ""), result.stderr)
        failed += bool(found)
        if found or options.show:
            print(f"{'FAILED' if found else 'ok'} {case.name}: {'; '.join(found)}\n{result.stderr}")
    longest = max((length(result.stderr) for result in mistakes), default=0)
    print(f"{len(cases)} mistakes, {failed} failed; the longest message has {longest} lines")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
