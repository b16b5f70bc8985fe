"""Every struct of settings compiles wherever C++ allows it.

g++ 12 crashes if it first meets a class template's default member initializer while it tries a
conversion, and that initializer calls a function that is not yet instantiated. Only the first use
of a type counts, so each position is a translation unit of its own.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[2] / "include" / "tfdsl"
PRELUDE = """#include <optional>
#include <tfdsl/debug.hpp>
#include <tfdsl/io.hpp>
#include <tfdsl/io/peft.hpp>
#include <tfdsl/layers.hpp>
#include <tfdsl/signal.hpp>
#include <tfdsl/text.hpp>
#include <tfdsl/tfdsl.hpp>
#include <vector>
using namespace tfdsl;
using namespace tfdsl::io;
using namespace tfdsl::nn;
using namespace tfdsl::optim;
using text::DecodeOptions, text::EncodeOptions;
template <class Settings> struct Holder { explicit Holder(Settings) {} };
"""

# `T` is the type, `(...)` its initializer, and `@` a number that keeps the names apart.
POSITIONS = {
    "member": "struct A@ { T x(...); }; A@ a@;",
    "member with =": "struct A@ { T x = T(...); }; A@ a@;",
    "member of a template": "template <class> struct A@ { T x(...); }; A@<int> a@;",
    "dependent member": "template <class U> struct A@ { U x(...); }; A@<T> a@;",
    "member of a local class": "void f@() { struct A { T x(...); } a; }",
    "member of a nested class": "struct A@ { struct B { T x(...); } b; }; A@ a@{};",
    "array member": "struct A@ { T x[2]{T(...), T(...)}; }; A@ a@;",
    "container member": "struct A@ { std::optional<T> x{T(...)}; }; A@ a@;",
    "static member": "struct A@ { static inline T x(...); };",
    "initializer list": "struct A@ { T x; A@() : x(...) {} }; A@ a@;",
    "nested aggregate": "struct A@ { int n; T x; }; struct B@ { A@ a{1, T(...)}; }; B@ b@;",
    "default argument": "void f@(T x = T(...)); void g@() { f@(); }",
    "global": "inline const T x@(...);",
    "static in a lambda": "auto f@ = [](auto) { static T x(...); return 0; }; int n@ = f@(0);",
    "capture": "auto f@ = [x = T(...)] {};",
}


@dataclass(frozen=True)
class Use:
    type: str
    initializer: str


OTHERS = [
    Use("AddSign<double>", "{{.sign_decay = schedules::linear(9)}}"),
    Use("Schedule", "{schedules::warm_up(9, schedules::cosine(9))}"),
    Use("LossScale", "{{.initial = 2}}"),
    Use("Accumulate<Adam<double>>", "{Adam<double>{{.beta1 = 0}}, 2}"),
    Use("SkipNonFinite<Lion<double>>", "{Lion<double>{{.beta1 = 0}}}"),
    Use("MovingAverage<Dense<float, 1, 1>>", "{{}, 0.5}"),
    Use("Frozen<RmsNorm<float, 2>>", "{{}}"),
    Use("Holder<Dropout>", "{{.rate = 0}}"),
    Use("Holder<text::Limits>", "{{.max_bytes = 9}}"),
    Use("Holder<VarianceScaling>", "{{.scale = 2}}"),
    Use("Holder<Window>", "{{.stride = 2}}"),
    Use("Holder<CsvColumn<float>>", '{{"a"}}'),
    Use("Holder<CsvColumn<std::string>>", '{{"a"}}'),
    Use("Holder<CsvColumns<std::int64_t, 2>>", '{{{"a", "b"}}}'),
    Use("Holder<FixedFeature<float, Shape<2>>>", '{{"a"}}'),
    Use("Holder<FixedFeature<std::string>>", '{{.name = "a"}}'),
    Use("Holder<RaggedFeature<float>>", '{{"a"}}'),
]


def uses() -> list[Use]:
    """Read from the headers, so that a new struct is covered at once."""
    headers = [path for path in LIBRARY.glob("*/**/*.hpp") if path.parent.name != "distributed"]
    text = "".join(path.read_text("utf-8") for path in sorted(headers))
    minimizers = re.findall(r"(?m)^struct (\w+) : RuleMinimizer<", text)
    structs = re.findall(r"(?m)^struct (\w+Options|\w+Config|Limits) \{[^=]*?(\w+) =", text)
    options = {name: first for name, first in structs if f"{name}<T>" not in text}
    if "Adam" not in minimizers or "LoadOptions" not in options:
        sys.exit("the headers' structs were not found")
    found = [Use(f"{name}<float>", "{{.learning_rate = 1}}") for name in minimizers]
    found += [Use(f"Holder<{name}<float16>::Config>", "{{1}}") for name in minimizers]
    for name, first in options.items():
        found.append(Use(f"Holder<{name}>", "{{." + first + " = {}}}"))
    return found


def source(position: str, use: Use, number: int) -> str:
    text = re.sub(r"\bT\b", use.type, position.replace("@", str(number)))
    return text.replace("(...)", use.initializer)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--include", action="append", default=[])
    options = parser.parse_args()
    command = [options.compiler, "-std=c++20", *(f"-I{folder}" for folder in options.include)]
    # It then reads only declarations of these, and is quicker.
    command += [f"-DTFDSL_PRECOMPILED_{part}" for part in ("KERNELS", "FORMATS", "TEXT")]
    every_use = uses() + OTHERS
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        header = Path(scratch, "prelude.hpp")
        header.write_text(PRELUDE)
        subprocess.run([*command, "-xc++-header", header, "-o", f"{header}.gch"], check=True)
        for name, position in POSITIONS.items():
            file = Path(scratch, "position.cpp")
            file.write_text("\n".join(source(position, use, n) for n, use in enumerate(every_use)))
            whole = [*command, "-fsyntax-only", "-include", str(header), str(file)]
            if subprocess.run(whole, check=False).returncode != 0:
                print(f"FAILED: {name}")
                failed += 1
    print(f"{len(every_use)} types in {len(POSITIONS)} positions, {failed} positions failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
