"""The training workloads in PyTorch on a GPU, eager and as CUDA graphs, and some ops alone.

It keeps PyTorch's default precision, in which convolutions use TF32, and takes its fastest options:
fused Adam, fused attention, channels last, and the convolutions that cuDNN finds fastest. A "mixed"
workload runs under bfloat16 autocast.
"""

import argparse
import itertools
import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

nn, functional = torch.nn, torch.nn.functional
Step = Callable[[], Any]


class Training(NamedTuple):
    model: Any
    """The module that holds all the weights."""
    loss: Callable[[Any, Any], Any]
    draw: Callable[[], tuple[Any, Any]]


def classifier(model: Any, draw: Step, rows: int) -> Training:
    return Training(
        model,
        lambda x, y: functional.cross_entropy(model(x), y),
        lambda: (draw(), torch.randint(10, [rows])),
    )


def policy_train() -> Training:
    model = nn.Sequential(
        nn.Linear(16, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 4)
    )
    return Training(
        model,
        lambda x, y: functional.mse_loss(model(x), y),
        lambda: (torch.randn(32, 16), torch.randn(32, 4)),
    )


def mlp_train() -> Training:
    model = nn.Sequential(nn.Linear(784, 500), nn.ReLU(), nn.Linear(500, 10))
    return classifier(model, lambda: torch.randn(100, 784), 100)


def cnn_train() -> Training:
    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(3136, 128), nn.ReLU(), nn.Linear(128, 10)),
    ).to(memory_format=torch.channels_last)
    return classifier(
        model, lambda: torch.randn(64, 1, 28, 28).to(memory_format=torch.channels_last), 64
    )


def lstm_train() -> Training:
    lstm, head = nn.LSTM(32, 128, batch_first=True), nn.Linear(128, 10)
    return Training(
        nn.ModuleList([lstm, head]),
        lambda x, y: functional.cross_entropy(head(lstm(x)[1][0][0]), y),
        lambda: (torch.randn(32, 50, 32), torch.randint(10, [32])),
    )


def gpt_train(sequences: int = 16, steps: int = 64, heads: int = 4, size: int = 32) -> Training:
    width = heads * size

    def block() -> Any:
        attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        widen = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU("tanh"),
            nn.Linear(4 * width, width),
        )
        return nn.ModuleList([attend, nn.Linear(width, width), widen])

    tokens, positions = nn.Embedding(256, width), nn.Embedding(steps, width)
    blocks = [block() for _ in range(4)]
    head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 256))

    def loss(ids: Any, labels: Any) -> Any:
        x = tokens(ids) + positions.weight
        for attend, out, widen in blocks:
            parts = attend(x).view(sequences, steps, 3 * heads, size).transpose(1, 2).chunk(3, 1)
            mixed = functional.scaled_dot_product_attention(*parts, is_causal=True)
            x = x + out(mixed.transpose(1, 2).reshape(sequences, steps, width))
            x = x + widen(x)
        return functional.cross_entropy(head(x).flatten(0, 1), labels)

    return Training(
        nn.ModuleList([tokens, positions, *blocks, head]),
        loss,
        lambda: (torch.randint(256, [sequences, steps]), torch.randint(256, [sequences * steps])),
    )


def wide_train(rows: int) -> Training:
    model = nn.Sequential(
        nn.Linear(1024, 4096), nn.ReLU(), nn.Linear(4096, 1024), nn.ReLU(), nn.Linear(1024, 10)
    )
    return classifier(model, lambda: torch.randn(rows, 1024), rows)


def autocast(device: str, is_mixed: bool) -> Any:
    """A graph cannot be captured with the cache of cast weights, and no weight is used twice."""
    return torch.autocast(device, torch.bfloat16, enabled=is_mixed, cache_enabled=False)


def attention(tokens: int, device: str, is_mixed: bool) -> Step:
    """Both passes of causal attention. Each step gives one number of the queries' gradient."""
    *inputs, upstream = (torch.randn(8, tokens, 12, 64, device=device) for _ in range(4))
    for part in inputs:
        part.requires_grad_()

    def step() -> Any:
        with autocast(device, is_mixed):
            heads = [part.transpose(1, 2) for part in inputs]
            result = functional.scaled_dot_product_attention(*heads, is_causal=True)
        return torch.autograd.grad(result.transpose(1, 2).float(), inputs, upstream)[0][0, -1, 0, 0]

    return step


def convolution(images: int, device: str) -> Step:
    """Both passes. Each step gives one number of the images' gradient."""
    *inputs, upstream = (
        torch.randn(sizes, device=device).to(memory_format=torch.channels_last)
        for sizes in ([images, 64, 56, 56], [64, 64, 3, 3], [images, 64, 56, 56])
    )
    for part in inputs:
        part.requires_grad_()

    def step() -> Any:
        result = functional.conv2d(*inputs, padding=1)
        return torch.autograd.grad(result, inputs, upstream)[0][0, 0, 0, 0]

    return step


