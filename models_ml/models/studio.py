"""An organisation's datasets and model versions. They outlive trials, so no trail holds them."""

from typing import Any, Self

import pgtrigger
from django.db import models
from django.db.models import Exists, OuterRef, Q

from models_ml.cards import Card
from trials.access import RIGHTS
from trials.models import Organisation, Trial, User
from trials.models.audit import append_only, only_changing
from trials.models.jobs import Work


class Network(models.TextChoices):
    DETECTOR = "detector", "Detector"
    DAMAGE = "damage", "Damage"


def trials_where(user: User, right: str) -> models.QuerySet[Trial]:
    return Trial.objects.filter(
        pk__in=user.memberships.filter(role__in=RIGHTS[right]).values("trial")
    )


class Sourced(models.QuerySet[Any]):
    def open_to(self, user: User) -> Self:
        """What holds the data of trials is open to those who are unblinded in every one of them.

        What holds data of no trial has a `keeper`, and is open to nobody else.
        """
        link = self.model.trials.through.objects.filter(
            **{self.model._meta.model_name: OuterRef("pk")}
        )
        closed = link.exclude(trial__in=trials_where(user, "see_treatments"))
        standing = self.filter(organisation=user.organisation_id, removed_at=None)
        return standing.filter(~Exists(closed), Q(keeper=None) | Q(keeper=user))


def frozen() -> list[Any]:
    """A removed row is only marked, since it still tells what later versions have learnt from."""
    no_delete = pgtrigger.Protect(name="no_delete", operation=pgtrigger.Delete)
    return [only_changing("removed_at", "removed_by_id"), no_delete]


class Confidential(models.Model):
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="+")
    trials = models.ManyToManyField(Trial, related_name="+", blank=True)
    keeper = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    removed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    removed_at = models.DateTimeField(null=True, blank=True)

    objects = Sourced.as_manager()

    class Meta:
        abstract = True


class Dataset(Confidential):
    """A ZIP in a layout that `phytoscore train` reads."""

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Network)
    sha256 = models.CharField(max_length=64, help_text="Of the ZIP.")
    size = models.PositiveBigIntegerField()
    split_by = models.CharField(max_length=10, help_text="plot, trial, or upload for a given one.")
    summary = models.JSONField(help_text="By split, the numbers of images, groups and labels.")
    pictures = models.JSONField(default=list, help_text="A few examples.")
    marks = models.JSONField(help_text="By split, for each image: its hash, its photo, its plot.")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        triggers = frozen()

    def __str__(self) -> str:
        return self.name


class ModelVersion(Confidential):
    class Origin(models.TextChoices):
        SHIPPED = "shipped"
        TRAINED = "trained"
        UPLOADED = "uploaded"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Network)
    origin = models.CharField(max_length=10, choices=Origin)
    files = models.JSONField(help_text="The SHA-256 of each file of the model's folder.")
    card = models.JSONField()
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="+")
    start = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        triggers = frozen()
        constraints = [
            models.UniqueConstraint(
                fields=["organisation", "files"], condition=Q(origin="shipped"), name="shipped_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} (version {self.pk})"

    @property
    def sha256(self) -> str:
        """The hash by which jobs and reports name a model."""
        return str(self.files["model.onnx"])

    @property
    def facts(self) -> Card:
        return Card(**self.card)


class Validation(models.Model):
    """A version on a dataset's held-out images."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="validations")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="validations")
    diagnostics = models.JSONField()
    pictures = models.JSONField(default=list, help_text="The worst cases.")
    learnt = models.PositiveIntegerField(
        help_text="Held-out images whose photo or plot the version is known to have learnt from."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        triggers = [append_only()]
        constraints = [
            models.UniqueConstraint(fields=["version", "dataset"], name="validated_once")
        ]

    def __str__(self) -> str:
        return f"{self.version} on {self.dataset}"


class Promotion(models.Model):
    """It reaches the trials that `by` manages. One that is withdrawn is only marked."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="promotions")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    everywhere = models.BooleanField(help_text="By the first user: it reaches all trials.")
    at = models.DateTimeField(auto_now_add=True)
    withdrawn_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"promotion of {self.version}"


class StudioJob(Work, Confidential):
    """Freezing a dataset, training, or measuring versions."""

    name = models.CharField(max_length=100)
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="+")
    version = models.ForeignKey(
        ModelVersion, models.PROTECT, null=True, blank=True, related_name="jobs"
    )
    checkpoint = models.JSONField(default=dict, help_text="Its files' hashes, and its progress.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"model job {self.pk}"

    @property
    def has_checkpoint(self) -> bool:
        return bool(self.checkpoint)
