"""What the statistical commands read from a table."""

from collections.abc import Mapping
from typing import BinaryIO

import click


def _conditions(_ctx: click.Context, _param: click.Parameter, given: list[str]) -> dict[str, str]:
    conditions: dict[str, str] = {}
    for condition in given:
        column, equals, text = map(str.strip, condition.partition("="))
        if not (column and equals):
            raise click.BadParameter(f"{condition!r} is not of the form COL=TEXT.")
        if conditions.setdefault(column, text) != text:
            raise click.BadParameter(f"column {column!r} cannot hold two texts at once.")
    return conditions


where_option = click.option(
    "--where",
    multiple=True,
    metavar="COL=TEXT",
    callback=_conditions,
    help="Use only the rows with this text in this column. May be repeated.",
)


def pairs_in(
    file: BinaryIO,
    names: tuple[str, str],
    where: Mapping[str, str],
    decimal: str | None,
    *,
    of_one_assessment: bool,
) -> list[tuple[float, float]]:
    """The rows that have both numbers. The others are counted on standard error."""
    from trials.sheets.observations import read_pairs

    if names[0] == names[1]:
        raise click.UsageError("Name two different columns.")
    pairs, notes = read_pairs(file, names, where, decimal, of_one_assessment=of_one_assessment)
    for note in notes:
        click.echo(note, err=True)
    return pairs
