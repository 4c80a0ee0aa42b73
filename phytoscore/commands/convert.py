"""`phytoscore convert`."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click

from models_ml.exchange.records import DAMAGE, DATASETS, FORMATS, WRITTEN
from phytoscore.commands.options import json_option, print_json, progress
from trials.errors import InputError

EXISTING = click.Path(exists=True, path_type=Path)


@click.command("convert")
@click.argument("source", type=EXISTING)
@click.option("--to", type=click.Choice([*WRITTEN, *DATASETS]),
              help="A format, or the kind of model whose dataset to make.")  # fmt: skip
@click.option("--out", type=click.Path(path_type=Path), help="A folder, or a .zip.")
@click.option("--images", type=EXISTING, help="A folder or a ZIP, if the export has no images.")
@click.option("--no-images", is_flag=True, help="Write the annotations alone.")
@click.option("--label", "labels", multiple=True, metavar="OLD=NEW",
              help="Rename a label, or with nothing after = leave it out.")  # fmt: skip
@click.option("--damage-attribute", default=DAMAGE, show_default=True, metavar="NAME",
              help="The attribute that holds the damage in %.")  # fmt: skip
@json_option
def command(
    source: Path,
    to: str | None,
    out: Path | None,
    images: Path | None,
    no_images: bool,
    labels: tuple[str, ...],
    damage_attribute: str,
    as_json: bool,
) -> None:
    """Convert annotations to another format, or to a dataset for `train`.

    SOURCE is CVAT XML, COCO, YOLO or Label Studio JSON, as a file, a folder or a ZIP. Without
    --to and --out, it is only read and described.

    \b
    Example:
      phytoscore convert task.zip --to detector --out dataset/ --label seedling=BRSNN
    """
    from models_ml.exchange.converting import convert, relabelled
    from models_ml.exchange.folders import bundle_at, photos_beside, save
    from models_ml.exchange.gathering import text
    from models_ml.exchange.reading import read_export

    _check(to, out, no_images, labels, [source, *filter(None, [images])])
    names = {old.strip(): text(new) for old, _, new in (pair.rpartition("=") for pair in labels)}
    with ExitStack() as stack:
        bundle = bundle_at(source, stack)
        reading = relabelled(read_export(bundle, damage_attribute), names, as_codes=to in DATASETS)
        found, notes = list(reading.images), list(reading.notes)
        if to and out:
            if images:
                bundle = bundle_at(images, stack)
            elif source.is_file() and not bundle.photos():
                bundle = photos_beside(source)
            made = convert(
                reading,
                bundle,
                to,
                with_photos=not no_images,
                progress=lambda each: progress(each, len(each), "Reading"),
            )
            save(made.files, out, compress=not made.photos)
            found, notes = list(made.images), list(made.notes)

    shapes = [shape for image in found for shape in image.shapes]
    counts = Counter(shape.label for shape in shapes)
    if as_json:
        listing = [
            {
                "path": image.path,
                "width": image.size and image.size[0],
                "height": image.size and image.size[1],
                "boxes": [
                    {"label": s.label, "box": image.size and s.box_px(image.size)}
                    | {"shares": s.box, "damage": s.damage}
                    for s in image.shapes
                ],
            }
            for image in found
        ]
        about = {"format": reading.format, "labels": counts, "attributes": reading.attributes}
        print_json(about | {"notes": notes, "images": listing})
        return
    scored = sum(shape.damage is not None for shape in shapes)
    click.echo(FORMATS[reading.format])
    for what, count in {"Images": len(found), "Boxes": len(shapes), "With damage": scored}.items():
        click.echo(f"{count:8,}  {what}")
    for label, count in counts.most_common():
        click.echo(f"{count:8,}  Labelled {label}")
    if reading.attributes:
        click.echo(f"Attributes: {', '.join(reading.attributes)}.")
    for note in notes:
        click.echo(note)
    if out:
        click.echo(f"Wrote {click.format_filename(out)}.")


def _check(
    to: str | None, out: Path | None, no_images: bool, labels: tuple[str, ...], inputs: list[Path]
) -> None:
    if bool(to) != bool(out):
        raise InputError("Give --to and --out together.")
    if no_images and to in DATASETS:
        raise InputError("A dataset needs its images, so leave out --no-images.")
    if not all("=" in pair for pair in labels):
        raise InputError("Write --label as OLD=NEW, as in --label seedling=BRSNN.")
    for path in inputs if out else []:
        ours, theirs = Path(out or "").resolve(), path.resolve()
        if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
            raise InputError(f"--out must be apart from {path}, which this command reads.")
