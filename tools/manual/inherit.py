"""Prints a header for Doxygen, which shows nothing of `detail`.

A class that inherits the constructors of a base in the same header gets that base's public members
as its own.
"""

import re
import sys
from pathlib import Path

HEIR = re.compile(
    r"^(?:struct|class) (\w+)\s+: [^{]*detail::[^{]*\{\n(?: public:\n)?(  using .*::(\w+);\n)", re.M
)


def public_members(header: str, name: str) -> str:
    [(kind, body)] = re.findall(
        rf"^(struct|class) {name}\b[^;{{]*\{{\n(.*?)^\}};", header, re.M | re.S
    )
    first, *others = re.split(r"^ (?=(?:public|protected|private):\n)", body, flags=re.M)
    public = [part.removeprefix("public:\n") for part in others if part.startswith("public")]
    return "".join([first, *public] if kind == "struct" else public)


def with_inherited(header: str) -> str:
    def expand(heir: re.Match[str]) -> str:
        name, line, base = heir.groups()
        members = re.sub(rf"\b{base}\b(?!<)", name, public_members(header, base))
        return heir[0].removesuffix(line) + members

    return HEIR.sub(expand, header)


if __name__ == "__main__":
    sys.stdout.write(with_inherited(Path(sys.argv[1]).read_text()))
