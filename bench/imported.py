"""Imported models in a project with no -march: their speed, and how long they take to compile."""

import statistics
import subprocess
import sys

from compile_time import rebuild, seconds
from environments import ROOT, environment, script_command
from kernels import OUTSIDE, build, configure
from measuring import measure

MODELS = ["minilm", "resnet50", "vit"]


def file_of(model: str) -> str:
    script = ROOT / "tests" / "reference" / "onnx" / "published.py"
    command = [str(environment("onnx") / "bin" / "python"), "-B", str(script), model]
    return subprocess.check_output(command, text=True).splitlines()[-1]


def summary(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f}\t({min(ratios):.2f} to {max(ratios):.2f})"


def report_speed(model: str, path: str, batch: int, rounds: int) -> None:
    times: dict[str, list[float]] = {"onnxruntime": [], "plain": [], "packed": []}
    for _ in range(rounds):
        [peer] = measure([*script_command("onnx", "onnx_peer.py"), path, str(batch)])
        times["onnxruntime"].append(peer.microseconds)
        for form in ("plain", "packed"):
            [own] = measure([str(OUTSIDE / f"imported_{model}"), f"{form}_{batch}"])
            times[form].append(own.microseconds)
    for program, values in times.items():
        ratios = [a / b for a, b in zip(times["onnxruntime"], values, strict=True)]
        ratio = "" if program == "onnxruntime" else f"\tratio\t{summary(ratios)}"
        print(f"{model}_{batch}\t{program}\t{statistics.median(values):.0f}{ratio}", flush=True)


def report(names: list[str], rounds: int) -> None:
    if unknown := [name for name in names if name not in MODELS]:
        sys.exit(f"error: there is no model '{unknown[0]}'")
    files = {model: file_of(model) for model in names or MODELS}
    configure(*(f"-D{model}_file={path}" for model, path in files.items()))
    programs = [f"imported_{model}" for model in files]
    subprocess.run(build("gpt2", *programs), check=True, stdout=sys.stderr)
    for model, path in files.items():
        for batch in (1, 8):
            report_speed(model, path, batch, rounds)
    for program in programs:
        ratios = [seconds(rebuild(program)) / seconds(rebuild("gpt2")) for _ in range(3)]
        print(f"{program}\tcompile time over gpt2.cpp's\t{summary(ratios)}", flush=True)
