"""`phytoscore score`."""

from pathlib import Path
from typing import Any

import click

from phytoscore.commands.options import FOLDER, json_option, print_json, progress
from trials.errors import InputError

OVERLAY = ".overlay.jpg"


@click.command("score")
@click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--crop", metavar="EPPO", help="The crop's code, or `plant` to count all plants.")
@click.option("--plants", "single", is_flag=True, help="Each image is already one plant.")
@click.option("--model", "models", multiple=True, type=FOLDER,
              help="A detector or damage model, in place of the shipped one.")  # fmt: skip
@click.option("--min-confidence", type=float, help="The default is in the detector's card.")
@click.option("--overlay", "overlays", type=click.Path(file_okay=False, path_type=Path),
              help="A folder for the photos with their boxes drawn.")  # fmt: skip
@json_option
def command(
    photos: tuple[Path, ...],
    crop: str | None,
    single: bool,
    models: tuple[Path, ...],
    min_confidence: float | None,
    overlays: Path | None,
    as_json: bool,
) -> None:
    """Find the plants in photos, and score their insect damage.

    PHOTOS are files or folders. A photo that cannot be read is named on standard error, the
    others are scored, and the status is 1.

    \b
    Example:
      phytoscore score plots/ --crop BRSNW --overlay checked/
    """
    from imaging.cameras.photos import encode_jpeg, read_ahead
    from models_ml.cards import read_card
    from models_ml.overlay import overlay
    from models_ml.scoring import Scorer
    from trials.crops import ALL_PLANTS, canonical, describe

    scorer = Scorer(models)
    if not single:
        if not crop:
            raise InputError("Give the crop's EPPO code, as in --crop BRSNW.")
        read_card(scorer.folders["detector"]).require_crop(canonical(crop))
    paths = [found for path in photos for found in (_photos_of(path) if path.is_dir() else [path])]
    if crop and canonical(crop) != ALL_PLANTS and not scorer.scores_damage(crop):
        note = f"The damage model does not cover {describe(canonical(crop))}: counting only."
        click.echo(note, err=True)

    if overlays:
        overlays.mkdir(parents=True, exist_ok=True)
    results, errors = [], []
    written = {path.resolve() for path in paths}
    for path, reading in progress(read_ahead(paths), len(paths), "Scoring"):
        try:
            pixels = reading.result()
        except InputError as error:
            errors.append({"path": str(path), "error": str(error)})
            continue
        if crop and not single:
            photo = scorer.score(pixels, crop, min_confidence)
        else:
            photo = scorer.score_plant(pixels, crop)
        results.append(photo.as_json(str(path)))
        if overlays:
            estimator = scorer.estimator if scorer.scores_damage(photo.crop) else None
            picture = encode_jpeg(overlay(pixels, photo, estimator))
            _unused(overlays, path.stem, written).write_bytes(picture)

    if as_json:
        print_json({"photos": results} | ({"errors": errors} if errors else {}))
    elif results:
        _print_table(results)
    for failure in errors:
        click.echo(f"phytoscore: {failure['error']}", err=True)
    if errors:
        raise SystemExit(1)


def _photos_of(folder: Path) -> list[Path]:
    from imaging.cameras.limits import SUFFIXES
    from imaging.cameras.photos import files_in

    files = [path for path in files_in(folder) if not path.name.endswith(OVERLAY)]
    others = [path for path in files if path.suffix.lower() not in SUFFIXES]
    if len(others) == len(files):
        raise InputError(f"There are no JPEG, HEIC, PNG, TIFF or WebP photos in {folder}.")
    if others:
        click.echo(f"Left out {len(others)} of other kinds, such as {others[0]}.", err=True)
    return [path for path in files if path.suffix.lower() in SUFFIXES]


def _unused(folder: Path, stem: str, taken: set[Path]) -> Path:
    """A name that overwrites neither a photo being scored nor another photo's overlay."""
    path, number = folder / f"{stem}{OVERLAY}", 1
    while path.resolve() in taken:
        number += 1
        path = folder / f"{stem}-{number}{OVERLAY}"
    taken.add(path.resolve())
    return path


def _print_table(results: list[dict[str, Any]]) -> None:
    click.echo("Plants  Damage  Photo")
    for photo in results:
        damage = "–" if photo["mean_damage"] is None else f"{photo['mean_damage']:.1f} %"
        click.echo(f"{photo['count']:6}  {damage:>6}  {click.format_filename(photo['path'])}")
