"""Set a file's scores against those that a trial has, and store the new ones in bulk."""

import datetime as dt
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from math import isclose
from statistics import fmean
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from trials.errors import InputError
from trials.models import Assessment, Asset, Score, Trial, Unit, User
from trials.models.scores import MAX_SUBSAMPLES, UNDONE
from trials.services.scores import Observed, fault_of
from trials.sheets import content
from trials.sheets.content import Problem

CORRECTION, SUBSAMPLE = "correction", "subsample"
MAX_RATER = 200
COLUMNS = (
    "id, assessment_id, unit_id, subsample, value, text, missing_reason, note, outside_rater,"
    " observed_at, supersedes_id, correction_reason, source_row,"
    " trial_id, rater_id, evidence, recorded_at, source_id"
)


class Incoming(NamedTuple):
    """`score.observed_at` is aware, if there is one."""

    score: content.Score
    assessment: Assessment
    unit: Unit


class _Stored(NamedTuple):
    id: uuid.UUID
    subsample: int
    value: float | None
    text: str
    missing_reason: str
    rater_id: int | None
    outside_rater: str
    observed_at: dt.datetime
    supersedes_id: uuid.UUID | None
    source_row: int | None


class _RepeatError(InputError):
    """The user's rule would settle it."""


class Reconciliation:
    """What importing would do. Make it and `store` it within one `changing`.

    A score that the trial has already is left alone. A different one for the same plot,
    assessment and rater is a correction or a further subsample, as `repeats` says. A file that
    names no rater is compared with every rater's scores. `again` tells that these very cells were
    imported before, which naming another rater for them does not make a second opinion.
    """

    def __init__(
        self,
        user: User,
        trial: Trial,
        incoming: Sequence[Incoming],
        *,
        sha256: str,
        again: bool,
        repeats: str,
        reason: str,
    ) -> None:
        self.user, self.trial, self.repeats, self.reason = user, trial, repeats, reason
        self._again = again
        self.errors: list[Problem] = []
        self.has_repeats = self.needs_reason = False
        self.corrected = 0
        self.subsamples: dict[Assessment, int] = defaultdict(int)
        self._rows: list[tuple[object, ...]] = []
        self._row_of_line: dict[tuple[object, ...], int] = {}
        self._now = timezone.now()
        assessments = {each.assessment for each in incoming}
        # Steps are a rater's convention, which a file need not keep.
        self._scales = {a: replace(a.variable.scale, step=None) for a in assessments}
        self._noons = {a: self._noon(a) for a in assessments}
        self._accounts = _accounts(trial, user)
        stored = _stored_by_plot(trial, assessments, sha256)
        groups: dict[tuple[int, int, str], list[Incoming]] = defaultdict(list)
        for each in incoming:
            groups[each.assessment.pk, each.unit.pk, each.score.rater.casefold()].append(each)
        for (assessment, unit, rater), group in groups.items():
            self._settle(group, stored.get((assessment, unit), []), rater)
        self.added = len(self._rows) - self.corrected
        self.unchanged = len(incoming) - len(self._rows) - len(self.errors)

    def store(self, source: Asset) -> None:
        """COPY fires the same triggers as INSERT, and spares making a model of each row."""
        for assessment, subsamples in self.subsamples.items():
            if subsamples > assessment.subsamples:
                assessment.subsamples = subsamples
                assessment.save(update_fields=["subsamples"])
        shared = self.trial.pk, self.user.pk, "[]", self._now.isoformat(), source.pk
        statement = f"COPY {Score._meta.db_table} ({COLUMNS}) FROM STDIN"
        # Django does not translate the errors of COPY by itself.
        with connection.wrap_database_errors, connection.cursor() as db, db.copy(statement) as copy:
            for row in self._rows:
                copy.write_row(row + shared)

    def _settle(self, group: list[Incoming], stored: list[_Stored], rater: str) -> None:
        """One rater's scores of one plot in one assessment."""
        own = [old for old in stored if not rater or self._is_by(old, rater)]
        superseded = {old.supersedes_id for old in own}
        latest = [old for old in own if old.id not in superseded]
        standing = [old for old in latest if old.missing_reason != UNDONE]
        if stored:
            known = _known(stored, own, again=self._again)
            group = [each for each in group if known.isdisjoint(_marks(each.score))]
            alone = len(group) == 1 and self.repeats != SUBSAMPLE
            if alone and _is_plot_value(group[0].score, standing):
                return
        if self.repeats == SUBSAMPLE:
            group = list(_numbered(group, standing))
        cells: dict[int, list[Incoming]] = defaultdict(list)
        for each in group:
            cells[each.score.subsample or 1].append(each)
        for subsample, given in cells.items():
            try:
                self._settle_cell(given, subsample, latest, standing)
            except InputError as error:
                self.has_repeats |= isinstance(error, _RepeatError)
                self._refuse(given[-1], str(error))

    def _settle_cell(
        self, given: list[Incoming], subsample: int, latest: list[_Stored], standing: list[_Stored]
    ) -> None:
        chain = self._in_order(given) if len(given) > 1 else given
        score = chain[-1].score
        here = [old for old in standing if old.subsample == subsample]
        if here and _agrees(score, here):
            return
        if chain[0].assessment.method == Assessment.Method.DIGITAL:
            raise InputError("a digital assessment is filled by accepting photos")
        if score.subsample is None and len(here) < len(standing):
            self._check_rule("it has subsamples already")
            raise InputError("it has subsamples. Say in a column which one is corrected")
        name = score.rater or score.variable.rater
        outside = "" if self._accounts.get(name.casefold()) == self.user.pk else name
        before, reason = None, self.reason
        if here:
            self._check_rule(f"it has {_shown(here[0])} already, and the file has {_shown(score)}")
            before = self._correctable(here)
            outside = before.outside_rater
        elif not outside:
            undone = (o for o in latest if o.subsample == subsample and o.rater_id == self.user.pk)
            if before := next(undone, None):
                reason = reason or "Scored again after an undo"
        line = chain[0].assessment.pk, chain[0].unit.pk, subsample, outside.casefold()
        if (row := self._row_of_line.setdefault(line, score.line)) != score.line:
            raise InputError(f"row {row} scores it too, for what may be the same rater")
        supersedes = before.id if before else None
        for each in chain:
            supersedes = self._add(each, subsample, outside, supersedes, reason)

    def _in_order(self, given: list[Incoming]) -> list[Incoming]:
        """Only their times can say which corrects which; the order of rows cannot."""
        first = given[0].score
        distinct = {(*_what(each.score), each.score.observed_at): each for each in given}
        if len(distinct) == 1 and (first.observed_at or first.subsample or self.repeats):
            return given[:1]
        self._check_rule(f"row {first.line} scores it too")
        times = {each.score.observed_at for each in distinct.values()}
        if None in times or len(times) < len(distinct):
            raise InputError(f"row {first.line} scores it too, and no times tell which is later")
        return sorted(distinct.values(), key=lambda each: each.score.observed_at or self._now)

    def _check_rule(self, clash: str) -> None:
        if self.repeats == SUBSAMPLE:
            raise _RepeatError(f"{clash}, as the same subsample")
        if self.repeats != CORRECTION:
            raise _RepeatError(f"{clash}. Say whether that is a correction or a subsample")

    def _correctable(self, here: list[_Stored]) -> _Stored:
        own = [old for old in here if old.rater_id == self.user.pk and not old.outside_rater]
        candidates = own or here
        if len(candidates) > 1:
            raise InputError("several raters have scored it. Name the one who is corrected")
        if not (own or candidates[0].outside_rater):
            raise InputError("only its rater can correct it. For a second opinion, name another")
        return candidates[0]

    def _add(
        self, each: Incoming, subsample: int, outside: str, before: uuid.UUID | None, reason: str
    ) -> uuid.UUID:
        score, assessment, unit = each
        said = score.value, score.text, score.missing_reason, score.note
        at = score.observed_at or self._noons[assessment]
        observed = Observed(unit.label, score.value, said[2], subsample, score.text, score.note, at)
        fault = fault_of(observed, self._scales[assessment], MAX_SUBSAMPLES, self._now)
        if len(outside) > MAX_RATER:
            fault = f"a rater's name has at most {MAX_RATER} characters"
        score_id = uuid.uuid4()
        if fault:
            self._refuse(each, fault)
            return score_id
        origin = outside, at, before, reason if before else "", score.line
        self._rows.append((score_id, assessment.pk, unit.pk, subsample, *said, *origin))
        self.corrected += bool(before)
        self.needs_reason |= bool(before and not reason)
        self.subsamples[assessment] = max(self.subsamples[assessment], subsample)
        return score_id

    def _refuse(self, each: Incoming, why: str) -> None:
        where = f"plot {each.unit.label}, {each.assessment}"
        self.errors.append(Problem(each.score.line, f"{where}: {why}."))

    def _is_by(self, old: _Stored, rater: str) -> bool:
        if old.outside_rater:
            return old.outside_rater.casefold() == rater
        return old.rater_id == self._accounts.get(rater, 0)

    def _noon(self, assessment: Assessment) -> dt.datetime:
        """For a score with no time of its own."""
        zone = self.trial.local(self._now).tzinfo
        return min(self._now, dt.datetime.combine(assessment.date, dt.time(12), zone))


