"""`phytoscore recipe`."""

import tempfile
from pathlib import Path

import click

from phytoscore.commands.options import FOLDER, OUT_FOLDER, json_option, print_json, progress
from trials.errors import InputError


@click.command("recipe")
@click.argument("kind", type=click.Choice(["detector", "damage"]))
@click.argument("sources", type=FOLDER)
@click.option("--out", required=True, type=OUT_FOLDER,
              help="A new folder for the dataset.")  # fmt: skip
@click.option("--share", default=1.0, show_default=True, type=click.FloatRange(0, 10),
              help="Its size, against that of the shipped model's.")  # fmt: skip
@click.option("--without", multiple=True, metavar="NAME",
              help="A soybean video or a weed to leave out, so as to test on it.")  # fmt: skip
@json_option
def command(
    kind: str, sources: Path, out: Path, share: float, without: tuple[str, ...], as_json: bool
) -> None:
    """Compose a shipped model's dataset from public images.

    \b
    Example:
      phytoscore recipe damage public-sets --out damage-data
      phytoscore train damage damage-data --out my-damage --minutes 45
    """
    from models_ml.training.recipe.compose import compose

    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} holds other files. Give --out a new folder.")
    out.mkdir(parents=True, exist_ok=True)
    # Composed aside, so that an interruption leaves nothing that could pass for a dataset.
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        compose(kind, sources, Path(scratch), share=share, progress=progress, without=without)
        for part in list(Path(scratch).iterdir()):
            part.rename(out / part.name)
    if as_json:
        print_json({"dataset": str(out)})
    else:
        click.echo(f"Wrote the {kind} dataset to {out}.")
