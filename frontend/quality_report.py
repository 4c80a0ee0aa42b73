"""A result's report.json as figures and tables. An import's report has only some of the keys."""

import re
import statistics
from typing import Any

from frontend.templatetags.frontend import as_length
from trials.reports.figures import fixed
from trials.reports.results import Grid

FINE_GSD_M = 0.002
LENS_TERMS = {
    "focal_px": "Focal length, px",
    "cx": "Principal point x, px",
    "cy": "Principal point y, px",
    "k1": "Radial k1",
    "k2": "Radial k2",
    "k3": "Radial k3",
    "p1": "Tangential p1",
    "p2": "Tangential p2",
}


def _grid(header: list[str], rows: list[list[str]]) -> Grid:
    """The first column is text, and the others are numbers."""
    return Grid(tuple(header), "l".ljust(len(header), "r"), tuple(map(tuple, rows)))


def quality_report(report: Any, target_ids: dict[str, int]) -> dict[str, Any]:
    """Errors are in millimetres, with the decimals that the ground pixel warrants."""
    products = report["products"]
    notes = dict.fromkeys([*report["notes"], *products.get("notes", [])])
    reasons = [reason for reason in report["reasons"] if reason not in report["verdict"]]
    shared = {"reasons": reasons, "notes": list(notes), "figures": _figures(report)}
    if "cameras" not in report:
        return shared | {"scaled": True}
    places = 2 if report["gsd_m"] < FINE_GSD_M else 0

    def mm(*metres: float | None) -> list[str]:
        return [fixed(None if value is None else 1000 * value, places) for value in metres]

    def axes(errors: Any) -> list[str]:
        return mm(*(errors[axis] if errors else None for axis in "xyz"))

    errors = {"Leave-one-out": report["loo_mae"], "Check points": report["check_mae"]}
    return shared | {
        "scaled": report["reference"] != "none",
        "errors": _grid(
            ["Mean absolute error, mm", "x", "y", "z"],
            [[name, *axes(mae)] for name, mae in errors.items() if mae],
        ),
        "targets": [
            row | {"cells": [*axes(row["residual"]), *axes(row["loo"]), *_marks(row)]}
            for row in sorted(report["targets"], key=_in_counting_order)
        ],
        "outliers": [o | {"target": target_ids.get(o["label"])} for o in report["outliers"]],
        "distances": _grid(
            ["Between", "Given, mm", "Found, mm", "Difference, mm"],
            [
                [f"{d['start']} and {d['end']}", *mm(d["given"], d["found"], _difference(d))]
                for d in report["distances"]
            ],
        ),
        "lens": _grid(
            ["Term", "Value", "SD"],
            [_lens_row(term, report) for term in LENS_TERMS],
        ),
        "spread": _spread(report["cameras"], mm),
        "cameras": _grid(
            ["Photo", "Tie points", "Error, px", "SD x, mm", "SD y, mm", "SD z, mm", "SD angle, °"],
            [
                [
                    camera["image"],
                    f"{camera['tie_points']:,}",
                    fixed(camera["reprojection_px"], 2),
                    *mm(*camera["centre_sd"]),
                    fixed(max(camera["rotation_sd_deg"]), 3),
                ]
                for camera in report["cameras"]
            ],
        ),
    }


def _figures(report: Any) -> dict[str, str]:
    figures = {}
    scaled = report.get("reference") != "none"
    if "cameras" in report:
        figures["Photos aligned"] = f"{report['registered']} of {report['images']}"
        figures["Reprojection error"] = f"{report['reprojection_px']:.2f} px"
        figures["Tie points"] = f"{report['tie_points']:,}"
        figures["Scale from"] = report["reference"] if scaled else "nothing"
        if scaled:
            figures["Expected σz"] = as_length(report["expected_sigma_z_m"])
    if raster := report["products"].get("orthomosaic"):
        if scaled:
            figures["Ground pixel"] = as_length(raster["pixel_size"][0])
        if "cameras" not in report:
            figures["Orthomosaic"] = "{:,} × {:,} px".format(*raster["size"])
    return figures


def _spread(cameras: list[Any], mm: Any) -> Grid:
    columns = list(zip(*(camera["centre_sd"] for camera in cameras), strict=True))
    angles = [max(camera["rotation_sd_deg"]) for camera in cameras]
    kinds: dict[str, Any] = {"Median": statistics.median, "Largest": max}
    return _grid(
        ["SD, mm and °", "x", "y", "z", "Angle"],
        [[name, *mm(*map(of, columns)), fixed(of(angles), 3)] for name, of in kinds.items()],
    )


def _in_counting_order(target: Any) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), target["label"].casefold())


def _marks(target: Any) -> list[str]:
    """Their number, and their mean error."""
    errors = [mark["error_px"] for mark in target["marks"] if mark["error_px"] is not None]
    return [str(len(target["marks"])), fixed(statistics.mean(errors) if errors else None, 2)]


def _difference(distance: Any) -> float | None:
    return None if distance["found"] is None else distance["found"] - distance["given"]


def _lens_row(term: str, report: Any) -> list[str]:
    name, sd = LENS_TERMS[term], report["lens_sd"].get(term)
    places = 2 if name.endswith("px") else 6
    return [name, fixed(report["lens"][term], places), fixed(sd, places) if sd else "held fixed"]
