"""Every command that reads a user's file refuses a bomb, within a cap on memory."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

from phytoscore.cli import program
from tests import bombs
from tests.annotation_files import unzipped, zipped
from tests.pictures import plain_jpeg
from tests.surveys import geotiff
from trials.archive.packing import Member, packed
from trials.errors import InputError

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory"),
    pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning"),
]
LIBRARIES = ("models_ml.evaluation", "imaging.radiometry", "models_ml.phygen.fitting")


@pytest.fixture
def refuses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in LIBRARIES:
        import_module(name)

    def run(line, files, said="limit"):
        for name, data in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
        with bombs.capped(line):
            result = CliRunner().invoke(program, line.split())
        assert isinstance(result.exception, InputError | SystemExit), (line, result.exception)
        assert re.search(said, f"{result.exception} {result.output}"), (line, result.exception)

    return run


def test_images(refuses):
    for name, data in bombs.images().items():
        file = {(name := name.replace(" ", "_")): data}
        refuses(f"score {name} --crop BRSNW", file)
        refuses(f"mask {name} --out mask.png", file, "limit|too large|pieces")


def test_rasters(refuses):
    for data, said in bombs.rasters():
        for line in ("calibrate a.tif --out b.tif", "mask a.tif --out b.png"):
            refuses(line, {"a.tif": data}, said)
        refuses("measure a.tif --units a.json --out a.csv", {"a.json": "{}"}, f"{said}|neither")


def test_sheets(refuses):
    files = {"a.xlsx": bombs.sheets()[0][0]}
    refuses("sheet a.xlsx", files)
    refuses("analyse a.xlsx --response damage --treatment plot", files)
    refuses("phygen fit a.xlsx --out a.json", files)


def test_exports(refuses):
    line = "convert a.zip --to coco --out out"
    for data, said in bombs.archives({}, "a.json"):
        refuses(line, {"a.zip": data}, said)
    for text, said in bombs.xmls():
        refuses(line, {"a.zip": zipped({"a.xml": text})}, said)


def test_json(refuses):
    for data in bombs.jsons():
        files = {"a.json": data, "a.tif": geotiff(size=(20, 20)), "photos/a.jpg": plain_jpeg()}
        refuses("measure a.tif --units a.json --out a.csv", files, "limit|damaged")
        refuses("phygen predict a.json a.json", {}, "not a PHYGEN")
        refuses("calibrate a.tif --panel a.json --out b.tif", {}, "limit|not JSON")
        refuses("reconstruct photos --rig a.json --out out", {}, "not a rig|not JSON")


def test_datasets(refuses):
    line, photo = "evaluate detector set", {"set/images/val/a.jpg": plain_jpeg()}
    for text in bombs.yamls():
        refuses(line, photo | {"set/data.yaml": text}, "data.yaml")
    labels = {"set/data.yaml": "names: [rape]", "set/labels/val/a.txt": "0 0 0 0 0\n" * 10**6}
    refuses(line, labels, "a.txt is larger than the limit of 2 MB")


def test_archives(refuses):
    def files_with(name, data):
        members = {"record.json": b'{"audit": {"entries": 1, "head": ""}}', name: data}
        return b"".join(packed(Member(name, [data]) for name, data in members.items()))

    whole = unzipped(files_with("a", b""))
    del whole["a"]
    refuses("verify a.zip", {"a.zip": bombs.zip_with(whole, "a", 2**31)}, "past 256 MB")
    refuses("verify a.zip", {"a.zip": bombs.zip_with(whole, "a", 2**31, stated=9)}, "a is damaged")
    for data in bombs.jsons():
        for name in ("record.json", "audit.jsonl"):
            refuses("verify a.zip", {"a.zip": files_with(name, data)}, name)
