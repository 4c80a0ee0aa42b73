"""Keep the pots' outlines on a result, and carry them over from another."""

from collections import Counter
from collections.abc import Sequence

from imaging.models import Reconstruction, Region
from imaging.selectors.measured import hash_of
from imaging.selectors.outlined import Pot, pot_of, pots_of, shapes_of, version_of
from imaging.selectors.surveys import CARRYING, layers_of, measurable
from imaging.services.stages import Stages, start_once
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import Job, User
from trials.scratch import local_path
from trials.services.changes import changing
from trials.services.jobs import Attempt

CHANGED = "Someone else has changed these outlines. Load their version before you go on."
MATCHING = "matching"


def save_regions(
    *, user: User, result: Reconstruction, version: str | None, pots: Sequence[Pot]
) -> list[Pot]:
    """Replace the outlines of `version`, or None if there are none. A repeat is harmless."""
    from imaging.vegetation.rasters import check_on_raster

    require(user, result.trial, "manage")
    raster, shapes = local_path(measurable(result)), shapes_of(pots)
    if shapes:
        check_on_raster(raster, shapes)
    checked = [
        pot_of(shape, pot["plot"] or None, pot["name"])
        for shape, pot in zip(shapes, pots, strict=True)
    ]
    with changing(result.trial_id, by=user):
        _replace(result, version, checked)
    return checked


def _replace(result: Reconstruction, version: str | None, pots: Sequence[Pot]) -> None:
    """Only the rows that differ are written, so that the audit trail shows what was changed."""
    present = version_of(pots_of(result))
    if present == version_of(pots):
        return
    if present != (version or version_of([])):
        raise ConflictError(CHANGED)
    units = {unit.label: unit for unit in result.trial.units.all()}
    for plot, uses in Counter(pot["plot"] for pot in pots if pot["plot"]).items():
        if plot not in units:
            raise InputError(f"The trial has no plot “{plot}”.")
        if uses > 1:
            raise InputError(f"Plot {plot} has {uses} outlines. It can have only one.")
    wanted = Counter(hash_of(pot) for pot in pots)
    gone = []
    for pk, plot, name, ring in result.regions.values_list("pk", "unit__label", "name", "ring"):
        if wanted[key := hash_of(Pot(plot=plot, name=name, ring=ring))]:
            wanted[key] -= 1
        else:
            gone.append(pk)
    Region.objects.filter(pk__in=gone).delete()
    by_hash = {hash_of(pot): pot for pot in pots}
    Region.objects.bulk_create(
        Region(
            trial_id=result.trial_id,
            reconstruction=result,
            unit=units.get(pot["plot"] or ""),
            name=pot["name"],
            ring=pot["ring"],
        )
        for pot in map(by_hash.__getitem__, wanted.elements())
    )


def start_carrying(*, user: User, result: Reconstruction, source: int) -> Job:
    """The job replaces the result's outlines with those of the result `source`, moved to fit."""
    require(user, result.trial, "manage")
    with changing(result.trial_id, by=user):
        target = measurable(result)
        others = Reconstruction.objects.filter(trial=result.trial_id).exclude(pk=result.pk)
        if not (other := others.filter(pk=source).first()) or not (pots := pots_of(other)):
            raise InputError(f"The trial has no other result {source} with outlines.")
        parameters = {"result": result.pk, "source": source, "outlines": pots}
        parameters["version"] = version_of(pots_of(result))
        inputs = [layers_of(other)["orthomosaic"].asset.sha256, target.sha256]
        return start_once(user, result.survey, CARRYING, parameters, inputs)


def carry_regions(attempt: Attempt) -> None:
    from imaging.vegetation.carrying import carry
    from imaging.vegetation.outlines import Outline
    from imaging.vegetation.rasters import check_on_raster

    job, progress = attempt.job, Stages(attempt, [MATCHING])
    pots, result = (
        job.parameters["outlines"],
        Reconstruction.objects.get(pk=job.parameters["result"]),
    )
    source, target = (local_path(job.trial.assets.get(sha256=sha256)) for sha256 in job.inputs)
    numbered = [Outline.of(str(index), pot["ring"]) for index, pot in enumerate(pots)]
    carried = carry(numbered, source, target, progress=progress.within(MATCHING))
    names = [shape.name for shape in shapes_of(pots)]
    moved, outside = [], []
    for outline in carried.outlines:
        index = int(outline.name)
        try:
            check_on_raster(target, [outline])
            moved.append(pot_of(outline, pots[index]["plot"], pots[index]["name"]))
        except InputError:
            outside.append(names[index])
    doubtful = [names[int(name)] for name in carried.doubtful if names[int(name)] not in outside]
    summary = {"note": carried.note, "doubtful": doubtful, "outside": outside}
    with attempt.step(status=Job.Status.DONE, done=progress.total, summary=summary):
        _replace(result, job.parameters["version"], moved)
