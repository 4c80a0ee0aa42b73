"""Where a control point is in each of a survey's photos, as far as is known or can be predicted."""

from dataclasses import dataclass
from typing import Any

from imaging.models import Reconstruction, SurveyFile, Target, TargetMark
from imaging.photogrammetry.control import Mark
from imaging.selectors.surveys import latest_alignment, photo_key, report_of, viewable_photos


@dataclass
class Sighting:
    photo: SurveyFile
    mark: TargetMark | None
    found: Mark | None = None
    """Where the last alignment recognised a coded target."""
    predicted: Mark | None = None
    wrong: str | None = None
    """Why that alignment left the mark out, unless it has been moved since."""

    @property
    def place(self) -> tuple[float, float] | None:
        seen = self.mark or self.found
        return (seen.x, seen.y) if seen else None


def sightings_of(target: Target) -> list[Sighting]:
    marks = {photo_key(mark.image): mark for mark in target.marks.all()}
    photos = viewable_photos(target.survey)
    sightings = [Sighting(photo, marks.get(photo_key(photo.name))) for photo in photos]
    if result := latest_alignment(target.survey):
        # A photo that has been replaced since is not where its namesake was.
        then = result.inputs["photos"]
        same = {
            s.photo.name: s for s in sightings if then.get(s.photo.name) == s.photo.asset.sha256
        }
        report = report_of(result)
        _recall(target.label, same, result, report)
        _predict(target.label, same, report)
    return sightings


def _recall(
    label: str, sightings: dict[str, Sighting], result: Reconstruction, report: Any
) -> None:
    used = {photo_key(m["image"]): m for m in result.inputs["marks"] if m["label"] == label}
    for seen in (m for row in report["targets"] if row["label"] == label for m in row["marks"]):
        if (sighting := sightings.get(seen["image"])) and photo_key(seen["image"]) not in used:
            sighting.found = Mark(label, seen["image"], seen["x"], seen["y"])
    for outlier in report["outliers"]:
        if outlier["label"] == label and (sighting := sightings.get(outlier["image"])):
            old = used.get(photo_key(outlier["image"]))
            if (sighting.place == (old["x"], old["y"])) if old else not sighting.mark:
                sighting.wrong = outlier["reason"]


def _predict(label: str, sightings: dict[str, Sighting], report: Any) -> None:
    from imaging.photogrammetry.marking import predict

    marks = [
        Mark(label, name, *s.place) for name, s in sightings.items() if s.place and not s.wrong
    ]
    for name, (x, y) in predict(report, marks).items():
        if name in sightings:
            sightings[name].predicted = Mark(label, name, x, y)
