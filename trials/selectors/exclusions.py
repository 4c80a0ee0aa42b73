"""Which plots are left out of the analyses."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from trials.models import Assessment, Exclusion, Score, Trial


def standing(scores: QuerySet[Score]) -> QuerySet[Score]:
    """Those not superseded. Told that corrections are few, the planner reads only those."""
    corrections = Score.objects.filter(supersedes__isnull=False)
    return scores.filter(~Exists(corrections.filter(supersedes=OuterRef("pk"))))


def counted(scores: QuerySet[Score]) -> QuerySet[Score]:
    """The scores that every analysis and model fit rests on: not superseded, and not excluded."""
    excluding = Exclusion.objects.filter(
        Q(assessment=None) | Q(assessment=OuterRef("assessment")),
        unit=OuterRef("unit"),
        undone_at=None,
    )
    return standing(scores).filter(~Exists(excluding))


def exclusions_of(trial: Trial) -> QuerySet[Exclusion]:
    """With those that were undone, which have an `undone_at`."""
    return trial.exclusions.select_related(
        "unit", "assessment__variable", "excluded_by", "undone_by"
    )


def excluded_from(assessment: Assessment) -> dict[int, Exclusion]:
    """By unit id."""
    standing = exclusions_of(assessment.trial).filter(
        Q(assessment=None) | Q(assessment=assessment), undone_at=None
    )
    return {exclusion.unit_id: exclusion for exclusion in standing}


def excluded_units(trial: Trial) -> set[int]:
    """The ids of those that are excluded from the whole trial."""
    standing = trial.exclusions.filter(assessment=None, undone_at=None)
    return set(standing.values_list("unit", flat=True))
