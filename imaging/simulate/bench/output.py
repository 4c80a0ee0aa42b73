"""Writes a rendered bench as a folder: what a user would have, and the truth."""

import csv
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from imaging.simulate.bench.camera import Shot
from imaging.simulate.bench.plan import Plan, Stream
from imaging.simulate.bench.rater import rater_scores
from imaging.simulate.bench.scene import Scene
from imaging.simulate.bench.sensor import Sensor
from imaging.simulate.bench.truth import camera_truth, pot_truth, write_rasters
from imaging.simulate.bench.views import Viewer
from trials.errors import InputError

SURVEY_ERROR_M = 0.00005
IMAGES, POT_PHOTOS = "images", "pots"
CAMERAS, PLANTS = "truth/cameras.json", "truth/plants.tif"
FILES = "control.csv", "rig.json", "pots.geojson", "truth.csv", "truth/dsm.tif", PLANTS


def render_bench(
    plan: Plan, out: Path, progress: Callable[[Sequence[Shot]], Iterable[Shot]] = iter
) -> Scene:
    scene = Scene.of(plan)
    begin(scene, out)
    (out / IMAGES).mkdir(exist_ok=True)
    _write_json(out / "rig.json", plan.rig)
    _write_table(out / "control.csv", _survey(scene))
    write_rasters(scene, out / "truth/dsm.tif", out / PLANTS)
    viewer = Viewer(plan, scene.optics, scene.facets)
    sensor = Sensor(plan, viewer.canvas.rays)
    # Along the bench and not strip by strip, so that each texture is painted once.
    for shot in progress(sorted(scene.shots, key=lambda shot: shot.centre[1])):
        (out / IMAGES / shot.name).write_bytes(sensor.jpeg(viewer.look(shot), shot))
    return scene


def begin(scene: Scene, out: Path, others: Sequence[str] = ()) -> None:
    """Clear an earlier run, and write the pots and their truth. `others` will follow."""
    _clear_earlier_run(out, others)
    (out / CAMERAS).parent.mkdir(parents=True, exist_ok=True)
    # This comes first because it says which files are ours, even if the run is interrupted.
    _write_json(out / CAMERAS, camera_truth(scene) | {"others": list(others)})
    _write_json(out / "pots.geojson", _pot_polygons(scene))
    scores = zip(scene.pots, rater_scores(scene.plan, scene.pots), strict=True)
    rows = [pot_truth(scene.plan, pot) | {"rater_score": score} for pot, score in scores]
    _write_table(out / "truth.csv", [row | {"simulated": "yes"} for row in rows])


def _survey(scene: Scene) -> list[dict[str, Any]]:
    rng = scene.plan.rng(Stream.SURVEY, scene.plan.daa)
    rows = []
    for target in sorted(scene.targets, key=lambda target: target.code):
        x, y, z = (f"{value:.6f}" for value in rng.normal(target.card.centre, SURVEY_ERROR_M))
        accuracy = f"{SURVEY_ERROR_M:.5f}"
        rows.append({"label": target.code, "x": x, "y": y, "z": z, "accuracy": accuracy})
    return rows


def _pot_polygons(scene: Scene) -> dict[str, Any]:
    features = [
        {
            "type": "Feature",
            "properties": {"id": pot.plot.label},
            "geometry": {
                "type": "Polygon",
                "coordinates": [pot.outline[[0, 1, 2, 3, 0]].round(5).tolist()],
            },
        }
        for pot in scene.pots
    ]
    return {"type": "FeatureCollection", "name": "Rendered pots", "features": features}


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n")


def _write_table(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def _clear_earlier_run(out: Path, others: Sequence[str]) -> None:
    """Real photos are named like ours, so only those that our own truth lists may go."""
    ours = set()
    try:
        truth = json.loads((out / CAMERAS).read_bytes())
        if truth["rendered"] is True:
            ours = {out / IMAGES / camera["image"] for camera in truth["cameras"]}
            ours |= {out / name for name in (CAMERAS, *FILES, *truth.get("others", ()))}
    except (OSError, ValueError, LookupError, TypeError):
        pass
    there = {out / name for name in (CAMERAS, *FILES, *others) if (out / name).exists()}
    there |= set((out / IMAGES).glob("[!.]*"))
    there |= ours & {*out.glob("*.tif"), *(out / POT_PHOTOS).glob("*.jpg")}
    folders = {(out / name).parent for name in (CAMERAS, *others)} | {out / IMAGES}
    there |= {folder for folder in folders if folder.is_file()}
    if there - ours:
        raise InputError(f"{out} holds files that were not rendered. Give --out another folder.")
    for path in there - {out / CAMERAS}:
        path.unlink()
