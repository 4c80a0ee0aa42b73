import io
import json
import zipfile
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging.cameras.photos import files_in
from models_ml.exchange import bundle, gathering, parsing
from models_ml.exchange.bundle import Bundle
from models_ml.exchange.folders import bundle_at
from models_ml.exchange.reading import read_export
from tests.annotation_files import SIZE, box, coco, cvat, label_studio, read, result, zipped
from trials.errors import InputError

RECTANGLE = {"x": 25, "y": 25, "width": 25, "height": 25}
YOLO = {"data.yaml": "names: [rape, no]"}


def boxes(reading):
    return [s.box_px(image.size or SIZE) for image in reading.images for s in image.shapes]


def read_path(path):
    with ExitStack() as stack:
        return read_export(bundle_at(path, stack))


@pytest.mark.parametrize(
    ("path", "images", "count", "first", "told"),
    [
        ("cvat-drawn", 4, 8, (748.06, 379.1, 1151.04, 952.24), ["polygon (4)", "skeleton (1)"]),
        ("cvat-task", 2, 2, (0, 2, 4, 4), ["polyline (1)", "points (1)"]),
        ("cvat-project", 6, 6, (0, 2, 4, 4), ["polygon (3)", "polyline (3)"]),
        ("coco", 2, 2, (2, 2, 5, 3), ["polygon (1)", "crowd"]),
        ("yolo-darknet", 1, 2, (0, 16, 32, 32), []),
        ("label-studio/data.json", 2, 4, (1060.84, 2009.47, 1167.94, 2136.98), ["more than once"]),
        (
            "label-studio/data_obb.json",
            3,
            25,
            (62.91, 551.31, 192.47, 664.16),
            ["rotated box (25)"],
        ),
        ("label-studio/data_polygons.json", 1, 1, (384, 63.37, 578.94, 356.76), ["polygon (1)"]),
    ],
)
def test_real_exports_read_alike_zipped_or_not(shared, path, images, count, first, told):
    path = shared / "field/annotation-exports" / path
    reading = read_path(path)
    assert (len({image.path for image in reading.images}), len(boxes(reading))) == (images, count)
    assert boxes(reading)[0] == pytest.approx(first, abs=0.02)
    assert all(each in " ".join(reading.notes) for each in told)
    assert {shape.damage for image in reading.images for shape in image.shapes} == {None}
    files = files_in(path) if path.is_dir() else [path]
    packed = {str(file.relative_to(path.parent)): file.read_bytes() for file in files}
    assert read(packed | {"__MACOSX/._annotations.xml": "\0"}) == reading


def test_any_attribute_of_a_real_export_can_be_the_damage(shared):
    files = {"a.xml": (shared / "field/annotation-exports/cvat-task/train.xml").read_bytes()}
    reading = read(files, damage_attribute="A4")
    assert [image.shapes[0].damage for image in reading.images] == [2.4, None]
    assert "unscored plants read as 0" in reading.notes[0]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (box((40, 30, 80, 50), more='rotation="90"'), (50, 20, 70, 60)),
        (box((48, 32, 16, 8)), (16, 8, 48, 32)),
        (box((-9, 70, 10, 99)), (0, 70, 10, 80)),
        ('<ellipse label="a" cx="60" cy="40" rx="20" ry="10" rotation="90"/>', (50, 20, 70, 60)),
        ('<mask label="a" rle="0, 6" left="4" top="5" width="3" height="2"/>', (4, 5, 7, 7)),
    ],
)
def test_cvats_outlines_become_upright_boxes(shape, expected):
    assert boxes(read({"a.xml": cvat({"a.jpg": shape})})) == [expected]


def test_a_track_is_a_box_on_each_frame_where_it_is_in_view():
    size = "<original_size><width>120</width><height>80</height></original_size>"
    frames = [box(damage=5 * n, more=f'frame="{n}" outside="{n // 2}"') for n in range(3)]
    track = f'<track label="rape">{"".join(frames)}</track>'
    reading = read({"a.xml": f"<annotations><meta><task>{size}</task></meta>{track}</annotations>"})
    found = [(i.name, s.label, s.damage) for i in reading.images for s in i.shapes]
    assert found == [("frame_000000.png", "rape", 0), ("frame_000001.png", "rape", 5)]
    with pytest.raises(InputError, match="CVAT for images"):
        read({"a.xml": f"<annotations>{track}</annotations>"})


