"""The workloads of language.cpp: SmolLM2 in llama.cpp, and MiniLM in ONNX Runtime."""

import json
import os
import sys
from functools import partial
from pathlib import Path

import gguf
import llama_cpp
import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from timing import Step, median_microseconds, report

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
THREADS = len(os.sched_getaffinity(0))
PROMPT, DECODED = 128, 64
FORMATS = ("f32", "bf16", "q8_0", "q4_0")


def write_gguf(path: Path) -> None:
    config = json.loads(Path(hf_hub_download(SMOLLM, "config.json")).read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    file = gguf.GGUFWriter(path, "llama")
    file.add_context_length(config["max_position_embeddings"])
    file.add_embedding_length(config["hidden_size"])
    file.add_block_count(config["num_hidden_layers"])
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(heads["q_proj"])
    file.add_head_count_kv(heads["k_proj"])
    file.add_layer_norm_rms_eps(config["rms_norm_eps"])
    file.add_rope_freq_base(config["rope_theta"])
    file.add_vocab_size(config["vocab_size"])
    file.add_tokenizer_model("none")

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in load_file(hf_hub_download(SMOLLM, "model.safetensors")).items():
        weight = stored.astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # Transformers turns the two halves of a head together, and llama.cpp adjacent pairs.
            pairs = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2)
            weight = pairs.reshape(weight.shape)
        file.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weight)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def gguf_file(weights: str) -> Path:
    """llama.cpp quantizes it, and for "q4_0" leaves the embedding 8 bits."""
    path = Path(sys.prefix, f"smollm_{weights}.gguf")
    if path.exists():
        return path
    draft = path.with_suffix(".partial")
    if weights == "f32":
        write_gguf(draft)
    else:
        settings = llama_cpp.llama_model_quantize_default_params()
        settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{weights.upper()}")
        if llama_cpp.llama_model_quantize(bytes(gguf_file("f32")), bytes(draft), settings) != 0:
            sys.exit(f"error: llama.cpp could not write {path}")
    return draft.rename(path)


def smollm(weights: str) -> llama_cpp.Llama:
    return llama_cpp.Llama(
        str(gguf_file(weights)),
        n_ctx=2048,
        n_threads=THREADS,
        n_threads_batch=THREADS,
        verbose=False,
    )


def read(model: llama_cpp.Llama, count: int) -> None:
    model.eval(range(1000 + model.n_tokens, 1000 + model.n_tokens + count))


def smollm_prompt(weights: str) -> float:
    model = smollm(weights)

    def step() -> None:
        model.reset()
        read(model, PROMPT)

    return median_microseconds(step) / PROMPT


def smollm_decode(weights: str, context: int) -> float:
    model = smollm(weights)
    read(model, context)

    def step() -> None:
        model.n_tokens = context
        for _ in range(DECODED):
            read(model, 1)

    return median_microseconds(step) / DECODED


def minilm(file: str, texts: int, length: int) -> Step:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx")
    model = onnxruntime.InferenceSession(path, options)
    ids = np.random.default_rng(0).integers(30_000, size=(texts, length))
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    return lambda: model.run(None, inputs)


if __name__ == "__main__":
    for name, microseconds_a_token in {
        **{f"smollm_prompt_{each}": partial(smollm_prompt, each) for each in FORMATS},
        **{f"smollm_decode_{each}": partial(smollm_decode, each, PROMPT) for each in FORMATS},
        "smollm_decode_1024_f32": partial(smollm_decode, "f32", 1024),
    }.items():
        if len(sys.argv) == 1 or name in sys.argv[1:]:
            print(f"{name}\tllama.cpp\t{microseconds_a_token():.2f}", flush=True)
    report(
        "onnxruntime",
        {
            f"minilm_{texts}x{length}{suffix}": partial(minilm, file, texts, length)
            for texts, length in [(1, 32), (8, 128)]
            for suffix, file in [("", "model"), ("_int8", "model_quantized")]
        },
    )
