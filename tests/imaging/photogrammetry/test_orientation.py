"""From photos to a judged block, on rendered benches unless a test says real."""

import hashlib
import shutil
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image

from imaging.photogrammetry import measuring, pipeline
from imaging.photogrammetry.control import Control, Distance, Mark
from imaging.photogrammetry.control_files import read_control
from imaging.photogrammetry.marking import predict
from imaging.photogrammetry.planning import read_rig
from imaging.photogrammetry.targets import find_targets
from tests.benches import small_bench
from trials.errors import InputError

TARGETS = {}


@pytest.fixture(autouse=True)
def each_photo_searched_once(monkeypatch):
    def found_in(grey):
        if (key := hashlib.sha256(grey.tobytes()).digest()) not in TARGETS:
            TARGETS[key] = find_targets(grey)
        return TARGETS[key]

    monkeypatch.setattr(measuring, "find_targets", found_in)


def control_of(bench):
    return read_control((bench.folder / "control.csv").read_bytes(), "control.csv")


def rig_of(bench):
    return read_rig((bench.folder / "rig.json").read_bytes(), "rig.json")


def orient(images, control=None, rig=None):
    options = {"control": control or Control(), "rig": rig, "progress": lambda stage, share: None}
    return pipeline.orient(images, **options)[1]


def centres(cameras):
    return np.array([camera["centre"] for camera in cameras])


def scale_error(report):
    found, true = centres(report["cameras"]), centres(small_bench().truth["cameras"])
    return abs(np.linalg.norm(found[-1] - found[0]) / np.linalg.norm(true[-1] - true[0]) - 1)


@cache
def aligned_bench():
    frames = pipeline.read_frames(small_bench().images)
    return pipeline.align(*frames, None, lambda stage, share: None)


@pytest.fixture
def controlled(monkeypatch):
    """Orients the small bench by some control, without aligning it again."""
    alignment = aligned_bench()
    monkeypatch.setattr(pipeline, "align", lambda *arguments: alignment)
    return lambda control: orient(small_bench().images, control)


@pytest.fixture
def photos(tmp_path):
    return sorted(shutil.copytree(small_bench().images, tmp_path / "photos").iterdir())


def marks_of(label, xyz, bench):
    cameras = bench.truth["cameras"]
    marks = [Mark(label, c["image"], *bench.project(c, xyz)[0]) for c in cameras]
    return [mark for mark in marks if 0 < mark.x < 999 and 0 < mark.y < 749]


def marked(points):
    marks = [mark for p in points for mark in marks_of(p.label, p.xyz, small_bench())]
    return Control(tuple(points), tuple(marks))


def test_coded_targets_fix_the_cameras_and_the_lens(controlled):
    bench, control = small_bench(), control_of(small_bench())
    points = tuple(replace(point, check=n % 4 == 0) for n, point in enumerate(control.points))
    report = controlled(replace(control, points=points))
    assert report["verdict"].startswith("This survey can be used: its check points")
    assert (report["registered"], report["outliers"], report["notes"]) == (12, [], [])
    # A pixel covers 2.8 mm here.
    assert max(*report["check_mae"].values(), *report["loo_mae"].values()) < 0.0007
    assert centres(report["cameras"]) == pytest.approx(centres(bench.truth["cameras"]), abs=0.002)
    miss = abs(report["lens"]["focal_px"] - bench.truth["lens"]["focal_px"])
    assert miss < 3 * report["lens_sd"]["focal_px"] < 5


def test_two_clicks_predict_a_target_in_the_other_photos(controlled):
    report = controlled(marked(control_of(small_bench()).points))
    marks = marks_of("peg", (0.6, 0.9, 0.2), small_bench())
    predicted = predict(report, [marks[0], marks[-1]])
    assert list(predicted) == [mark.image for mark in marks[1:-1]]
    assert [*predicted.values()] == [pytest.approx((m.x, m.y), abs=0.5) for m in marks[1:-1]]
    assert predict(report, marks[:1]) == {}


def test_a_wrong_click_is_named_and_image_names_match_in_any_case(controlled):
    control = marked(control_of(small_bench()).points)
    first, *others = (replace(mark, image=mark.image.swapcase()) for mark in control.marks)
    faults = replace(first, x=first.x + 15, line=2), replace(first, image="absent.jpg", line=3)
    report = controlled(replace(control, marks=(*faults, *others)))
    (outlier,) = report["outliers"]
    assert (outlier["label"], outlier["line"]) == (first.label, 2)
    assert outlier["image"] == control.marks[0].image
    assert report["usable"]
    assert "absent.jpg (line 3)" in report["notes"][0]


def tapes(*errors_m):
    points = control_of(small_bench()).points
    return tuple(
        Distance(a.label, b.label, float(np.linalg.norm(np.subtract(a.xyz, b.xyz))) + error)
        for a, b, error in zip(points[:4], points[:-5:-1], errors_m, strict=False)
    )


