"""The plants in each photo, through every version of their review."""

from typing import Any

import pgtrigger
from django.db import models
from django.db.models import Q, QuerySet

from imaging.models import Capture
from models_ml.frames import Frame
from models_ml.plants import Annotated, Origin, Plant
from trials.models import Job, Trial, User
from trials.models.audit import append_only, audited, locked, no_truncate, recording

ORIGINS = [(origin.value, origin.value) for origin in Origin]


class AnnotationSet(models.Model):
    """Version 1 is the model's proposal, empty if none ran, and each change makes the next."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    capture = models.OneToOneField(Capture, models.PROTECT, related_name="annotations")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    crop = models.CharField(max_length=10)
    scores_damage = models.BooleanField(help_text="Whether a model does. People always can.")
    method = models.JSONField(
        default=list, db_default=[], blank=True, help_text="For the report: version, topic, line."
    )
    earlier = models.JSONField(
        default=list, db_default=[], blank=True, help_text="Up to a version: crop, scores_damage."
    )
    version = models.PositiveIntegerField(default=1)
    accepted_version = models.PositiveIntegerField(null=True, blank=True)
    accepted_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    accepted_in_bulk = models.BooleanField(default=False)

    class Meta:
        triggers = audited()

    def __str__(self) -> str:
        return f"plants of {self.capture}"

    @property
    def accepted(self) -> bool:
        return self.accepted_version == self.version

    def boxes_at(self, version: int) -> QuerySet["Box"]:
        still_there = Q(removed_in=None) | Q(removed_in__gt=version)
        return self.boxes.filter(still_there, added_in__lte=version)

    def counted_at(self, version: int) -> tuple[str, bool]:
        """`crop` and `scores_damage` as they were in that version."""
        then = ((crop, scored) for until, crop, scored in self.earlier if version <= until)
        return next(then, (self.crop, self.scores_damage))

    def method_at(self, version: int) -> list[str]:
        """What changed the plants up to that version, besides the model and the reviewers."""
        return list(
            {topic: line for since, topic, line in self.method if since <= version}.values()
        )


class Box(models.Model):
    """One plant. A correction removes its box and adds another, so each version can be shown."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+", db_index=False)
    annotations = models.ForeignKey(AnnotationSet, models.PROTECT, related_name="boxes")
    x0 = models.FloatField()
    y0 = models.FloatField()
    x1 = models.FloatField()
    y1 = models.FloatField()
    species = models.CharField(max_length=10)
    damage = models.FloatField(null=True, blank=True)
    confidence = models.FloatField(null=True, blank=True, help_text="None if a person drew it.")
    origin = models.CharField(max_length=10, choices=ORIGINS, blank=True, default="", db_default="")
    lost = models.BooleanField(default=False, db_default=False)
    marked = models.BooleanField(default=False, db_default=False)
    rated = models.BooleanField(default=False, db_default=False)
    added_in = models.PositiveIntegerField()
    removed_in = models.PositiveIntegerField(null=True, blank=True)
    overtaken = models.BooleanField(
        default=False, db_default=False, help_text="It was removed, but not by a person."
    )

    class Meta:
        ordering = ["y0", "x0", "id"]
        triggers = [
            # A proposal is on record through its job, and what teaching makes of it through its
            # lesson, so those boxes stay out of the trail.
            recording(
                "audit_added", pgtrigger.Insert, "NEW.added_in > 1 AND NEW.origin <> 'teaching'"
            ),
            recording(
                "audit_removed", pgtrigger.Update, "NOT NEW.overtaken OR NEW.confidence IS NULL"
            ),
            pgtrigger.Protect(
                name="only_removed",
                operation=pgtrigger.Update,
                condition=pgtrigger.Condition(
                    "(OLD.removed_in IS NOT NULL"
                    " OR to_jsonb(OLD) - 'removed_in' - 'overtaken'"
                    " <> to_jsonb(NEW) - 'removed_in' - 'overtaken')"
                ),
            ),
            pgtrigger.Protect(name="no_delete", operation=pgtrigger.Delete),
            locked(),
            no_truncate(),
        ]

    def __str__(self) -> str:
        return self.species

    @classmethod
    def of(cls, annotations: AnnotationSet, plant: Plant) -> "Box":
        fields = dict(vars(Annotated.of(plant)))
        return cls(
            trial_id=annotations.trial_id,
            annotations=annotations,
            **dict(zip(CORNERS, fields.pop("box"), strict=True)),
            **fields,
            added_in=annotations.version,
        )

    @property
    def plant(self) -> Annotated:
        return plant_from(*(getattr(self, column) for column in PLANT_COLUMNS))


CORNERS = "x0", "y0", "x1", "y1"
PLANT_COLUMNS = *CORNERS, "species", "confidence", "damage", "origin", "lost", "marked", "rated"


def plant_from(*row: Any) -> Annotated:
    """From a box's `PLANT_COLUMNS`."""
    species, confidence, damage, origin, lost, marked, rated = row[4:]
    if not origin:
        # Stored before boxes had origins, when only people's had no confidence.
        origin = Origin.PERSON if confidence is None else Origin.MODEL
        rated = confidence is None and damage is not None
    return Annotated(row[:4], species, confidence, damage, Origin(origin), lost, marked, rated)


class CountingFrame(models.Model):
    """A photo's frame from a version of its plants on. One with no corners takes the frame away.

    A photo can have its frame before it has plants, in version 0.
    """

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+", db_index=False)
    capture = models.ForeignKey(Capture, models.PROTECT, related_name="frames")
    corners = models.JSONField(default=list, blank=True)
    area_m2 = models.FloatField(null=True, blank=True)
    sides_m = models.JSONField(null=True, blank=True)
    added_in = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"frame of {self.capture}"

    @property
    def frame(self) -> Frame | None:
        return Frame.of(self.corners, self.area_m2, self.sides_m) if self.corners else None
