"""Single plants, what people said of them, and what a trial's models were taught from that."""

from typing import Any

import pgtrigger
from django.db import models
from django.db.models import Q

from imaging.models import Capture
from imaging.models.photos import random_id
from models_ml.models.plants import AnnotationSet
from trials.models import Asset, Job, Trial, User
from trials.models.audit import append_only, audited, locked, no_truncate, only_changing, recording


def derived() -> list[Any]:
    """For rows that a job works out from records, which are on record through that job."""
    return [recording("audit", pgtrigger.Delete), locked(), no_truncate()]


class Specimen(models.Model):
    """A box in a photo, through every version that has it. Its random id says nothing of either."""

    id = models.BigIntegerField(primary_key=True, default=random_id)
    trial = models.ForeignKey(Trial, models.PROTECT, related_name="specimens")
    capture = models.ForeignKey(Capture, models.PROTECT, related_name="+", db_index=False)
    x0 = models.FloatField()
    y0 = models.FloatField()
    x1 = models.FloatField()
    y1 = models.FloatField()
    is_crop = models.BooleanField(help_text="Before any teaching.")
    damage = models.FloatField(null=True, help_text="Before any teaching, if it is the crop.")
    grade = models.PositiveSmallIntegerField(help_text="The model's, also for a crop new to it.")
    looks = models.BinaryField(help_text="Its descriptors, as 32-bit floats.")
    descriptor = models.CharField(max_length=64, default="", help_text="SHA-256 of what gave them.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["capture", "x0", "y0", "x1", "y1"], name="box_once")
        ]
        triggers = [*derived(), only_changing("looks", "descriptor")]

    def __str__(self) -> str:
        return f"plant {self.pk}"

    @property
    def box(self) -> tuple[float, ...]:
        return self.x0, self.y0, self.x1, self.y1


class Reading(models.Model):
    """What one damage model makes of one plant."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="+", db_index=False)
    model = models.CharField(max_length=64, help_text="Its SHA-256.")
    outputs = models.BinaryField(help_text="Amount, chance and features, as 32-bit floats.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["specimen", "model"], name="read_once")]
        triggers = [*derived(), only_changing()]

    def __str__(self) -> str:
        return f"reading of plant {self.specimen_id}"


class Statement(models.Model):
    """What a person said of a plant. The one that nothing supersedes stands."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="+")
    # The audit trail has no specimens, so these say there which plant is meant.
    capture = models.ForeignKey(Capture, models.PROTECT, related_name="+", db_index=False)
    box = models.JSONField()
    rater = models.ForeignKey(User, models.PROTECT, related_name="+")
    supersedes = models.OneToOneField("self", models.PROTECT, null=True, related_name="successor")
    recorded_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class PlantScore(Statement):
    """Each rater has a line of their own for a plant."""

    class Verdict(models.TextChoices):
        SCORED = "scored"
        NOT_CROP = "not_crop"
        UNCLEAR = "unclear"
        WITHDRAWN = "withdrawn"

    verdict = models.CharField(max_length=10, choices=Verdict)
    damage = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(verdict="scored", damage__isnull=False, damage__range=(0, 100))
                | (~Q(verdict="scored") & Q(damage=None)),
                name="plant_score_or_verdict",
            ),
            models.UniqueConstraint(
                fields=["specimen", "rater"], condition=Q(supersedes=None), name="one_line_a_rater"
            ),
        ]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"score of plant {self.specimen_id}"


class PlantMark(Statement):
    """Crop or weed. A plant has one line of them, whoever adds to it."""

    is_crop = models.BooleanField(null=True, help_text="None takes the mark away.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["specimen"], condition=Q(supersedes=None), name="one_line_of_marks"
            )
        ]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"mark of plant {self.specimen_id}"


class Lesson(models.Model):
    """One refit of one model. Only whether it is applied can change."""

    class Subject(models.TextChoices):
        DAMAGE = "damage", "damage"
        SPECIES = "species", "crop or weed"

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="lessons")
    job = models.OneToOneField(Job, models.PROTECT, related_name="lesson")
    number = models.PositiveIntegerField()
    subject = models.CharField(max_length=10, choices=Subject)
    model = models.CharField(max_length=64, help_text="SHA-256 of the damage model or detector.")
    file = models.ForeignKey(Asset, models.PROTECT, related_name="+")
    plants = models.PositiveIntegerField(help_text="How many it was taught from.")
    agreement = models.JSONField(help_text="`before` and `after`, cross-validated.")
    method = models.TextField(help_text="For the report.")
    applied = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["trial", "number"], name="lessons_in_line"),
            models.UniqueConstraint(
                fields=["trial", "subject"], condition=Q(applied=True), name="one_lesson_applied"
            ),
        ]
        triggers = [*audited(), only_changing("applied")]

    def __str__(self) -> str:
        return f"Lesson {self.number}: {self.get_subject_display()}"

    @property
    def no_better(self) -> bool:
        before, after = self.agreement["before"], self.agreement["after"]
        if self.subject == self.Subject.DAMAGE:
            return bool(after["mae"] >= before["mae"])
        return bool(sum(after.values()) <= sum(before.values()))


class TaughtPhoto(models.Model):
    """The lessons that a photo's plants follow, from one of its versions on."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    annotations = models.ForeignKey(AnnotationSet, models.PROTECT, related_name="+")
    version = models.PositiveIntegerField()
    damage = models.ForeignKey(Lesson, models.PROTECT, null=True, related_name="+")
    species = models.ForeignKey(Lesson, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"lessons of {self.annotations}"
