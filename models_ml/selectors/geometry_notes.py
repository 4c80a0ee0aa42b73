"""What a report says of how exactly the pots were placed and measured."""

from collections.abc import Collection, Iterator
from typing import Any

from imaging.models import Reconstruction
from imaging.selectors.surveys import report_of
from models_ml.models import Proposal
from trials.errors import InputError
from trials.reports.figures import significant


def geometry_notes(proposal_sets: Collection[int]) -> Iterator[str]:
    """One for each survey on which those sets' pots were measured."""
    proposals = Proposal.objects.filter(proposal_set__in=proposal_sets)
    used = proposals.values("measurement__measurement_set__reconstruction")
    for result in Reconstruction.objects.filter(pk__in=used).select_related("survey"):
        if result.source == Reconstruction.Source.IMPORT:
            yield f"{result.survey}: made by another program, so its geometric error is not known."
            continue
        try:
            yield f"{result.survey}: {geometric_errors(report_of(result))}"
        except InputError:
            yield f"{result.survey}: the record of its geometric errors is lost from storage."


def geometric_errors(report: Any) -> str:
    sentences = [
        f"{report['registered']} of {report['images']} images aligned, with a mean reprojection "
        f"error of {report['reprojection_px']:.2f} px.",
        f"A pixel is {_mm(report['gsd_m'])}, and the scale comes from: {report['reference']}.",
    ]
    errors = {"Leave-one-out": report["loo_mae"], "Check points'": report["check_mae"]}
    for name, mae in errors.items():
        if mae:
            axes = (f"{axis} {_mm(mae[axis])}" for axis in "xyz" if mae[axis] is not None)
            sentences.append(f"{name} mean absolute error: {', '.join(axes)}.")
    if not any(errors.values()):
        sentences.append("No control points measure its geometric error.")
    return " ".join(sentences)


def _mm(metres: float) -> str:
    return f"{significant(1000 * metres, 2)} mm"
