"""Whether a block can be used for measuring, and if not, what to change."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from imaging.photogrammetry.alignment import commonest_cause
from imaging.photogrammetry.block import Block
from imaging.photogrammetry.control import Control
from imaging.photogrammetry.findings import Findings, length
from imaging.photogrammetry.matching import groups
from imaging.photogrammetry.planning import sigma_z_m
from imaging.photogrammetry.reference import Solution, at_several_heights
from imaging.photogrammetry.report import Axes, Report
from imaging.pixels import Array

LEAST_ALIGNED = 0.8
LEAST_VIEWS = 3
LEAST_SHARED = 0.2
SAME_PLACE = 0.1
"""Of the cameras' height."""
MAX_REPROJECTION_PX = 1.5
MAX_SCALE_SD = 0.04
LEAST_TILT_DEG = 3
UNTILTED_FOCAL_SD = 0.01
"""Between photos that look the same way, a rolling shutter passes for a change of focal length,
and the covariance cannot know."""


def expected_sigma_z_m(block: Block) -> float:
    baseline = np.median(KDTree(block.centres).query(block.centres, 2)[0][:, 1])
    height_m = block.height_m
    return sigma_z_m(height_m, max(float(baseline), height_m / 20), block.lens.focal_px)


def judge_photos(block: Block, left_out: dict[str, str], findings: Findings) -> bool:
    """Whether the photos can carry a surface."""
    total, sound = len(block.frames) + len(left_out), True
    if left_out:
        line = f"{len(left_out)} of {total} photos were left out. {commonest_cause(left_out)}"
        enough = len(block.frames) >= LEAST_ALIGNED * total
        (findings.notes if enough else findings.reasons).append(line)
    if (views := _usual_views(block)) < LEAST_VIEWS:
        sound = False
        findings.reasons.append(
            f"There is too little overlap: a typical spot is in only {views} photos, and needs "
            f"{LEAST_VIEWS}. Take photos and strips closer together, or raise the camera."
        )
    if (error := block.errors_px().mean()) > MAX_REPROJECTION_PX * max(block.lens.width / 4000, 1):
        sound = False
        findings.reasons.append(
            f"The photos fit each other poorly ({error:.1f} px). Keep the plants still, the "
            "exposure short, and the zoom and focus fixed."
        )
    if strangers := _of_another_scene(block):
        sound = False
        findings.reasons.append(
            f"{len(strangers)} photos, such as {strangers[0]}, show another scene than others "
            "taken from the same place. Give each bench and each day a folder of its own."
        )
    return sound


def _of_another_scene(block: Block) -> list[str]:
    """Two benches, or two days, can align by their targets and tapes, and share little else."""
    seen = block.sightings
    sees = csr_array((np.ones(len(seen)), (seen.photo, seen.point)))
    shared = (sees @ sees.T).toarray()
    own = shared.diagonal()
    group = groups(len(own), np.argwhere(shared > LEAST_SHARED * np.minimum.outer(own, own)))
    main = group == np.bincount(group).argmax()
    gaps = KDTree(block.centres[main]).query(block.centres)[0]
    beside = ~main & (gaps < SAME_PLACE * block.height_m)
    return [block.frames[n].name for n in np.flatnonzero(beside)]


