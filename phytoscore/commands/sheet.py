"""`phytoscore sheet`: what an import would read in a file."""

from typing import BinaryIO

import click

from phytoscore.commands.options import decimal_option, json_option, print_json


def _roles(_ctx: click.Context, _param: click.Parameter, given: list[str]) -> dict[str, str]:
    roles = {}
    for choice in given:
        heading, _, role = map(str.strip, choice.rpartition("="))
        if not heading:
            raise click.BadParameter(f"{choice!r} is not of the form HEADING=ROLE.")
        roles[heading] = role
    return roles


@click.command("sheet")
@click.argument("file", type=click.File("rb"))
@click.option("--sheet", default="", metavar="NAME", help="The sheet of a workbook to read.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="HEADING=ROLE",
    callback=_roles,
    help="What a column holds: plot, block, treatment, scores, ignored and so on. May be repeated.",
)
@decimal_option
@click.option(
    "--dates",
    type=click.Choice(["day-first", "month-first"]),
    help="The order of dates, for a file that leaves it in doubt.",
)
@json_option
def command(
    file: BinaryIO,
    sheet: str,
    columns: dict[str, str],
    decimal: str | None,
    dates: str | None,
    as_json: bool,
) -> None:
    """Show the units, variables and scores that an import would read.

    FILE is a layout or scores as CSV, XLSX or XLS, an ARM rating shell, or a file of Field Book,
    BreedBase or FielDHub; - is standard input. The status is 1 if any row is wrong.

    \b
    Example:
      phytoscore sheet ratings.xlsx --column Parzelle=plot --json
    """
    from trials.sheets.content import Choices, refusal
    from trials.sheets.reading import read_sheet
    from trials.sheets.table import read_bytes
    from trials.sheets.telling import reading_json, reading_text

    choices = Choices(sheet=sheet, columns=columns, decimal=decimal, date_order=dates)
    reading = read_sheet(read_bytes(file), choices)
    if as_json:
        print_json(reading_json(reading))
    else:
        click.echo("\n".join(reading_text(reading)))
    if reading.errors:
        raise refusal(reading.errors)
    for warning in reading.warnings:
        click.echo(warning, err=True)
