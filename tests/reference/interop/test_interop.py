"""Has TensorFlow, TensorBoard, NumPy and safetensors read all that tfdsl writes."""

import ctypes
import gzip
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from functools import partial
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
import tensorflow as tf
from tensorboard.backend.event_processing import plugin_event_accumulator
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.tensor_pb2 import TensorProto

BUILD = Path(os.environ["BUILD"])
ORIGINALS = Path(__file__).resolve().parents[1] / "conformance" / "files"
FASHION = Path("/usr/share/datasets/fashion-mnist")
LIBRARY = ctypes.PyDLL(str(BUILD / "tests" / "libinterop.so"))
SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(SCRATCH.name)
v1 = tf.compat.v1


def example(name, *arguments):
    command = [BUILD / "examples" / name, *arguments]
    return subprocess.run(command, cwd=OUT, check=True, capture_output=True, text=True).stdout


def setUpModule():
    unittest.addModuleCleanup(SCRATCH.cleanup)
    assert LIBRARY.write_files(bytes(ORIGINALS), bytes(OUT)) == 0
    options = (
        "--epochs 1 --logdir logs/fashion --checkpoint fashion.safetensors --export fashion.pb"
    )
    example("fashion_mnist", *options.split(), "--logits", "logits.npy")
    example("click_through", "clicks.tfrecord", "--simulate", "20000", "--logdir", "logs/clicks")


def rewritten(pattern):
    """Each of the real tools' files, with what tfdsl wrote after reading it."""
    pairs = [(path, OUT / path.name) for path in sorted(ORIGINALS.glob(pattern))]
    assert pairs
    return pairs


def run_graph(data, feed, names):
    with v1.Graph().as_default(), v1.Session() as session:
        v1.import_graph_def(v1.GraphDef.FromString(data), name="")
        return session.run({name: f"{name}:0" for name in names}, {"input:0": feed})


def assert_same(got, want):
    assert (got.dtype.name, got.shape) == (want.dtype.name, want.shape)
    if want.dtype == object:
        assert got.tolist() == want.tolist()
    else:
        assert got.tobytes() == want.astype(got.dtype).tobytes()


class Arrays(unittest.TestCase):
    def test_numpy_reads_npy(self):
        for theirs, ours in rewritten("*.npy"):
            assert_same(np.load(ours), np.load(theirs))

    def test_numpy_reads_npz(self):
        for theirs, ours in rewritten("*.npz"):
            with np.load(ours) as got, np.load(theirs) as want:
                self.assertEqual(sorted(got), sorted(want))
                for name in want:
                    assert_same(got[name], want[name])
        self.assertEqual(np.load(OUT / "images.npz")["words"].tolist(), ["é".encode(), b"longer"])
        self.assertEqual(list(np.load(OUT / "nothing.npz")), [])

    def test_safetensors_reads_every_dtype_and_the_metadata(self):
        def content(path):
            with safetensors.safe_open(path, "numpy") as file:
                return dict(safetensors.deserialize(path.read_bytes())), file.metadata() or {}

        for theirs, ours in rewritten("*.safetensors"):
            self.assertEqual(content(ours), content(theirs))

    def test_dlpack_shares_memory_with_numpy(self):
        api, name = ctypes.pythonapi, b"dltensor"
        LIBRARY.through_dlpack.restype = api.PyCapsule_GetPointer.restype = ctypes.c_void_p
        api.PyCapsule_New.restype = ctypes.py_object

        class Through:
            def __init__(self, array):
                self.array = array

            def __dlpack__(self, **_options):
                capsule = ctypes.py_object(self.array.__dlpack__())
                given = ctypes.c_void_p(api.PyCapsule_GetPointer(capsule, name))
                api.PyCapsule_SetName(capsule, b"used_dltensor")
                return api.PyCapsule_New(ctypes.c_void_p(LIBRARY.through_dlpack(given)), name, None)

        x = np.arange(12, dtype=np.float32).reshape(3, 4).copy()
        references = sys.getrefcount(x)
        self.assertTrue(np.shares_memory(np.from_dlpack(Through(x)), x))
        for view in (x, x.T, x[::-1, 1::2]):
            assert_same(np.from_dlpack(Through(view)), view)
        del view
        self.assertEqual(sys.getrefcount(x), references)