def _usual_views(block: Block) -> int:
    """How many photos show a tie point, by geometry, whether or not it was matched in them."""
    sample = block.points[:: 1 + len(block.points) // 500]
    poses = zip(block.rotations, block.centres, strict=True)
    views = [block.lens.sees((sample - centre) @ turn.T) for turn, centre in poses]
    return int(np.median(np.sum(views, axis=0)))


def judge_heights(solution: Solution, control: Control, findings: Findings) -> bool:
    """Whether heights can be given. Seen from above, a longer lens mimics a taller scene."""
    block, datum = solution.block, solution.datum
    doubt = solution.precision.lens[0] / block.lens.focal_px
    if np.degrees(np.linalg.norm(block.rotations[:, 2].std(axis=0))) < LEAST_TILT_DEG:
        doubt = max(doubt, UNTILTED_FOCAL_SD)
    if datum.reference == "none":
        findings.reasons.append(
            "Nothing gives the survey a scale. Add control points, a known distance, or the size "
            "of the printed targets."
        )
        return False
    if datum.reference in ("GPS", "rig") and datum.scale_sd > MAX_SCALE_SD:
        findings.reasons.append(
            f"The {datum.reference} positions give the scale only to {datum.scale_sd:.0%}. "
            "Add control points or a known distance."
        )
    levels = [p.xyz[2] for p in control.points if p.label in solution.loo and np.isfinite(p.xyz[2])]
    if len(levels) > 2 and not at_several_heights(np.array(levels), block):
        heights = np.r_[
            np.quantile(block.points[:, 2], [0.01, 0.99]), solution.targets.places[:, 2]
        ]
        error = 3 * doubt * np.abs(heights - np.mean(levels)).max()
        flat = "The control points are all at one height, so"
        if error > expected_sigma_z_m(block):
            findings.reasons.append(
                f"{flat} focal length and depth trade off: heights could be {length(error)} wrong, "
                "and are withheld. Put some control points on posts."
            )
            return False
        findings.notes.append(
            f"{flat} they cannot check other heights. The photos alone fix those to "
            f"{length(error)}. Put some control points on posts."
        )
    elif doubt > MAX_SCALE_SD:
        findings.reasons.append(
            f"The focal length is known only to {doubt:.0%}, and so are heights, which are "
            "withheld. Keep the photos' EXIF tags, or add control points at several heights."
        )
        return False
    elif len(levels) < 3:
        findings.notes.append(
            f"Heights are relative. Lengths are known to {datum.scale_sd:.1%}, and differences "
            f"in height to {np.hypot(doubt, datum.scale_sd):.1%}."
        )
    return True


def judge_errors(report: Report, control: Control, findings: Findings) -> None:
    """Check points and left-out control points must be within σz, and their own stated accuracy."""
    stated = {point.label: point.accuracy_m or (0, 0) for point in control.points}
    for role in ("check", "control"):
        rows = [
            (t["label"], t["loo"] or t["residual"]) for t in report["targets"] if t["role"] == role
        ]
        if not rows or (role == "control" and not report["loo_mae"]):
            continue
        errors = np.abs([_numbers(error) for _, error in rows if error])
        limits = np.hypot(report["expected_sigma_z_m"], [stated[label] for label, _ in rows])
        excess = errors / limits[:, [0, 0, 1]]
        axis = int(excess.mean(axis=0).argmax())
        worst, own = divmod(int(excess.argmax()), 3)
        named = f"{rows[worst][0]}, is off by {length(errors[worst, own])} in {'xyz'[own]}"
        if excess[:, axis].mean() > 1:
            findings.reasons.append(
                f"The {role} points are off by {length(errors[:, axis].mean())} in {'xyz'[axis]}, "
                f"more than the expected {length(np.median(limits[:, axis // 2]))}. The worst, "
                f"{named}. Measure them again, state their true accuracy, or check their marks."
            )
        elif role == "check" and excess.max() > 3:
            findings.reasons.append(f"A check point, {named}. Check its coordinates and marks.")
    roles = [target["role"] for target in report["targets"]]
    used, rejected = roles.count("control"), roles.count("outlier")
    if used and not report["loo_mae"] and not report["check_mae"]:
        findings.reasons.append(
            "There are too few control points to check the survey: it has 3, and needs 4."
        )
    if 2 * rejected > used > 0:
        findings.reasons.append(
            f"{rejected} of {used + rejected} control points do not fit. Check the control file."
        )


def _numbers(axes: Axes) -> Array:
    return np.array([axes["x"], axes["y"], axes["z"] or 0])


def verdict(report: Report) -> str:
    if report["reasons"]:
        return f"This survey cannot be used for measuring. {report['reasons'][0]}"
    kind, errors = (
        ("check", report["check_mae"]) if report["check_mae"] else ("control", report["loo_mae"])
    )
    if errors is None:
        source = {"GPS": "GPS", "rig": "the rig's positions"}.get(
            report["reference"], "known distances"
        )
        return f"This survey can be used. Its scale is from {source}; no control point checks it."
    error, sigma = _numbers(errors).max(), report["expected_sigma_z_m"]
    limit = (
        f"an expected σz of {length(sigma)}{' and their stated accuracy' if error > sigma else ''}"
    )
    return (
        f"This survey can be used: its {kind} points are within {length(error)} on average, "
        f"against {limit}."
    )
