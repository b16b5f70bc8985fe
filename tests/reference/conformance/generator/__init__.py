"""The case families. Importing this package pins TensorFlow to its plain one-thread CPU kernels."""

import os

os.environ.update(
    CUDA_VISIBLE_DEVICES="",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    TF_CPP_MIN_LOG_LEVEL="3",
    TF_ENABLE_ONEDNN_OPTS="0",
)

import tensorflow as tf  # noqa: E402

tf.config.threading.set_inter_op_parallelism_threads(1)
tf.config.threading.set_intra_op_parallelism_threads(1)

from . import (  # noqa: E402
    array,
    elementwise,
    functions,
    gradients,
    images,
    indexing,
    linalg,
    nn,
    optimizers,
    reduce,
    strings,
)

FAMILIES = {
    "optimizers": optimizers.build,
    "elementwise": elementwise.build,
    "array": array.build,
    "reduce": reduce.build,
    "nn": nn.build,
    "strings": strings.build,
    "functions": functions.build,
    "indexing": indexing.build,
    "images": images.build,
    "linalg": linalg.build,
    "gradients": gradients.build,
}
# The others differentiate only float32 and float64.
EVERY_GRADIENT = {"linalg", "gradients"}