class Protobuf(unittest.TestCase):
    def test_tensorflow_reads_records_and_examples(self):
        def examples(path):
            compression = {".gz": "GZIP", ".zlib": "ZLIB"}.get(path.suffix, "")
            records = tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator()
            parsed = map(tf.train.Example.FromString, records)
            return [each.SerializeToString(deterministic=True) for each in parsed]

        for theirs, ours in rewritten("examples.tfrecord*"):
            self.assertEqual(examples(ours), examples(theirs))

    def test_tensorflow_reads_tensors(self):
        def tensor(path):
            data = path.read_bytes()
            return np.asarray(tf.io.parse_tensor(data, TensorProto.FromString(data).dtype))

        for theirs, ours in rewritten("tensor_*"):
            assert_same(tensor(ours), tensor(theirs))

    def test_tensorflow_reads_shapes_attributes_and_sequences(self):
        def parsed(kind, path):
            message = kind.FromString(path.read_bytes())
            if "tensor" not in path.stem:
                return message
            return [
                tf.make_ndarray(each).tolist() for each in message.list.tensor or [message.tensor]
            ]

        for pattern, kind in (
            ("shape_*", type(tf.TensorShape([]).as_proto())),
            ("attr_*", AttrValue),
            ("sequence_example.pb", tf.train.SequenceExample),
        ):
            for theirs, ours in rewritten(pattern):
                self.assertEqual(parsed(kind, ours), parsed(kind, theirs))


class Graphs(unittest.TestCase):
    def test_each_op_gives_the_same_in_tensorflow(self):
        cases = sorted((OUT / "graphs").glob("*.npz"))
        self.assertEqual(len(cases), 10)
        for path in cases:
            want = dict(np.load(path))
            feed = want.pop("input")
            got = run_graph(path.with_suffix("").with_suffix(".pb").read_bytes(), feed, want)
            for name, value in want.items():
                with self.subTest(f"{path.name} {name}"):
                    tolerance = 2e-3 if value.dtype == np.float16 else 2e-5
                    np.testing.assert_allclose(got[name], value, tolerance, tolerance, strict=True)

    def test_fashion_mnist_gives_the_same_logits(self):
        pixels = gzip.decompress((FASHION / "t10k-images-idx3-ubyte.gz").read_bytes())[16:]
        images = np.frombuffer(pixels, np.uint8).reshape(-1, 784).astype(np.float32) / 255
        logits = np.load(OUT / "logits.npy")
        got = run_graph((OUT / "fashion.pb").read_bytes(), images, ["output"])["output"]
        print(
            f"largest difference of the logits: {np.abs(got - logits).max():.1e}", file=sys.stderr
        )
        np.testing.assert_allclose(got, logits, rtol=0, atol=1e-4, strict=True)

        saved = safetensors.numpy.load_file(OUT / "fashion.safetensors")
        hidden = np.maximum(images @ saved["hidden.weight"] + saved["hidden.bias"], 0)
        np.testing.assert_allclose(
            hidden @ saved["output.weight"] + saved["output.bias"], logits, atol=1e-4
        )
        self.assertEqual(saved["adam/step_count"], 600)

    def test_click_through_gives_the_same_chances(self):
        schema = dict.fromkeys(("site", "ad", "device"), tf.io.FixedLenFeature([], tf.string))
        first = next(iter(tf.data.TFRecordDataset(str(OUT / "clicks.tfrecord")).batch(3)))
        parsed = tf.io.parse_example(first, schema)
        graph = EventAccumulator(str(OUT / "logs" / "clicks")).Reload().Graph()
        weights = safetensors.numpy.load_file(OUT / "click_through.safetensors")
        # The logged graph is from before training.
        for node in graph.node:
            if node.name.startswith("weights/"):
                node.attr["value"].tensor.tensor_content = weights[node.name[8:]].tobytes()
        features = np.stack([parsed[name].numpy() for name in schema], 1)
        logits = run_graph(graph.SerializeToString(), features, ["output"])["output"]
        printed = example("click_through", "clicks.tfrecord").splitlines()[-3:]
        chances = [float(line.split("%")[0]) for line in printed]
        np.testing.assert_allclose(100 * tf.sigmoid(logits).numpy(), chances, atol=0.051)


