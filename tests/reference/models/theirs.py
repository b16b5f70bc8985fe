"""What Transformers and PEFT give for each case of program.cpp."""

from pathlib import Path
from typing import Any

import peft
import torch
import transformers

Tensors = dict[str, torch.Tensor]


def causal_model(folder: Path) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


@torch.no_grad()
def llama(folder: Path, _scratch: Path, given: Tensors) -> Tensors:
    model, text = causal_model(folder), given["ids"].long()
    logits = model(text).logits
    for _ in range(32):
        text = torch.cat([text, model(text, logits_to_keep=1).logits.argmax(-1)], 1)
    return {"logits": logits, "cached": logits, "greedy": text[:, -32:]}


def lora(folder: Path, scratch: Path, given: Tensors) -> Tensors:
    model = peft.PeftModel.from_pretrained(
        causal_model(folder), scratch / "adapter", is_trainable=True
    )
    adam = torch.optim.Adam(each for each in model.parameters() if each.requires_grad)
    losses = []
    for ids in given["ids"].long():
        adam.zero_grad()
        losses.append(model(ids, labels=ids).loss)
        losses[-1].backward()
        adam.step()
    return {"losses": torch.stack(losses), "merged": model(given["ids"][0].long()).logits}


@torch.no_grad()
def bert(folder: Path, _scratch: Path, given: Tensors) -> Tensors:
    model = transformers.BertModel.from_pretrained(folder)
    ids, mask = given["ids"].long(), given["mask"]
    sums = (model(ids, mask).last_hidden_state * mask[..., None]).sum(1)
    return {
        "states": model(ids, mask, given["type_ids"].long()).last_hidden_state,
        "embeddings": torch.nn.functional.normalize(sums),
    }


@torch.no_grad()
def whisper(folder: Path, _scratch: Path, given: Tensors) -> Tensors:
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    extractor = transformers.WhisperFeatureExtractor(
        model.config.num_mel_bins, chunk_length=model.config.max_source_positions // 50
    )
    sound = extractor(given["wave"].numpy(), sampling_rate=16_000, return_tensors="pt")
    return {
        "logits": model(**sound, decoder_input_ids=given["ids"].long()).logits,
        "greedy": model.generate(**sound, task="transcribe"),
    }


CASES = {"llama": llama, "lora": lora, "bert": bert, "whisper": whisper}
