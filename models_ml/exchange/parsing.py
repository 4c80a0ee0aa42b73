"""XML, JSON and YAML from anyone, within limits."""

import json
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import yaml

from trials.errors import InputError, check_json

MAX_DEPTH = 32
MAX_NODES = 1_000_000
MAX_YAML_BYTES = 2**16


def parse_xml(data: bytes, name: str) -> Element:
    # Each element and attribute has one of these signs, in UTF-8 and in UTF-16.
    if data.count(b"<") > MAX_NODES or data.count(b"=") > 3 * MAX_NODES:
        raise InputError(f"{name} has more than the limit of {MAX_NODES:,} elements.")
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
    check_json(name, data, MAX_NODES)
    try:
        return json.loads(data)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None


def parse_yaml(data: bytes, name: str) -> Any:
    """All values stay text, so a class called `no` or 001 keeps its name.

    Nor are `<<` keys merged, of which a few lines can fill the memory.
    """
    if len(data) > MAX_YAML_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_YAML_BYTES // 1024} kB.")
    try:
        return yaml.load(data, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise InputError(f"{name} is not valid YAML.") from None
