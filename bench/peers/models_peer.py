"""The workloads of models.cpp in timm and Transformers: inference mode, and channels last."""

import timm
import torch
import transformers

from timing import Step, report


def resnet18() -> Step:
    model = timm.create_model("resnet18").eval().to(memory_format=torch.channels_last)
    image = torch.randn(1, 3, 224, 224).to(memory_format=torch.channels_last)
    return lambda: model(image)


def distilgpt2() -> Step:
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=6)).eval()

    def write() -> None:
        unread, cache = torch.ones(1, 16, dtype=torch.long), None
        for _ in range(32):
            output = model(unread, past_key_values=cache, use_cache=True, logits_to_keep=1)
            unread, cache = output.logits.argmax(-1), output.past_key_values

    return write


if __name__ == "__main__":
    with torch.inference_mode():
        report("pytorch", {"resnet18": resnet18, "distilgpt2": distilgpt2})
