"""`phytoscore simulate`."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from phytoscore.commands.options import OUT_FOLDER, T, json_option, print_json, progress
from trials.errors import InputError

COLUMNS = ["image", "plot", "block", "treatment", "species", "x0", "y0", "x1", "y1", "damage"]


@click.group("simulate")
def command() -> None:
    """Render photos with known truth.

    \b
    Example:
      phytoscore simulate field --out rendered --seed 1
      phytoscore simulate bench --out rendered-bench --seed 1
    """


@command.command()
@click.option("--out", required=True, type=OUT_FOLDER)
@click.option("--seed", default=1, show_default=True, type=click.IntRange(0))
@click.option("--units", default=20, show_default=True, type=click.IntRange(1, 500),
              help="Plots, in blocks of five treatments.")  # fmt: skip
@click.option("--width", default=2400, show_default=True, type=click.IntRange(600, 9000),
              help="In pixels. The height is two thirds of it.")  # fmt: skip
@click.option("--plants", type=click.IntRange(0, 2000), help="Per photo. By default about 20.")
@json_option
def field(out: Path, seed: int, units: int, width: int, plants: int | None, as_json: bool) -> None:
    """Render a photo of each plot of a flea-beetle trial in oilseed rape.

    Writes images/plot-101.jpg and so on, and truth.csv with a row per plant.

    \b
    Example:
      phytoscore simulate field --out rendered --seed 1 --units 10
    """
    from imaging.cameras.photos import encode_jpeg
    from imaging.simulate.trial import TREATMENTS, Shot, photograph
    from trials.design.layout import complete_blocks

    if plants and width < 40 * plants**0.5:
        raise InputError(f"{plants} plants need a --width of at least {40 * plants**0.5 + 1:.0f}.")
    blocks = max(2, -(-units // len(TREATMENTS)))
    plots = complete_blocks(treatments=len(TREATMENTS), blocks=blocks, seed=seed)[:units]
    truth = out / "truth.csv"
    _clear_earlier_run(out)
    (out / "images").mkdir(parents=True, exist_ok=True)
    with truth.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([*COLUMNS, "simulated"])
        for plot in _rendering(plots):
            photo = photograph(plot, seed, Shot(width, width * 2 // 3, plants))
            image = f"images/plot-{plot.label}.jpg"
            (out / image).write_bytes(encode_jpeg(photo.pixels, quality=92))
            where = image, plot.label, plot.block, TREATMENTS[plot.treatment_number - 1][0]
            for plant in photo.plants:
                damage = "" if plant.damage is None else f"{plant.damage:.2f}"
                table.writerow([*where, plant.species, *plant.box, damage, "yes"])
    _report(units, out / "images", as_json)


@command.command()
@click.option("--out", required=True, type=OUT_FOLDER)
@click.option("--seed", default=1, show_default=True, type=click.IntRange(0))
@click.option("--units", default=12, show_default=True,
              help="Pots, in blocks of four doses. Twelve take 20 photos.")  # fmt: skip
@click.option("--daa", default=7, show_default=True, help="Days after application.")
@click.option("--scale", default=1.0, show_default=True,
              help="Of the photos' sides: 1 is 4000 × 3000 pixels.")  # fmt: skip
@click.option("--cards", is_flag=True, help="Lay coloured cards of known reflectance by the panel.")
@click.option("--overhead", is_flag=True,
              help="Skip the rig: draw the products, and a photo of each pot.")  # fmt: skip
@click.option("--gsd", metavar="MM", type=float,
              help="The pixels of --overhead. By default those of --scale: 0.64 at 1.")  # fmt: skip
@json_option
def bench(
    out: Path,
    seed: int,
    units: int,
    daa: int,
    scale: float,
    cards: bool,
    overhead: bool,
    gsd: float | None,
    as_json: bool,
) -> None:
    """Render a greenhouse bench of a herbicide trial, as a camera on rails sees it.

    Writes images/, control.csv, rig.json and pots.geojson, with truth.csv (a row per pot, with
    a rater's score) and the true cameras and surface in truth/. With --overhead it writes
    orthomosaic.tif, dsm.tif and an ordinary photo of each pot in pots/ instead of the rig's files.

    \b
    Example:
      phytoscore simulate bench --out rendered --seed 1
      phytoscore simulate bench --out day-14 --overhead --units 44 --daa 14
    """
    from imaging.simulate.bench.output import POT_PHOTOS, render_bench
    from imaging.simulate.bench.overhead import render_overhead
    from imaging.simulate.bench.plan import Plan

    plan = Plan(seed=seed, units=units, daa=daa, scale=scale, colour_cards=cards)
    if overhead:
        render_overhead(plan, out, None if gsd is None else gsd / 1000, progress=_rendering)
        return _report(units, out / POT_PHOTOS, as_json, f"an orthomosaic and DSM in {out} and ")
    if gsd is not None:
        raise InputError("--gsd goes with --overhead. The size of photos is set by --scale.")
    render_bench(plan, out, _rendering)
    return _report(plan.photos, out / "images", as_json)


def _rendering(steps: Sequence[T]) -> Iterator[T]:
    return progress(steps, len(steps), "Rendering")


def _report(photos: int, folder: Path, as_json: bool, also: str = "") -> None:
    truth = folder.parent / "truth.csv"
    if as_json:
        print_json({"images": photos, "truth": str(truth), "rendered": True})
    else:
        click.echo(f"Rendered {also}{photos} photos in {folder}, with their truth in {truth}.")


def _clear_earlier_run(out: Path) -> None:
    """Real photos are named like ours, so only those that our own truth.csv lists may go."""
    truth = out / "truth.csv"
    lines = (
        truth.read_text(errors="replace").splitlines() if truth.exists() else [",".join(COLUMNS)]
    )
    ours = {out / line.partition(",")[0] for line in lines[1:]}
    photos = set((out / "images").glob("plot-*.jpg"))
    if not "".join(lines[:1]).startswith(",".join(COLUMNS)) or photos - ours:
        raise InputError(f"{out} holds files that were not rendered. Give --out another folder.")
    for photo in photos:
        photo.unlink()
