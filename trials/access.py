"""Who may do what in a trial. Raters and reviewers stay blind to the treatments."""

import uuid
from dataclasses import dataclass, replace
from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404

from trials.models import Membership, Role, Trial, User

M = TypeVar("M", bound=Model)

RIGHTS = {
    "manage": (Role.MANAGER,),
    "rate": (Role.RATER,),
    "review": (Role.REVIEWER,),
    "score_plants": (Role.RATER, Role.REVIEWER),
    "see_photos": (Role.MANAGER, Role.REVIEWER, Role.VIEWER),
    "see_signing": (Role.MANAGER, Role.REVIEWER, Role.VIEWER),
    "see_surveys": (Role.MANAGER, Role.VIEWER),
    "see_treatments": (Role.MANAGER, Role.VIEWER),
}


@dataclass(frozen=True)
class Rights:
    manage: bool
    rate: bool
    review: bool
    score_plants: bool
    see_photos: bool
    see_signing: bool
    see_surveys: bool
    """An orthomosaic shows all pots at once with their labels, and its report names files."""
    see_treatments: bool
    """Also all that could betray them: the seed, file names, others' scores and the results."""


def rights_of(user: User, trial: Trial) -> Rights:
    roles = set(Membership.objects.filter(trial=trial, user=user).values_list("role", flat=True))
    return Rights(**{right: not roles.isdisjoint(needed) for right, needed in RIGHTS.items()})


def read_only(rights: Rights) -> Rights:
    """What the pages of a signed trial offer. It is the database that refuses a change."""
    return replace(rights, manage=False, rate=False, review=False, score_plants=False)


def require(user: User, trial: Trial, right: str) -> Rights:
    rights = rights_of(user, trial)
    if not getattr(rights, right):
        roles = " or ".join(RIGHTS[right])
        raise PermissionDenied(f"This needs the role of {roles} in the trial.")
    return rights


def find(user: User, among: type[M] | QuerySet[M], pk: int | uuid.UUID) -> M:
    """A trial, or a record of one. To an outsider it does not exist."""
    records = among if isinstance(among, QuerySet) else among._default_manager.all()
    visible = Trial.objects.visible_to(user)
    if records.model is Trial:
        return get_object_or_404(records.filter(pk__in=visible), pk=pk)
    return get_object_or_404(records.filter(trial__in=visible).select_related("trial"), pk=pk)
