"""The training commands end to end, for a moment each, from a backbone on disk."""

import json
import shutil
from signal import SIGINT, raise_signal

import numpy as np
import pytest
from click.testing import CliRunner

from imaging.cameras.photos import decode_photo, encode_jpeg
from models_ml.cards import SHIPPED, read_card
from models_ml.damage.views import plant_view
from models_ml.datasets import boxed_images, description, scored_images
from models_ml.evaluation import summary
from phytoscore.commands import evaluate, score, train
from tests.pictures import rendered
from tests.servers import run, run_offline
from trials.errors import InputError


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    import timm
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("backbone")
    save_file(
        timm.create_model("mobilenetv4_conv_small").state_dict(), folder / "model.safetensors"
    )
    return folder


def test_a_file_that_is_no_photo_is_named_also_once_ultralytics_is_loaded():
    import models_ml.training.backbone  # noqa: F401

    with pytest.raises(InputError, match=r"notes\.jpg"):
        decode_photo(b"no photo", "notes.jpg")


@pytest.fixture
def dataset(tmp_path):
    """Both layouts in one folder, with no masks and no `tune` split."""
    folder, rows = tmp_path / "dataset", ["image,damage,group,split"]
    for n, split in enumerate(["train", "train", "train", "val"]):
        photo = rendered(n, 900, 8)
        for kind in (f"images/{split}", f"labels/{split}", "plants"):
            (folder / kind).mkdir(parents=True, exist_ok=True)
        (folder / f"images/{split}/{n}.jpg").write_bytes(encode_jpeg(photo.pixels))
        lines = []
        for k, plant in enumerate(photo.plants):
            low, high = np.reshape(plant.box, (2, 2)) / (900, 600)
            numbers = int(plant.species == "weed"), *(low + high) / 2, *high - low
            lines.append(" ".join(map(str, numbers)))
            if plant.damage is not None:
                view = plant_view(photo.pixels, np.array(plant.box))
                (folder / f"plants/{n}-{k}.jpg").write_bytes(encode_jpeg(view))
                rows.append(f"plants/{n}-{k}.jpg,{plant.damage},{n},{split}")
        (folder / f"labels/{split}/{n}.txt").write_text("\n".join(lines))
    (folder / "data.yaml").write_text("names: [BRSNW, weed]")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def printed(module, *arguments):
    """The command's JSON, from this process, which has loaded torch already."""
    line = [*map(str, arguments), "--json"]
    return json.loads(CliRunner().invoke(module.command, line, catch_exceptions=False).stdout)


@pytest.mark.parametrize(("kind", "species"), [("detector", ["BRSNN", "weed"]), ("damage", [])])
def test_training_opens_no_connection_and_gives_a_model_that_scores(
    kind, species, dataset, backbone, tmp_path
):
    out = tmp_path / "model"
    options = "--out", out, "--minutes", 0.001, "--set", "batch=2", "--backbone", backbone, "--json"
    trained = run_offline("train", kind, dataset, *options, without=["django"], home=tmp_path)
    card = json.loads(trained.stdout)
    assert (card["species"], card["metrics"][0]["split"]) == (species, "val")
    files = ["card.json", "diagnostics.json", "model.onnx", "model.safetensors"]
    assert sorted(f.name for f in out.iterdir()) == files
    measured = printed(evaluate, out, dataset)
    assert measured == json.loads((out / "diagnostics.json").read_bytes())
    assert summary(measured) == card["metrics"][0]
    scored = printed(score, dataset / "images/val", "--crop", "BRSNS", "--model", out)
    assert scored["photos"][0]["width"] == 900


