import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from imaging.cameras.photos import encode_jpeg, read_photo
from phytoscore.cli import COMMANDS
from tests.pictures import rendered, turned_heic
from tests.servers import run, run_offline


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/участок 1.JPG").write_bytes(encode_jpeg(rendered().pixels))
    (tmp_path / "photos/turned.heic").write_bytes(turned_heic())
    return tmp_path / "photos"


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_has_an_example_and_loads_nothing_heavy(name, tmp_path):
    result = run_offline(*name.split(), "--help", without=["django", "numpy"], home=tmp_path)
    assert "Example" in result.stdout


def test_scoring_needs_no_torch_no_django_and_no_network(folder, tmp_path):
    options = "--crop", "BRSNW", "--overlay", tmp_path / "out", "--json"
    unwanted = ["torch", "django", "openvino_telemetry"]
    result = run_offline("score", folder, *options, without=unwanted, home=tmp_path)
    for photo in json.loads(result.stdout)["photos"]:
        assert list(photo) == ["path", "width", "height", "count", "mean_damage", "plants"]
        assert (photo["width"], photo["height"], photo["count"]) == (1500, 1000, 12)
        assert list(photo["plants"][0]) == ["box", "species", "confidence", "damage"]
    assert read_photo(tmp_path / "out/turned.overlay.jpg").shape == (1000, 1500, 3)


def test_a_truncated_photo_is_named_and_the_rest_goes_on(folder):
    (folder / "cut.jpg").write_bytes(encode_jpeg(rendered().pixels)[:9000])
    result = run("score", folder, "--crop", "BRSNN", "--json")
    assert result.returncode == 1
    assert (
        result.stderr == f"phytoscore: {folder}/cut.jpg is truncated or damaged. Copy it again.\n"
    )
    assert len(json.loads(result.stdout)["photos"]) == 2


def test_images_of_single_plants_are_scored_whole(tmp_path):
    photo = rendered(1, 2400, 24, 30)
    plant = max((p for p in photo.plants if p.damage), key=lambda plant: plant.damage)
    x0, y0, x1, y1 = plant.box
    (tmp_path / "one.jpg").write_bytes(encode_jpeg(photo.pixels[y0 - 9 : y1 + 9, x0 - 9 : x1 + 9]))
    (scored,) = json.loads(run("score", "--plants", tmp_path / "one.jpg", "--json").stdout)[
        "photos"
    ]
    assert scored["count"] == 1
    assert scored["mean_damage"] == pytest.approx(plant.damage, abs=12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score photos", "Give the crop"),
        ("score photos --crop HELAN", "count all plants"),
        ("score absent.jpg --crop BRSNN", "absent.jpg cannot be read"),
        ("score photos --crop BRSNN --min-confidence 30", "from 0.02 to 1"),
        ("score photos --crop BRSNN --model photos", "is not a model"),
        ("evaluate detector photos", "no data.yaml"),
        ("evaluate damage photos", "no labels.csv"),
        ("recipe damage photos --out new", "needs these sets"),
        ("worker --data elsewhere", "is no data folder"),
        ("changepassword admin --data elsewhere", "is no data folder"),
        ("scroe photos", "no command 'scroe'"),
    ],
)
def test_bad_input_gets_one_plain_line(folder, arguments, message):
    result = run(*arguments.split(), cwd=folder.parent)
    assert result.returncode != 0
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_the_wheel_holds_templates_static_files_and_weights(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    assert set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()) >= {
        "frontend/templates/frontend/review.html",
        "frontend/static/frontend/js/review.js",
        "models_ml/weights/detector/model.onnx",
        "models_ml/weights/damage/card.json",
        "trials/reports/report.typ",
    }
