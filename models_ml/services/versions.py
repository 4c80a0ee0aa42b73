"""Model versions: the shipped, the uploaded, and which are promoted."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO

from django.core.exceptions import PermissionDenied
from django.db.models.functions import Now

from models_ml.cards import SHIPPED, read_card
from models_ml.models import ModelVersion, Promotion
from models_ml.models.studio import Network
from models_ml.services.datasets import managed_trials
from models_ml.studio import archives
from models_ml.studio.in_use import standing_promotions
from models_ml.studio.jobs import as_name, derived, kept_as, workroom
from models_ml.studio.selectors import is_first, require_manager, versions_of
from models_ml.studio.store import keep
from trials.errors import InputError
from trials.hashes import file_hash
from trials.models import User

FILES = {"card.json": 2**20, "model.onnx": 400 * 2**20, "model.safetensors": 400 * 2**20}
"""With the most bytes that an upload's may have."""
SHIPPED_NAMES = {"detector": "Shipped detector", "damage": "Shipped damage model"}


def shipped_versions(user: User) -> dict[str, ModelVersion]:
    """By kind. Each release's models are stored once, so that one can go back to them later."""
    versions = {}
    for kind in Network.values:
        known = {"organisation": user.organisation, "origin": ModelVersion.Origin.SHIPPED}
        rows = ModelVersion.objects.filter(**known, files=_shipped_files(kind))
        if not rows.exists():
            version = version_in(SHIPPED / kind, user, SHIPPED_NAMES[kind], known["origin"])
            version.created_by = None
            ModelVersion.objects.bulk_create([version], ignore_conflicts=True)
        versions[kind] = rows.get()
    return versions


@cache
def _shipped_files(kind: str) -> dict[str, str]:
    return {name: file_hash(SHIPPED / kind / name) for name in FILES}


def version_in(folder: Path, user: User, name: str, origin: object) -> ModelVersion:
    """Not yet saved. Its files are stored."""
    card, present = read_card(folder), [name for name in FILES if (folder / name).exists()]
    return ModelVersion(
        organisation_id=user.organisation_id,
        name=as_name(name),
        kind=card.kind,
        origin=str(origin),
        files={name: keep(user.organisation_id, folder / name) for name in present},
        card=json.loads(json.dumps(asdict(card)), parse_constant=lambda _: None),
        created_by=user,
    )


def upload_version(
    *, user: User, file: IO[bytes], file_name: str, name: str = "", trials: Sequence[int] = ()
) -> ModelVersion:
    """A ZIP of a model's folder. It is open as an uploaded dataset is.

    Only the card, the ONNX file and the safetensors are unpacked, so no pickle is ever read.
    """
    from models_ml.studio.checking import check_model

    chosen = managed_trials(user, trials)
    with workroom() as room:
        folder = room / "model"
        with archives.opened(file, file_name) as archive:
            members = archives.members_beside(archive, "card.json", file_name)
            if "model.onnx" not in members:
                raise InputError(
                    f"{file_name} has no model.onnx beside its card.json. Files such as .pt are "
                    "pickles, which can run code, and are never read."
                )
            archives.extract(archive, members, folder, only=FILES)
        check_model(folder)
        name = name or PurePosixPath(file_name).stem
        version = version_in(folder, user, name, ModelVersion.Origin.UPLOADED)
    same_weights = versions_of(user).filter(files__contains={"model.onnx": version.sha256})
    if same := same_weights.filter(files=version.files).first():
        return same
    # With another card it is another version, which has learnt from the same data.
    version.start = same_weights.last()
    if version.start and (version.start.keeper_id or version.start.trials.exists()):
        return derived(version, user, version.start)
    return kept_as(version, user, chosen, private=not chosen)


def promote(*, user: User, version: ModelVersion) -> Promotion:
    """Anyone can make a trial and so be a manager. A promotion therefore reaches only the trials
    that its author manages, and the whole organisation only if that is its first user."""
    require_manager(user, version)
    earlier = standing_promotions(user).filter(by=user, version=version)
    earlier.update(withdrawn_by=user, withdrawn_at=Now())
    return Promotion.objects.create(version=version, by=user, everywhere=is_first(user))


def withdraw(*, user: User, promotion: Promotion) -> Promotion:
    """Its trials go back to what was promoted before it, or to the shipped model."""
    if promotion.by != user and not is_first(user):
        raise PermissionDenied("Only its author can withdraw it. You can promote another version.")
    standing = Promotion.objects.filter(pk=promotion.pk, withdrawn_at=None)
    standing.update(withdrawn_by=user, withdrawn_at=Now())
    promotion.refresh_from_db()
    return promotion