@pytest.mark.parametrize(
    ("kind", "species"), [("detector", ["BRSNN", "weed"]), ("damage", ["BRSNN"])]
)
def test_going_on_from_a_shipped_model_keeps_its_skill_and_credits(
    kind, species, dataset, tmp_path
):
    options = "--out", tmp_path / "model", "--minutes", 0.001, "--start", kind
    card = printed(train, kind, dataset, *options)
    assert (card["species"], card["credits"]) == (species, read_card(SHIPPED / kind).credits)
    assert card["limits"].keys() <= {"any", "BRSNN"}
    assert card["limits"]["any"][0].startswith("Of the model that this one went on from")
    (metrics,) = card["metrics"]
    assert metrics["mae"] < 10 if kind == "damage" else metrics["species"]["BRSNN"]["ap50"] > 0.8


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("labels/val/3.txt", "0 450 300 20 20", "3.txt, line 1: expected"),
        ("labels.csv", "image;damage;group;split\na;1,5;g;train\nb;2;g;val", "in two splits"),
        ("labels.csv", "image,damage,split\na,1,valid", "expected train, tune, val or test"),
        ("about.json", '{"author": "me"}', "may hold a licence"),
        ("about.json", '{"limits": {"any": "Seedlings only."}}', "may hold a licence"),
        ("data.yaml", "names: [[BRSNN, weed]]", "gives the classes' names"),
    ],
)
def test_a_fault_in_a_dataset_is_named(dataset, file, text, message):
    (dataset / file).write_text(text)
    with pytest.raises(InputError, match=message):
        boxed_images(dataset, "val"), scored_images(dataset, "val"), description(dataset)


def test_a_detector_on_another_backbone_is_stopped_and_resumed_from_the_command(
    dataset, tmp_path, monkeypatch
):
    import timm
    from safetensors.torch import load_file, save_file

    from models_ml.training import detector
    from models_ml.training.backbone import Backbone

    folder, out, name = (
        tmp_path / "backbone",
        tmp_path / "model",
        "tf_mobilenetv3_small_minimal_100",
    )
    folder.mkdir()
    save_file(timm.create_model(name).state_dict(), folder / "model.safetensors")
    with pytest.raises(InputError, match="could not be loaded"):
        Backbone("mobilenetv3_small_050", folder=folder)
    (folder / "config.json").write_text(json.dumps({"architecture": name}))
    changes = {"tile_px": 128, "stride_px": 128, "batch": 2, "species": ["BRSNS"]}
    (tmp_path / "settings.json").write_text(json.dumps(changes))

    def trained(options):
        line = f"detector {dataset} --out {out} {options}"
        return CliRunner().invoke(train.command, line, catch_exceptions=False)

    with monkeypatch.context() as patch:
        tiles = detector.drawn_tiles
        patch.setattr(detector, "drawn_tiles", lambda *a: raise_signal(SIGINT) or tiles(*a))
        stopped = trained(
            f"--minutes 0.001 --backbone {folder} --settings {tmp_path}/settings.json"
        )
    assert f"--out {out} --resume" in stopped.stderr
    assert not (out / "card.json").exists()

    shutil.rmtree(folder)
    (dataset / "labels/val/more.txt").touch()
    with pytest.raises(InputError, match="on these labels"):
        trained("--resume")
    (dataset / "labels/val/more.txt").unlink()
    assert "AP50 on tune" in trained("--resume").stdout
    card, weights = read_card(out), load_file(out / "model.safetensors")
    assert (card.backbone, card.training["settings"]["tile_px"]) == (name, 128)
    assert not (out / "unfinished").exists()
    numbers = sum(tensor.numel() for tensor in weights.values())
    assert (out / "model.onnx").stat().st_size < 2.5 * numbers
    assert (out / "model.safetensors").stat().st_size < 2.5 * numbers


def test_the_recipe_composes_both_datasets_from_real_images(shared, tmp_path):
    for kind in ("detector", "damage"):
        result = run("recipe", kind, shared / "field", "--out", tmp_path / kind, "--share", 0.001)
        assert result.returncode == 0, result.stderr
    species = {s for image in boxed_images(tmp_path / "detector", "train") for s in image.species}
    assert species >= {"BRSNN", "GLXMA", "ARHHY", "weed"}
    damage = [image.damage for image in scored_images(tmp_path / "damage", "train")]
    assert min(damage) == 0
    assert max(damage) > 50
