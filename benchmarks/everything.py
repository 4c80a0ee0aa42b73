"""Every page, endpoint and command, on a usual installation and on one ten times as large."""

import multiprocessing
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import django

from benchmarks.commands import time_commands
from phytoscore.running.installation import Installation

SIZES = ("usual", "large")
JOBS = ("scoring", "trial", "survey", "measuring", "sheets", "rating")


def time_installation(folder: Path, size: str, only: str, browser: bool) -> None:
    """In a process of its own, since Django can be set up for only one installation."""
    with Installation(folder / "data").opened():
        django.setup()
        from benchmarks.filling import FILLINGS, filled
        from benchmarks.requesting import time_addresses
        from phytoscore.running.preparation import migrate

        migrate()
        records = filled(folder, FILLINGS[size])
        print(f"\n## The {size} installation", flush=True)
        if not time_addresses(folder, records, re.compile(only), browser):
            sys.exit(1)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice([*SIZES, "commands", "jobs"]))
@click.option("--only", default="", metavar="REGEX", help="Such as 'GET /trials'.")
@click.option("--browser", is_flag=True, help="Also load each page in Chromium.")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(tempfile.gettempdir(), "phytoscore-benchmark"),
    show_default=True,
    help="Where the installations are kept. Remove it to fill them afresh.",
)
def main(parts: tuple[str, ...], only: str, browser: bool, folder: Path) -> None:
    met = True
    for part in parts or (*SIZES, "commands"):
        if part == "commands":
            met &= time_commands(re.compile(only))
        elif part == "jobs":
            for name in JOBS:
                print(f"\n## benchmarks.{name}\n", flush=True)
                subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
        else:
            arguments = folder / part, part, only, browser
            process = multiprocessing.get_context("spawn").Process(
                target=time_installation, args=arguments
            )
            process.start()
            process.join()
            met &= process.exitcode == 0
    sys.exit(not met)


if __name__ == "__main__":
    main()
