"""A block's place, heading and scale, from the best source that its photos confirm."""

from dataclasses import dataclass, field, replace

import numpy as np

from imaging.photogrammetry.alignment import Alignment
from imaging.photogrammetry.control import Control, Distance
from imaging.photogrammetry.distances import Scale, agreeing
from imaging.photogrammetry.findings import Findings, length
from imaging.photogrammetry.marking import Located
from imaging.photogrammetry.report import Reference
from imaging.photogrammetry.similarity import Similarity, collinear, robustly_fitted, spread
from imaging.pixels import Array

HIGHEST_M = 500
GPS_TILTS_FROM_M = 10
"""Over a narrower block, a drift in altitude would pass for a slope."""
PRINTING_SLACK = 0.02
POSITIONS_SLACK = 0.4


@dataclass(frozen=True)
class Datum:
    reference: Reference = "none"
    similarity: Similarity = field(default_factory=Similarity)
    origin: Array = field(default_factory=lambda: np.zeros(3))
    crs: str | None = None
    control: tuple[str, ...] = ()
    """The labels of the control points that enter the adjustment."""
    distances: tuple[Distance, ...] = ()
    scale_sd: float = 0
    """As a share."""

    @property
    def scale(self) -> Scale:
        return Scale(self.similarity.scale, self.scale_sd)


def choose_datum(
    alignment: Alignment, located: Located, control: Control, findings: Findings
) -> Datum:
    places, pixel = dict(zip(located.marks, located.places, strict=True)), alignment.block.gsd_m
    by_positions = _by_positions(alignment, findings)
    by_control = _by_control(places, control, findings)
    measured, printed = ([d for d in control.distances if d.printed == p] for p in (False, True))
    known = by_control.scale if by_control else None
    tapes, by_tapes = agreeing(measured, places, pixel, known, findings)
    sides, by_sides = agreeing(printed, places, pixel, None, Findings())

    datum = by_control or by_positions or Datum()
    if by_control:
        datum = replace(datum, distances=tapes)
    elif scale := by_tapes or by_sides:
        middle = alignment.block.centres.mean(axis=0)
        scaled = replace(datum.similarity, scale=scale.metres)
        if by_positions:
            scaled = replace(scaled, shift=scaled.shift + datum.similarity(middle) - scaled(middle))
        datum = Datum("distances", scaled, datum.origin, datum.crs, (), tapes or sides, scale.sd)
    _cross_check(datum, by_positions, by_sides, findings)
    return datum


def _cross_check(
    datum: Datum, by_positions: Datum | None, by_sides: Scale | None, findings: Findings
) -> None:
    """A wrong unit fits the photos perfectly, so only another source of scale can show it."""
    height_m, units = datum.scale.metres, "Lengths are in metres, unless a heading names a unit."
    said = f"The {datum.reference} put the camera {length(height_m)} from the ground"
    if by_positions and not datum.scale.agrees(by_positions.scale, POSITIONS_SLACK):
        other = f"the {by_positions.reference} {length(by_positions.scale.metres)}"
        findings.reasons.append(f"{said}, and {other}. {units}")
    elif height_m > HIGHEST_M and datum.crs is None:
        findings.reasons.append(f"{said}. {units}")
    elif by_sides and not datum.scale.agrees(by_sides, PRINTING_SLACK):
        line = f"{said}, and the printed targets' size {length(by_sides.metres)}. Check both."
        outvoted = len(datum.control) + len(datum.distances) > 1
        gross = not datum.scale.agrees(by_sides, POSITIONS_SLACK)
        (findings.notes if outvoted and not gross else findings.reasons).append(line)


def _origin(points: Array, crs: str | None) -> Array:
    far = crs or np.nanmax(np.abs(points)) > 1000
    return np.r_[points[:, :2].mean(axis=0).round(), 0] if far else np.zeros(3)


