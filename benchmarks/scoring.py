"""One photo through each door, beside the paper's recipe and a sliced YOLO; then long batches.

Usage: python -m benchmarks.scoring
"""

import multiprocessing
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import row, seconds
from imaging.cameras.photos import encode_jpeg, read_photo
from imaging.simulate.field import render_plot
from models_ml.scoring import Scorer
from tests.servers import PROGRAM, Server, clean_environment, run

# Width and crop plants. The second is the case that the paper's recipe is timed on.
CASES = ((1500, 12), (6000, 60), (6000, 600), (12000, 240))
BATCH = 10


def in_own_process(path: Path) -> tuple[float, int, int]:
    """Seconds from file to result with the models loaded, plants counted, and peak MB (Linux)."""
    scorer = Scorer()
    count = scorer.score(read_photo(path), "BRSNN").as_json("")["count"]
    took = seconds(lambda: scorer.score(read_photo(path), "BRSNN"), 7)
    return took, count, peak_mb(os.getpid())


def peak_mb(pid: int) -> int:
    found = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[0]) // 1024 if found else 0


def measure(server: Server, folder: Path, width: int, plants: int) -> None:
    size = {"width": width, "height": width * 2 // 3}
    photo = render_plot(np.random.default_rng(2027), **size, crop_plants=plants, mean_damage=20)
    path = folder / "0.jpg"
    path.write_bytes(encode_jpeg(photo.pixels, quality=92))
    for n in range(1, BATCH + 1):
        shutil.copyfile(path, folder / f"{n}.jpg")

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        loaded, count, peak = pool.apply(in_own_process, [path])
    form = {"files": {"photo": path.read_bytes()}, "data": {"crop": "BRSNN"}}
    api = seconds(lambda: server.api("POST", "score", **form), 7)
    one = seconds(lambda: run("score", path, "--crop", "BRSNN").check_returncode(), 3)
    many = seconds(lambda: run("score", folder, "--crop", "BRSNN").check_returncode())
    name = f"{photo.pixels.size / 3e6:g} MP, {plants} plants"
    row(name, count, loaded, peak, api, one, (many - one) / BATCH)

    if (width, plants) == CASES[1]:
        peers(path, [plant.box for plant in photo.plants if plant.species == "BRSNN"], api)
        shutil.copyfile(path, folder.parent / "usual.jpg")


def peers(path: Path, boxes: list[tuple[int, ...]], api: float) -> None:
    from benchmarks.paper_recipe import PaperRecipe
    from benchmarks.sliced_yolo import SlicedYolo

    paper, sliced = PaperRecipe(), SlicedYolo()
    for name, took in (
        ("The paper's recipe", seconds(lambda: paper.score(path, boxes))),
        ("YOLO11n with SAHI", seconds(lambda: sliced.detect(path), 3)),
    ):
        row(f"{name} on it ({took / api:.0f} times as long as our API)", "", took, *[""] * 4)


def long_batch(path: Path, photos: int) -> None:
    """Peak memory is read from the command itself (Linux), as a child inherits its parent's."""
    command = [*PROGRAM, "score", *[str(path)] * photos, "--crop", "BRSNN"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    began, before, peak = time.perf_counter(), os.times(), 0
    with subprocess.Popen(command, env=clean_environment(), **quiet) as child:
        while child.poll() is None:
            peak = max(peak, peak_mb(child.pid))
            time.sleep(0.2)
    assert child.returncode == 0
    took, after = time.perf_counter() - began, os.times()
    busy = sum(after[2:4]) - sum(before[2:4])
    row(photos, took / photos, busy / took, peak)


if __name__ == "__main__":
    row("Photo", "Counted", "Loaded, s", "Peak MB", "API, s", "Command, s", "Each further, s")
    row(*["---"] * 7)
    with Server() as server, tempfile.TemporaryDirectory() as scratch:
        (photos := Path(scratch) / "photos").mkdir()
        for case in CASES:
            measure(server, photos, *case)
        print()
        row("Photos of 24 MP", "Each, s", "Cores busy", "Peak MB")
        row(*["---"] * 4)
        for count in (20, 200):
            long_batch(Path(scratch) / "usual.jpg", count)
