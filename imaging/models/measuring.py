"""From a survey's result, or one photo of each pot, to measurements of the units."""

from functools import cached_property

from django.db import models
from django.db.models import Q

from imaging.models.photos import Capture, PhotoSet
from imaging.models.results import Reconstruction
from imaging.models.surveys import Survey
from imaging.vegetation.labels import BANDS
from trials.models import Asset, Job, Trial, Unit, User
from trials.models.audit import append_only, audited


class Calibration(models.Model):
    """A reading of the panel, which may be a refusal. A result's latest good one is in use."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    reconstruction = models.ForeignKey(Reconstruction, models.PROTECT, related_name="calibrations")
    job = models.OneToOneField(Job, models.PROTECT, related_name="calibration")
    refusal = models.TextField(blank=True)
    report = models.JSONField(default=dict, help_text="The fit, or what a refusal read.")
    raster = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    picture = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                name="reflectance_or_refusal",
                condition=Q(raster__isnull=False, refusal="") | (Q(raster=None) & ~Q(refusal="")),
            )
        ]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"calibration {self.pk}"


class Region(models.Model):
    """A pot's outline on a result's orthomosaic, and the unit that it is."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    reconstruction = models.ForeignKey(Reconstruction, models.PROTECT, related_name="regions")
    unit = models.ForeignKey(Unit, models.PROTECT, null=True, blank=True, related_name="+")
    name = models.CharField(max_length=200, blank=True, help_text="From an imported file.")
    ring = models.JSONField(help_text="Corners as x and y, in the orthomosaic's coordinates.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["reconstruction", "unit"], name="unit_outlined_once")
        ]
        triggers = audited()

    def __str__(self) -> str:
        return f"outline of {self.unit or 'no plot'}"


class MeasurementSet(models.Model):
    """What one job measured. The latest of a survey, or of a day's photos, is the one in use."""

    class Values(models.TextChoices):
        REFLECTANCE = "reflectance", "Reflectance"
        CAMERA = "camera", "Camera values"
        PHOTO = "photo", "Photo colours"

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="measurement_sets")
    job = models.OneToOneField(Job, models.PROTECT, related_name="measurement_set")
    reconstruction = models.ForeignKey(
        Reconstruction, models.PROTECT, null=True, blank=True, related_name="measurement_sets"
    )
    calibration = models.ForeignKey(
        Calibration, models.PROTECT, null=True, blank=True, related_name="+"
    )
    photo_set = models.ForeignKey(
        PhotoSet, models.PROTECT, null=True, blank=True, related_name="measurement_sets"
    )
    mask = models.CharField(max_length=20, help_text="The mask's method.")
    columns = models.JSONField(default=list, help_text="The predictors' names, in order.")
    method = models.JSONField(default=list, help_text="Lines for the report. They name no file.")
    release = models.CharField(max_length=50, help_text="Of the program that made it.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                name="of_survey_or_photos",
                condition=Q(reconstruction__isnull=False, photo_set=None)
                | Q(reconstruction=None, calibration=None, photo_set__isnull=False),
            )
        ]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"Pots of {self.day.date}"

    @property
    def day(self) -> Survey | PhotoSet:
        day = self.reconstruction.survey if self.reconstruction else self.photo_set
        assert day
        return day

    @cached_property
    def kind(self) -> str:
        """In words, such as "reflectance of red, green, nir". Only equal kinds can be compared."""
        bands = ", ".join(band for band in BANDS if f"{band}_mean" in self.columns)
        mask = "" if self.mask == "auto" else f" (mask: {self.mask})"
        return f"{self.values.label.lower()} of {bands}{mask}"

    @cached_property
    def values(self) -> "MeasurementSet.Values":
        """Predictors of two kinds of values cannot be compared."""
        if self.photo_set_id:
            return self.Values.PHOTO
        return self.Values.REFLECTANCE if self.calibration_id else self.Values.CAMERA


class Measurement(models.Model):
    """One pot's predictors. Refining its mask adds another, which supersedes it."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    measurement_set = models.ForeignKey(MeasurementSet, models.PROTECT, related_name="measurements")
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="measurements")
    ring = models.JSONField(null=True, blank=True, help_text="The outline that was measured.")
    capture = models.ForeignKey(Capture, models.PROTECT, null=True, blank=True, related_name="+")
    strokes = models.JSONField(default=list, blank=True, help_text="In the raster's coordinates.")
    taught = models.CharField(
        max_length=64, blank=True, help_text="A hash of the strokes for all pots that it followed."
    )
    predictors = models.JSONField(default=dict, blank=True)
    notes = models.JSONField(default=list, blank=True)
    missing_reason = models.TextField(blank=True, help_text="Why the pot has no predictors.")
    picture = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    overlay = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    bounds = models.JSONField(
        null=True, blank=True, help_text="The picture's left, top, right and bottom in the raster."
    )
    refined_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    supersedes = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="successor"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["measurement_set", "unit"],
                condition=Q(supersedes=None),
                name="one_first_measurement",
            )
        ]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"measurement of plot {self.unit}"
