"""What the commands share: common options and the progress bar."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click

from trials.errors import InputError

T = TypeVar("T")

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUT_FILE = click.Path(dir_okay=False, path_type=Path)
OUT_FOLDER = click.Path(file_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
data_option = click.option(
    "--data",
    envvar="PHYTOSCORE_DATA",
    show_envvar=True,
    type=OUT_FOLDER,
    help="The folder for the database and the photos.",
)
DECIMAL_MARKS = {"point": ".", "comma": ","}
decimal_option = click.option(
    "--decimal",
    type=click.Choice(list(DECIMAL_MARKS)),
    callback=lambda context, option, name: DECIMAL_MARKS.get(name),
    help="The decimal mark, for a file that leaves it in doubt.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)
bands_option = click.option(
    "--bands",
    metavar="NAME,…",
    callback=lambda context, option, names: names.split(",") if names else None,
    help="The channels in order, as in red,nir,skip. The default is what the file says, or RGB.",
)
otsu_option = click.option(
    "--otsu", is_flag=True, help="Mask by Otsu's threshold on the green band, as published."
)


def content(path: Path, limit: int) -> bytes:
    """Enough for its reader to see that a file is past its limit."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, limit) + 1)


def check_outputs(
    inputs: Iterable[Path | None], outputs: Mapping[str, tuple[Path | None, Sequence[str]]]
) -> None:
    """`outputs` has each option's file, and the endings that it may have."""
    taken = {path.resolve() for path in inputs if path}
    for option, (path, suffixes) in outputs.items():
        if path is None:
            continue
        if path.resolve() in taken:
            raise InputError(f"{option} would replace {path}, which this command uses.")
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{option} must end in {' or '.join(suffixes)}.")
        taken.add(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)


def print_json(result: object) -> None:
    click.echo(json.dumps(result, allow_nan=False))


def progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield the items, with a bar on standard error if that is a terminal."""
    hidden = total < 2 or not sys.stderr.isatty()
    with click.progressbar(items, total, label=label, file=sys.stderr, hidden=hidden) as bar:
        yield from bar


@contextmanager
def stage_bar(stages: Sequence[str] = ()) -> Iterator[Callable[[str, float], None]]:
    """A callback, with a bar on standard error if that is a terminal. `stages` share the bar."""
    steps = 100 * max(len(stages), 1)
    with click.progressbar(length=steps, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:

        def told(stage: str, share: float) -> None:
            bar.label = f"{stage.capitalize():12}"
            before = stages.index(stage) if stages else 0
            bar.update(max(int(100 * (before + share)) - bar.pos, 0))

        yield told
        bar.update(steps - bar.pos)


def model_folder(context: click.Context, option: click.Parameter, name: str | None) -> Path | None:
    from models_ml.cards import SHIPPED

    if name in ("detector", "damage") and not Path(name, "card.json").exists():
        return SHIPPED / name
    return Path(name) if name else None
