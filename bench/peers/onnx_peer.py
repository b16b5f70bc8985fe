"""`onnx_peer.py FILE BATCH` times a model of bench/imported.py in ONNX Runtime."""

import os
import sys

import numpy as np
import onnxruntime

from timing import median_microseconds


def main(path: str, batch: int) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    model = onnxruntime.InferenceSession(path, options)
    random = np.random.default_rng(0)
    if len(model.get_inputs()) > 1:
        ids = random.integers(30_000, size=(batch, 32 if batch == 1 else 128))
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    else:
        images = random.standard_normal((batch, 3, 224, 224), np.float32)
        inputs = {model.get_inputs()[0].name: images}
    print(f"{batch}\tonnxruntime\t{median_microseconds(lambda: model.run(None, inputs)):.2f}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
