"""The workloads of mixed.cpp in PyTorch, with fused Adam, under bfloat16 autocast or in float32."""

import torch

from gpu_peer import Training, cnn_train, gpt_train, stepper
from timing import Step, report


def on_cpu(training: Training, is_mixed: bool) -> Step:
    step = stepper(training, "cpu", as_graph=False, is_mixed=is_mixed)
    return lambda: step().item()


def matmul_1024() -> Step:
    a, b, result = (torch.randn(1024, 1024).bfloat16() for _ in range(3))
    return lambda: torch.mm(a, b, out=result)


if __name__ == "__main__":
    report(
        "pytorch",
        {
            "gpt_wide_train": lambda: on_cpu(gpt_train(4, 256, 8, 64), is_mixed=False),
            "gpt_wide_train_bf16": lambda: on_cpu(gpt_train(4, 256, 8, 64), is_mixed=True),
            "cnn_train_bf16": lambda: on_cpu(cnn_train(), is_mixed=True),
            "matmul_1024_bf16": matmul_1024,
        },
    )
