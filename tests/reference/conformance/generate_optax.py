"""Write cases of several steps by the minimizers that TensorFlow has no kernel for, with Optax."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

jax.config.update("jax_enable_x64", True)

STEPS = 5
SETTINGS = {"learning_rate": 0.1, "eps": 0.01}
BETAS = {"b1": 0.8, "b2": 0.9}


def muon(nesterov: bool) -> Any:
    """Optax's own treatment of a vector is not plain AdamW."""
    matrices = optax.contrib.muon(**SETTINGS, beta=0.7, weight_decay=0.3, nesterov=nesterov)
    vectors = optax.adamw(0.05, **BETAS, eps=0.01, weight_decay=0.3)
    return optax.partition(
        {"matrix": matrices, "vector": vectors}, {"matrix": "matrix", "vector": "vector"}
    )


MINIMIZERS: dict[str, Callable[[], Any]] = {
    "Adam": lambda: optax.adam(**SETTINGS, **BETAS),
    "AdamW": lambda: optax.adamw(**SETTINGS, **BETAS, weight_decay=0.3),
    "RMSProp": lambda: optax.rmsprop(**SETTINGS, decay=0.8, eps_in_sqrt=False, momentum=0.5),
    "CenteredRMSProp": lambda: optax.rmsprop(
        **SETTINGS, decay=0.8, eps_in_sqrt=False, centered=True
    ),
    "Lion": lambda: optax.lion(0.1, **BETAS, weight_decay=0.3),
    "Lamb": lambda: optax.lamb(**SETTINGS, **BETAS, weight_decay=0.3),
    "Muon": lambda: muon(nesterov=True),
    "PlainMuon": lambda: muon(nesterov=False),
    "ScheduledClippedMomentum": lambda: optax.chain(
        optax.clip_by_global_norm(2.0),
        optax.add_decayed_weights(0.3),
        optax.sgd(optax.cosine_decay_schedule(0.1, 4, alpha=0.2), momentum=0.9, nesterov=True),
    ),
}


def encode(x: Any) -> dict[str, Any]:
    return {"dtype": "float64", "shape": list(x.shape), "values": np.ravel(x).tolist()}


def make_case(name: str, number: int, shape: tuple[int, int], rng: Any) -> dict[str, Any]:
    def draw(*sizes: int) -> Any:
        return np.round(rng.uniform(-1, 1, sizes), 3)

    weights = {"matrix": draw(*shape), "vector": draw(shape[1]) * number}
    gradients = {key: draw(STEPS, *value.shape) for key, value in weights.items()}
    inputs = weights | {f"{key}_gradients": value for key, value in gradients.items()}
    minimizer = MINIMIZERS[name]()
    state = minimizer.init(weights)
    for step in range(STEPS):
        updates, state = minimizer.update(
            {key: value[step] for key, value in gradients.items()}, state, weights
        )
        weights = optax.apply_updates(weights, updates)
    return {
        "id": f"Optax{name}.{number}",
        "op": f"Optax{name}",
        "attrs": {},
        "inputs": {key: encode(value) for key, value in inputs.items()},
        "outputs": {key: encode(value) for key, value in weights.items()},
        "rtol": 1e-10,
        "atol": 1e-10,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    cases = [
        make_case(name, number, shape, rng)
        for name in MINIMIZERS
        for number, shape in enumerate([(2, 5), (9, 3)])
    ]
    lines = (json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
    (options.out_dir / "optax.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
