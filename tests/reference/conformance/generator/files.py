"""Small files written by TensorFlow, NumPy and safetensors, and a manifest of what each holds."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.summary_pb2 import Summary
from tensorflow.core.framework.tensor_pb2 import TensorProto

from .tensors import (
    BF16,
    BOOL,
    C64,
    F16,
    F32,
    F64,
    I32,
    I64,
    INF,
    NAN,
    STRING,
    Array,
    Sampler,
    compact,
    dtype_of,
    encode,
    tensor,
)

INTEGERS = ("int8", "int16", I32, I64, "uint8", "uint16", "uint32", "uint64")
FLOATS = (F16, BF16, F32, F64)
DTYPES = (*FLOATS, *INTEGERS, BOOL, C64, "complex128", STRING)


class Folder:
    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.entries: list[dict[str, Any]] = []

    def path(self, name: str, kind: str, **holds: Any) -> Path:
        """Lists a file in the manifest and says where to write it."""
        self.entries.append({"file": name, "kind": kind, **holds})
        return self.root / name

    def message(self, name: str, message: Any, **holds: Any) -> None:
        self.path(name, message.DESCRIPTOR.name, **holds).write_bytes(_bytes(message))


def _bytes(message: Any) -> bytes:
    return message.SerializeToString(deterministic=True)


def _sample(dtype: str) -> Array:
    """A 2x3 tensor with the awkward values of its dtype."""
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = [info.min, info.max, 0, 1, -1 if info.min else 128, 100]
    elif dtype in FLOATS:
        values = [1.5, -0.0, 0.1, INF, -INF, NAN]
    elif dtype == STRING:
        values = [b"", b"abc", b"a\0b\0", b"\xff\xfe", "é€".encode(), b"x" * 130]
    else:
        values = (
            [True, False, False, True, True, False]
            if dtype == BOOL
            else [1 + 2j, -0.5j, 0, 3, 0.1 - 4j, -1 + 1j]
        )
    return tensor(values, dtype).reshape(2, 3)


def _feature(x: Array | None) -> tf.train.Feature:
    if x is None:
        return tf.train.Feature()
    field = {F32: "float_list", I64: "int64_list", STRING: "bytes_list"}[dtype_of(x)]
    return tf.train.Feature(**{field: {"value": x.tolist()}})


def _features(features: dict[str, Array | None]) -> tuple[tf.train.Features, dict[str, Any]]:
    return (
        tf.train.Features(feature={name: _feature(x) for name, x in features.items()}),
        {name: None if x is None else encode(x) for name, x in features.items()},
    )


def _records(
    folder: Folder,
    name: str,
    kind: str,
    items: Sequence[bytes],
    compression: str = "",
    **holds: Any,
) -> None:
    path = folder.path(name, kind, compression=compression.lower() or "none", **holds)
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for item in items:
            writer.write(item)


def _examples(folder: Folder) -> None:
    def row(
        label: Sequence[int], score: Sequence[float], name: Sequence[bytes]
    ) -> dict[str, Array | None]:
        return {"label": tensor(label, I64), "score": tensor(score), "name": tensor(name, STRING)}

    rows = [
        row([3], [0.5, -1.25], [b"cat"]),
        row(_sample(I64).ravel(), _sample(F32).ravel(), _sample(STRING).ravel()),
        row([], [], []),
        {"label": tensor([-7], I64), "name": tensor([b"no score"], STRING)},
        {"label": None, "größe/x": tensor(np.arange(40))},
        {},
    ]
    messages, described = zip(*map(_features, rows), strict=True)
    records = [_bytes(tf.train.Example(features=features)) for features in messages]
    for suffix, compression in (("", ""), (".gz", "GZIP"), (".zlib", "ZLIB")):
        _records(
            folder,
            f"examples.tfrecord{suffix}",
            "TFRecord/Example",
            records,
            compression,
            examples=described,
        )
    raw = [b"", b"a", bytes(range(256))]
    _records(folder, "raw.tfrecord", "TFRecord", raw, records=[record.hex() for record in raw])
    _records(folder, "empty.tfrecord", "TFRecord", [], records=[])

    lists = {
        "tokens": [tensor(step, I64) for step in ([1, -2], [], [2**40])],
        "no_steps": [],
        "frames": [tensor([0.5, 1.5]), tensor([-2, 4])],
        "words": [tensor([b"a", b""], STRING)],
    }
    context, described = _features(rows[0])
    sequence = tf.train.SequenceExample(
        context=context,
        feature_lists={
            "feature_list": {
                name: tf.train.FeatureList(feature=map(_feature, steps))
                for name, steps in lists.items()
            }
        },
    )
    holds = {
        "context": described,
        "feature_lists": {name: list(map(encode, steps)) for name, steps in lists.items()},
    }
    folder.message("sequence_example.pb", sequence, **holds)
    _records(
        folder,
        "sequence_examples.tfrecord",
        "TFRecord/SequenceExample",
        [_bytes(sequence), b""],
        examples=[holds, {"context": {}, "feature_lists": {}}],
    )


def _tensor_protos(folder: Folder) -> None:
    def add(name: str, form: str, proto: TensorProto) -> None:
        """The manifest holds what TensorFlow's own C++ parser reads back."""
        parsed = tf.io.parse_tensor(_bytes(proto), proto.dtype)
        assert bool(proto.tensor_content) == (form == "content")
        folder.message(
            f"tensor_{name}_{form}.pb",
            proto,
            form=form,
            tensor=encode(tensor(parsed.numpy(), parsed.dtype.name)),
        )

    for dtype in DTYPES:
        x = _sample(dtype)
        if dtype != STRING:
            add(
                dtype,
                "content",
                TensorProto.FromString(tf.io.serialize_tensor(tf.constant(x)).numpy()),
            )
        repeated = tf.make_tensor_proto(x.flat[0], dtype, x.shape)
        for value in x.ravel()[1:]:  # merging appends to the repeated field
            repeated.MergeFrom(tf.make_tensor_proto(value, dtype))
        add(dtype, "repeated", repeated)
    for dtype, values in (
        (F32, [2.5]),
        (I32, [1, -2]),
        (I64, [-5]),
        (F16, [1.5]),
        (BOOL, [True]),
        (C64, [1 - 2j]),
        (STRING, [b"a", b"bc"]),
    ):
        short = tf.make_tensor_proto(values[0], dtype, (2, 3))
        for value in values[1:]:
            short.MergeFrom(tf.make_tensor_proto(value, dtype))
        add(dtype, "fill", short)
    add(
        F32,
        "no_values",
        TensorProto(dtype="DT_FLOAT", tensor_shape=tf.TensorShape([2, 2]).as_proto()),
    )
    add(F32, "scalar", tf.make_tensor_proto(-3.25))
    add(F32, "empty", tf.make_tensor_proto(tensor(np.zeros((0, 3)))))


