"""Exports on this machine's disk."""

import json
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from imaging.cameras.photos import files_in
from models_ml.exchange.bundle import Bundle
from models_ml.exchange.records import Files
from models_ml.exchange.writing import zipped
from models_ml.exchange.yolo import NAME_FILES
from trials.errors import InputError

WRITTEN = ".converted.json"
"""Lists what was written to a folder, which is all that may be replaced."""


def bundle_at(path: Path, stack: ExitStack) -> Bundle:
    """YOLO's file of names stands for its folder."""
    if path.is_file() and not path.name.lower().endswith((*NAME_FILES, "obj.data")):
        return Bundle.of_file(path.name, stack.enter_context(path.open("rb")))
    folder = path if path.is_dir() else path.parent
    return Bundle.of_paths(folder, files_in(folder))


def photos_beside(file: Path) -> Bundle:
    """Where CVAT and COCO keep the images of a file of annotations."""
    folder = file.resolve().parent
    folder = folder.parent if folder.name == "annotations" else folder
    beside = [path for path in folder.iterdir() if path.is_file()]
    return Bundle.of_paths(folder, beside + files_in(folder / "images"))


def save(files: Files, out: Path, *, compress: bool) -> None:
    """A folder or a ZIP. What was there stays until the new one is whole."""
    if out.suffix.lower() != ".zip" and out.exists():
        _require_ours(out)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".converting-") as scratch:
        new = Path(scratch, "new")
        if out.suffix.lower() == ".zip":
            with new.open("wb") as file:
                file.writelines(zipped(files, compress=compress))
        else:
            names = []
            for name, data in files:
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                (new / name).write_bytes(data)
                names.append(name)
            (new / WRITTEN).write_text(json.dumps(names))
            if out.exists():
                shutil.rmtree(out)
        new.replace(out)


def _require_ours(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. --out is a folder, or ends in .zip.")
    try:
        ours = {WRITTEN, *json.loads((folder / WRITTEN).read_bytes())}
    except (FileNotFoundError, ValueError, TypeError):
        ours = set()
    for path in folder.rglob("*"):
        if not path.is_dir() and path.relative_to(folder).as_posix() not in ours:
            raise InputError(f"--out would delete {path}, which this command did not write.")
