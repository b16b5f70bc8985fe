"""Imports models, compiles many to a source file, and runs them.

BUILD is a build folder with tfdsl-import and the library, and CXX its compiler.
"""

import json
import os
import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import onnxruntime

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("BUILD", ROOT / "build" / "clang19"))
COMPILER = os.environ.get("CXX", "clang++-19")
IMPORTER = BUILD / "tfdsl-import"
FLAGS = [
    *("-std=c++20", "-DFMT_SHARED", "-DTFDSL_PRECOMPILED_KERNELS", "-DTFDSL_PRECOMPILED_FORMATS"),
    *(f"-I{ROOT}/include", f"-I{ROOT}/tools", "-isystem", "/usr/include/eigen3"),
    *("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"),
]
LIBRARIES = [str(BUILD / "libtfdsl_kernels.a"), "-lfmt", "-lz", "-pthread"]
DTYPES = {
    "F32": np.float32, "F64": np.float64, "F16": np.float16, "BF16": ml_dtypes.bfloat16,
    "I8": np.int8, "I16": np.int16, "I32": np.int32, "I64": np.int64, "BOOL": np.bool_,
    "U8": np.uint8, "U16": np.uint16, "U32": np.uint32, "U64": np.uint64,
}  # fmt: skip
MAIN = """
int main(int, char** words) {
  try {
    const auto run = models.at(words[1]);
    tfdsl::io::save(words[4], run(words[2], tfdsl::io::load_safetensors(words[3]).tensors));
  } catch (const tfdsl::Error& error) {
    fmt::print(stderr, "{}", error.what());
    return 1;
  }
}
"""


class Failure(Exception):
    """Its arguments are a kind, such as "refused", "uncompiled" or "throws", and a message."""


def save_arrays(path, arrays):
    """As safetensors, since .npz has no bfloat16."""
    header, data = {}, b""
    for name, array in arrays.items():
        dtype = next(key for key, own in DTYPES.items() if array.dtype == own)
        place = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": place}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def load_arrays(path):
    content = path.read_bytes()
    end = 8 + struct.unpack("<Q", content[:8])[0]
    header = json.loads(content[8:end])
    header.pop("__metadata__", None)
    return {
        name: np.frombuffer(
            content[end + own["data_offsets"][0] : end + own["data_offsets"][1]],
            DTYPES[own["dtype"]],
        ).reshape(own["shape"])
        for name, own in header.items()
    }


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def compile_program(source, program, *flags):
    """Gives the compiler's errors, if it has any."""
    command = [
        COMPILER,
        *FLAGS,
        *flags,
        "-xc++",
        str(source),
        "-xnone",
        *LIBRARIES,
        "-o",
        str(program),
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stderr if result.returncode else ""


class Workshop:
    """A folder of imported models, each by a name that is a C++ name."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.programs = {}
        self.errors = {}

    def add(self, name, path, *options):
        """Gives the header."""
        command = [IMPORTER, path, "--name", name, "--output", self.folder, *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            raise Failure("refused" if result.returncode == 1 else "crashes", result.stderr)
        return self.header(name)

    def header(self, name):
        return (self.folder / f"{name}.hpp").read_text()

    def build(self, names, *flags, per_file=1):
        """Models whose code is the same but for its name are compiled once."""
        twins = {}
        for name in names:
            twins.setdefault(re.sub(rf"\b{name}\b", "", self.header(name)), []).append(name)
        groups = list(twins.values())
        count = -(-len(groups) // per_file)
        count += count % 2 if len(groups) > per_file else 0
        size = -(-len(groups) // max(count, 1))
        batches = [groups[i : i + size] for i in range(0, len(groups), max(size, 1))]
        in_parallel(lambda batch: self.build_together(batch, flags), batches)

    def build_together(self, groups, flags):
        while groups:
            program = self.folder / f"{groups[0][0]}.program"
            lines = [f'#include "{first}.hpp"' for first, *_ in groups]
            lines += ['#include "onnx_run.hpp"', "const std::map models{"]
            lines += [
                f'std::pair{{std::string("{name}"), &onnx_run::run<{group[0]}::Model<>>}},'
                for group in groups
                for name in group
            ]
            source = program.with_suffix(".cpp")
            source.write_text("\n".join([*lines, "};", MAIN]))
            errors = compile_program(source, program, *flags)
            if not errors:
                self.programs |= {name: program for group in groups for name in group}
                return
            guilty = [group for group in groups if f"/{group[0]}.hpp:" in errors] or groups
            for group in guilty:
                own = re.search(rf"(?m)^.*/{group[0]}\.hpp:\d+:\d+: (?:.*\n){{3}}", errors)
                self.errors |= dict.fromkeys(group, own[0] if own else errors)
            groups = [group for group in groups if group not in guilty]

    def run(self, name, inputs):
        if name in self.errors:
            raise Failure("uncompiled", self.errors[name])
        weights, given, found = (
            self.folder / f"{name}.{end}" for end in ("safetensors", "inputs", "outputs")
        )
        save_arrays(given, inputs)
        command = [self.programs[name], name, weights, given, found]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            raise Failure("throws" if result.returncode == 1 else "crashes", result.stderr)
        return load_arrays(found)


def run_in_onnxruntime(path, inputs):
    """As the graph is written, since its rewrites pass over some mistakes."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def largest_difference(found, expected):
    """Of two sets of outputs, which must have the same names, dtypes and shapes."""
    assert found.keys() == expected.keys(), (found.keys(), expected.keys())
    largest = 0.0
    for name, array in expected.items():
        own = found[name]
        assert (own.dtype, own.shape) == (array.dtype, array.shape), (name, own.shape, array.shape)
        a, b = own.astype(np.float64), array.astype(np.float64)
        differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
        gaps = np.nan_to_num(np.abs(a[differs] - b[differs]), nan=np.inf)
        largest = max(largest, gaps.max(initial=0))
    return largest
