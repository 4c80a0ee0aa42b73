"""Agreement between a trial's raters, and between a model and them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from trials.models import Assessment, User
from trials.reports.findings import Pairing
from trials.selectors.scored import Rater, ScoredTrial, Values, averaged
from trials.stats.scales import coarse_classes

# Symptoms change, so photos and ratings further apart are not of the same thing.
MAX_DAYS_APART = 2
NOT_CHECKED = "Agreement with this trial's raters was not checked."


def rater_names(scored: ScoredTrial) -> dict[int, str]:
    ids = {user for raters in scored.cells.values() for user, _ in raters if user}
    return {user.pk: str(user) for user in User.objects.filter(pk__in=ids)}


def pairings(
    scored: ScoredTrial, assessment: Assessment, names: Mapping[int, str]
) -> list[Pairing]:
    if assessment.method == Assessment.Method.DIGITAL:
        return _with_raters(scored, assessment)
    return list(_among_raters(scored, assessment, names))


def agreement_notes(scored: ScoredTrial, assessment: Assessment) -> list[str]:
    """For the method of a digital assessment."""
    from trials.reports.agreement import verdict

    found = _with_raters(scored, assessment)
    notes = [
        f"Compared with {each.reference} on {each.agreement.n} plots. {verdict(each.agreement)}"
        for each in found
    ]
    return notes or [NOT_CHECKED]


def _with_raters(scored: ScoredTrial, digital: Assessment) -> list[Pairing]:
    """Those of the nearest day that has enough of the same plots."""
    own, found = digital.variable, defaultdict(list)
    rated = (
        each
        for each in scored.assessments
        if each.method != Assessment.Method.DIGITAL and each.variable.unit == own.unit
        if each.variable.name == own.name or (own.code and each.variable.code == own.code)
        if digital.target in ("", each.target) and digital.part in ("", each.part)
    )
    for each in rated:
        if (days := abs((each.date - digital.date).days)) <= MAX_DAYS_APART:
            reference = ", ".join(
                filter(None, (f"the raters of {each.date}", each.target, each.part))
            )
            values = scored.values(each), scored.values(digital)
            for pairing in _paired(scored, each, (reference, "the model after review"), values):
                found[days].append(pairing)
    return found[min(found, default=0)]


def _among_raters(
    scored: ScoredTrial, assessment: Assessment, names: Mapping[int, str]
) -> Iterator[Pairing]:
    """Two raters are set against each other, and each of more against the mean of the rest."""
    cells = scored.cells.get(assessment.pk, {})

    def name(rater: Rater) -> str:
        return rater[1] or names[rater[0] or 0]

    raters = sorted(cells, key=name)
    for rater in raters if len(raters) > 2 else raters[1:]:
        rest = [cell for other in raters if other != rater for cell in cells[other]]
        shared = {cell[:2] for cell in rest} & {cell[:2] for cell in cells[rater]}
        values = [averaged(c for c in side if c[:2] in shared) for side in (rest, cells[rater])]
        reference = "the other raters" if len(raters) > 2 else name(raters[0])
        yield from _paired(scored, assessment, (reference, name(rater)), values)


def _paired(
    scored: ScoredTrial, rated: Assessment, names: tuple[str, str], values: Sequence[Values]
) -> Iterator[Pairing]:
    from trials.stats.agreement import MIN_PAIRS, agreement

    reference, estimate = values
    both = (unit.pk for unit in scored.units if unit.pk in reference and unit.pk in estimate)
    pairs = tuple((reference[unit], estimate[unit]) for unit in both)
    if len(pairs) >= MIN_PAIRS:
        classes = coarse_classes(rated.variable.scale)
        yield Pairing(*names, pairs, agreement(pairs, classes, scored.plan.thresholds))
