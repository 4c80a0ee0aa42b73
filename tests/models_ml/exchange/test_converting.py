import io
import json
from pathlib import PurePosixPath

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from imaging.cameras.photos import decode_photo, read_photo, upright_size
from models_ml.datasets import boxed_images, description, scored_images
from models_ml.exchange.converting import convert
from models_ml.exchange.names import Finder, safely_named
from models_ml.exchange.reading import read_export
from models_ml.exchange.records import WRITTEN, LabelledImage, Shape
from models_ml.exchange.writing import export_files
from phytoscore.commands.convert import command
from tests.annotation_files import SIZE, SPOT, box, bundle, cvat, read, spot_in, spotted, zipped
from tests.servers import run_offline
from trials.errors import InputError

LABELS = ["BRSNN", "weed", "no", "001", 'a <b> & "c"', "рапс: #1"]
DAMAGES = st.none() | st.sampled_from([0.0, 100.0]) | st.floats(0, 100)


@st.composite
def images(draw):
    found = []
    names = st.sampled_from(
        ["a.jpg", "b.c.PNG", "day 1/a.jpg", "区画 <1>.heic", "=A1.jpg", "train"]
    )
    for name in draw(st.lists(names, min_size=1, max_size=4, unique=True)):
        size = draw(st.tuples(st.integers(4, 9000), st.integers(4, 9000)))
        shapes = []
        for _ in range(draw(st.integers(0, 4))):
            x0, y0 = (draw(st.floats(0, side - 1)) for side in size)
            corners = x0, y0, draw(st.floats(x0 + 1, size[0])), draw(st.floats(y0 + 1, size[1]))
            shapes.append(Shape.of(draw(st.sampled_from(LABELS)), corners, size, draw(DAMAGES)))
        found.append(LabelledImage(name, size, tuple(shapes), draw(st.sampled_from(["", "val"]))))
    return found


@pytest.mark.parametrize("format", WRITTEN)
@given(images())
def test_boxes_labels_and_damage_come_back_from_every_format(format, images):
    reading = read(export_files(format, images, LABELS, [None] * len(images)))
    back = {image.name: image for image in reading.images}
    assert (reading.labels, reading.notes, len(back)) == (tuple(LABELS), (), len(images))
    for image in safely_named(images):
        for ours, theirs in zip(image.shapes, back[image.name].shapes, strict=True):
            assert (theirs.label, theirs.damage) == (ours.label, ours.damage)
            assert theirs.box_px(image.size) == pytest.approx(ours.box_px(image.size), abs=0.03)


@given(st.lists(st.text("aA./\\ :\0é-2", max_size=8), max_size=6), st.text("./a"))
def test_written_names_stay_in_their_folder_and_apart(names, subset):
    named = safely_named(LabelledImage(name, None, subset=subset) for name in names)
    assert len({image.path.casefold() for image in named}) == len(names)
    for image in named:
        assert not PurePosixPath(image.path).is_absolute()
        assert all(part and part[0] != "." for part in image.path.split("/"))


def test_a_name_finds_its_file_as_programs_respell_it():
    paths = ["101/IMG_1.JPG", "102/IMG_1.JPG", "Fläche 3.heic", "a.jpg", "a.png"]
    finder = Finder((path, path) for path in paths)
    assert finder.find("C:\\day\\102\\img_1.jpg")[0] == ["102/IMG_1.JPG"]
    assert finder.find("0a1b2c3d-Fla\u0308che_3.jpg")[0] == ["Fläche 3.heic"]
    assert finder.find("a.png")[0] == ["a.png"]
    assert len(finder.find("IMG_1.jpg")[0]) == 2
    assert not finder.find("IMG_2.jpg")[0]


