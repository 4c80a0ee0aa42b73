"""Settings, augmentations and tiles: the parts of training that need no torch."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from click.testing import CliRunner

from imaging.cameras.photos import encode_jpeg
from models_ml.datasets import BoxedImage
from models_ml.training.augment import grade_shares, paper_affine, paper_colours, warped
from models_ml.training.settings import PRESETS, DetectorSettings, settings_for
from models_ml.training.tiles import cut_tile, drawn_tiles, grid_shape, tile_counts
from phytoscore.commands.train import command
from trials.errors import InputError


@pytest.mark.parametrize("kind", PRESETS)
def test_a_preset_comes_back_from_its_json(kind):
    stored = json.loads(json.dumps(asdict(PRESETS[kind]["paper"])))
    assert settings_for(kind, changes=stored) == settings_for(kind, "paper")


def test_typed_values_change_a_preset():
    typed = {"batch": " 8", "rate": "1e-4", "species": "brsnw, Maize,BRSNS"}
    settings = settings_for("detector", "paper", typed)
    assert (settings.batch, settings.rate, settings.tile_px) == (8, 1e-4, 2048)
    assert settings.species == ("BRSNN", "ZEAMX")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set views=3", "no setting 'views'"),
        ("--set batch=2.5", "batch must be a whole number"),
        ("--set rate=nan", "rate must be from"),
        ("--set tile_px=100", "multiple of 32"),
        ("--set stride_px=1024", "stride_px must be"),
        ("--set optimiser=lion", "adamw or sgd"),
        ("--set backbone=../weights", "name of a timm model"),
        ("--set batch", "NAME=VALUE"),
        ("--backbone no/folder", "neither a folder nor"),
        ("--preset best", "default or paper"),
        ("--settings list.json", "must hold a JSON object"),
        ("--settings batch.json", "batch must be from 2"),
        ("--resume", "no stopped run"),
        ("--resume --minutes 5", "leave out --minutes"),
    ],
)
def test_a_bad_setting_is_named_before_any_work(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.json").write_text("[1]")
    (tmp_path / "batch.json").write_text('{"batch": 1}', "utf-8-sig")
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(command, f"detector . --out model {options}", catch_exceptions=False)


def test_oversampling_lifts_rare_grades_and_leaves_common_ones():
    damages = np.array([0] * 800 + [1] * 2 + [6] * 2 + [50])
    copies = grade_shares(damages, 400, 5) * 1600
    assert [copies[:800].sum(), copies[800:804].sum(), copies[804]] == pytest.approx(
        [800, 400, 400]
    )


def test_the_papers_augmentations_keep_a_leaf_and_its_area():
    view = np.zeros((64, 64, 3), np.uint8)
    view[22:42, 17:47] = 60, 150, 50
    seen = set()
    for seed in range(30):
        rng = np.random.default_rng(seed)
        moved = warped(view, paper_affine(rng, 64))
        assert int(moved[..., 1].sum()) == pytest.approx(20 * 30 * 150, rel=0.02)
        seen.add(colour := tuple(paper_colours(moved, rng)[32, 32]))
        assert np.argmax(colour) == 1
    assert len(seen) > 20


@pytest.fixture
def one_plant():
    pixels = np.zeros((300, 500, 3), np.uint8)
    pixels[60:90, 100:160, 1] = 255
    return pixels, np.array([[100.0, 60, 160, 90]])


@pytest.mark.parametrize("changes", [{}, {"tile_px": 256, "stride_px": 128}])
def test_a_training_tile_keeps_its_boxes_on_its_plants(one_plant, changes):
    settings = DetectorSettings(**changes)
    tiles = [cut_tile(*one_plant, settings, np.random.default_rng(seed)) for seed in range(60)]
    shown = [(tile, boxes[0]) for tile, boxes, kept in tiles if kept[0]]
    assert len(shown) > 10
    for tile, box in shown:
        rows, columns = np.nonzero(tile[..., 1] > 128)
        edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert box == pytest.approx(edges, abs=2)


def test_a_grid_pads_the_photo_to_its_stride_and_overlaps(one_plant, tmp_path):
    assert grid_shape(np.array([6000, 4000]), PRESETS["detector"]["paper"]).tolist() == [5, 3]
    (tmp_path / "x.jpg").write_bytes(encode_jpeg(one_plant[0]))
    images = [BoxedImage(tmp_path / "x.jpg", one_plant[1] / (500, 300, 500, 300), ("BRSNN",))]
    settings = DetectorSettings(tile_px=256, stride_px=128, zoom=0, colour=0, batch=60)
    counts = tile_counts(images, settings)
    tiles = drawn_tiles(images, counts, settings, np.random.default_rng(0))
    shown = [np.nonzero(tile.min(axis=2) < 60) for tile, _, _ in tiles]
    assert counts.tolist() == [6]
    sides = {tuple(sorted(np.ptp(pixels, axis=1) + 1)) for pixels in shown}
    assert sides == {(256, 256), (244, 256), (172, 256), (172, 244)}