@pytest.mark.parametrize("surveyed", [False, True])
def test_known_distances_give_scale_and_a_wrong_one_is_named(controlled, surveyed):
    control, distances = marked(control_of(small_bench()).points), tapes(0.04, 0, 0, 0)
    report = controlled(replace(control, points=control.points * surveyed, distances=distances))
    assert (report["usable"], report["heights"]) == (True, True)
    assert report["reference"] == ("control points" if surveyed else "distances")
    assert [outlier["label"] for outlier in report["outliers"]] == [distances[0].label]
    assert scale_error(report) < 0.002


@pytest.mark.parametrize(
    ("errors_m", "cause"),
    [((0, 0.06), "contradict"), ((2000,), "in metres"), ((0.2,), "printed targets' size")],
)
def test_distances_that_cannot_be_right_are_not_believed(controlled, errors_m, cause):
    side_m = rig_of(small_bench()).target_side_m
    report = controlled(Control(distances=tapes(*errors_m), target_side_m=side_m))
    assert not report["usable"]
    assert cause in report["verdict"]


def test_a_click_and_another_spelling_leave_a_coded_target_found(controlled):
    control = control_of(small_bench())
    points = tuple(replace(point, label=f"GCP{point.label}") for point in control.points)
    click = marks_of(points[0].label, points[0].xyz, small_bench())[0]
    report = controlled(Control(points, (click,), tapes(0)))
    plain = controlled(control)
    assert [t["role"] for t in report["targets"]] == [t["role"] for t in plain["targets"]]
    assert len(report["distances"]) == 1


def test_a_wrong_check_point_is_named(controlled):
    control = marked(control_of(small_bench()).points)
    points = [replace(point, check=n < 6) for n, point in enumerate(control.points)]
    points[2] = replace(points[2], xyz=tuple(np.add(points[2].xyz, (0, 0.05, 0))))
    verdict = controlled(replace(control, points=tuple(points)))["verdict"]
    assert f"cannot be used for measuring. A check point, {points[2].label}, is off" in verdict


def test_one_points_stated_accuracy_excuses_no_other(controlled):
    control, rng = marked(control_of(small_bench()).points), np.random.default_rng(0)
    points = [
        replace(p, xyz=tuple(rng.normal(p.xyz, 0.04)), accuracy_m=None) for p in control.points
    ]
    points[0] = replace(points[0], accuracy_m=(0.5, 0.5))
    assert "control points are off" in controlled(replace(control, points=tuple(points)))["verdict"]


def test_the_printed_targets_own_size_gives_scale(controlled):
    report = controlled(Control(target_side_m=rig_of(small_bench()).target_side_m))
    assert (report["usable"], report["reference"]) == (True, "distances")
    assert scale_error(report) < 0.01


def test_with_nothing_for_scale_there_are_no_heights(controlled):
    report = controlled(Control())
    assert (report["usable"], report["heights"], report["registered"]) == (False, False, 12)
    assert "Nothing gives the survey a scale" in report["verdict"]


def in_a_line(points):
    return [replace(p, xyz=(0.4 + n / 5, 0.3 + n / 4, 0)) for n, p in enumerate(points[:5])]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda points: marked(points[:2]), "too few control points: 2 of 2"),
        (lambda points: marked(points[:3]), "too few control points to check"),
        (lambda points: marked(in_a_line(points)), "collinear"),
        (
            lambda points: replace(
                marked(points), points=[replace(p, xyz=(*p.xyz[1::-1], p.xyz[2])) for p in points]
            ),
            "Swap their x and y",
        ),
        (
            lambda points: replace(
                marked(points),
                points=[replace(p, xyz=points[n - 1].xyz) for n, p in enumerate(points)],
            ),
            "each label belongs to its target",
        ),
    ],
)
def test_poor_control_names_its_cause(controlled, change, cause):
    report = controlled(change(control_of(small_bench()).points))
    assert not report["usable"]
    assert cause in report["verdict"]


def test_control_at_one_height_withholds_heights_that_the_photos_do_not_fix(controlled):
    level = [replace(p, xyz=(*p.xyz[:2], 0)) for p in control_of(small_bench()).points]
    report = controlled(marked(level))
    assert (report["usable"], report["heights"]) == (False, False)
    assert "all at one height" in report["verdict"]


@pytest.mark.parametrize("wrong", [False, True])
def test_a_rigs_positions_count_only_if_the_matches_confirm_them(wrong):
    rig = replace(rig_of(small_bench()), target_side_m=None, photos_per_strip=3 if wrong else 4)
    report = orient(small_bench().images, rig=rig)
    assert report["registered"] == 12
    assert report["reference"] == ("none" if wrong else "rig")
    assert any("do not agree" in note for note in report["notes"]) == wrong
    assert wrong or scale_error(report) < 0.05


