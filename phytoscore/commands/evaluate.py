"""`phytoscore evaluate`."""

from pathlib import Path

import click

from phytoscore.commands.figures import figure_lines
from phytoscore.commands.options import FOLDER, json_option, model_folder, print_json
from trials.crops import canonical
from trials.errors import InputError


@click.command("evaluate")
@click.argument("model", callback=model_folder)
@click.argument("dataset", type=FOLDER)
@click.option("--split", default="val", show_default=True, help="The part of the dataset to use.")
@click.option("--crop", metavar="EPPO", help="By default, each image's commonest crop.")
@json_option
def command(model: Path, dataset: Path, split: str, crop: str | None, as_json: bool) -> None:
    """Measure a model on labelled images.

    MODEL is a model's folder, or `detector` or `damage` for the shipped one.

    \b
    Example:
      phytoscore evaluate my-detector my-boxes
    """
    from models_ml.evaluation import evaluate

    metrics = evaluate(model, dataset, split, crop and canonical(crop))
    if metrics is None:
        raise InputError(f"{dataset} has no images in the split '{split}'.")
    if as_json:
        print_json(metrics)
    else:
        click.echo("\n".join(figure_lines(metrics)))
