"""Installs the peers from conda-forge and by pip, each in an environment of its own.

`environments.py NAME` installs one, and prints its folder.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "tfdsl", "peers")
COMPILER = os.environ.get("CXX", "g++")
PACKAGES = {
    "libtorch": ["pytorch-cpu"],
    "jax": ["jaxlib=*=cpu*", "jax", "optax"],
    "tensorflow": ["tensorflow-cpu=2.19"],
    "pytorch": [
        "pytorch-cpu",
        "torchvision=*=cpu*",
        "timm",
        "transformers",
        "pillow",
        "peft",
        "pysoundfile",
    ],
    "engines": ["python=3.12", "pip"],
    "onnx": ["python=3.12", "pip", "pytorch-cpu", "torchvision=*=cpu*", "timm", "transformers"],
    "tf2onnx": ["pip", "tensorflow-cpu=2.19"],
    "text": ["tokenizers=0.22", "huggingface_hub"],
    "pandas": ["pandas"],
    "blas": ["onednn=*=omp*", "libopenblas", "numpy"],
    "interop": ["tensorflow-cpu=2.19", "tensorboard", "numpy", "safetensors", "setuptools<81"],
}
# conda-forge's llama.cpp is built for SSE3 only. pip builds this one for the processor, in minutes.
PIP_PACKAGES = {
    "engines": [
        "llama-cpp-python",
        "gguf",
        "onnxruntime",
        "huggingface_hub",
        "safetensors",
        "ml_dtypes",
        "tokenizers==0.22.*",
    ],
    "onnx": ["onnx==1.24.*", "onnxruntime==1.32.*", "onnxscript"],
    "tf2onnx": ["tf2onnx"],
}


def environment(peer: str) -> Path:
    prefix = CACHE / peer
    if not (prefix / "bin" / "python").exists():
        installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if installer is None:
            sys.exit("error: the peers need micromamba, mamba or conda on the PATH")
        print(f"Installing {' '.join(PACKAGES[peer])} into {prefix}", file=sys.stderr)
        command = [installer, "create", "-y", "-q", "-p", str(prefix)]
        command += ["--override-channels", "-c", "conda-forge", *PACKAGES[peer]]
        subprocess.run(command, stdout=sys.stderr, check=True)
    if peer in PIP_PACKAGES:
        # By g++ 12, llama.cpp dies of an illegal instruction where the processor has AMX.
        compilers = {"CC": "clang-19", "CXX": "clang++-19", "CMAKE_ARGS": "-DLLAVA_BUILD=OFF"}
        command = [str(prefix / "bin" / "python"), "-m", "pip", "install", "-q"]
        subprocess.run(
            command + PIP_PACKAGES[peer], stdout=sys.stderr, check=True, env=os.environ | compilers
        )
    return prefix


def libtorch_flags() -> list[str]:
    """What follows the source file in the command that builds a LibTorch program."""
    prefix = environment("libtorch")
    return [
        *("-isystem", f"{prefix}/include", "-isystem", f"{prefix}/include/torch/csrc/api/include"),
        *(f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-Wl,--allow-shlib-undefined"),
        *("-ltorch_cpu", "-lc10"),
    ]


def peer_commands() -> list[list[str]]:
    """The programs that time the workloads, to which their names are appended."""
    source = ROOT / "bench" / "peers" / "libtorch_peer.cpp"
    program = ROOT / "build" / "libtorch_peer"
    flags = libtorch_flags()
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        print("Building the LibTorch peer", file=sys.stderr)
        command = [COMPILER, "-std=c++20", "-O2", str(source), *flags, "-o", str(program)]
        subprocess.run(command, check=True)
    return [[str(program)], script_command("jax", "jax_peer.py")]


def blas_commands() -> list[list[str]]:
    return [[*script_command("blas", "blas_peer.py"), name] for name in ("onednn", "openblas")]


def script_command(peer: str, script: str) -> list[str]:
    python = environment(peer) / "bin" / "python"
    return [str(python), "-B", str(ROOT / "bench" / "peers" / script)]


if __name__ == "__main__":
    print(environment(sys.argv[1]))