def test_a_drift_in_gps_altitude_does_not_tilt_a_small_block(monkeypatch):
    true = centres(small_bench().truth["cameras"])
    drifting = np.add(true, (500_000, 5_000_000, 200)) + np.outer(true[:, 0], (0, 0, 0.3))
    alignment = replace(aligned_bench(), positions=drifting, positions_crs="EPSG:32632")
    monkeypatch.setattr(pipeline, "align", lambda *arguments: alignment)
    report = orient(small_bench().images)
    assert report["reference"] == "GPS"
    assert np.ptp(centres(report["cameras"])[:, 2] - true[:, 2]) < 0.02


def test_a_wrong_speed_gives_no_scale_to_measure_by():
    rig = replace(rig_of(small_bench()), target_side_m=None, speed_m_s=0.1)
    assert (
        "rig positions give the scale only to" in orient(small_bench().images, rig=rig)["verdict"]
    )


def test_a_damaged_photo_keeps_its_place_on_the_rig(photos):
    photos[1].write_bytes(b"")
    report = orient(photos[0].parent, rig=replace(rig_of(small_bench()), target_side_m=None))
    assert (report["reference"], report["registered"]) == ("rig", 11)
    assert not any("do not agree" in note for note in report["notes"])


def test_blurred_foreign_damaged_and_other_cameras_photos_are_named(photos):
    def rewrite(path, change):
        image = Image.open(path)
        Image.fromarray(change(np.asarray(image))).save(path, exif=image.getexif(), quality=95)

    rewrite(photos[1], lambda pixels: cv2.blur(pixels, (1, 11)))
    noise = np.random.default_rng(0).integers(0, 255, (375, 500, 3), np.uint8)
    rewrite(photos[4], lambda pixels: cv2.resize(noise, (1000, 750)))
    rewrite(photos[7], lambda pixels: pixels[:600, :800])
    photos[10].write_bytes(photos[10].read_bytes()[:30_000])
    report = orient(photos[0].parent, marked(control_of(small_bench()).points))
    causes = {1: "blurred", 4: "another scene", 7: "another camera", 10: "truncated"}
    assert list(report["left_out"]) == [photos[n].name for n in causes]
    assert all(cause in report["left_out"][photos[n].name] for n, cause in causes.items())
    assert "4 of 12 photos were left out" in report["verdict"]


def test_two_benches_in_one_folder_give_no_surface(photos):
    for path in small_bench(seed=5).images.iterdir():
        shutil.copy(path, photos[0].with_name(f"other-{path.name}"))
    report = orient(photos[0].parent, Control(target_side_m=0.08))
    assert (report["usable"], report["heights"]) == (False, False)
    assert "show another scene" in report["verdict"]


def test_a_block_that_is_all_blurred_is_refused(photos):
    for path in photos:
        cv2.imwrite(str(path), cv2.GaussianBlur(cv2.imread(str(path)), (0, 0), 4))
    with pytest.raises(InputError, match="blurred"):
        orient(photos[0].parent)


def test_photos_from_one_spot_are_refused(photos):
    pixels = cv2.imread(str(photos[0]))
    for n, path in enumerate(photos):
        turn = cv2.getRotationMatrix2D((499.5, 374.5), 3 * n, 1)
        cv2.imwrite(str(path), cv2.warpAffine(pixels, turn, (1000, 750)))
    with pytest.raises(InputError, match="from one spot"):
        orient(photos[0].parent)


def test_too_little_overlap_gives_no_surface():
    bench = small_bench(units=32, strips=1, photos_per_strip=4, interval_s=11.5)
    report = orient(bench.images, control_of(bench), rig_of(bench))
    assert (report["usable"], report["heights"]) == (False, False)
    assert "too little overlap" in report["verdict"]


def test_every_real_drone_photo_aligns_despite_wrong_headings(shared):
    report = orient(shared / "photogrammetry/brighton-beach/images")
    assert (report["registered"], report["reference"], report["crs"]) == (18, "GPS", "EPSG:32615")
    assert report["reprojection_px"] < 0.5
    assert report["usable"]


def test_the_wrong_mark_of_a_real_block_is_named(shared):
    folder = shared / "photogrammetry/copr"
    control = read_control((folder / "gcp_list.txt").read_bytes(), "gcp_list.txt")
    report = orient(folder / "images", control)
    assert report["registered"] >= 38
    assert report["reprojection_px"] < 0.5
    assert [(o["label"], o["image"], o["line"]) for o in report["outliers"]] == [
        ("gcp04", "IMG_0031.jpg", 6)
    ]
    # What pycolmap 4.2.1 gets on these files.
    assert [report["loo_mae"][axis] for axis in "xy"] == pytest.approx([1.215, 1.021], rel=0.15)
