"""The gains of compile and vmap, beside JAX and release 0.1.0, and what recording costs."""

import statistics
import subprocess
import sys

from environments import ROOT, script_command
from kernels import OUTSIDE, build, configure
from measuring import measure, peak_megabytes

RELEASE = "64dd8ab8a52da228140d1acbf65485044e47cbee"
BESIDE_JAX = ["ode_grad", "ode_hessian", "per_sample_grad"]
BESIDE_RELEASE = [
    "policy_infer",
    *(f"{model}_train" for model in ("policy", "mlp", "cnn", "lstm", "gpt")),
]
OPS_IN_ODE_STEP = 57


def prepare() -> None:
    folder = OUTSIDE / "release"
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, "include", "bench"])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    configure()
    own = [
        f"{suite}_{kind}" for suite in ("workloads", "science") for kind in ("native", "kernels")
    ]
    subprocess.run(build(*own, "workloads_release", "recording"), check=True, stdout=sys.stderr)


def microseconds(*command: str) -> float:
    [row] = measure(list(command))
    return row.microseconds


def spread(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f}\t({min(ratios):.2f} to {max(ratios):.2f})"


def compare(name: str, rounds: int) -> None:
    """Each ratio is the peer's time at the same sizes over tfdsl's."""
    suite = OUTSIDE / ("science" if name in BESIDE_JAX else "workloads")
    peer = script_command("jax", "jax_peer.py") if name in BESIDE_JAX else [f"{suite}_release"]
    native = [f"{suite}_native", name]
    usual = {
        "compiled": native,
        "eager": [f"{suite}_native", f"{name}_eager"],
        "tfdsl::kernels": [f"{suite}_kernels", name],
    }
    for sizes, own in {"1": usual, "0.9": {"-10%": native}, "1.1": {"+10%": native}}.items():
        commands = {"peer": [*peer, name]} | own
        times: dict[str, list[float]] = {kind: [] for kind in commands}
        for number in range(rounds):
            for kind in list(commands)[:: -1 if number % 2 else 1]:
                times[kind].append(microseconds(*commands[kind], "--sizes", sizes))
        for kind in own:
            ratios = [a / b for a, b in zip(times["peer"], times[kind], strict=True)]
            medians = [f"{statistics.median(times[each]):.3f}" for each in (kind, "peer")]
            print(name, kind, *medians, spread(ratios), sep="\t", flush=True)


def costs(rounds: int) -> None:
    for steps in (300, 1800, 18_000):
        runs = [measure([str(OUTSIDE / "recording"), str(steps)]) for _ in range(rounds)]
        ops = steps * OPS_IN_ODE_STEP
        for position, kind in enumerate(["first", "later"]):
            each = statistics.median(run[position].microseconds for run in runs) / ops
            ratios = [run[position].microseconds / run[-1].microseconds for run in runs]
            print(
                f"{kind} recording of {ops} ops\t{each:.2f} us each\teager steps\t{spread(ratios)}"
            )
    for name in ("gpt_train", "gpt_train_eager"):
        peak = peak_megabytes([str(OUTSIDE / "workloads_native"), name, "--steps", "20"])
        print(f"{name}\tpeak MB\t{peak:.1f}")


def report(names: list[str], rounds: int) -> None:
    known = [*BESIDE_JAX, *BESIDE_RELEASE, "recording"]
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"error: {unknown[0]} is not one of {', '.join(known)}")
    prepare()
    for name in names or known:
        if name == "recording":
            costs(rounds)
        else:
            compare(name, rounds)
