"""The report's account of its own standing: exclusions, single scores, signatures and versions."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from trials.reports.content import Assessment, Report, Score
from trials.reports.figures import ABSENT
from trials.reports.results import Grid
from trials.reports.sign_off import Act, Version, minute


def accounts(report: Report) -> dict[str, Any]:
    signed = report.signed
    return {
        "exclusions": Grid(
            (report.unit_kind.capitalize(), "From", "Reason", "Excluded by", "Taken in again"),
            "lllll",
            tuple(
                (
                    each.unit_label,
                    f"A{each.assessment}" if each.assessment else "All",
                    each.made.reason,
                    f"{each.made.by}, {minute(each.made.at)}",
                    _act(each.undone) if each.undone else "No",
                )
                for each in report.exclusions
            ),
        ),
        "signed": signed and _signed(signed),
        "history": Grid(
            ("Version", "Signed by", "Reopened for an amendment"),
            "lll",
            tuple(
                (
                    str(each.number),
                    "\n".join(f"{s.name}, {minute(s.signed_at)}" for s in each.signatures),
                    _act(each.amendment),
                )
                for each in report.versions
                if each.amendment
            ),
        ),
        "record": [
            ("Generated", report.generated.isoformat()),
            ("Software", f"Phytoscore {report.software_version}"),
            ("Audit trail entries", str(report.audit_entries)),
            ("Audit trail head", report.audit_head or ABSENT),
        ],
    }


def exclusion_notes(assessment: Assessment, excluded: dict[str, str], unit_kind: str) -> list[str]:
    """A reader sees what was left out, and so can judge it."""
    scored = defaultdict(list)
    for score in assessment.scores if excluded else ():
        if not score.superseded:
            scored[score.unit_label].append(written(score))
    return [
        f"{unit_kind.capitalize()} {label} is excluded"
        + (f" (scored {', '.join(scored[label])})" if scored[label] else "")
        + f": {reason}"
        for label, reason in excluded.items()
    ]


def single_scores(assessment: Assessment) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each rater's scores by plot, if any plot's value is a mean of several."""
    current = [each for each in assessment.scores if not (each.superseded or each.text)]
    if len({each.unit_label for each in current}) == len(current):
        return
    raters: dict[str, dict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    for each in current:
        text = ABSENT if each.value is None else written(each)
        raters[each.rater or "the model after review"][each.unit_label][each.subsample] = text
    for rater, plots in sorted(raters.items()):
        lines = [
            (label, ", ".join(own.get(number, ABSENT) for number in range(1, max(own) + 1)))
            for label, own in plots.items()
        ]
        yield rater, lines


def written(score: Score) -> str:
    return (score.text or "missing") if score.value is None else f"{score.value:.6g}"


def _signed(version: Version) -> dict[str, Any]:
    return {
        "number": version.number,
        "signatures": [
            {
                "name": each.name,
                "meaning": each.meaning,
                "statement": each.statement,
                "time": f"{each.signed_at:%Y-%m-%d %H:%M:%S} (UTC{each.signed_at:%z})",
            }
            for each in version.signatures
        ],
        "covers": f"The signatures cover the trial's records and its {version.scores} scores, "
        f"superseded ones included, as they stood at entry {version.audit_number} of the audit "
        "trail.",
        "gaps": version.gaps,
        "remark": version.remark,
    }


def _act(act: Act) -> str:
    return f"{act.by}, {minute(act.at)}: {act.reason}"
