"""What fitting and predicting give."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from models_ml.phygen.rows import Row

if TYPE_CHECKING:
    from models_ml.phygen.model import Model

COVERAGE = 0.9


@dataclass(frozen=True)
class Driver:
    name: str
    """The predictor's plain name, whether or not it was compared with the controls."""
    label: str
    points: float
    """How far this predictor moved the score from the baseline."""


class Interval(NamedTuple):
    """The first three fields of a `Prediction`."""

    score: float
    low: float
    high: float


@dataclass(frozen=True)
class Prediction:
    score: float
    low: float
    high: float
    """A rater's score falls between `low` and `high` nine times in ten."""
    baseline: float
    """The score of an untreated pot or, for a model without controls, of an average one."""
    drivers: tuple[Driver, ...]
    """The largest first. They add up to the score less the baseline."""
    flags: tuple[str, ...]
    """Each way in which the pot is outside what the model has seen, as a sentence."""

    @property
    def outside(self) -> bool:
        return bool(self.flags)

    def as_json(self) -> dict[str, Any]:
        drivers = [asdict(driver) for driver in self.drivers]
        return asdict(self) | {"drivers": drivers, "flags": list(self.flags)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        drivers = tuple(Driver(**driver) for driver in data["drivers"])
        score, low, high, baseline = (data[key] for key in ("score", "low", "high", "baseline"))
        return cls(score, low, high, baseline, drivers, tuple(data["flags"]))


@dataclass(frozen=True)
class Metrics:
    """Agreement with the rater, in score points. None where there are too few scores to say."""

    n: int
    mae: float
    r2: float | None
    """About the 1:1 line."""
    adjusted_r2: float | None
    slope: float | None
    """Of predicted on observed."""


@dataclass(frozen=True)
class Stability:
    """One parameter over the folds' models. A coefficient is in points per standard deviation."""

    name: str
    label: str
    mean: float
    sd: float
    cv: float | None
    """The standard deviation over the absolute mean."""
    folds: int
    """In how many folds it was not zero."""


@dataclass(frozen=True)
class Validation:
    pots: int
    folds: int
    cv: Metrics
    """Of every scored row, by the model of the fold that left its pot out."""
    test: Metrics
    """Of a fifth of the pots, by a model fitted on the rest."""
    constant_mae: float
    """Of the training folds' median score, which is what a model has to beat."""
    test_constant_mae: float
    stability: tuple[Stability, ...]


@dataclass(frozen=True)
class Fit:
    model: "Model"
    """Fitted on all the scores, for later dates and trials."""
    predictions: tuple[Prediction | None, ...]
    """For each row, by a model that saw no score of its pot. None if it was not measured."""
    test_pots: frozenset[str]
    """The held-out part. Its pots have their folds too."""
    notes: tuple[str, ...] = ()
    cnn: "Fit | None" = None
    """The CNN in the same folds, if there were pictures."""
    cnn_wins: bool = False


def second_look(
    rows: Sequence[Row], predictions: Sequence[Prediction | Interval | None], most: int = 10
) -> list[int]:
    """The rows whose rater's score lies outside the model's interval, the furthest off first."""
    gaps = {
        at: abs(row.score - prediction.score)
        for at, (row, prediction) in enumerate(zip(rows, predictions, strict=True))
        if prediction and row.score is not None
        if not prediction.low <= row.score <= prediction.high
    }
    return sorted(gaps, key=lambda at: -gaps[at])[:most]
