"""Runs the node cases of the onnx package through tfdsl-import and a compiler.

Each must end as expected.txt says, so one that passes unexpectedly fails too.
"""

import argparse
import collections
import re
import shutil
import sys
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
from harness import BUILD, ROOT, Failure, Workshop, in_parallel
from onnx.backend.test.case.node import collect_testcases

TABLE = Path(__file__).with_name("expected.txt")
# The numbers in TensorProto.DataType of tfdsl's plain dtypes.
PLAIN = {1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16}
# The inputs that hold axes, shapes and such settings. They are bound if the importer asks for it.
SETTINGS = re.compile(r"axes|axis|shape|size|sizes|scales|roi|r|t|ratio|training_mode")
DRAWS = re.compile(r"bernoulli|training_dropout(?!_zero)")


def is_plain(case):
    ports = [*case.model.graph.input, *case.model.graph.output]
    return all(port.type.tensor_type.elem_type in PLAIN for port in ports)


def as_array(value):
    is_proto = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_proto else np.asarray(value)


def named(ports, values):
    return {port.name: as_array(value) for port, value in zip(ports, values, strict=False)}


def import_case(shop, case):
    """Gives "pass" or "bound", for what it will be if its values are right."""
    path = shop.folder / f"{case.name}.onnx"
    onnx.save(case.model, path)
    try:
        shop.add(name_of(case), path)
        return "pass"
    except Failure:
        options = [
            f"--bind={name}={','.join(map(str, array.ravel().tolist())).lower()}"
            for name, array in named(case.model.graph.input, case.data_sets[0][0]).items()
            if SETTINGS.fullmatch(name)
        ]
        if not options:
            raise
        shop.add(name_of(case), path, *options)
        return "bound"


def name_of(case):
    return re.sub(r"\W", "_", case.name)


def compare(case, found, expected):
    """By the tolerances of onnx's own runner. A failure is told apart by its cause."""
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise Failure("wrong", f"{found.dtype}{found.shape}, not {expected.dtype}{expected.shape}")
    if np.array_equal(found, expected):
        return
    if DRAWS.search(case.name):
        raise Failure("random", "")
    if expected.dtype.kind in "iub":
        raise Failure("wrong", f"{found}, not {expected}")
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    epsilon = float(ml_dtypes.finfo(expected.dtype).eps)
    found, expected = found.astype(np.float64), expected.astype(np.float64)
    is_far = ~np.isclose(found, expected, rtol, case.atol, equal_nan=True)
    if is_far.any():
        is_rounding = np.abs(found - expected).max() <= epsilon * np.abs(expected).max()
        text = f"{found[is_far][:4]}, not {expected[is_far][:4]}"
        raise Failure("rounding" if is_rounding else "wrong", text)


def run_case(shop, case):
    for inputs, outputs in case.data_sets:
        found = shop.run(name_of(case), named(case.model.graph.input, inputs))
        for name, expected in named(case.model.graph.output, outputs).items():
            compare(case, found[name], expected)


def outcome(function, *arguments):
    try:
        return function(*arguments), ""
    except Failure as failure:
        return failure.args


def outcomes_of(cases, folder):
    shutil.rmtree(folder, ignore_errors=True)
    shop = Workshop(folder)
    results = in_parallel(lambda case: outcome(import_case, shop, case), cases)
    outcomes = {case.name: result for case, result in zip(cases, results, strict=True)}
    imported = [case for case in cases if outcomes[case.name][0] in ("pass", "bound")]
    shop.build([name_of(case) for case in imported], "-ferror-limit=0", per_file=120)
    results = in_parallel(lambda case: outcome(run_case, shop, case), imported)
    return outcomes | {
        case.name: result for case, result in zip(imported, results, strict=True) if result[0]
    }


def unlisted_calls(folder):
    """The functions that the generated code calls, and that a name of a size could hide."""
    vocabulary = ROOT / "tools" / "import" / "code" / "vocabulary.hpp"
    known = {*re.findall(r"\w+", vocabulary.read_text()), "static_cast", "operator"}
    calls = set()
    for header in folder.glob("*.hpp"):
        code = header.read_text()
        fields = re.findall(r"\w+", " ".join(re.findall(r"TFDSL_FIELDS\([^)]*", code)))
        calls |= set(re.findall(r"(?<![\w.:])([a-z]\w*)[(<]", code)) - set(fields)
    return calls - known


def read_table():
    """Under "[outcome] reason" stand the cases that end so. All others pass."""
    expected, current = {}, None
    for line in TABLE.read_text().splitlines():
        if heading := re.fullmatch(r"\[(bound|refused|random|rounding)\] .+", line):
            current = heading[1]
        elif not line.startswith("#"):
            expected |= {f"test_{name}": current for name in line.split()}
    return expected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="run only each Nth case")
    parser.add_argument("--only", default="", help="a regular expression for their names")
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        everything = sorted(collect_testcases(None), key=lambda case: case.name)
    plain = [case for case in everything if is_plain(case)]
    cases = [case for case in plain if re.search(options.only, case.name)][:: options.every]
    expected = read_table()
    folder = BUILD / "onnx" / "node_cases"
    outcomes = outcomes_of(cases, folder)
    surprises = [f"{name}: no such case" for name in expected.keys() - {own.name for own in plain}]
    surprises += [f"{name}: vocabulary.hpp lacks it" for name in unlisted_calls(folder)]
    for name, (result, text) in outcomes.items():
        if result != expected.get(name, "pass"):
            surprises.append(f"{name}: {result}, not {expected.get(name, 'pass')}: {text.strip()}")
    counts = collections.Counter(result for result, _ in outcomes.values())
    print(*surprises, sep="\n")
    print(
        f"Of {len(everything)} cases, {len(plain)} are plain and {len(cases)} ran: {dict(counts)}"
    )
    return 1 if surprises or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
