"""Writes tiny.json. Run it in the environment that `bench/environments.py pytorch` installs."""

import json
import random
import tempfile
from pathlib import Path
from typing import Any

import peft
import theirs
import tiny
import torch
import transformers

VOCABULARY = 12
LLAMA = {
    "model_type": "llama",
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 256,
    "hidden_size": 16,
    "intermediate_size": 10,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "rope_theta": 100,
}
SCALED = {"factor": 4.0, "original_max_position_embeddings": 64}
LLAMA3 = {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0} | SCALED
BERT = {
    "model_type": "bert",
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 8,
    "hidden_size": 8,
    "intermediate_size": 10,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
WHISPER_MARKS = {
    "eos_token_id": 6,
    "pad_token_id": 6,
    "bos_token_id": 6,
    "decoder_start_token_id": 7,
}
WHISPER = WHISPER_MARKS | {
    "model_type": "whisper",
    "vocab_size": VOCABULARY,
    "d_model": 8,
    "num_mel_bins": 6,
    "max_source_positions": 50,
    "max_target_positions": 14,
    **{f"{side}_layers": 2 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 10 for side in ("encoder", "decoder")},
}
GENERATION = WHISPER_MARKS | {
    "is_multilingual": True,
    "lang_to_id": {"<|en|>": 8, "<|de|>": 9},
    "task_to_id": {"transcribe": 10},
    "no_timestamps_token_id": 11,
    "suppress_tokens": [0, 7, 8, 9, 10, 11],
    "begin_suppress_tokens": [1, 6],
    "max_length": 14,
}
ADAPTER = {
    "peft_type": "LORA",
    "r": 2,
    "lora_alpha": 3,
    "target_modules": ["q_proj", "v_proj", "down_proj"],
}


def sizes_of(tensors: theirs.Tensors) -> dict[str, list[int]]:
    return {name: list(tensor.shape) for name, tensor in tensors.items()}


def built(config: dict[str, Any]) -> Any:
    kind = {
        "bert": transformers.AutoModel,
        "whisper": transformers.AutoModelForSpeechSeq2Seq,
    }.get(config["model_type"], transformers.AutoModelForCausalLM)
    return kind.from_config(transformers.AutoConfig.for_model(**json.loads(json.dumps(config))))


def ids(*sizes: int) -> tiny.Tensor:
    draws = random.Random(1)
    return list(sizes), [int(VOCABULARY * draws.random()) for _ in range(torch.Size(sizes).numel())]


def record(case: str, config: dict[str, Any], **inputs: tiny.Tensor) -> dict[str, Any]:
    files: dict[str, Any] = {
        "config.json": config,
        "model.safetensors": sizes_of(dict(built(config).named_parameters())),
    }
    entry: dict[str, Any] = {"case": case, "files": files, "inputs": inputs}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if case == "whisper":
            files["generation_config.json"] = GENERATION
            inputs = inputs | {"wave": tiny.wave()}
        if case == "lora":
            adapted = peft.get_peft_model(built(config), peft.LoraConfig(**ADAPTER))
            weights = sizes_of(peft.get_peft_model_state_dict(adapted))
            entry["adapter"] = {
                "adapter_config.json": ADAPTER,
                "adapter_model.safetensors": weights,
            }
            tiny.write_folder(scratch / "adapter", entry["adapter"])
        given = {
            key: torch.tensor(values).reshape(sizes) for key, (sizes, values) in inputs.items()
        }
        outputs = theirs.CASES[case](tiny.write_folder(scratch / "model", files), scratch, given)
    entry["outputs"] = {
        key: (list(x.shape), [round(value, 6) for value in x.flatten().tolist()])
        for key, x in outputs.items()
    }
    return entry


if __name__ == "__main__":
    text = ids(1, 7)
    entries = {
        "llama": record("llama", LLAMA, ids=ids(2, 5)),
        "tied": record("llama", LLAMA | {"tie_word_embeddings": True}, ids=text),
        "linear": record(
            "llama", LLAMA | {"rope_scaling": {"type": "linear", "factor": 2.0}}, ids=text
        ),
        "llama3": record("llama", LLAMA | {"rope_scaling": LLAMA3}, ids=text),
        "yarn": record(
            "llama", LLAMA | {"rope_parameters": {"rope_type": "yarn"} | SCALED}, ids=text
        ),
        "mistral": record(
            "llama", LLAMA | {"model_type": "mistral", "sliding_window": 3}, ids=text
        ),
        "lora": record("lora", LLAMA, ids=ids(5, 2, 6)),
        "bert": record(
            "bert",
            BERT,
            ids=ids(2, 4),
            type_ids=([2, 4], [0, 0, 1, 1, 0, 1, 0, 0]),
            mask=([2, 4], [1, 1, 1, 1, 1, 1, 0, 0]),
        ),
        "whisper": record("whisper", WHISPER, ids=text),
    }
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
    tiny.RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
