"""Published models as ONNX files. Each is downloaded or exported once, into build/onnx.

`published.py minilm`, `resnet50` or `vit` prints the path of one.
"""

import sys
from pathlib import Path

import torch
import transformers
from huggingface_hub import hf_hub_download

FOLDER = Path(__file__).resolve().parents[3] / "build" / "onnx" / "published"
PIPER = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def exported(name, make, examples, axes, outputs, dynamo):
    """`examples` and `axes` are by the names of the inputs."""
    path = FOLDER / f"{name}_{'dynamo' if dynamo else 'script'}.onnx"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        sizes = {"dynamic_shapes": [axes[each] for each in examples]}
        torch.onnx.export(
            make().eval(),
            tuple(examples.values()),
            path,
            input_names=list(examples),
            output_names=outputs,
            dynamo=dynamo,
            **(sizes if dynamo else {"dynamic_axes": axes, "opset_version": 17}),
        )
    return path


def minilm(file="model.onnx"):
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}"))


def piper():
    return Path(hf_hub_download("rhasspy/piper-voices", PIPER))


def torch_resnet50():
    import timm

    return timm.create_model("resnet50.a1_in1k", pretrained=True)


def resnet50(dynamo):
    axes = {"x": {0: "batch", 2: "height", 3: "width"}}
    return exported(
        "resnet50", torch_resnet50, {"x": torch.randn(2, 3, 224, 224)}, axes, ["logits"], dynamo
    )


def vit(dynamo):
    def make():
        name = "google/vit-base-patch16-224"
        return transformers.ViTForImageClassification.from_pretrained(name)

    examples = {"pixel_values": torch.randn(2, 3, 224, 224)}
    return exported("vit", make, examples, {"pixel_values": {0: "batch"}}, ["logits"], dynamo)


def whisper_encoder(dynamo):
    def make():
        return transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder

    examples = {"input_features": torch.randn(2, 80, 3000)}
    return exported("whisper", make, examples, {"input_features": {0: "batch"}}, ["states"], dynamo)


class CachedGpt2(torch.nn.Module):
    """`past` and `present` are [layers, keys and values, batch, heads, steps, size]."""

    def __init__(self):
        super().__init__()
        self.model = transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")

    def forward(self, input_ids, past):
        cache = transformers.DynamicCache()
        for layer in range(self.model.config.n_layer):
            cache.update(past[layer, 0], past[layer, 1], layer)
        logits = self.model(input_ids, past_key_values=cache, use_cache=True).logits
        return logits, torch.stack([torch.stack([each.keys, each.values]) for each in cache.layers])


def distilgpt2(dynamo):
    examples = {"input_ids": torch.randint(50257, (2, 3)), "past": torch.randn(6, 2, 2, 12, 5, 64)}
    axes = {"input_ids": {0: "batch", 1: "steps"}, "past": {2: "batch", 4: "past_steps"}}
    return exported("distilgpt2", CachedGpt2, examples, axes, ["logits", "present"], dynamo)


if __name__ == "__main__":
    print(
        {"minilm": minilm, "resnet50": lambda: resnet50(True), "vit": lambda: vit(True)}[
            sys.argv[1]
        ]()
    )
