"""`phytoscore measure`."""

import json
import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from phytoscore.commands.options import (
    FILE,
    OUT_FILE,
    OUT_FOLDER,
    bands_option,
    check_outputs,
    json_option,
    otsu_option,
    print_json,
    progress,
    stage_bar,
)
from trials.errors import InputError

if TYPE_CHECKING:
    from imaging.vegetation.pictures import Picture
    from imaging.vegetation.predictors import Measurement

DIGITS = 8
MOST_REFLECTANCE = 2
NOT_REFLECTANCE = (
    "The values are not reflectance from 0 to 1, so NDVI and SAVI do not compare between dates "
    "or cameras. See `phytoscore calibrate`."
)


@click.command("measure")
@click.argument("raster", type=click.Path(exists=True, path_type=Path))
@click.option("--units", type=FILE, help="The pots' or plots' polygons: GeoJSON, .shp or .zip.")
@click.option("--id", "field", metavar="FIELD", help="The polygons' property that names them.")
@bands_option
@click.option("--dsm", type=FILE, help="The surface model, for heights.")
@click.option("--dtm", type=FILE, help="The terrain. Without it, heights are over a unit's soil.")
@click.option("--no-mask", is_flag=True, help="Measure every pixel of a unit, with its soil.")
@otsu_option
@click.option("--daa", type=int, help="Days after application, as a column for `phygen`.")
@click.option("--control", metavar="POT,…", help="The untreated pots, as a column for `phygen`.")
@click.option("--pictures", type=OUT_FOLDER,
              help="A folder for each pot's picture, and another with its mask.")  # fmt: skip
@click.option("--out", type=OUT_FILE,
              help="A .csv or .json, in place of standard output.")  # fmt: skip
