"""Downloads SmolLM2, and prints the seconds that Transformers takes to load it, and its folder."""

import time

import torch
from huggingface_hub import snapshot_download
from transformers import LlamaForCausalLM

folder = snapshot_download(
    "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "model.safetensors"]
)
start = time.perf_counter()
model = LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
print(time.perf_counter() - start, folder)
