"""A plot's photos matched between dates, and the plants that seem to have vanished."""

from django.db import models

from imaging.models import Capture
from trials.models import Job, Trial, User
from trials.models.audit import append_only, audited


class Match(models.Model):
    """One attempt to lay an earlier photo on a later one. A pair's latest is the one in use."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    earlier = models.ForeignKey(Capture, models.PROTECT, related_name="+")
    later = models.ForeignKey(Capture, models.PROTECT, related_name="+")
    alignment = models.JSONField(null=True, blank=True, help_text="None if they do not match.")
    fates = models.JSONField(default=dict, help_text="The earlier crop plants, counted by fate.")

    class Meta:
        ordering = ["id"]
        triggers = [*audited(), append_only()]

    def __str__(self) -> str:
        return f"match of {self.later}"


class Loss(models.Model):
    """A proposal. Only once it is confirmed does the photo get a lost plant, which scores read."""

    class Decision(models.TextChoices):
        UNDECIDED = "undecided"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="+")
    match = models.ForeignKey(Match, models.PROTECT, related_name="losses")
    earlier_box = models.JSONField()
    box = models.JSONField(help_text="Its place in the later photo.")
    decision = models.CharField(max_length=10, choices=Decision, default=Decision.UNDECIDED)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]
        triggers = audited()

    def __str__(self) -> str:
        return f"lost plant {self.pk}"
