"""String ops. A string is a sequence of bytes."""

from .suite import Suite, Tol
from .tensors import F32, F64, I32, I64, STRING, Array, Shape, tensor

PIECES = ("a", "b", "Z", "7", " ", "\t", "é", "€", "😀", "\0")
NUMBERS = {
    F32: (
        "1",
        "-0",
        "+2.5",
        ".5",
        "5.",
        "1e3",
        "1E-3",
        " 7.25",
        "7.25 ",
        "inf",
        "-inf",
        "Infinity",
        "nan",
        "NaN",
        "1e50",
        "-1e50",
        "1e-60",
        "0x10",
        "16777217",
        "007",
    ),
    F64: ("0.1", "1e308", "1e400", "-2.5e-300", "9007199254740993", " 3 "),
    I32: ("0", "-0", "+5", "007", " 42", "42 ", "\t-3\n", "2147483647", "-2147483648"),
    I64: ("9223372036854775807", "-9223372036854775808", "9007199254740993", " 1 "),
}
NOT_NUMBERS = {
    F32: ("", " ", "abc", "1.5x", "1,5", "1 2", "1e", "--1"),
    F64: ("1.2.3",),
    I32: ("", "1.0", "1e3", "0x10", "2147483648", "-2147483649", "- 1"),
    I64: ("9223372036854775808",),
}


def _strings(*items: str | bytes) -> Array:
    return tensor([item.encode() if isinstance(item, str) else item for item in items], STRING)


def _text(s: Suite, shape: Shape, longest: int = 6) -> Array:
    words = s.values(shape, STRING)
    for i in range(words.size):
        words.flat[i] = "".join(
            PIECES[j] for j in s.rng.integers(0, len(PIECES), s.size(0, longest))
        ).encode()
    return words


def build(s: Suite) -> None:
    for rank in (1, 2):
        for shape in (*s.shapes(rank), (0, 2)[:rank]):
            label = "ordinary" if all(shape) else "empty"
            s.add(label, "StringStrip", {"input": _text(s, shape)})
            s.add(
                label,
                "StringLength",
                {"input": _text(s, shape)},
                {"unit": "BYTE" if rank == 2 else "UTF8_CHAR"},
            )
            s.add(label, "Equal", {"x": _text(s, shape, 1), "y": _text(s, shape[-1:], 1)})
    s.add(
        "whitespace",
        "StringStrip",
        {
            "input": _strings(
                "",
                "   ",
                " \t\n\v\f\ra b\r\f\v\n\t ",
                "\u00a0a\u00a0",
                "\u2003a",
                "\0 a \0",
                "\x1ca\x1f",
                b"\x85a\xa0",
            )
        },
    )
    s.add(
        "bytes",
        "Equal",
        {
            "x": _strings("a\0b", "a", "", "é", "a"),
            "y": _strings("a\0c", "a\0", "", "e\u0301", "A"),
        },
    )
    s.refuse("shapes do not broadcast", "Equal", {"x": _text(s, (2,)), "y": _text(s, (3,))})

    for ranks, separator in (((1, 1), ""), ((2, 0, 2), ", ")):
        for shape in s.shapes(ranks[0]):
            inputs = {f"inputs_{i}": _text(s, shape[:rank], 3) for i, rank in enumerate(ranks)}
            s.add("ordinary", "StringJoin", inputs, {"separator": separator})
    s.refuse(
        "shapes differ (only scalars broadcast)",
        "StringJoin",
        {"inputs_0": _text(s, (3,)), "inputs_1": _text(s, (1,))},
        {"separator": ""},
    )

    for dtype, spellings in NUMBERS.items():
        attrs = {"out_type": dtype}
        for shape in s.shapes(1):
            numbers = _strings(*map(str, s.values(shape, dtype, -999, 999)))
            s.add("ordinary", "StringToNumber", {"string_tensor": numbers}, attrs, tol=Tol.EXACT)
        s.add(
            "spellings",
            "StringToNumber",
            {"string_tensor": s.rng.permutation(_strings(*spellings))},
            attrs,
            tol=Tol.EXACT,
        )
        for text in NOT_NUMBERS[dtype]:
            s.refuse(
                f"not a valid {dtype}",
                "StringToNumber",
                {"string_tensor": _strings("1", text)},
                attrs,
            )

    # Fingerprint64 changes its algorithm at 4, 8, 17, 33 and 65 bytes, then works in blocks of 64.
    lengths = (
        0,
        1,
        2,
        3,
        4,
        7,
        8,
        15,
        16,
        17,
        31,
        32,
        33,
        63,
        64,
        65,
        127,
        128,
        129,
        s.size(130, 400),
    )
    for buckets in (1000, 2**63 - 1):
        attrs = {"num_buckets": buckets}
        s.add(
            "lengths",
            "StringToHashBucketFast",
            {"input": _strings(*map(s.rng.bytes, lengths))},
            attrs,
        )
        s.add(
            "ordinary", "StringToHashBucketFast", {"input": _text(s, (s.size(7, 17),), 12)}, attrs
        )
        s.add("empty", "StringToHashBucketFast", {"input": _text(s, (0,))}, attrs)
