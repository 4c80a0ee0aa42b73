"""What the map of a result is drawn from, for `map.js`."""

from typing import Any

from django.urls import reverse

from frontend.templatetags.frontend import as_length
from imaging.models import Reconstruction
from imaging.selectors.surveys import layers_of
from trials.reports.figures import fixed

MARGIN = 0.02
REACH = 0.5
"""How far outside the orthomosaic a camera or a target may be shown, as a share of its size."""


def result_map(result: Reconstruction, report: Any) -> dict[str, Any] | None:
    layers = {}
    for name, product in layers_of(result).items():
        url = reverse("api:tile", args=[result.pk, name, 0, 0, 0])
        described = report["products"][product.name.removesuffix(".tif")]
        layers[name] = described | {"url": f"{url}?of={product.asset.sha256}"}
    if "orthomosaic" not in layers:
        return None
    cameras = [_camera(camera) for camera in report.get("cameras", [])]
    targets = [_target(target) for target in report.get("targets", []) if target["found"]]
    places = [thing["at"] for thing in cameras + targets]
    bounds = _bounds(layers["orthomosaic"]["bounds"], places)
    roles = {target["role"] for target in targets}
    return {
        "layers": layers,
        "bounds": bounds,
        "cameras": cameras,
        "targets": targets,
        "roles": sorted(roles),
    }


def height_legend(report: Any) -> dict[str, Any] | None:
    from imaging.photogrammetry.products.tiles import height_colours

    if not (dsm := report["products"].get("dsm")):
        return None
    low, high = dsm["display_range"]
    places = 1 if high - low > 5 else 2 if high - low > 0.5 else 3
    colours = ["#{:02x}{:02x}{:02x}".format(*colour) for colour in height_colours(11)]
    stops = [(10 * step, colour) for step, colour in enumerate(colours)]
    return {"low": fixed(low, places), "high": fixed(high, places), "stops": stops}


def _camera(camera: Any) -> dict[str, Any]:
    about = f"{camera['image']}: {camera['tie_points']:,} tie points"
    return {"at": camera["centre"][:2], "about": f"{about}, {camera['reprojection_px']:.2f} px"}


def _target(target: Any) -> dict[str, Any]:
    residual = target["residual"]
    about = f"{target['label']}: {target['role']} point in {len(target['marks'])} photos"
    if residual:
        about += ", off by " + ", ".join(f"{axis} {as_length(residual[axis])}" for axis in "xyz")
    return {
        "label": target["label"],
        "role": target["role"],
        "at": target["found"][:2],
        "residual": residual and [residual["x"], residual["y"]],
        "about": about,
    }


def _bounds(raster: list[float], places: list[list[float]]) -> list[float]:
    sides = []
    for axis in (0, 1):
        low, high = raster[axis], raster[axis + 2]
        reach, margin = REACH * (high - low), MARGIN * (high - low)
        near = [place[axis] for place in places if low - reach < place[axis] < high + reach]
        sides.append((min([low, *near]) - margin, max([high, *near]) + margin))
    (west, east), (south, north) = sides
    return [west, south, east, north]