def single_ops(device: str, once: bool) -> dict[str, Callable[[], Step]]:
    def along_rows(rows: int, columns: int, f: Callable[[Any], Any]) -> Step:
        x = torch.randn(rows, 64 if once else columns, device=device)
        return lambda: f(x)[0, 0]

    tokens, count = (32, 64) if once else (1024, 2**26)
    return {
        "attention_1024": lambda: attention(tokens, device, is_mixed=False),
        "attention_1024_mixed": lambda: attention(tokens, device, is_mixed=True),
        "conv_56": lambda: convolution(1 if once else 64, device),
        "sort_4m": lambda: along_rows(1, 2**22, lambda x: x.sort(stable=True).values),
        "sort_rows": lambda: along_rows(4096, 1024, lambda x: x.sort(stable=True).values),
        "top_k_rows": lambda: along_rows(64, 2**17, lambda x: x.topk(50).values),
        "cumsum_16m": lambda: along_rows(1, 2**24, lambda x: x.cumsum(1)),
        "cumsum_rows": lambda: along_rows(4096, 4096, lambda x: x.cumsum(1)),
        "normal_64m": lambda: lambda: torch.randn(count, device=device)[0],
    }


def stepper(training: Training, device: str, as_graph: bool, is_mixed: bool) -> Step:
    """Adam steps that rotate through 64 batches. Each gives its loss, and does not read it."""
    adam = torch.optim.Adam(training.model.to(device).parameters(), fused=True, capturable=as_graph)
    batches = itertools.cycle([[part.to(device) for part in training.draw()] for _ in range(64)])

    def step_on(x: Any, y: Any) -> Any:
        adam.zero_grad()
        with autocast(device, is_mixed):
            loss = training.loss(x, y)
        loss.backward()
        adam.step()
        return loss.detach()

    if not as_graph:
        return lambda: step_on(*next(batches))

    # A graph reads fixed addresses, and is captured after some steps on another stream.
    inputs = [part.clone() for part in next(batches)]
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step_on(*inputs)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    adam.zero_grad()
    with torch.cuda.graph(graph):
        result = step_on(*inputs)

    def replay(_alive: object = step_on) -> Any:
        """The graph does not own the weights and the moments that it writes."""
        for fixed, part in zip(inputs, next(batches), strict=True):
            fixed.copy_(part)
        graph.replay()
        return result

    return replay


def mean_microseconds(step: Step, finish: Step, count: int) -> float:
    finish()
    start = time.perf_counter()
    for _ in range(count):
        step()
    finish()
    return (time.perf_counter() - start) / count * 1e6


def median_microseconds(step: Step, finish: Step) -> float:
    """The rule of gpu_timing.hpp."""
    mean_microseconds(step, finish, 3)
    count = 1
    while mean_microseconds(step, finish, count) * count < 50_000:
        count *= 2
    return statistics.median(mean_microseconds(step, finish, count) for _ in range(7))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--once", action="store_true", help="time one step; with no GPU, an eager one on the CPU"
    )
    once = parser.parse_args().once
    has_gpu = torch.cuda.is_available()
    if not has_gpu and not once:
        sys.exit("error: PyTorch finds no GPU")
    device, finish = ("cuda", torch.cuda.synchronize) if has_gpu else ("cpu", lambda: None)
    torch.backends.cudnn.benchmark = True
    print(f"PyTorch {torch.__version__} on {device}", file=sys.stderr)

    def report(name: str, program: str, step: Step, learns: bool) -> None:
        before = step().item()
        mean = mean_microseconds(step, finish, 1) if once else median_microseconds(step, finish)
        if not math.isfinite(after := step().item()) or (learns and after == before):
            sys.exit(f"error: the result of {name} went from {before} to {after}")
        print(f"{name}\t{program}\t{mean:.3f}", flush=True)

    for name, make_step in single_ops(device, once).items():
        report(name, "pytorch", make_step(), learns=False)

    trainings: dict[str, Callable[[], Training]] = {
        **{make.__name__: make for make in (policy_train, mlp_train, cnn_train, gpt_train)},
        "lstm_train": lstm_train,
        "gpt_train_mixed": gpt_train,
        "wide_train_mixed": lambda: wide_train(8 if once else 4096),
    }
    for as_graph in (False, True) if has_gpu else (False,):
        for name, make in trainings.items():
            step = stepper(make(), device, as_graph, name.endswith("_mixed"))
            report(name, "pytorch graph" if as_graph else "pytorch", step, learns=True)


if __name__ == "__main__":
    main()
