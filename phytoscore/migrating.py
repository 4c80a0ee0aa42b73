"""Make the tables of an empty database in a fraction of the time that Django's `migrate` takes."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ModelState, ProjectState


def apply_migrations(wanted: Collection[str] | None = None) -> None:
    """All, or those named as `trials.0001_initial`. Upgrades are left wholly to Django."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    loader.check_consistent_history(connection)
    missing = executor.migration_plan(loader.graph.leaf_nodes())
    plan = [step for step in missing if wanted is None or str(step[0]) in wanted]
    state = None if loader.applied_migrations else _Growing(real_apps=loader.unmigrated_apps)
    executor.migrate([], plan, state)


class _Growing(ProjectState):
    """After each operation, Django makes the class of every related model anew.

    All of ours are related through the trial, so that is nine tenths of the time. Here an addition
    remakes only its own model. Django allows for stale relations once `is_delayed` is set.
    """

    is_adding = False

    def add_model(self, model_state: ModelState) -> None:
        with self._adding():
            super().add_model(model_state)

    def add_field(self, *arguments: Any, **options: Any) -> None:
        with self._adding():
            super().add_field(*arguments, **options)

    def reload_model(self, app_label: str, model_name: str, delay: bool = False) -> None:
        if not (delay or self.is_adding):
            super().reload_model(app_label, model_name)
        elif "apps" in vars(self):
            self.is_delayed = True
            self.apps.unregister_model(app_label, model_name)
            self.apps.render_multiple([self.models[app_label, model_name]])

    @contextmanager
    def _adding(self) -> Iterator[None]:
        self.is_adding = True
        yield
        self.is_adding = False
