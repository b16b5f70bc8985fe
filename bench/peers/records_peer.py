"""`records_peer.py KIND FILE` parses a file with tf.data, and prints what records.cpp does."""

import resource
import sys
import time

import tensorflow as tf

FIXED = tf.io.FixedLenFeature
SCHEMAS = {
    "images": {"image": FIXED([784], tf.float32)},
    "clicks": {
        "counts": FIXED([13], tf.float32),
        "site": FIXED([], tf.string),
        "ad": FIXED([], tf.string),
        "history": tf.io.RaggedFeature(tf.int64),
    },
}


def main(kind: str, path: str) -> None:
    schema = {"label": FIXED([], tf.int64), **SCHEMAS[kind]}
    batches = (
        tf.data.TFRecordDataset(path, buffer_size=1 << 20)
        .batch(256)
        .map(lambda records: tf.io.parse_example(records, schema), tf.data.AUTOTUNE)
        .prefetch(tf.data.AUTOTUNE)
    )

    def total(dataset: tf.data.Dataset) -> int:
        """The whole loop runs inside TensorFlow, with no Python."""
        zero = tf.constant(0, tf.int64)
        return int(dataset.reduce(zero, lambda sum_, each: sum_ + tf.reduce_sum(each["label"])))

    total(batches.take(10))
    start = time.perf_counter()
    labels = total(batches)
    print(labels, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


if __name__ == "__main__":
    main(*sys.argv[1:])
