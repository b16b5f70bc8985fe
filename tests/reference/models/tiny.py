"""Tiny models with random weights, whose results in Transformers tiny.json records.

It needs no package. A tensor is a pair of its sizes and a flat list of its elements.
"""

import json
import math
import random
import struct
from array import array
from pathlib import Path
from typing import Any

Tensor = tuple[list[int], list[Any]]
RECORD = Path(__file__).with_name("tiny.json")
CODES = {"F32": "f", "I32": "i"}


def save(path: Path, tensors: dict[str, Tensor]) -> None:
    header: dict[str, Any] = {"__metadata__": {"format": "pt"}}
    content = b""
    for name, (sizes, values) in tensors.items():
        dtype = "I32" if isinstance(values[0], int) else "F32"
        start, content = len(content), content + array(CODES[dtype], values).tobytes()
        header[name] = {"dtype": dtype, "shape": sizes, "data_offsets": [start, len(content)]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + content)


def load(path: Path) -> dict[str, Tensor]:
    content = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    tensors = {}
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            values = array(CODES[entry["dtype"]], content[start + begin : start + end])
            tensors[name] = (entry["shape"], values.tolist())
    return tensors


def random_tensor(name: str, sizes: list[int]) -> Tensor:
    """The same for one name in every version of Python. A norm's weights are near 1."""
    draws = random.Random(name)
    middle = "norm" in name.lower() and name.endswith("weight")
    return sizes, [middle + draws.random() - 0.5 for _ in range(math.prod(sizes))]


def write_folder(folder: Path, files: dict[str, Any]) -> Path:
    """Each file is its JSON, or for weights the sizes of its tensors."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        if name.endswith(".json"):
            (folder / name).write_text(json.dumps(content))
        else:
            save(folder / name, {key: random_tensor(key, sizes) for key, sizes in content.items()})
    return folder


def recorded() -> dict[str, Any]:
    return dict(json.loads(RECORD.read_text()))


def wave() -> Tensor:
    """A rising tone with some noise."""
    _, noise = random_tensor("wave", [12_000])
    return [len(noise)], [0.3 * math.sin(i * i / 2e4) + 0.1 * x for i, x in enumerate(noise)]
