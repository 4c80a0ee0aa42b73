"""Photos in; an orthomosaic, a surface model, a point cloud and a report out."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from imaging.cameras.frames import read_frames
from imaging.photogrammetry import products
from imaging.photogrammetry.alignment import align
from imaging.photogrammetry.block import Block
from imaging.photogrammetry.control import Control
from imaging.photogrammetry.cores import libraries_unthreaded
from imaging.photogrammetry.findings import Findings
from imaging.photogrammetry.lens import TERMS
from imaging.photogrammetry.marking import in_block
from imaging.photogrammetry.measuring import with_coded_targets
from imaging.photogrammetry.planning import Rig
from imaging.photogrammetry.reference import solve
from imaging.photogrammetry.report import Report
from imaging.photogrammetry.residuals import camera_rows, distance_rows, mean_absolute, target_rows
from imaging.photogrammetry.verdict import (
    expected_sigma_z_m,
    judge_errors,
    judge_heights,
    judge_photos,
    verdict,
)
from imaging.progress import Progress

STAGES = ("features", "matching", "alignment", "targets", "adjustment", *products.STAGES)


@libraries_unthreaded()
def reconstruct(
    images: Path, out: Path, *, control: Control, rig: Rig | None, progress: Progress
) -> Report:
    clock = _Clock(progress)
    block, report = orient(images, control=control, rig=rig, progress=clock)
    out.mkdir(parents=True, exist_ok=True)
    made = products.write_products(block, out, heights=report["heights"], progress=clock)
    report["reasons"] += made.pop("reasons")
    report["notes"] += made.pop("notes")
    report["products"], report["seconds"] = made, clock.seconds()
    report["usable"], report["verdict"] = not report["reasons"], verdict(report)
    _write(report, out)
    return report


def take_in(orthomosaic: Path, dsm: Path | None, out: Path) -> dict[str, Any]:
    """Another program's rasters become the same products, with a short report."""
    out.mkdir(parents=True, exist_ok=True)
    made = products.import_products(orthomosaic, dsm, out)
    lacking = " for colours and areas. Add a surface model to measure heights"
    unchecked = "Its accuracy is that of the program which made it, and has not been checked here."
    report = {
        "verdict": f"This import can be used{'' if dsm else lacking}.",
        "usable": True,
        "reasons": made.pop("reasons"),
        "notes": [*made.pop("notes"), unchecked],
        "heights": dsm is not None,
        "products": made,
    }
    _write(report, out)
    return report


def _write(report: Mapping[str, Any], out: Path) -> None:
    text = json.dumps(report, indent=1, ensure_ascii=False, allow_nan=False)
    (out / "report.json").write_text(text + "\n", "utf-8")


def orient(
    images: Path, *, control: Control, rig: Rig | None, progress: Progress
) -> tuple[Block, Report]:
    """The adjusted block and its report, before any product is made."""
    progress("features", 0)
    alignment = align(*read_frames(images), rig, progress)
    left_out = alignment.left_out
    marks, absent = in_block(alignment.block, control.marks, list(left_out))
    findings = Findings(notes=[*control.notes, *absent])
    sound = judge_photos(alignment.block, left_out, findings)
    if rig and not control.target_side_m:
        control = replace(control, target_side_m=rig.target_side_m)
    marks, control = with_coded_targets(alignment.block, control, marks, progress)
    progress("adjustment", 0)
    solution = solve(alignment, marks, control, findings)
    heights = judge_heights(solution, control, findings)

    block, targets = solution.block, target_rows(solution, control, marks)
    if unused := [t["label"] for t in targets if t["role"] == "unused" and not t["found"]]:
        findings.notes.append(f"Not marked in two aligned photos, so unused: {', '.join(unused)}.")
    report = Report(
        verdict="",
        usable=False,
        reasons=findings.reasons,
        notes=findings.notes,
        images=len(block.frames) + len(left_out),
        registered=len(block.frames),
        left_out=dict(sorted(left_out.items())),
        reprojection_px=float(block.errors_px().mean()),
        tie_points=len(block.points),
        reference=solution.datum.reference,
        crs=block.crs,
        heights=sound and heights,
        gsd_m=block.gsd_m,
        expected_sigma_z_m=expected_sigma_z_m(block),
        outliers=findings.outliers,
        loo_mae=mean_absolute([target["loo"] for target in targets]),
        check_mae=mean_absolute([t["residual"] for t in targets if t["role"] == "check"]),
        targets=targets,
        distances=distance_rows(solution, control),
        lens=asdict(block.lens),
        lens_sd=dict(zip(TERMS, solution.precision.lens.tolist(), strict=True)),
        cameras=camera_rows(solution),
        products={},
        seconds={},
    )
    judge_errors(report, control, findings)
    report["usable"], report["verdict"] = not report["reasons"], verdict(report)
    return block, report


class _Clock:
    """Passes progress on, and times each stage."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._stage, self._since = progress, STAGES[0], time.monotonic()
        self._spent: dict[str, float] = defaultdict(float)

    def __call__(self, stage: str, share: float) -> None:
        self.seconds()
        self._stage = stage
        self._progress(stage, share)

    def seconds(self) -> dict[str, float]:
        now = time.monotonic()
        self._spent[self._stage] += now - self._since
        self._since = now
        return {stage: round(spent, 2) for stage, spent in self._spent.items()}
