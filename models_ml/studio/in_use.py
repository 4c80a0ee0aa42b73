"""Which models score a trial's photos: the latest promoted that know its crop, else the shipped."""

import contextlib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db.models import Q, QuerySet

from imaging.selectors.measured import hash_of
from models_ml.cards import SHIPPED, Card, read_card
from models_ml.models import ModelVersion, Promotion
from models_ml.studio.store import fetch_kept
from trials.crops import ALL_PLANTS, canonical
from trials.models import Membership, Role, Trial, User
from trials.scratch import scratch_folder

if TYPE_CHECKING:
    from models_ml.scoring import Scorer


def standing_promotions(of: Trial | User) -> QuerySet[Promotion]:
    """Those that reach a trial, or would reach a user's new one, the latest first."""
    if isinstance(of, User):
        theirs = Q(by=of)
    else:
        theirs = Q(by__in=Membership.objects.filter(trial=of, role=Role.MANAGER).values("user"))
    return Promotion.objects.filter(
        theirs | Q(everywhere=True), version__organisation=of.organisation_id, withdrawn_at=None
    ).select_related("version")


def versions_for(of: Trial | User, crop: str | None = None) -> dict[str, ModelVersion]:
    """By kind. A kind that is left out is the shipped model's. `crop` defaults to the trial's."""
    own = of.crop if isinstance(of, Trial) else ALL_PLANTS
    return _chosen(list(standing_promotions(of)), crop or own, own)


def versions_by_trial(trials: QuerySet[Trial]) -> dict[Trial, dict[str, ModelVersion]]:
    """`versions_for` each, in three queries."""
    roles = Membership.objects.filter(trial__in=trials, role=Role.MANAGER)
    managers = set(roles.values_list("trial", "user"))
    standing = Promotion.objects.filter(
        version__organisation__in=trials.values("organisation"), withdrawn_at=None
    ).select_related("version")
    chosen = cache(_chosen)

    def reaching(trial: Trial) -> tuple[Promotion, ...]:
        return tuple(p for p in standing if p.everywhere or (trial.pk, p.by_id) in managers)

    return {trial: chosen(reaching(trial), trial.crop) for trial in trials}


def _chosen(
    promotions: Sequence[Promotion], crop: str, of_trial: str = ALL_PLANTS
) -> dict[str, ModelVersion]:
    """Where all plants are searched for, a detector must know those or else the trial's crop."""
    wanted = [canonical(crop)]
    if wanted == [ALL_PLANTS]:
        wanted.append(canonical(of_trial))
    elif promotions and not read_card(SHIPPED / "detector").covers(wanted[0]):
        wanted.append(ALL_PLANTS)
    chosen: dict[str, ModelVersion] = {}
    for name, promotion in product(wanted, promotions):
        if promotion.version.facts.covers(name):
            chosen.setdefault(promotion.version.kind, promotion.version)
    return chosen


def card_for(of: Trial | User, kind: str, crop: str | None = None) -> Card:
    """Loads no network."""
    version = versions_for(of, crop).get(kind)
    return version.facts if version else read_card(SHIPPED / kind)


def scorer_for(of: Trial | User, crop: str | None = None) -> "Scorer":
    from models_ml.scoring import shipped_scorer

    folders = sorted(folder_of(version) for version in versions_for(of, crop).values())
    return _scorer(*folders) if folders else shipped_scorer()


def named(models: list[dict[str, Any]], of: Trial | User, crop: str) -> list[dict[str, Any]]:
    """A scorer's provenance, with the `version` of each promoted model.

    It is the number alone: a name is another manager's free text, and may name a sponsor.
    """
    numbers = {version.sha256: version.pk for version in versions_for(of, crop).values()}
    return [
        model | {"version": numbers[model["sha256"]]} if model["sha256"] in numbers else model
        for model in models
    ]


@lru_cache(maxsize=3)
def _scorer(*folders: Path) -> "Scorer":
    from models_ml.scoring import Scorer

    return Scorer(folders)


def folder_of(version: ModelVersion) -> Path:
    """This machine's checked copy of the model's folder. It appears whole or not at all."""
    key = hash_of(version.files)
    folder: Path = settings.SCRATCH / "models" / key
    if not folder.exists():
        with scratch_folder() as scratch:
            for name, sha256 in version.files.items():
                what = f"The {name} of model version {version.pk}"
                fetch_kept(scratch / key / name, version.organisation_id, sha256, what)
            folder.parent.mkdir(exist_ok=True)
            # Another process may have been quicker.
            with contextlib.suppress(OSError):
                (scratch / key).rename(folder)
    return folder