def _by_positions(alignment: Alignment, findings: Findings) -> Datum | None:
    known, crs = ~np.isnan(alignment.positions[:, 0]), alignment.positions_crs
    if known.sum() < 3:
        return None
    origin = _origin(alignment.positions[known], crs)
    said, centres = alignment.positions[known] - origin, alignment.block.centres[known]
    extent = np.linalg.norm(spread(said))
    source = "The GPS" if crs else "The rig's nominal"
    ignored = "do not agree with the matches, and were ignored."
    if extent:
        level = not crs or spread(said)[1] < GPS_TILTS_FROM_M
        similarity, agree = robustly_fitted(centres, said, extent / 20, level=level)
        found, said = similarity(centres)[:, :2], said[:, :2]
        miss = np.sqrt(np.square(found - said)[agree].sum(axis=1).mean())
        if miss < extent / 4 and similarity.rotation[2, 2] > 0.8:
            if not agree.all():
                findings.notes.append(f"{source} positions of {(~agree).sum()} photos {ignored}")
            doubts = [miss / extent / np.sqrt(2 * agree.sum() - 4)]
            if alignment.rig:
                doubts += _rig_doubts(found, said, similarity.scale / alignment.rig.height_m)
            scale_sd = float(np.linalg.norm(doubts))
            return Datum("GPS" if crs else "rig", similarity, origin, crs, scale_sd=scale_sd)
    findings.notes.append(f"{source} positions {ignored}")
    return None


def _rig_doubts(found: Array, said: Array, height_ratio: float) -> list[float]:
    """A wrong speed stretches the strips but neither their spacing nor the height."""
    stretch = 0.0 if collinear(said) else np.ptp(np.log(found.std(axis=0) / said.std(axis=0)))
    # What the photos mostly show lies a little above or below the bench.
    return [stretch / 2, max(abs(np.log(height_ratio)) - 0.15, 0)]


def _by_control(places: dict[str, Array], control: Control, findings: Findings) -> Datum | None:
    wanted = [point for point in control.points if not point.check]
    points = [point for point in wanted if point.label in places]
    if len(points) < 3:
        if control.points and not wanted:
            findings.notes.append(
                "All the points are check points, so none ties the survey to them."
            )
        elif wanted:
            findings.reasons.append(
                f"There are too few control points: {len(points)} of {len(wanted)} are marked in "
                "two or more aligned photos. Mark at least 4, spread over the survey."
            )
        return None
    given = np.array([point.xyz for point in points])
    origin = _origin(given, control.crs)
    given, found = given - origin, np.array([places[point.label] for point in points])

    def fit(target: Array) -> tuple[Similarity, Array, float]:
        similarity, agree = robustly_fitted(found, target, spread(target)[0] / 8)
        return similarity, agree, float(np.nanmean(np.abs(similarity(found) - target)[agree]))

    similarity, agree, miss = fit(given)
    if collinear(given[agree]):
        findings.reasons.append(
            "The control points are collinear, so the survey could tilt about their line. "
            "Add control points away from that line."
        )
        return None
    if similarity.rotation[2, 2] < 0 or fit(given[:, [1, 0, 2]])[2] < miss / 3:
        findings.reasons.append(
            "The control points are a mirror image of what the photos show. Swap their x and y."
        )
        return None
    if miss > spread(given[agree])[0] / 4:
        findings.reasons.append(
            "The control points' coordinates do not fit where they are in the photos. "
            "Check that each label belongs to its target."
        )
        return None
    gaps = np.sqrt(np.nansum((similarity(found) - given) ** 2, axis=1))
    for n in np.flatnonzero(~agree):
        findings.reject_coordinates(points[n].label, gaps[n])
    labels = tuple(point.label for point, flag in zip(points, agree, strict=True) if flag)
    scale_sd = 2 * miss / np.linalg.norm(spread(given[agree])) / np.sqrt(len(labels))
    return Datum("control points", similarity, origin, control.crs, labels, scale_sd=scale_sd)