@pytest.mark.parametrize(
    ("written", "damage"),
    [
        *[("0", 0), ("12.5", 12.5), ("12,5", 12.5), (" 15 % ", 15), ("1e-05", 1e-5), ("100", 100)],
        *[("", None), ("NA", None), ("-1", None), ("-1.0", None), ("__undefined__", None)],
    ],
)
def test_damage_is_a_number_and_unscored_is_not_zero(written, damage):
    drawn = result("rectanglelabels", rectanglelabels=["rape"], **RECTANGLE)
    for files in (
        {"a.xml": cvat({"a.jpg": box(damage=written)})},
        {"a.json": coco({"bbox": [1, 1, 5, 5], "attributes": {"Damage": written}})},
        {"a.json": coco({"bbox": [1, 1, 5, 5], "damage": damage})},
        {"a.json": label_studio(drawn, result("choices", name="damage", choices=[written]))},
        {"a.json": label_studio(result("number", name="damage", number=damage), drawn)},
    ):
        assert read(files).images[0].shapes[0].damage == damage


@pytest.mark.parametrize("written", ["101", "-2", "severe", "inf", "10-20", True])
def test_what_is_no_damage_is_refused_with_its_place(written):
    with pytest.raises(InputError, match=r"a\.json, annotation 1: Damage is a number from 0 to"):
        read({"a.json": coco({"bbox": [1, 1, 5, 5], "attributes": {"damage": written}})})


def test_coco_as_cvat_writes_it_has_rotated_boxes_and_masks():
    mask = {"segmentation": {"counts": "x"}, "iscrowd": 1, "attributes": {}}
    document = coco(
        {"bbox": [40, 30, 40, 20], "attributes": {"rotation": 90}},
        {"bbox": [1, 2, 3, 4], **mask},
        {"segmentation": [[1, 1, 5, 1, 5, 5], [8, 8, 9, 9, 8, 9]]},
        mask,
    )
    reading = read({"valid/_annotations.coco.json": document})
    assert boxes(reading) == [(50, 20, 70, 60), (1, 2, 4, 6), (1, 1, 9, 9)]
    assert reading.images[0].path == "valid/a.jpg"
    assert "neither a box nor a polygon (1)" in reading.notes[-1]


def test_label_studio_turns_a_box_about_its_corner_and_in_pixels():
    document = label_studio(
        result("rectangle", rotation=90, **RECTANGLE),
        result("labels", labels=["rape"], **RECTANGLE),
        result("ellipselabels", "e", x=50, y=50, radiusX=10, radiusY=10, ellipselabels=["weed"]),
        result("brushlabels", "b", rle=[0]),
    )
    reading = read({"a.json": document})
    assert boxes(reading) == [(10, 20, 30, 50), (48, 32, 72, 48)]
    assert reading.labels == ("rape", "weed")
    assert "brush (1)" in reading.notes[-1]


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("/data/upload/3/0a1b2c3d-a.jpg", "0a1b2c3d-a.jpg"),
        ("/data/local-files/?d=day%201/a.jpg", "day 1/a.jpg"),
        ("s3://bucket/day/%C3%A4.JPG?signed=1", "day/ä.JPG"),
    ],
)
def test_label_studios_addresses_give_names(address, name):
    assert read({"a.json": label_studio(image=address)}).images[0].name == name


def test_label_studios_skipped_and_predicted_tasks_are_not_taken_for_empty():
    [task] = json.loads(label_studio())
    skipped = task | {"annotations": [{"result": [], "was_cancelled": True}], "predictions": [{}]}
    reading = read({"a.json": json.dumps([task, skipped])})
    assert len(reading.images) == 1
    assert reading.notes == ("Tasks left out, as nobody has annotated them (1).",)


@pytest.mark.parametrize(
    ("files", "path"),
    [
        (YOLO | {"labels/val/a.b.txt": "", "images/val/a.b.PNG": ""}, "val/a.b.PNG"),
        (YOLO | {"valid/labels/a.txt": "", "README.roboflow.txt": "Hello"}, "valid/a.jpg"),
        ({"classes.txt": "rape\r\nno\r\n", "labels/a.txt": "", "notes.json": "{}"}, "a.jpg"),
        ({"x/classes.txt": "\ufeffrape\nno", "x/a.txt": "", "x/a.jpg": ""}, "x/a.jpg"),
    ],
)
def test_yolos_layouts_and_lines(files, path):
    lines = "\ufeff0 .5 .5 .5 .5\r\n\r\n1\t.5 .5 .5 .5 0.9\n1.0 .25 .25 .75 .25 .5 .75"
    labels = next(name for name, content in files.items() if not content)
    [image] = (reading := read(files | {labels: lines})).images
    assert (image.path, [shape.label for shape in image.shapes]) == (path, ["rape", "no", "no"])
    assert boxes(reading) == [(30, 20, 90, 60)] * 3


