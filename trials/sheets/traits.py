"""Field Book's trait files, which are CSV or JSON under one extension."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from trials.errors import InputError, check_json
from trials.sheets import content
from trials.sheets.body import Header
from trials.sheets.content import Problem, Reading, Variable, check_count
from trials.sheets.names import keyed, name_of, variable_named
from trials.sheets.numbers import numbers_in
from trials.sheets.roles import key_of
from trials.sheets.table import rows_under, text_of
from trials.sheets.values import YES_OR_NO
from trials.sheets.writing import csv_bytes
from trials.variables import Kind, Scale

COLUMNS = (
    *("trait", "format", "defaultValue", "minimum", "maximum", "details", "categories"),
    *("isVisible", "realPosition"),
)
COLUMN_OF_JSON_KEY = {
    "name": "trait",
    "validvaluesmin": "minimum",
    "validvaluesmax": "maximum",
    "category": "categories",
}
# Any other format, such as a photo's name or a position, is kept as text.
SCALE_OF_FORMAT: dict[str, dict[str, Any]] = {
    "numeric": {},
    "angle": {},
    "percent": {"unit": "%"},
    "counter": {"whole": True},
    "boolean": YES_OR_NO,
    "categorical": {"kind": Kind.CATEGORY},
    "date": {"kind": Kind.DATE},
}


def read_trait_table(header: Header) -> Reading:
    keys = list(map(key_of, header.cells))
    rows = rows_under(header.grid, header.line, header.cells)
    return _reading([(line, dict(zip(keys, cells, strict=False))) for line, cells in rows])


def read_trait_json(text: str) -> Reading:
    """A trait's place in the list stands for its row."""
    check_json("The file", text.encode())
    try:
        given = json.loads(text)
        traits = given["traits"] if isinstance(given, dict) else given
        fields = [_fields(trait | (trait.get("attributes") or {})) for trait in traits]
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
    except (KeyError, TypeError, AttributeError, RecursionError, ValueError):
        raise InputError("The JSON is not a Field Book trait file: it lists no 'traits'.") from None
    return _reading(list(enumerate(fields, 1)))


def trait_file(variables: Iterable[Variable]) -> bytes:
    """A trait for each assessment and subsample, named so that its scores find their way back."""
    traits = [
        (name_of(variable, number if variable.subsamples > 1 else None), variable.scale)
        for variable in variables
        for number in range(1, variable.subsamples + 1)
    ]
    rows = (
        (name, _format(scale), "", *_limits(scale), _details(scale), _categories(scale), "true", n)
        for n, (name, scale) in enumerate(traits, 1)
    )
    return csv_bytes(COLUMNS, rows, for_excel=False)


def _fields(trait: Mapping[str, Any]) -> dict[str, str]:
    def text(value: Any) -> str:
        if not isinstance(value, str):
            return json.dumps(value)
        # JSON can spell characters that no text may hold.
        return text_of(value.encode(errors="replace")).strip()

    given = {key_of(key): text(value) for key, value in trait.items() if value is not None}
    return {COLUMN_OF_JSON_KEY.get(key, key): value for key, value in given.items()}


def _reading(traits: Sequence[tuple[int, dict[str, str]]]) -> Reading:
    if not traits:
        raise InputError("The file lists no traits.")
    check_count(len(traits), content.MAX_SCORES, "traits")
    variables: dict[str, Variable] = {}
    errors = []
    for line, trait in traits:
        try:
            variable = _variable(trait)
        except InputError as error:
            errors.append(Problem(line, str(error)))
        else:
            first = variables.setdefault(name := name_of(variable), variable)
            variables[name] = replace(first, subsamples=max(first.subsamples, variable.subsamples))
    check_count(len(variables), content.MAX_VARIABLES, "variables")
    keys: set[str] = set()
    named = tuple(keyed(variable, keys) for variable in variables.values())
    return Reading(format="traits", variables=named, errors=tuple(errors))


def _variable(trait: Mapping[str, str]) -> Variable:
    name, kind = trait.get("trait"), trait.get("format", "").casefold()
    if not name or not kind:
        raise InputError("a trait needs a name and a format.")
    variable, subsample = variable_named(name)
    fields = SCALE_OF_FORMAT.get(kind, {"kind": Kind.TEXT})
    scale = replace(variable.scale, description=trait.get("details", ""), **fields)
    scale = replace(scale, unit=variable.scale.unit or scale.unit)
    if scale.kind == Kind.CATEGORY:
        labels = _labels(trait.get("categories", ""))
        numbers, _ = numbers_in(labels, ",")
        values = tuple(value for label in labels if (value := numbers.get(label)) is not None)
        are_numbers = labels and len(values) == len(labels)
        scale = (
            replace(scale, kind=Kind.NUMBER, values=values)
            if are_numbers
            else replace(scale, labels=labels)
        )
    elif scale.kind == Kind.NUMBER and not scale.values:
        limits = trait.get("minimum", ""), trait.get("maximum", "")
        numbers, problems = numbers_in(limits, ",")
        if problems:
            raise InputError(min(problems.values()))
        scale = replace(scale, minimum=numbers[limits[0]], maximum=numbers[limits[1]])
    scale.check()
    default = trait.get("defaultvalue", "")
    return replace(variable, scale=scale, format=kind, default=default, subsamples=subsample or 1)


def _labels(categories: str) -> tuple[str, ...]:
    if not categories.startswith("[{"):
        return tuple(filter(None, map(str.strip, categories.split("/"))))
    try:
        return tuple(str(each["value"]) for each in json.loads(categories))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("its categories cannot be read.") from None


def _format(scale: Scale) -> str:
    if scale.labels == YES_OR_NO["labels"] and scale.values == YES_OR_NO["values"]:
        return "boolean"
    if scale.values or scale.labels:
        return "categorical"
    if scale.kind != Kind.NUMBER:
        return scale.kind
    return "counter" if scale.whole and scale.maximum is None else "numeric"


def _limits(scale: Scale) -> tuple[float | None, float | None]:
    return scale.minimum, scale.maximum


def _details(scale: Scale) -> str:
    classes = (f"{v:g} = {label}" for v, label in zip(scale.values, scale.labels, strict=False))
    return "; ".join(
        filter(None, (scale.description, *(() if _format(scale) == "boolean" else classes)))
    )


def _categories(scale: Scale) -> str:
    if _format(scale) != "categorical":
        return ""
    labels = [f"{value:.15g}" for value in scale.values] or scale.labels
    if any("/" in label or label[0] in "-=+@[" for label in labels):
        return json.dumps([{"label": label, "value": label} for label in labels])
    return "/".join(labels)
