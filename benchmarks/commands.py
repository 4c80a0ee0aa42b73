"""Time each command that works on files, on a small input, and the help of every command."""

import random
import re
import tempfile
from functools import partial
from pathlib import Path

import psutil

from benchmarks.timing import cpu_seconds, row, seconds
from phytoscore.cli import COMMANDS
from tests.pot_tables import as_csv, made_up_trial
from tests.servers import run

ANALYSE = "analyse plots.csv --response damage --treatment treatment --design rcb --block block"
TARGETS_S = {"--help": 0.3, ANALYSE: 1.5}
# Each may read what those before it wrote.
LINES = (
    ANALYSE,
    "dose-response plots.csv --dose dose --response damage",
    "agreement plots.csv --reference damage --estimate model",
    "sheet plots.csv",
    "simulate field --out field --units 1",
    "score field/images --crop BRSNW",
    "simulate bench --out bench --scale 0.2",
    "reconstruct bench/images --gcp bench/control.csv --rig bench/rig.json --out model",
    "simulate bench --out above --overhead --scale 0.4",
    "calibrate above/orthomosaic.tif --out reflectance.tif",
    "mask reflectance.tif --out mask.tif",
    "measure reflectance.tif --units above/pots.geojson --dsm above/dsm.tif",
    "phygen fit pots.csv --out model.json",
    "phygen predict model.json pots.csv",
)


def _tables(folder: Path) -> None:
    rng, lines = random.Random(0), ["plot,block,treatment,dose,damage,model"]
    for block in range(1, 5):
        for dose in range(10):
            damage = round(80 / (1 + (dose / 4) ** 2) + rng.uniform(0, 8), 1)
            model = round(damage + rng.uniform(0, 5), 1)
            lines.append(f"{block}{dose:02},{block},Dose {dose},{dose},{damage},{model}")
    (folder / "plots.csv").write_text("\n".join(lines))
    (folder / "pots.csv").write_bytes(as_csv(made_up_trial(0).rows))


def time_commands(only: re.Pattern[str]) -> bool:
    """Whether those that have a target met it."""
    print("\n## Commands\n")
    row("Command", "Seconds", "CPU seconds", "Target")
    row(*["---"] * 4)
    met = True
    with tempfile.TemporaryDirectory() as folder:
        _tables(Path(folder))

        def succeed(line: str) -> None:
            done = run(*line.split(), cwd=folder)
            assert done.returncode == 0, f"{line}: {done.stderr}"

        for line in filter(only.search, ("--help", *LINES, *(f"{c} --help" for c in COMMANDS))):
            repeats, before = 5 if line in TARGETS_S else 1, cpu_seconds([psutil.Process()])
            took = seconds(partial(succeed, line), repeats)
            cpu = (cpu_seconds([psutil.Process()]) - before) / repeats
            row(f"`{line}`", took, cpu, TARGETS_S.get(line, ""))
            met &= took <= TARGETS_S.get(line, took)
    return met
