"""The stored files that rows name.

A backup takes whatever is in storage. These are what tells that a file is missing from there.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import Model

from imaging.models import Capture, SurveyFile
from imaging.services.photos import COPIES_PX
from models_ml.models import Dataset, ModelVersion, Validation
from models_ml.studio.store import stored_name
from trials.models import Asset, RatingPhoto


@dataclass(frozen=True)
class Keeper:
    """A table whose rows have files. Only `columns` are read, as an older database has fewer."""

    model: type[Model]
    columns: tuple[str, ...]
    names: Callable[[Any], Iterable[str]]
    unless: tuple[str, ...] = ()
    """Dates of removal. The files of a row that has one are gone."""

    def rows(self) -> Iterator[Model]:
        rows = self.model._default_manager.only(*self.columns).order_by()
        rows = rows.filter(**dict.fromkeys(self.unless))
        joined = [column.partition("__")[0] for column in self.columns if "__" in column]
        return (rows.select_related(*joined) if joined else rows).iterator()


def _of(owner: Dataset | ModelVersion, hashes: Iterable[str]) -> list[str]:
    return [stored_name(owner.organisation_id, sha256) for sha256 in hashes]


def _pictures(row: Dataset | Validation) -> list[str]:
    return [picture["sha256"] for picture in row.pictures]


# A job's checkpoint and its waiting upload come and go, so their absence is no fault.
KEEPERS = (
    Keeper(Asset, ("file",), lambda asset: [asset.file.name]),
    Keeper(RatingPhoto, ("trial",), lambda photo: [photo.copy_path]),
    Keeper(Capture, ("asset__file",), lambda photo: map(photo.copy_path, COPIES_PX)),
    Keeper(SurveyFile, ("asset__file", "width"), lambda f: [f.thumbnail_path] if f.width else []),
    Keeper(
        Dataset,
        ("organisation", "sha256", "pictures"),
        lambda dataset: _of(dataset, [dataset.sha256, *_pictures(dataset)]),
        unless=("removed_at",),
    ),
    Keeper(
        ModelVersion,
        ("organisation", "files"),
        lambda version: _of(version, version.files.values()),
        unless=("removed_at",),
    ),
    Keeper(
        Validation,
        ("dataset__organisation", "pictures"),
        lambda validation: _of(validation.dataset, _pictures(validation)),
        unless=("dataset__removed_at", "version__removed_at"),
    ),
)


def named_files() -> Iterator[str]:
    tables = connection.introspection.table_names()
    for keeper in KEEPERS:
        if keeper.model._meta.db_table in tables:
            for row in keeper.rows():
                yield from keeper.names(row)