@json_option
def command(
    raster: Path,
    units: Path | None,
    field: str | None,
    bands: list[str] | None,
    dsm: Path | None,
    dtm: Path | None,
    no_mask: bool,
    otsu: bool,
    daa: int | None,
    control: str | None,
    pictures: Path | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Measure the plants in each pot or plot, and give one CSV row of predictors for each.

    RASTER is an orthomosaic. Without --units it is one pot's photo, or a folder of such photos
    that are named after their pots. A unit that cannot be measured has blank cells and a note,
    and the status is then 1. So it is if the DSM gives no heights for most units.

    \b
    Example:
      phytoscore measure reflectance.tif --units pots.geojson --dsm dsm.tif --out day7.csv
      phytoscore measure photos/ --daa 7 --control 1,14,23,40 --out day7.csv
    """
    if no_mask and otsu:
        raise InputError("Give either --no-mask or --otsu.")
    check_outputs([raster, units], {"--out": (out, [".csv", ".json"])})
    if pictures and raster.is_dir() and pictures.resolve().is_relative_to(raster.resolve()):
        raise InputError("Give --pictures a folder outside that of the photos.")
    album = _Album(pictures, out.parent if out else Path()) if pictures else None
    method = "none" if no_mask else "otsu" if otsu else "auto"
    options = {"bands": bands, "method": method, "shown": album.add if album else None}
    if units and raster.is_dir():
        raise InputError("--units goes with an orthomosaic, not with a folder of photos.")
    if units:
        pots = _of_raster(raster, units, field, options | {"dsm": dsm, "dtm": dtm})
    elif dsm or dtm or field:
        raise InputError("Give --units, the polygons of the pots or plots.")
    else:
        pots = _of_photos(raster, options)
    _write(_rows(pots, daa, control, album), out, as_json)
    _report(pots, bool(dsm))


class _Album:
    def __init__(self, folder: Path, table_folder: Path) -> None:
        self.folder, self.table_folder = folder, table_folder
        self.paths: dict[str, str] = {}
        self.stems: dict[str, str] = {}
        self.uses: Counter[str] = Counter()

    def add(self, name: str, picture: "Picture") -> None:
        from PIL import Image

        if name not in self.stems:
            stem = re.sub(r"[^\w-]", "_", name)[:50]
            self.uses[stem.casefold()] += 1
            uses = self.uses[stem.casefold()]
            self.stems[name] = f"{stem}~{uses}" if uses > 1 else stem
        stem = self.stems[name]
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{stem}.picture.png"
        Image.fromarray(picture.pixels).save(path, compress_level=1)
        self.paths[name] = os.path.relpath(path, self.table_folder)
        (self.folder / f"{stem}.overlay.jpg").write_bytes(picture.overlay_jpeg())


def _of_raster(
    raster: Path, units: Path, field: str | None, options: dict[str, Any]
) -> list["Measurement"]:
    from imaging.vegetation.importing import files_beside, read_outlines
    from imaging.vegetation.measuring import measure

    outlines = read_outlines(files_beside(units), raster, field=field)
    with stage_bar() as told:
        return measure(raster, outlines, progress=told, **options)


def _of_photos(source: Path, options: dict[str, Any]) -> list["Measurement"]:
    from imaging.cameras.frames import name_order, read_frame
    from imaging.cameras.photos import photos_in, read_ahead
    from imaging.vegetation.mask_files import is_raster
    from imaging.vegetation.measuring import measure_photo
    from imaging.vegetation.predictors import Measurement

    if source.is_file() and is_raster(source):
        raise InputError("Give --units, the polygons of the pots or plots.")
    paths = sorted(photos_in(source), key=name_order) if source.is_dir() else [source]
    if not paths:
        raise InputError(f"There are no JPEG, HEIC, PNG, TIFF or WebP photos in {source}.")
    name, uses = Counter(path.stem for path in paths).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} photos are named {name}. Give one photo for each pot.")
    pots = []
    for path, reading in progress(read_ahead(paths), len(paths), "Measuring"):
        if error := reading.exception():
            if not isinstance(error, InputError) or len(paths) == 1:
                raise error
            pots.append(Measurement(path.stem, {}, str(error)))
        else:
            own: dict[str, Any] = options | {"bands": options["bands"] or read_frame(path).bands}
            pots.append(measure_photo(reading.result(), path.stem, **own))
    return pots


def _rows(
    pots: list["Measurement"], daa: int | None, control: str | None, album: _Album | None
) -> list[dict[str, Any]]:
    controls = {name.strip() for name in (control or "").split(",")} - {""}
    if unknown := sorted(controls - {pot.name for pot in pots}):
        raise InputError(f"--control names {', '.join(unknown)}, which no pot is called.")
    columns = dict.fromkeys(name for pot in pots for name in pot.predictors)
    rows = []
    for pot in pots:
        row: dict[str, Any] = {"pot": pot.name}
        row |= {} if daa is None else {"daa": daa}
        row |= {"control": int(pot.name in controls)} if controls else {}
        row |= columns | {k: v and float(f"{v:.{DIGITS}g}") for k, v in pot.predictors.items()}
        row |= {"picture": album.paths.get(pot.name)} if album else {}
        rows.append(row | {"note": pot.reason or " ".join(pot.notes) or None})
    return rows


def _write(rows: list[dict[str, Any]], out: Path | None, as_json: bool) -> None:
    from trials.sheets.writing import csv_bytes, csv_text

    header, lines = list(rows[0]), [list(row.values()) for row in rows]
    if out and out.suffix.lower() == ".json":
        out.write_text(json.dumps({"units": rows}))
    elif out:
        out.write_bytes(csv_bytes(header, lines))
    if as_json:
        print_json({"units": rows})
    elif not out:
        click.echo(csv_text([header, *lines]).encode(), nl=False)


def _report(pots: list["Measurement"], wanted_heights: bool) -> None:
    """What makes the status 1 comes last."""
    from trials.wording import listed

    named = defaultdict(list)
    for pot in sorted(pots, key=lambda pot: bool(pot.reason)):
        for line in (pot.reason,) if pot.reason else pot.notes:
            named[line].append(pot.name)
    lines = [f"{listed(names, 5)}: {line}" for line, names in named.items()]
    planted = [pot for pot in pots if pot.predictors.get("area")]
    if not planted and sum(not pot.reason for pot in pots) > 1:
        lines.insert(0, "No pot has plants. If that is wrong, check the order of the bands.")
    if any((pot.predictors.get("nir_mean") or 0) > MOST_REFLECTANCE for pot in pots):
        lines.insert(0, NOT_REFLECTANCE)
    lacking = [pot for pot in planted if pot.predictors.get("height_mean") is None]
    if failed := wanted_heights and len(lacking) > len(planted) / 2:
        why = Counter(pot.notes[-1] for pot in lacking).most_common(1)[0][0]
        lines = [line for line in lines if not line.endswith(why)]
        lines.append(f"{len(lacking)} of {len(planted)} pots with plants: {why}")
    for line in lines:
        click.echo(f"phytoscore: {line}", err=True)
    if failed or any(pot.reason for pot in pots):
        raise SystemExit(1)
