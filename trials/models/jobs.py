"""Long work. The row is the truth; a message in the queue only says to look at it."""

import pgtrigger
from django.db import models

from trials.models.audit import locked, no_truncate, recording
from trials.models.people import User
from trials.models.plan import Trial


class Work(models.Model):
    """What the workers need of a job, whether it is a trial's or an organisation's."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    kind = models.CharField(max_length=50, help_text="The Celery task's name.")
    parameters = models.JSONField(default=dict)
    inputs = models.JSONField(default=list, help_text="The hashes of the files to work on.")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    stage = models.CharField(max_length=100, blank=True, help_text="One of `summary`'s `stages`.")
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    attempt = models.PositiveIntegerField(default=0, help_text="Only the latest may write.")
    stalls = models.PositiveIntegerField(default=0, help_text="Attempts since the last progress.")
    heartbeat = models.DateTimeField(auto_now_add=True)
    summary = models.JSONField(default=dict, help_text="`method` has the lines for the report.")
    error = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"job {self.pk}"

    @property
    def active(self) -> bool:
        return self.status in self.ACTIVE


class Job(Work):
    trial = models.ForeignKey(Trial, models.PROTECT, related_name="jobs")

    class Meta:
        ordering = ["id"]
        triggers = [
            recording("audit", pgtrigger.Insert | pgtrigger.Delete),
            recording(
                "audit_changes",
                pgtrigger.Update,
                "(OLD.status, OLD.summary, OLD.parameters, OLD.inputs) IS DISTINCT FROM "
                "(NEW.status, NEW.summary, NEW.parameters, NEW.inputs)",
            ),
            locked(),
            no_truncate(),
        ]