def _stored_by_plot(
    trial: Trial, assessments: set[Assessment], sha256: str
) -> dict[tuple[int, int], list[_Stored]]:
    """`source_row` is kept only where the source is this very file."""
    this_file = trial.assets.filter(sha256=sha256).values_list("pk", flat=True).first()
    scores = trial.scores.filter(assessment__in=assessments)
    stored = defaultdict(list)
    for assessment, unit, source, *fields, row in scores.values_list(
        "assessment", "unit", "source", *_Stored._fields
    ):
        stored[assessment, unit].append(
            _Stored._make([*fields, row if source == this_file else None])
        )
    return stored


def _accounts(trial: Trial, user: User) -> dict[str, int]:
    """Those who have rated here, by each name that an export or a person might write."""
    people = [*User.objects.filter(pk__in=trial.scores.values("rater")), user]
    names = {name: p.pk for p in people for name in (str(p), p.username)}
    return {" ".join(name.split()).casefold(): pk for name, pk in names.items()}


def _what(score: content.Score | _Stored) -> tuple[object, ...]:
    """Files often hold no reasons, so one missing value is like another. Excel keeps 15 digits."""
    return None if score.value is None else float(f"{score.value:.13g}"), score.text


def _known(stored: list[_Stored], own: list[_Stored], *, again: bool) -> set[object]:
    """The `_marks` of scores that came in before, even if they were corrected since.

    A row's number alone would not do: a workbook has that row on each of its sheets.
    """
    rows = (("row", old.source_row, old) for old in (stored if again else own) if old.source_row)
    times = (("time", int(old.observed_at.timestamp()), old) for old in own)
    return {(str(old.id), _what(old)) for old in stored} | {
        (kind, where, subsample, _what(old))
        for kind, where, old in (*rows, *times)
        for subsample in (old.subsample, None)
    }


