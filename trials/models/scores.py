"""What is scored, when, and the scores themselves."""

import uuid
from dataclasses import fields

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from trials.models.audit import append_only, audited
from trials.models.files import Asset
from trials.models.jobs import Job
from trials.models.people import User
from trials.models.plan import Application, Trial, Unit
from trials.variables import MAX_TEXT, Kind, Scale

MAX_SUBSAMPLES = 100
MAX_NOTE = 2000
# What tells apart two assessments of one variable on one day.
QUALIFIERS = ("target", "part", "timing", "external_id")
# The missing reason of a score that takes back a rater's first one. Its cell counts as unrated.
UNDONE = "Undone by the rater"


class Variable(models.Model):
    """A stored `Scale`, which describes the fields."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="variables")
    code = models.CharField(max_length=10, blank=True)
    name = models.CharField(max_length=200)
    unit = models.CharField(max_length=30, blank=True)
    minimum = models.FloatField(null=True, blank=True)
    maximum = models.FloatField(null=True, blank=True)
    whole = models.BooleanField(default=False, help_text="A rater gives whole numbers only.")
    kind = models.CharField(
        max_length=10, choices=[(k.value, k.value) for k in Kind], default=Kind.NUMBER.value
    )
    step = models.FloatField(null=True, blank=True)
    values = models.JSONField(default=list, blank=True)
    labels = models.JSONField(default=list, blank=True)
    description = models.CharField(max_length=1000, blank=True, help_text="Shown to raters.")
    external_id = models.CharField(max_length=200, blank=True, help_text="In another tool.")

    class Meta:
        triggers = audited()

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def scale(self) -> Scale:
        stored = {field.name: getattr(self, field.name) for field in fields(Scale)}
        stored.update(values=tuple(self.values), labels=tuple(self.labels))
        return Scale(**stored)


class Dated(models.Model):
    """Something done on a day of a trial, counted from one of its applications."""

    application = models.ForeignKey(Application, models.PROTECT, related_name="+")
    date = models.DateField()
    growth_stage = models.CharField(max_length=20, blank=True, help_text="BBCH, as text.")

    class Meta:
        abstract = True

    @property
    def daa(self) -> int:
        return (self.date - self.application.date).days


class Assessment(Dated):
    class Method(models.TextChoices):
        VISUAL = "visual"
        MEASURED = "measured"
        DIGITAL = "digital"

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="assessments")
    variable = models.ForeignKey(Variable, models.PROTECT, related_name="assessments")
    method = models.CharField(max_length=10, choices=Method)
    subsamples = models.PositiveSmallIntegerField(
        default=1, validators=[MinValueValidator(1), MaxValueValidator(MAX_SUBSAMPLES)]
    )
    target = models.CharField(max_length=100, blank=True, help_text="The pest or weed rated.")
    part = models.CharField(max_length=50, blank=True, help_text="The part rated, such as LEAF3.")
    timing = models.CharField(max_length=50, blank=True, help_text="A code, such as A2.")
    external_id = models.CharField(max_length=200, blank=True, help_text="In another tool.")

    class Meta:
        ordering = ["date", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=["trial", "variable", "date", "method", *QUALIFIERS], name="assessment_once"
            )
        ]
        triggers = audited()

    def __str__(self) -> str:
        return f"{self.title}, {self.date}"

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (str(self.variable), self.target, self.part, self.timing)))


class Score(models.Model):
    """An immutable fact about a unit. A correction is a new score that supersedes it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    trial = models.ForeignKey(Trial, models.PROTECT, related_name="scores")
    assessment = models.ForeignKey(
        Assessment, models.PROTECT, related_name="scores", db_index=False
    )
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="scores")
    subsample = models.PositiveSmallIntegerField(default=1)
    value = models.FloatField(null=True, blank=True)
    text = models.CharField(
        max_length=MAX_TEXT,
        blank=True,
        default="",
        db_default="",
        help_text="A category, a date or words.",
    )
    missing_reason = models.CharField(max_length=500, blank=True)
    note = models.CharField(max_length=MAX_NOTE, blank=True, default="", db_default="")
    rater = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    outside_rater = models.CharField(
        max_length=200,
        blank=True,
        default="",
        db_default="",
        help_text="Who made it, as an imported file says. `rater` is then who imported it.",
    )
    source = models.ForeignKey(
        Asset,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        help_text="The file that it was imported from.",
    )
    source_row = models.PositiveIntegerField(null=True, blank=True)
    job = models.ForeignKey(Job, models.PROTECT, null=True, blank=True, related_name="scores")
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    evidence = models.JSONField(
        default=list, blank=True, help_text="The photos behind a digital score, as reviewed."
    )
    observed_at = models.DateTimeField()
    recorded_at = models.DateTimeField(auto_now_add=True)
    supersedes = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="successor"
    )
    correction_reason = models.CharField(max_length=500, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["assessment", "unit"], name="scores_by_cell"),
            models.Index(
                fields=["assessment"], condition=Q(missing_reason=UNDONE), name="scores_undone"
            ),
        ]
        constraints = [
            models.CheckConstraint(
                name="value_or_reason",
                condition=Q(value__isnull=False, text="", missing_reason="")
                | (Q(value__isnull=True, missing_reason="") & ~Q(text=""))
                | (Q(value__isnull=True, text="") & ~Q(missing_reason="")),
            ),
            models.CheckConstraint(
                name="known_origin",
                condition=Q(rater__isnull=False, job=None, reviewer=None)
                | Q(rater=None, outside_rater="", job__isnull=False, reviewer__isnull=False),
            ),
            models.CheckConstraint(
                name="correction_has_reason",
                condition=Q(supersedes=None) | ~Q(correction_reason=""),
            ),
            # With `supersedes` unique, these leave one line of scores per cell and origin.
            models.UniqueConstraint(
                fields=["assessment", "unit", "subsample", "rater"],
                condition=Q(supersedes=None, outside_rater=""),
                name="one_first_score_per_rater",
            ),
            models.UniqueConstraint(
                fields=["assessment", "unit", "subsample", "outside_rater"],
                condition=Q(supersedes=None) & ~Q(outside_rater=""),
                name="one_first_score_per_outsider",
            ),
            models.UniqueConstraint(
                fields=["assessment", "unit", "subsample"],
                condition=Q(supersedes=None, rater=None),
                name="one_first_digital_score",
            ),
        ]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return self.missing_reason or self.text or f"{self.value:g}"

    @property
    def rater_name(self) -> str:
        return self.outside_rater or str(self.rater or "")


class RatingPhoto(models.Model):
    """A rater's photo of what they scored. It names the cell, so it outlives a correction."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    trial = models.ForeignKey(Trial, models.PROTECT, related_name="rating_photos")
    assessment = models.ForeignKey(Assessment, models.PROTECT, related_name="photos")
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="rating_photos")
    subsample = models.PositiveSmallIntegerField(default=1)
    rater = models.ForeignKey(User, models.PROTECT, related_name="+")
    asset = models.ForeignKey(Asset, models.PROTECT, related_name="+")
    observed_at = models.DateTimeField()
    recorded_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["observed_at", "id"]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"Photo of plot {self.unit}"

    @property
    def copy_path(self) -> str:
        """Of an upright JPEG, since few browsers show HEIC."""
        return f"trials/{self.trial_id}/rating/{self.pk}.jpg"
