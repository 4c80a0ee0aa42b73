"""XML and JSON from anyone, within limits."""

import json
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from trials.errors import InputError

MAX_DEPTH = 32
MAX_NODES = 1_000_000
TOO_MANY = f"has more than the limit of {MAX_NODES:,} elements."


def parse_xml(data: bytes, name: str) -> Element:
    # Each element and attribute has one of these signs, in UTF-8 and in UTF-16.
    if data.count(b"<") > MAX_NODES or data.count(b"=") > 3 * MAX_NODES:
        raise InputError(f"{name} {TOO_MANY}")
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise InputError(f"{name} is nested deeper than the limit of {MAX_DEPTH}.")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def doctype(*_: object) -> None:
        raise InputError(f"{name} has a DOCTYPE, which CVAT never writes and which is not read.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, doctype
    try:
        parser.Parse(data, True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{name} is not valid XML: {error}.") from None
    return builder.close()


def parse_json(data: bytes, name: str) -> Any:
    if data.count(b"[") + data.count(b"{") > MAX_NODES:
        raise InputError(f"{name} {TOO_MANY}")
    try:
        return json.loads(data)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
