"""Times the compiler on tfdsl's programs and their LibTorch twin, with no cache."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from environments import COMPILER, ROOT, libtorch_flags
from kernels import OUTSIDE, build, configure
from measuring import peak_megabytes

SOURCES = ROOT / "bench" / "compile"

# A name, what is timed over what, and the most that the ratio should be.
RATIOS = [
    ("header_only", "policy_train", "policy_train_libtorch", 0.5),
    ("kernels", "policy_train_kernels", "policy_train_libtorch", 0.1),
    ("gpt2", "gpt2_kernels", "policy_train_libtorch", 0.4),
    ("types", "types.hpp", "Eigen/Core", 1 / 3),
    ("layers", "50_layers", "5_layers", 2.0),
]


def eigen_flags() -> list[str]:
    """Asks pkg-config, and falls back on the folder that most systems use."""
    try:
        found = subprocess.check_output(["pkg-config", "--cflags-only-I", "eigen3"], text=True)
    except (OSError, subprocess.CalledProcessError):
        found = "-I/usr/include/eigen3"
    return [part for flag in found.split() for part in ("-isystem", flag[2:])]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def report_library() -> None:
    """Builds it from nothing, two files at a time."""
    shutil.rmtree(OUTSIDE, ignore_errors=True)
    configure()
    start = time.perf_counter()
    peak = peak_megabytes(build("tfdsl_kernels"))
    print(f"library\tseconds\t{time.perf_counter() - start:.0f}\t(at most 180)")
    print(f"library\tpeak MB of one of two compilers\t{peak:.0f}\t(at most 1000)", flush=True)
    subprocess.run(build("policy_train", "gpt2"), check=True, stdout=sys.stderr)
    subprocess.run(["strip", OUTSIDE / "policy_train"], check=True)
    size = (OUTSIDE / "policy_train").stat().st_size / 1e6
    print(f"policy_train\tstripped MB\t{size:.1f}\t(at most 5)", flush=True)


def rebuild(target: str) -> list[str]:
    """What follows an edit of its source: the precompiled header stays."""
    [compiled] = OUTSIDE.glob(f"CMakeFiles/{target}.dir/**/{target}.cpp.o")
    return ["sh", "-c", 'rm "$0" && "$@" >/dev/null', str(compiled), *build(target)]


def report(rounds: int) -> None:
    report_library()
    with tempfile.TemporaryDirectory() as scratch:
        program = f"{scratch}/program"
        compiler = [COMPILER, "-std=c++20", "-O2", "-o", program]
        plain = [*compiler, f"-I{ROOT}/include", *eigen_flags()]
        native = [*plain, "-march=native"]
        policy = str(SOURCES / "policy_train.cpp")
        layers = str(SOURCES / "layers.cpp")

        def including(header: str) -> list[str]:
            return [*plain, "-c", "-include", header, "-xc++", "/dev/null"]

        twin = str(SOURCES / "policy_train_libtorch.cpp")
        commands = {
            "policy_train": [*native, policy, "-lfmt"],
            "policy_train_kernels": rebuild("policy_train"),
            "gpt2_kernels": rebuild("gpt2"),
            "policy_train_libtorch": [*compiler, twin, *libtorch_flags()],
            "types.hpp": including("tfdsl/types.hpp"),
            "Eigen/Core": including("Eigen/Core"),
            "5_layers": [*native, "-DLAYERS=5", layers, "-lfmt"],
            "50_layers": [*native, "-DLAYERS=50", layers, "-lfmt"],
        }
        times: dict[str, list[float]] = {name: [] for name in commands}
        for number in range(1, rounds + 1):
            print(f"round {number} of {rounds}", file=sys.stderr)
            for name, command in commands.items():
                times[name].append(seconds(command))
        medians = {name: statistics.median(values) for name, values in times.items()}
        for name, median in medians.items():
            print(f"{name}\tseconds\t{median:.2f}")
        for name, over, under, most in RATIOS:
            print(f"{name}\tratio\t{medians[over] / medians[under]:.2f}\t(at most {most:.2f})")

        for example in ("resnet18", "gpt2"):
            source = str(ROOT / "examples" / f"{example}.cpp")
            start = time.perf_counter()
            libraries = ["-lfmt", "-lz", "-lpng", "-ljpeg", "-lpcre2-8", "-lutf8proc"]
            peak = peak_megabytes([*native, source, *libraries])
            print(f"{example}.cpp\tseconds\t{time.perf_counter() - start:.2f}\t(at most 45)")
            print(f"{example}.cpp\tpeak MB\t{peak:.0f}\t(at most 1500)")