@pytest.mark.parametrize("format", ["JPEG", "HEIF", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_rotated_photo_is_written_upright_under_its_boxes(format, orientation):
    data, stored = spotted(orientation, format)
    assert upright_size(data, "a")[0] == SIZE
    drawn = [cvat({"a.jpg": box()})]
    if orientation >= 5:
        drawn.append(cvat({"a.jpg": box(spot_in(stored))}, SIZE[::-1]))
    for annotations in drawn:
        source = bundle({"a.xml": annotations, f"a.{format.lower()}": data})
        files = dict(convert(read_export(source), source, "coco", with_photos=True).files)
        [image] = read(files).images
        photo = files[f"images/default/{image.name}"]
        # The same for a program that heeds EXIF and for one that does not.
        for pixels in (decode_photo(photo, "a"), Image.open(io.BytesIO(photo))):
            assert spot_in(pixels) == image.shapes[0].box_px(image.size) == SPOT


def test_boxes_drawn_on_a_smaller_copy_are_scaled_but_another_shape_is_refused():
    def converted(size):
        source = bundle({"a.xml": cvat({"a": box((8, 4, 24, 16))}, size), "a.jpg": spotted()[0]})
        return convert(read_export(source), source, "cvat", with_photos=False)

    assert converted((60, 40)).images[0].shapes[0].box_px(SIZE) == SPOT
    with pytest.raises(InputError, match="annotated at 80 × 120 px, but the photo is 120 × 80"):
        converted((80, 120))


@pytest.fixture
def task(tmp_path):
    plants = box(label="Oilseed rape", damage=12.5) + box((60, 40, 90, 70), "Oilseed rape", 0)
    plants += box((1, 1, 9, 9), "Oilseed rape") + box((9, 50, 19, 60), "mallow")
    files = {f"images/{n}.jpg": spotted(6)[0] for n in range(5)}
    files["annotations.xml"] = cvat({f"{n}.jpg": plants for n in range(5)})
    (tmp_path / "task.zip").write_bytes(zipped(files))
    return tmp_path / "task.zip"


def converted(*arguments):
    given = [*map(str, arguments), "--json"]
    return json.loads(CliRunner().invoke(command, given, catch_exceptions=False).stdout)


def test_an_export_becomes_a_detectors_dataset_with_no_django(task, tmp_path):
    options = "--to", "detector", "--out", tmp_path / "set", "--label", "mallow=weed"
    run_offline("convert", task, *options, without=["django", "torch"], home=tmp_path)
    train, [val] = (boxed_images(tmp_path / "set", split) for split in ("train", "val"))
    assert (len(train), val.species) == (4, ("BRSNN", "BRSNN", "BRSNN", "weed"))
    pixels = read_photo(val.path)
    assert val.boxes_px(pixels)[0] == pytest.approx(spot_in(pixels), abs=0.01)


def test_scored_plants_become_a_damage_dataset_split_by_photo(task, tmp_path):
    converted(task, "--to", "damage", "--out", tmp_path / "set")
    train, val = (scored_images(tmp_path / "set", split) for split in ("train", "val"))
    assert (len(train), [image.damage for image in val]) == (8, [12.5, 0])
    assert spot_in(read_photo(val[0].path)) == (3, 3, 35, 27)
    assert description(tmp_path / "set") == {"species": ["BRSNN"]}


def test_a_chain_of_conversions_keeps_every_box(task, tmp_path):
    def plants(path):
        return sorted((i["path"][-5:], str(i["boxes"][0]["box"])) for i in path["images"])

    first = converted(task, "--to", "yolo", "--out", tmp_path / "yolo")
    converted(tmp_path / "yolo/data.yaml", "--to", "coco", "--out", tmp_path / "coco.zip")
    converted(tmp_path / "coco.zip", "--to", "cvat", "--out", tmp_path / "cvat")
    last = converted(tmp_path / "cvat/annotations.xml", "--to", "damage", "--out", tmp_path / "d")
    assert (plants(last), last["labels"]) == (plants(first), {"BRSNN": 15, "mallow": 5})
    assert [each["damage"] for each in last["images"][0]["boxes"]] == [12.5, 0, None, None]


def test_out_replaces_only_its_own_files_and_only_when_whole(task, tmp_path):
    out = tmp_path / "out"
    for to in ("cvat", "yolo"):
        converted(task, "--to", to, "--out", out)
    assert not (out / "annotations.xml").exists()
    with pytest.raises(InputError, match="No box has a damage"):
        converted(task, "--to", "damage", "--out", out, "--damage-attribute", "other")
    (out / "mine.txt").touch()
    with pytest.raises(InputError, match=r"would delete .*mine\.txt"):
        converted(task, "--to", "coco", "--out", out)
    with pytest.raises(InputError, match="must be apart"):
        converted(task, "--to", "coco", "--out", task)
    assert (out / "data.yaml").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "task.zip"]


def test_a_dataset_needs_its_images_and_never_takes_them_from_outside(task, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "0.jpg").write_bytes(spotted()[0])
    (file := tmp_path / "in/a.xml").write_text(cvat({"../0.jpg": box()}))
    with pytest.raises(InputError, match="cannot be found"):
        converted(file, "--to", "detector", "--out", tmp_path / "out")
    converted(file, "--to", "detector", "--out", tmp_path / "out", "--images", task)
    assert (tmp_path / "out/images/train/0.jpg").exists()