def test_yolos_damage_follows_its_box_when_lines_change():
    table = (
        "image;x;y;width;height;damage\nimages/a.jpg;0,5;0,5;0,2;0,2;12,5\nimages/a.jpg;1;1;1;1;9"
    )
    reading = read(YOLO | {"labels/a.txt": "0 .1 .1 .1 .1\n0 .5 .5 .2 .2", "damage.csv": table})
    assert [shape.damage for shape in reading.images[0].shapes] == [None, 12.5]
    assert reading.notes == ("Rows of damage.csv left out, as their box is gone (1).",)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": '<!DOCTYPE a [<!ENTITY e "x">]><annotations>&e;</annotations>'}, "DOCTYPE"),
        ({"a\nb.xml": "{}"}, "^a b.xml is not valid XML"),
        ({"a.xml": "<a>" * 40}, "nested deeper"),
        ({"a.xml": cvat({"a.jpg": box()})[:-9]}, "not valid XML"),
        ({"a.xml": '<?xml version="1.0" encoding="none"?><a/>'}, "not valid XML"),
        ({"a.xml": cvat({"a.jpg": box((0, 0, "nan", 1))})}, "a.xml, image a.jpg: this is not"),
        ({"a.xml": cvat({"a.jpg": '<box xtl="1"/>'})}, "'ytl' is missing"),
        ({"a.xml": cvat({"a.jpg": ""}, (0, 5))}, "cannot be 0 × 5"),
        ({"a.xml": "<annotation/>"}, "Pascal VOC"),
        ({"a.xml": cvat({"a.jpg": ""}), "b.json": coco()}, "more than one format"),
        ({"a.json": "[" * 100_000}, "nested too deeply"),
        ({"a.json": coco({"image_id": 1})}, "not listed"),
        ({"a.json": coco({"bbox": [1e308, 0, 1e308, 1]})}, "not laid out as COCO"),
        ({"a.json": '[{"annotation_id": 1}]'}, "not JSON-MIN"),
        ({"inner.zip": ""}, "unpack it first"),
        ({"../a.xml": cvat({"a.jpg": ""})}, "is no export"),
        ({"labels/a.txt": "0 .5 .5 .1 .1"}, "needs its data.yaml"),
        (YOLO, "Give the whole folder"),
        (YOLO | {"labels/a.txt": "\n2 .5 .5 .1 .1"}, "line 2: Class 2 has no name"),
        (YOLO | {"labels/a.txt": "0 50 50 10 10"}, "from 0 to 1"),
        (YOLO | {"a/labels/a.txt": "", "b/labels/a.txt": ""}, "more than one dataset"),
        ({"data.yaml": "a: &a [x, x]\nb: &b [*a, *a]\nnames: [*b]"}, "not laid out as YOLO"),
    ],
)
def test_a_bad_export_gets_one_line_that_names_the_cause(files, message):
    with pytest.raises(InputError, match=message):
        read(files)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (bundle, "MAX_FILES", 1),
        (bundle, "MAX_TEXT_BYTES", 200),
        (parsing, "MAX_NODES", 3),
        (gathering, "MAX_IMAGES", 1),
        (gathering, "MAX_SHAPES", 1),
        (gathering, "MAX_LABELS", 1),
    ],
)
def test_limits_hold_over_all_files_together(monkeypatch, module, limit, value):
    files = {f"{name}.xml": cvat({name: box(label=name)}) for name in "ab"}
    assert len(read(files).images) == 2
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match="limit"):
        read(files)


def test_a_zip_that_cannot_be_unpacked_within_limits_is_refused():
    with pytest.raises(InputError, match="unusual compression"):
        Bundle.of_file("a.zip", io.BytesIO(zipped({"a.xml": ""}, zipfile.ZIP_BZIP2)))


@given(st.data())
def test_a_damaged_zip_is_read_or_refused(data):
    whole = bytearray(zipped({"a.xml": cvat({"a.jpg": box()})}))
    whole[data.draw(st.integers(0, len(whole) - 1))] = data.draw(st.integers(0, 255))
    try:
        reading = read_export(Bundle.of_file("a.zip", io.BytesIO(whole)))
    except InputError:
        return
    assert boxes(reading) == [(16, 8, 48, 32)]
