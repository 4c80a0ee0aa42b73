"""Counts for limits on rate. They are in the database, so every web process sees the same ones."""

from django.db import models


class Counter(models.Model):
    key = models.CharField(max_length=200, primary_key=True)
    count = models.IntegerField()
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