def _shapes_and_attrs(folder: Folder) -> None:
    for name, dims in (
        ("scalar", []),
        ("known", [2, 0, 5_000_000_000]),
        ("unknown_dims", [-1, 28, -1]),
        ("unknown_rank", None),
    ):
        shape = tf.TensorShape(dims and [None if n < 0 else n for n in dims])
        folder.message(f"shape_{name}.pb", shape.as_proto(), dims=dims)

    shape, pair = (
        "{dim {size: -1} dim {size: 3}}",
        "{dtype: DT_INT32 tensor_shape {dim {size: 2}} int_val: [4, -5]}",
    )
    function = '{name: "f" attr {key: "T" value {type: DT_FLOAT}}}'
    pair_value, function_value = (
        encode(tensor([4, -5], I32)),
        {"name": "f", "attr": {"T": {"type": F32}}},
    )
    for name, text, value in (
        ("s", 's: "SAME"', {"s": b"SAME".hex()}),
        ("i", "i: -3", {"i": -3}),
        ("i_zero", "i: 0", {"i": 0}),
        ("f", "f: 0.25", {"f": 0.25}),
        ("b", "b: true", {"b": True}),
        ("b_false", "b: false", {"b": False}),
        ("type", "type: DT_BFLOAT16", {"type": BF16}),
        ("shape", f"shape {shape}", {"shape": [-1, 3]}),
        ("tensor", f"tensor {pair}", {"tensor": pair_value}),
        ("func", f"func {function}", {"func": function_value}),
        ("placeholder", 'placeholder: "T"', {"placeholder": "T"}),
        ("unset", "", {}),
        ("list_empty", "list {}", {"list": {}}),
        ("list_s", 'list {s: ["a", ""]}', {"list": {"s": ["61", ""]}}),
        ("list_i", "list {i: [1, -2, 300]}", {"list": {"i": [1, -2, 300]}}),
        ("list_f", "list {f: [0.5, -1]}", {"list": {"f": [0.5, -1.0]}}),
        ("list_b", "list {b: [true, false]}", {"list": {"b": [True, False]}}),
        ("list_type", "list {type: [DT_FLOAT, DT_INT64]}", {"list": {"type": [F32, I64]}}),
        (
            "list_shape",
            f"list {{shape {shape} shape {{unknown_rank: true}}}}",
            {"list": {"shape": [[-1, 3], None]}},
        ),
        ("list_tensor", f"list {{tensor {pair}}}", {"list": {"tensor": [pair_value]}}),
        ("list_func", f"list {{func {function}}}", {"list": {"func": [function_value]}}),
    ):
        folder.message(f"attr_{name}.pb", text_format.Parse(text, AttrValue()), value=value)


