"""How much of a rater's bias 30 scores remove.

Usage: python -m benchmarks.teaching DATASET [--model DIR] [--split val] [--seeds 20]

DATASET is a damage dataset, such as that of `phytoscore recipe damage`. Its scores are the truth.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.timing import row
from imaging.cameras.photos import read_photo
from imaging.pixels import Array
from models_ml.cards import SHIPPED
from models_ml.damage.estimator import DamageEstimator
from models_ml.datasets import scored_images
from models_ml.teaching.choosing import grades_of, most_telling
from models_ml.teaching.damage import Agreement, Outputs, refit
from models_ml.teaching.descriptor import describe

SCORES = 30
PLOTS = 24
BIAS = 1.5
STEP = 5


def rated(truth: Array, bias: float, slips: Array) -> Array:
    """In steps of 5, up to 100. A rater knows an undamaged plant."""
    return np.where(truth > 0, (STEP * np.round((bias * truth + slips) / STEP)).clip(0, 100), 0)


def one_trial(
    outputs: Outputs, looks: Array, damage: Array, truth: Array, gate: float, sd: float, seed: int
) -> list[float]:
    """The gallery picks the plants to score, and the errors are those of all the others."""
    rng = np.random.default_rng(seed)
    plots, slips = rng.integers(PLOTS, size=len(truth)), rng.normal(0, sd, len(truth))
    fair, high, asked = (
        rated(truth, 1, slips),
        rated(truth, BIAS, slips),
        np.zeros(len(truth), bool),
    )
    asked[most_telling(grades_of(damage), looks, plots, asked, SCORES, rng)] = True
    to_high, to_fair = (
        refit(outputs[asked], scores[asked], plots[asked], gate, outputs).formula
        for scores in (high, fair)
    )
    pairs = [(damage, fair), (damage, high), (to_high.damage(outputs), high)]
    pairs += [(to_fair.damage(outputs), fair), ((BIAS * damage).clip(0, 100), high)]
    floor, before, after, needless, told = (Agreement.of(a[~asked], b[~asked]) for a, b in pairs)
    removed = 100 * (before.mae - after.mae) / (before.mae - floor.mae)
    errors = [each.mae for each in (floor, before, after, told, needless)]
    return [removed, before.slope or 0, after.slope or 0, *errors]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED / "damage")
    parser.add_argument("--split", default="val")
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    estimator, images = DamageEstimator(given.model), scored_images(given.dataset, given.split)
    pictures = [read_photo(image.path) for image in images]
    read, truth = estimator.read(pictures), np.array([image.damage for image in images])
    looks = np.concatenate([describe(p, np.array([[0, 0, *p.shape[1::-1]]])) for p in pictures])
    outputs = Outputs(read.amount, read.chance, read.features)

    header = ["True damage", "Rater's SD", "Added error removed", "Seeds at 75 %", "Slope"]
    header += ["Fair rater", "High rater", "Taught", "Model × 1.5", "Fair rater, taught"]
    row(*header)
    row(*["---"] * len(header))
    for most in (100, 40):
        rows = truth <= most
        plants = outputs[rows], looks[rows], read.damage[rows], truth[rows]
        for sd in (0, 5, 10):
            runs = np.array(
                [one_trial(*plants, estimator.card.threshold, sd, n) for n in range(given.seeds)]
            )
            (removed, slope_before, slope_after, *errors), each = runs.mean(axis=0), runs[:, 0]
            row(
                *(f"0–{most} %", sd, f"{removed:.0f} % ({each.min():.0f} to {each.max():.0f})"),
                f"{(each >= 75).sum()} of {len(runs)}",
                f"{slope_before:.2f} → {slope_after:.2f}",
                *(f"{error:.1f}" for error in errors),
            )


if __name__ == "__main__":
    main()
