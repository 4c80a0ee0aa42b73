"""`phytoscore train`."""

import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import click

from phytoscore.commands.figures import figure_lines, training_lines
from phytoscore.commands.options import (
    FILE,
    FOLDER,
    OUT_FOLDER,
    content,
    json_option,
    model_folder,
    print_json,
)
from trials.errors import InputError

MAX_SETTINGS_BYTES = 2**16
FIXED_BY_CHECKPOINT = ("minutes", "preset", "settings_file", "changes", "backbone", "start", "seed")


def _list_settings(context: click.Context, option: click.Parameter, asked: bool) -> None:
    if not asked:
        return
    from models_ml.training.settings import PRESETS

    for kind, presets in PRESETS.items():
        click.echo(f"{kind}:")
        for about in fields(presets["default"]):
            values = {name: getattr(preset, about.name) for name, preset in presets.items()}
            others = [f"{name}: {v}" for name, v in values.items() if v != values["default"]]
            shown = "; ".join(["all" if about.default == () else str(values["default"]), *others])
            click.echo(f"  {about.name:16} {about.metadata['help']} [{shown}]")
    context.exit()


@click.command("train")
@click.argument("kind", type=click.Choice(["detector", "damage"]))
@click.argument("dataset", type=FOLDER)
@click.option("--out", required=True, type=OUT_FOLDER,
              help="The model's folder, created or replaced.")  # fmt: skip
@click.option("--minutes", default=15.0, show_default=True, help="Time for the whole run.",
              type=click.FloatRange(0, 10080, min_open=True))  # fmt: skip
@click.option("--preset", default="default", show_default=True, help="`default` or `paper`.")
@click.option("--settings", "settings_file", type=FILE, help="A JSON object of changes to it.")
@click.option("--set", "changes", multiple=True, metavar="NAME=VALUE", help="One more change.")
@click.option("--list-settings", is_flag=True, is_eager=True, expose_value=False,
              callback=_list_settings, help="Show the settings of each preset.")  # fmt: skip
@click.option("--backbone", metavar="NAME|DIR", help="A timm model to download, or its folder.")
@click.option(
    "--start",
    callback=model_folder,
    help="A model to go on from: its folder, or `detector` or `damage` for the shipped one.",
)
@click.option("--resume", is_flag=True, help="Finish the run that was stopped in --out.")
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**31))
@json_option
def command(
    kind: str,
    dataset: Path,
    out: Path,
    minutes: float,
    preset: str,
    settings_file: Path | None,
    changes: tuple[str, ...],
    backbone: str | None,
    start: Path | None,
    resume: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Train a model on labelled images, and write its card.

    \b
    Example:
      phytoscore train detector my-boxes --out my-detector --minutes 30
    """
    began_s = time.monotonic()
    from models_ml.runtime import require_training_libraries
    from models_ml.training.plan import CHECKPOINT, DIAGNOSTICS, Cancelled, Plan
    from models_ml.training.settings import TIMM_NAME, settings_for

    wanted = _changes(settings_file, changes)
    folder = Path(backbone) if backbone and Path(backbone).is_dir() else None
    if backbone and not folder:
        if not TIMM_NAME.fullmatch(backbone):
            raise InputError(f"--backbone {backbone} is neither a folder nor a timm model's name.")
        wanted["backbone"] = backbone
    settings = settings_for(kind, preset, wanted)
    # Until training ends, the model that was in --out stays as it was.
    unfinished = out / "unfinished"
    checkpoint = unfinished / CHECKPOINT
    if resume:
        _check_resume(checkpoint)
    stopped_run = checkpoint if resume else None
    plan = Plan(unfinished, minutes, settings, start, seed, folder, stopped_run, began_s=began_s)
    require_training_libraries("Training")
    from models_ml.training.run import train

    try:
        with _progress_bar() as report, _stop_signals() as stopped:
            card = train(kind, dataset, replace(plan, report=report, cancelled=stopped))
    except (Cancelled, KeyboardInterrupt):
        if checkpoint.exists():
            go_on = f"phytoscore train {kind} {dataset} --out {out} --resume"
            click.echo(f"Stopped. To go on: {go_on}", err=True)
        raise click.Abort from None
    (out / DIAGNOSTICS).unlink(missing_ok=True)
    for file in list(unfinished.iterdir()):
        file.replace(out / file.name)
    unfinished.rmdir()
    if as_json:
        return print_json(asdict(card))
    lines = training_lines(card.kind, card.training)
    if card.metrics:
        lines += ["", *figure_lines(json.loads((out / DIAGNOSTICS).read_bytes()))]
    return click.echo("\n".join([*lines, "", f"Wrote the {kind} model and its card to {out}."]))


def _changes(file: Path | None, typed: tuple[str, ...]) -> dict[str, Any]:
    try:
        changes = json.loads(content(file, MAX_SETTINGS_BYTES)) if file else {}
    except (ValueError, RecursionError):
        changes = None
    if not isinstance(changes, dict):
        raise InputError(f'{file} must hold a JSON object of settings, such as {{"batch": 8}}.')
    for change in typed:
        name, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change} must be NAME=VALUE, such as batch=8.")
        changes[name.strip()] = value
    return changes


def _check_resume(checkpoint: Path) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        given = context.get_parameter_source(str(option.name)) is click.ParameterSource.COMMANDLINE
        if given and option.name in FIXED_BY_CHECKPOINT:
            raise InputError(f"--resume goes on as the run began, so leave out {option.opts[0]}.")
    if not checkpoint.exists():
        raise InputError(f"There is no stopped run in {checkpoint.parent.parent}.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[Any], None]]:
    with click.progressbar(length=100, label="Training", file=sys.stderr) as bar:

        def report(progress: Any) -> None:
            latest = {key: value for point in progress.curve for key, value in point.items()}
            figures = [f"{key} {latest[key]:.3f}" for key in ("loss", "tune") if key in latest]
            bar.label = ", ".join([progress.stage.capitalize(), *figures])
            bar.update(max(int(100 * progress.done) - bar.pos, 0))

        yield report
        bar.update(100 - bar.pos)


@contextmanager
def _stop_signals() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C or SIGTERM lets the step end and be saved. A second stops at once."""
    asked = threading.Event()

    def stop(number: int, frame: Any) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield asked.is_set
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