def _numpy_files(folder: Folder) -> None:
    def npy(name: str, x: Array, major: int = 1) -> None:
        header = np.lib.format.header_data_from_array_1_0(x)
        path = folder.path(
            f"{name}.npy",
            "npy",
            version=major,
            descr=header["descr"],
            fortran_order=header["fortran_order"],
            tensor=encode(x.astype(x.dtype.newbyteorder("="))),
        )
        with path.open("wb") as stream:
            np.lib.format.write_array(stream, x, (major, 0))

    for dtype in DTYPES:
        if dtype not in (BF16, STRING):
            npy(dtype, _sample(dtype))
    for dtype in (F32, I64, C64):
        npy(f"big_endian_{dtype}", _sample(dtype).astype(np.dtype(dtype).newbyteorder(">")))
    npy("v2", _sample(F32), 2)
    npy("v3", _sample(F32), 3)
    npy("fortran", np.asfortranarray(tensor(np.arange(24)).reshape(2, 3, 4)))
    npy("scalar", tensor(2.5, F64))
    npy("vector", tensor([1, 2, 3], I32))
    npy("empty", tensor(np.zeros((0, 3))))

    arrays = {
        "weights": _sample(F32),
        "layer/steps": tensor(np.arange(200) % 7, I64),
        "flag": tensor(True, BOOL),
        "empty": tensor([], F64),
    }
    for name, save in (("stored", np.savez), ("compressed", np.savez_compressed)):
        save(
            folder.path(
                f"{name}.npz", "npz", tensors={key: encode(x) for key, x in arrays.items()}
            ),
            **arrays,
        )


def _safetensors(folder: Folder) -> None:
    # One metadata key a file: the writer orders several at random.
    for name, arrays, metadata in (
        ("dtypes", {dtype: _sample(dtype) for dtype in (*FLOATS, *INTEGERS, BOOL, C64)}, None),
        (
            "model",
            {
                "dense.weight": _sample(F32),
                "step": tensor(7, I64),
                "empty": tensor(np.zeros((0, 3))),
                'größe "x"': tensor([1, 2, 3], "uint8"),
            },
            {"note": 'tab\t "quote" \\ é 😀 \x01'},
        ),
        ("none", {}, {"format": "tf"}),
    ):
        path = folder.path(
            f"{name}.safetensors",
            "safetensors",
            metadata=metadata,
            tensors={key: encode(x) for key, x in arrays.items()},
        )
        path.write_bytes(safetensors.numpy.save(arrays, metadata))


def _image_summaries(folder: Folder) -> None:
    s = Sampler(0)

    def signed(shape: Sequence[int], high: float = 2) -> Array:
        """The extreme is -2, so the scale is exact and no pixel depends on fused multiply-add."""
        x = s.values(shape, F32, -2, high)
        x[:, 0, 0, 0] = -2
        return x

    def spoiled(channels: int) -> Array:
        x = s.values((1, 2, 3, channels), F32, 0, 1)
        x[0, 0, 0, 0], x[0, 1, 1, 0], x[0, 1, 2] = NAN, INF, -INF
        x[0, 0, 0, 1:] = -50  # finite, but in a bad pixel
        return x

    for name, x, max_images, bad_color in (
        ("negatives", signed((1, 3, 4, 3)), 3, None),
        ("positive", s.values((2, 3, 4, 1), F32, 0.5, 9), 3, None),
        ("all_negative", signed((1, 2, 3, 1), -1), 3, None),
        ("near_zero", tensor([0, 5e-7, 2e-7, 0]).reshape(1, 2, 2, 1), 3, None),
        ("rgba", s.values((4, 2, 3, 4), F32, 0, 1), 3, None),
        ("one_of_two", signed((2, 2, 3, 3)), 1, None),
        ("nonfinite_gray", spoiled(1), 1, None),
        ("nonfinite_rgb", spoiled(3), 1, None),
        ("nonfinite_rgba", spoiled(4), 1, None),
        ("custom_bad_color", spoiled(3), 1, [10, 200, 30, 40]),
        ("uint8_gray", s.integers((1, 3, 3, 1), 5, 90, "uint8"), 1, None),
        ("uint8_rgb", s.integers((2, 2, 3, 3), 0, 255, "uint8"), 3, None),
        ("uint8_rgba", s.integers((1, 2, 2, 4), 0, 255, "uint8"), 3, None),
    ):
        color = {"bad_color": tf.make_tensor_proto(tensor(bad_color, "uint8"))} if bad_color else {}
        traced = tf.compat.v1.wrap_function(  # eager mode cannot pass a tensor attr
            partial(tf.raw_ops.ImageSummary, tag=name, tensor=x, max_images=max_images, **color), []
        )
        data = traced().numpy()
        images = [
            {
                "tag": value.tag,
                "height": value.image.height,
                "width": value.image.width,
                "colorspace": value.image.colorspace,
                "pixels": encode(tf.io.decode_png(value.image.encoded_image_string).numpy()),
            }
            for value in Summary.FromString(data).value
        ]
        folder.path(
            f"image_{name}.pb",
            "ImageSummary",
            tag=name,
            input=encode(x),
            max_images=max_images,
            bad_color=bad_color,
            images=images,
        ).write_bytes(data)


def write(root: Path) -> None:
    folder = Folder(root)
    for part in (
        _examples,
        _tensor_protos,
        _shapes_and_attrs,
        _numpy_files,
        _safetensors,
        _image_summaries,
    ):
        part(folder)
    (root / "manifest.json").write_text("[\n" + ",\n".join(map(compact, folder.entries)) + "\n]\n")
