"""A valid request with one value at a time put at an edge, for each field of a JSON schema.

Random bodies seldom pass validation, so they seldom reach the code behind it.
"""

import math

TEXTS = ["\0", "\ud800", "x" * 5000, "", "٣", "İ𝕏 <&\"'%\\#$\r\n=/"]
EDGES = {
    "string": TEXTS,
    "date": ["0001-01-01", "9999-12-31", "1900-01-01", "2199-12-31"],
    "date-time": ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "9999-12-31T23:00Z"],
    "integer": [10**400, -(2**63) - 1, 2**63, 2**31, 2**31 - 1, 2**15 - 1, -1, 0],
    "number": [10**400, math.nan, math.inf, 1e308, -1e308, 1e-320, 0],
    "boolean": [],
    "binary": [],
    None: [*TEXTS[:2], 10**400, math.inf, [[]], {"\0": {}}],
}
PLAIN = {"string": "a", "date": "2026-09-20", "date-time": "2026-09-20T10:00Z", "boolean": False}
TYPES = {str: "string", int: "number", float: "number", list: "array", dict: "object"}


class Edges:
    def __init__(self, document):
        self.components = document["components"]["schemas"]

    def of(self, schema, value=None, where=""):
        """Each field's place, with the whole value as changed there."""
        schema = self._resolved(schema)
        kind = _kind(schema) or TYPES.get(type(value))
        if value is None or (kind in ("object", "array") and TYPES.get(type(value)) != kind):
            value = self.plain(schema)
        if "enum" in schema:
            yield where, "\0"
        elif kind == "object":
            own = schema.get("properties") or {name: {} for name in value or ["a"]}
            for name, field in own.items():
                for place, edge in self.of(field, value.get(name), f"{where}.{name}"):
                    yield place, value | {name: edge}
            yield f"{where}.*", value | {"\ud800\0": 1}
        elif kind == "array":
            first, *rest = value or [None]
            yield f"{where}[]", []
            for place, edge in self.of(schema.get("items", {}), first, f"{where}[0]"):
                yield place, [edge, *rest]
        else:
            yield from ((where, edge) for edge in EDGES[kind])

    def plain(self, schema):
        schema = self._resolved(schema)
        if "enum" in schema:
            return schema["enum"][0]
        if (kind := _kind(schema)) == "object":
            return {
                name: self.plain(schema["properties"][name]) for name in schema.get("required", [])
            }
        if kind == "array":
            return [self.plain(schema.get("items", {}))] * schema.get("minItems", 1)
        return PLAIN.get(kind, 1)

    def _resolved(self, schema):
        if choices := schema.get("allOf") or schema.get("oneOf"):
            return self._resolved(choices[0])
        return self.components[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _kind(schema):
    return schema["format"] if schema.get("format", "") in EDGES else schema.get("type")
