"""Scores, the value of each unit, and their analysis."""

from collections.abc import Collection

from django.db.models import Case, Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery, When

from trials.access import require, rights_of
from trials.models import Assessment, Score, Trial, User
from trials.models.scores import UNDONE
from trials.selectors.analysis import Results, results_in
from trials.selectors.exclusions import counted, standing
from trials.selectors.scored import Cell, Values, averaged, scored_around

CORRECTED_BY = "(corrected by "


def current_scores(assessment: Assessment) -> QuerySet[Score]:
    return standing(assessment.scores.all())


def own_scores(user: User) -> QuerySet[Score]:
    """Those that stand, and that the user made rather than imported for someone else."""
    return standing(Score.objects.filter(rater=user, outside_rater=""))


def scores_for(user: User, assessment: Assessment) -> QuerySet[Score]:
    """All scores with their history. Someone who is blind gets only their own."""
    scores = assessment.scores.select_related("unit", "rater", "reviewer", "source").annotate(
        superseded=Q(successor__isnull=False)
    )
    if not rights_of(user, assessment.trial).see_treatments:
        scores = scores.filter(rater=user, outside_rater="")
    return scores.order_by("unit__row", "unit__column", "subsample", "recorded_at", "id")


def blind_reason(correction_reason: str) -> str:
    """A manager's reason may name a treatment, so the rater is told only who corrected."""
    _, mark, manager = correction_reason.rpartition(CORRECTED_BY)
    return mark + manager if mark else correction_reason


def assessments_with_progress(user: User, trial: Trial) -> QuerySet[Assessment]:
    return with_progress(user, trial.assessments.all())


def with_progress(user: User, assessments: QuerySet[Assessment]) -> QuerySet[Assessment]:
    """Each with `scored`, the units that anyone has scored, and `rated`, those the user has."""
    return (
        assessments.select_related("variable", "application")
        .annotate(scored=units_scored(), rated=units_scored(user))
        .order_by("date", "id")
    )


def units_scored(by: User | None = None) -> Case:
    """How many of an assessment's units have a score that stands.

    Each line of corrections keeps its rater and ends in a score that stands. So where none was
    undone, an index of the assessment's scores alone gives the count.
    """
    scores, undone = Score.objects.filter(assessment=OuterRef("pk")), Q(missing_reason=UNDONE)
    own = scores.filter(outside_rater="") if by else scores
    if by:
        # Told of the rater plainly, the planner might read all of their scores each time.
        own = own.alias(by=F("rater") + 0).filter(by=by.pk)

    def count(rows: QuerySet[Score]) -> Subquery:
        """The index has the units in order, and COUNT(DISTINCT) would sort them again."""
        counting = "(SELECT count(*) FROM (%(subquery)s) units)"
        return Subquery(rows.values("unit").distinct(), IntegerField(), template=counting)

    exact = count(own.filter(~undone, successor=None))
    quick = count(own.filter(supersedes=None) if by else own)
    return Case(When(Exists(scores.filter(undone)), then=exact), default=quick)


def values_by_assessment(assessments: Collection[Assessment]) -> dict[int, Values]:
    """The scores that count, averaged over raters and then over subsamples."""
    cells: dict[int, list[Cell]] = {each.pk: [] for each in assessments}
    scores = counted(Score.objects.filter(assessment__in=list(cells)))
    for pk, unit, sample, value in scores.values_list("assessment", "unit", "subsample", "value"):
        if value is not None:
            cells[pk].append((unit, sample, value))
    return {pk: averaged(own) for pk, own in cells.items()}


def results_of(user: User, assessment: Assessment) -> Results:
    require(user, assessment.trial, "see_treatments")
    return results_in(scored_around(assessment), assessment)
