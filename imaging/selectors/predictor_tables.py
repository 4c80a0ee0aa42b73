"""Measurements as a table that `phytoscore phygen` reads."""

from collections.abc import Sequence

from imaging.selectors.measured import Measured
from trials.sheets.writing import csv_bytes


def predictors_csv(pots: Sequence[Measured]) -> bytes:
    """It says which pots are controls, so it is not for the blind."""
    sets = {pot.among: None for pot in pots}
    names = list(dict.fromkeys(name for among in sets for name in among.columns))
    rows = (
        [
            pot.unit.label,
            pot.daa,
            int(pot.unit.treatment.is_control),
            *map(pot.predictors.get, names),
            _note(pot),
        ]
        for pot in pots
    )
    return csv_bytes(["pot", "daa", "control", *names, "note"], rows)


def _note(pot: Measured) -> str:
    stale = [f"Stale, changed since: {', '.join(pot.changes)}."] if pot.changes else []
    parts = [f"{pot.date}, {pot.kind}.", *stale, pot.missing_reason, *pot.measurement.notes]
    return " ".join(filter(None, parts))
