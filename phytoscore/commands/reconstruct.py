"""`phytoscore reconstruct`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from phytoscore.commands.options import (
    FILE,
    OUT_FOLDER,
    content,
    json_option,
    print_json,
    stage_bar,
)
from trials.errors import InputError

if TYPE_CHECKING:
    from imaging.photogrammetry.control import Control
    from imaging.photogrammetry.report import Report

MOST_READ = 50 * 2**20


@click.command("reconstruct")
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=OUT_FOLDER,
              help="The folder for the products and report.json.")  # fmt: skip
@click.option("--gcp", "control_files", multiple=True, type=FILE,
              help="Control points, their marks, or known distances. May be repeated.")  # fmt: skip
@click.option("--check", metavar="NAME,…", default="", help="Points to keep out, as a check.")
@click.option("--crs", help="Such as EPSG:32632, for control files that name none.")
@click.option("--rig", "rig_file", type=FILE, help="A rig.json with the nominal positions.")
@click.option("--target-side", metavar="METRES", type=click.FloatRange(0.005, 10),
              help="Of the printed targets' black square, which then gives scale.")  # fmt: skip
@click.option("--dsm", type=FILE, help="The surface model of an imported orthomosaic.")
@json_option
def command(
    images: Path,
    out: Path,
    control_files: tuple[Path, ...],
    check: str,
    crs: str | None,
    rig_file: Path | None,
    target_side: float | None,
    dsm: Path | None,
    as_json: bool,
) -> None:
    """Make an orthomosaic, a surface model and a point cloud from overlapping photos.

    IMAGES is their folder, or another program's orthomosaic to import. The first line of the
    report says whether the block can be used for measuring. The status is 0 if it aligned.

    \b
    Example:
      phytoscore simulate bench --out bench --seed 1
      phytoscore reconstruct bench/images --gcp bench/control.csv --rig bench/rig.json --out model
    """
    # The matrices are small, so more threads would only wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not images.is_dir():
        if control_files or check or crs or rig_file or target_side:
            raise InputError(f"{images} is a file. Give the folder of a block's photos.")
        return _import(images, dsm, out, as_json)
    if dsm:
        raise InputError("--dsm goes with an orthomosaic to import, not with a folder of photos.")
    if out.resolve().is_relative_to(images.resolve()):
        raise InputError("Give --out a folder outside that of the photos.")

    from imaging.photogrammetry.control_files import read_control
    from imaging.photogrammetry.control_merging import combined
    from imaging.photogrammetry.pipeline import STAGES, reconstruct
    from imaging.photogrammetry.planning import read_rig

    control = combined(
        read_control(content(path, MOST_READ), path.name, crs) for path in control_files
    )
    control = _with_checks(replace(control, target_side_m=target_side), check)
    rig = read_rig(content(rig_file, MOST_READ), rig_file.name) if rig_file else None
    with stage_bar(STAGES) as progress:
        report = reconstruct(images, out, control=control, rig=rig, progress=progress)
    return print_json(report) if as_json else _print_summary(report, out)


def _with_checks(control: "Control", names: str) -> "Control":
    wanted = {name.strip().casefold(): name.strip() for name in names.split(",") if name.strip()}
    known = {point.label.casefold() for point in control.points}
    if unknown := [name for key, name in wanted.items() if key not in known]:
        raise InputError(f"--check names {', '.join(unknown)}, which no control file has.")
    points = (replace(p, check=p.check or p.label.casefold() in wanted) for p in control.points)
    return replace(control, points=tuple(points))


def _import(orthomosaic: Path, dsm: Path | None, out: Path, as_json: bool) -> None:
    from imaging.photogrammetry.pipeline import take_in

    report = take_in(orthomosaic, dsm, out)
    if as_json:
        print_json(report)
    else:
        click.echo("\n".join([report["verdict"], *report["notes"], f"The products are in {out}."]))


def _print_summary(report: "Report", out: Path) -> None:
    lines = [report["verdict"], *report["reasons"][1:], ""]
    lines.append(
        f"Aligned {report['registered']} of {report['images']} photos, "
        f"to {report['reprojection_px']:.2f} px."
    )
    for name, errors in (
        ("Check points", report["check_mae"]),
        ("Leave-one-out", report["loo_mae"]),
    ):
        if errors:
            axes = errors["x"], errors["y"], errors["z"]
            shown = (
                f"{a} {1000 * e:.2f}" for a, e in zip("xyz", axes, strict=True) if e is not None
            )
            lines.append(f"{name}, mean absolute error: {', '.join(shown)} mm.")
    for outlier in report["outliers"]:
        where = f" in {outlier['image']}" if outlier["image"] else ""
        where += f" (line {outlier['line']})" if outlier["line"] else ""
        lines.append(f"Removed {outlier['label']}{where}. {outlier['reason']}")
    click.echo("\n".join([*lines, *report["notes"], f"The products and report.json are in {out}."]))
