"""Lists the public names that have no sentence, from Doxygen's XML. It fails if there are any.

A name is documented if any of its overloads or specializations is.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, parse

KINDS = {"class", "struct", "union", "concept", "namespace"}


def is_described(node: Element) -> bool:
    parts = [node.find("briefdescription"), node.find("detaileddescription")]
    return any("".join(part.itertext()).strip() for part in parts if part is not None)


def is_public(name: str) -> bool:
    """The library calls a type through hooks that begin with `tfdsl_`, and an iterator's members
    are those that the standard describes."""
    *scopes, last = name.split("::")
    is_hidden = "detail" in scopes or "Iterator" in scopes or last.startswith("tfdsl_")
    return (scopes[:1] == ["tfdsl"] or name.isupper()) and not is_hidden


def needs_sentence(member: Element) -> bool:
    """The language says what a destructor or a defaulted function does, and none is deleted."""
    is_implied = (
        (member.findtext("argsstring") or "").replace(" ", "").endswith(("=delete", "=default"))
    )
    is_destructor = (member.findtext("name") or "").startswith("~")
    is_friend_type = member.get("kind") == "friend" and not member.findtext("argsstring")
    return member.get("prot") == "public" and not (is_implied or is_destructor or is_friend_type)


def names_in(compound: Element) -> Iterator[tuple[str, Element]]:
    scope = (compound.findtext("compoundname") or "").split("<")[0]
    for macro in compound.iterfind(".//memberdef[@kind='define']"):
        yield macro.findtext("name") or "", macro
    if compound.get("kind") not in KINDS or compound.get("prot", "public") != "public":
        return
    if compound.get("kind") != "namespace":
        yield scope, compound
    for member in filter(needs_sentence, compound.iter("memberdef")):
        name = (member.findtext("name") or "").split("< ")[0]
        # A constructor that its class's sentence explains needs none of its own.
        yield scope if name == scope.split("::")[-1] else f"{scope}::{name}", member
        for value in member.iter("enumvalue"):
            yield f"{scope}::{name}::{value.findtext('name')}", value


def undocumented(folder: Path) -> list[str]:
    found: dict[str, list[Element]] = {}
    for file in folder.glob("*.xml"):
        for compound in parse(file).iter("compounddef"):
            for name, node in names_in(compound):
                if is_public(name):
                    found.setdefault(name, []).append(node)
    if not found:
        sys.exit(f"error: {folder} has no names")
    return sorted(name for name, nodes in found.items() if not any(map(is_described, nodes)))


if __name__ == "__main__":
    missing = undocumented(Path(sys.argv[1]))
    sys.exit("\n".join([*missing, f"{len(missing)} names have no sentence."]) if missing else 0)
