"""`phytoscore analyse`: the statistics of a table of plot values."""

import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import click

from phytoscore.commands.columns import where_option
from phytoscore.commands.options import decimal_option, json_option, print_json
from trials.errors import InputError
from trials.stats.settings import BLOCKINGS, EFFICACIES, TESTS, TRANSFORMS, Settings


def _check_blockings(design: str, given: dict[str, str | None]) -> None:
    for kind, column in given.items():
        if kind in BLOCKINGS[design] and not column:
            raise click.UsageError(
                f"--design {design} needs --{kind}, the column of {kind} labels."
            )
        if column and kind not in BLOCKINGS[design]:
            fitting = next(name for name, kinds in BLOCKINGS.items() if kind in kinds)
            raise click.UsageError(
                f"The design {design} has no {kind}s. Add --design {fitting}, or drop --{kind}."
            )


def _factors(treatment: str, response: str, table: bytes) -> list[str]:
    """One column or two. A column's own name may hold a comma."""
    from trials.sheets.table import read_table

    names = [name.strip() for name in treatment.split(",")]
    if len(names) > 1:
        with suppress(InputError):
            read_table(io.BytesIO(table), [treatment, response])
            return [treatment]
    if not all(names) or len(names) > 2:
        raise click.UsageError("--treatment takes one column, or two with a comma between them.")
    return names


@click.command("analyse")
@click.argument("file", type=click.File("rb"))
@click.option("--response", required=True, metavar="COL", help="Column of measured values.")
@click.option(
    "--treatment",
    required=True,
    metavar="COL[,COL]",
    help="Column of treatment labels, or those of two factors. "
    "In a split-plot, that of the whole plots comes first.",
)
@click.option(
    "--design",
    type=click.Choice(list(BLOCKINGS)),
    default="crd",
    show_default=True,
    help="Completely randomised, complete blocks, Latin square or split-plot.",
)
@click.option("--block", metavar="COL", help="Column of block labels, for rcb and split-plot.")
@click.option("--row", metavar="COL", help="Column of row labels, for latin.")
@click.option("--column", metavar="COL", help="Column of column labels, for latin.")
@click.option("--unit", metavar="COL", help="Column of plot labels. A plot's rows are averaged.")
@click.option(
    "--test",
    type=click.Choice(list(TESTS)),
    default="lsd",
    show_default=True,
    help="How means are compared, at 5 %.",
)
@click.option(
    "--transform",
    type=click.Choice(list(TRANSFORMS)),
    default="none",
    show_default=True,
    help="The scale on which plot values are analysed. Ranks suit a coarse score.",
)
@click.option("--rank-test", is_flag=True, help="Add the Friedman or Kruskal-Wallis test.")
@click.option("--control", metavar="LEVEL", help="The untreated control's label.")
@click.option("--leave-out-control", is_flag=True, help="Show its mean, but test without it.")
@click.option("--efficacy", type=click.Choice(list(EFFICACIES)), help="Against the control.")
@click.option("--before", metavar="COL", help="Column of values before treatment.")
@click.option("--trial", metavar="COL", help="Column of trial labels, for a series of trials.")
@click.option(
    "--days",
    metavar="COL",
    help="Column of days or dates. Each --unit's area under the progress curve is analysed.",
)
@where_option
@decimal_option
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the means (.csv), their chart (.svg) or the whole result (.json).",
)
@json_option
def command(
    file: BinaryIO,
    response: str,
    treatment: str,
    design: str,
    block: str | None,
    row: str | None,
    column: str | None,
    unit: str | None,
    before: str | None,
    trial: str | None,
    days: str | None,
    where: dict[str, str],
    decimal: str | None,
    out: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Analyse a table of plot values: ANOVA, means and letters.

    FILE is a CSV or Excel table with a row per plot or subsample, or - for standard input. An
    empty cell or NA is a missing value.

    \b
    Example:
      phytoscore analyse scores.csv --response damage --treatment product \\
          --design rcb --block block
    """
    from trials.reports.chart import means_chart
    from trials.reports.tables import analysis_csv
    from trials.reports.terminal import analysis_text
    from trials.sheets.observations import Columns, read_observations
    from trials.sheets.table import read_bytes
    from trials.stats.analysis import analyse

    writers = {
        ".csv": analysis_csv,
        ".svg": lambda analysis: means_chart(analysis, response).encode(),
        ".json": lambda analysis: json.dumps(analysis.as_json(), indent=2).encode(),
    }
    _check_blockings(design, {"block": block, "row": row, "column": column})
    settings = Settings(**choices)
    if bool(before) != (settings.efficacy == "henderson-tilton"):
        raise click.UsageError("--efficacy henderson-tilton and --before need each other.")
    if days and not unit:
        raise click.UsageError("--days needs --unit, to follow each plot from day to day.")
    table = read_bytes(file)
    factors = _factors(treatment, response, table)
    if design == "split-plot" and len(factors) < 2:
        raise click.UsageError("A split-plot needs two factors, as in --treatment variety,rate.")
    named = [name for name in (response, *factors, block, row, column, before, trial, days) if name]
    if response == unit or len(set(named)) < len(named):
        raise click.UsageError("The response, the treatment and the block need a column each.")
    if out and out.suffix.lower() not in writers:
        raise click.UsageError(f"--out must end in one of {', '.join(writers)}.")
    if out and out.resolve() == Path(getattr(file, "name", "-")).resolve():
        raise click.UsageError("--out would replace the table being analysed.")

    second = factors[1] if len(factors) == 2 else None
    columns = Columns(response, factors[0], block, unit, row, column, second, before, trial, days)
    reading = read_observations(io.BytesIO(table), columns, where, decimal)
    response = f"Area under the curve of {response}" if days else response
    analysis = analyse(
        reading.observations,
        design,
        ":".join(factors),
        block or "block",
        row_name=row or "row",
        column_name=column or "column",
        factors=factors if len(factors) == 2 else (),
        trial_name=trial or "trial",
        **choices,
    )
    if out:
        out.write_bytes(writers[out.suffix.lower()](analysis))
    for note in reading.notes:
        click.echo(note, err=True)
    if as_json:
        print_json(analysis.as_json())
    else:
        click.echo(analysis_text(analysis, response))