def _marks(score: content.Score) -> tuple[object, ...]:
    what, at = _what(score), score.observed_at
    return (
        (score.id, what),
        ("row", score.line, score.subsample, what),
        ("time", at and int(at.timestamp()), score.subsample, what),
    )


def _is_plot_value(score: content.Score, standing: list[_Stored]) -> bool:
    """As in the table of plots, which has the mean over raters and then over subsamples."""
    cells = defaultdict(list)
    for old in standing:
        if old.value is not None:
            cells[old.subsample].append(old.value)
    if score.subsample or score.observed_at or score.value is None or not cells:
        return False
    return isclose(fmean(map(fmean, cells.values())), score.value)


def _agrees(score: content.Score, here: list[_Stored]) -> bool:
    values = [old.value for old in here if old.value is not None]
    if values and score.value is not None:
        return isclose(fmean(values), score.value)
    return all(_what(old) == _what(score) for old in here)


def _numbered(group: list[Incoming], standing: list[_Stored]) -> Iterator[Incoming]:
    """With the next free subsamples. An untimed value that the plot has is taken for that one."""
    unclaimed = [_what(old) for old in standing]
    used = {old.subsample for old in standing} | {each.score.subsample for each in group}
    free = (number for number in count(1) if number not in used)
    for each in group:
        if each.score.subsample:
            yield each
        elif not each.score.observed_at and _what(each.score) in unclaimed:
            unclaimed.remove(_what(each.score))
        else:
            yield each._replace(score=each.score._replace(subsample=next(free)))


def _shown(score: content.Score | _Stored) -> str:
    return f"{score.value:g}" if score.value is not None else score.text[:40] or "a missing value"