class TensorBoard(unittest.TestCase):
    def test_summaries_are_those_of_tensorflow(self):
        events = EventAccumulator(str(OUT / "run")).Reload()
        served = plugin_event_accumulator.EventAccumulator(str(OUT / "run")).Reload()
        losses = [
            (each.step, tf.make_ndarray(each.tensor_proto)) for each in served.Tensors("loss")
        ]
        self.assertEqual(losses, [(0, 0), (1, 1), (2, -2)])
        images = np.load(OUT / "images.npz")["images"]

        summary = tf.raw_ops.HistogramSummary(tag="spread", values=images).numpy()
        want = v1.Summary.FromString(summary).value[0].histo
        got = events.Histograms("spread")[0].histogram_value
        self.assertEqual(
            (got.bucket, got.bucket_limit), (list(want.bucket), list(want.bucket_limit))
        )
        np.testing.assert_allclose(
            [got.min, got.max, got.num, got.sum, got.sum_squares],
            [want.min, want.max, want.num, want.sum, want.sum_squares],
        )
        for dtype in ("float32", "float64", "float16"):
            for kind, x in (("signed", images), ("positive", np.abs(images))):
                # tfdsl rounds to a half by way of float.
                x = x if dtype == "float64" else x.astype(np.float32).astype(dtype)
                op = partial(tf.raw_ops.ImageSummary, tag=f"{kind}_{dtype}", tensor=x)
                for value in v1.Summary.FromString(v1.wrap_function(op, [])().numpy()).value:
                    pngs = events.Images(value.tag)[0], value.image
                    assert_same(
                        *(tf.io.decode_png(png.encoded_image_string).numpy() for png in pngs)
                    )

    def test_the_server_shows_the_runs(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        command = [sys.executable, "-m", "tensorboard.main", "--logdir", OUT, "--host", "127.0.0.1"]
        server = subprocess.Popen(
            [*command, "--port", str(port), "--load_fast=false"], stderr=subprocess.DEVNULL
        )
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)

        def ask(query, is_ready=bool):
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for _ in range(120):
                try:
                    with opener.open(f"http://127.0.0.1:{port}/data/plugin/{query}") as reply:
                        if is_ready(answer := json.load(reply)):
                            return answer
                except OSError:
                    pass
                time.sleep(0.5)
            self.fail(f"TensorBoard has no answer to {query}")

        ask("scalars/tags", lambda runs: len(runs) == 3 and all(runs.values()))
        self.assertEqual(ask("scalars/scalars?run=logs/fashion&tag=loss")[-1][1], 600)
        self.assertIn(
            "hidden.weight",
            ask("histograms/tags", lambda runs: runs.get("logs/fashion"))["logs/fashion"],
        )
        self.assertEqual(len(ask("images/tags")["logs/fashion"]), 3)
        self.assertTrue(ask("graphs/info")["logs/fashion"]["run_graph"])
        self.assertIn(
            "&lt;b&gt;*not* markup&lt;/b&gt; ``` é", ask("text/text?run=run&tag=note")[0]["text"]
        )


if __name__ == "__main__":
    unittest.main()
