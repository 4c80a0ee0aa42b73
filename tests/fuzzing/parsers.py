"""Fuzz a parser with Atheris, from valid files.

A finding is any error but an InputError, a result or message that could not be stored or shown,
or a slow or large run. Its input is saved, and giving that file as FILES runs it alone.
"""

import dataclasses
import hashlib
import os
import resource
import sys
import tempfile
import time
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import atheris
import click

from tests.fuzzing import small_targets, targets
from tests.fuzzing.findings import PROJECT, Findings, fault_of
from tests.fuzzing.mutating import TOKENS, mutated, stretched
from trials.errors import InputError

WATCHED = {
    "raw": ["imaging.cameras"],
    "control": ["imaging.photogrammetry", "trials.sheets"],
    "sheets": ["trials.sheets", "trials.variables", "trials.design"],
    "annotations": ["models_ml.exchange"],
    "outlines": ["imaging.vegetation", "shapefile"],
    "protocol": ["trials.design", "trials.variables", "frontend.api.plans"],
    "rig": ["imaging.photogrammetry.planning", "imaging.radiometry", "trials.sheets"],
    "predictors": ["models_ml.phygen", "trials.sheets"],
    "phygen": ["models_ml.phygen"],
    "archive": ["trials.archive", "phytoscore.commands"],
    "studio": ["models_ml.datasets", "models_ml.cards", "models_ml.studio", "yaml"],
}
SLOW_S = 2
HUNG_S = 120
MAX_MB = 1500
LONGEST_BYTES = 8192
STRETCH_ONE_IN = 100


def check_texts(value):
    """PostgreSQL takes no NUL, and UTF-8 no lone surrogate."""
    if isinstance(value, str):
        assert b"\0" not in value.encode(), "a NUL in the result"
    elif dataclasses.is_dataclass(value):
        check_texts([getattr(value, field.name) for field in dataclasses.fields(value)])
    elif isinstance(value, Mapping):
        check_texts([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            check_texts(each)


def attempt(read, data):
    """Whether the input gave a result."""
    try:
        result = read(data)
    except InputError as error:
        message = str(error)
    else:
        check_texts(result)
        return True
    check_texts(message)
    assert "\n" not in message, f"a message of several lines: {message[:60]!r}"
    return False


class Run:
    def __init__(self, name, read, seconds):
        self.name, self.read, self.findings = name, read, Findings()
        self.inputs = self.results = 0
        self.end = time.process_time() + seconds

    def __call__(self, data):
        self.check(data)
        if data and zlib.crc32(data) % STRETCH_ONE_IN == 0:
            self.check(stretched(data))

    def check(self, data):
        began = time.process_time()
        self.inputs += 1
        try:
            self.results += attempt(self.read, data)
        except Exception as error:
            self.found(fault_of(error), ascii(error)[:200], data)
        if (took := time.process_time() - began) > SLOW_S:
            self.found(f"slow run {self.inputs}", f"{took:.1f} s", data)

    def found(self, fault, cause, data):
        path = saved_in(self.name) / hashlib.sha256(data).hexdigest()[:12]
        if self.findings.add(fault, f"{cause} {path}"):
            path.write_bytes(data)

    def summary(self):
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        told = f"{self.inputs:,} inputs, {self.results:,} read, {peak_mb} MB"
        return f"{self.name}: {told}, {len(self.findings.counts)} findings"


def saved_in(name):
    (folder := PROJECT / "build" / "fuzzing" / name).mkdir(parents=True, exist_ok=True)
    return folder


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(WATCHED)))
@click.argument("files", nargs=-1, type=click.File("rb"))
@click.option("--seconds", default=180, show_default=True, help="Of CPU time.")
@click.option("--corpus", type=Path, help="A folder that keeps the inputs which reach new code.")
@click.option("--seed", default=1, show_default=True, type=click.IntRange(1))
def main(name, files, seconds, corpus, seed):
    os.environ["PROJ_NETWORK"] = "OFF"
    scratch = tempfile.TemporaryDirectory(prefix="phytoscore-fuzzing-")
    with atheris.instrument_imports(include=WATCHED[name]):
        seeds, read = (vars(targets) | vars(small_targets))[name](Path(scratch.name))
    if files:
        for file in files:
            print(file.name, "is read" if attempt(read, file.read()) else "is refused")
        return
    (corpus := corpus or Path(scratch.name, "corpus")).mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(seeds := list(seeds)):
        assert attempt(read, data), f"seed {number} is no longer valid"
        (corpus / str(number)).write_bytes(data)
    words = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
    (tokens := Path(scratch.name, "tokens")).write_text("".join(f'"{word}"\n' for word in words))
    run = Run(name, read, seconds)

    def one(data):
        run(data)
        # libFuzzer never returns, and its own limit is on wall time.
        if time.process_time() > run.end:
            print(run.summary(), flush=True)
            scratch.cleanup()
            os._exit(bool(run.findings.counts))

    options = {"seed": seed, "dict": tokens, "max_len": LONGEST_BYTES, "timeout": HUNG_S}
    options |= {"rss_limit_mb": MAX_MB, "artifact_prefix": f"{saved_in(name)}/", "verbosity": 0}
    options["report_slow_units"] = HUNG_S
    flags = [f"-{option}={value}" for option, value in options.items()]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], one, custom_mutator=partial(mutated, seeds))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
