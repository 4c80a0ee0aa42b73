"""Datasets and models for tests, and a trainer that needs no torch."""

import io
import json
import os
import shutil
import signal
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from models_ml.cards import SHIPPED, read_card

COMMAND = (sys.executable, "-m", "tests.studios")
WAITS, IS_KILLED = 1, 2
"""Seeds that tell the stand-in how its first run goes."""


def zip_of(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    content.seek(0)
    return content


def model_files(kind="damage", **changes):
    card = json.loads((SHIPPED / kind / "card.json").read_bytes()) | changes
    return {
        "card.json": json.dumps(card),
        "model.onnx": (SHIPPED / kind / "model.onnx").read_bytes(),
    }


def scored_files():
    from tests.pictures import plain_jpeg

    rows = [f"images/{n}.jpg,{10 * n},g{n},{'val' if n > 2 else 'train'}" for n in range(5)]
    files = {f"images/{n}.jpg": plain_jpeg(100 + n) for n in range(5)}
    files["about.json"] = '{"species": ["BRSNW"]}'
    return files | {"labels.csv": "\n".join(["image,damage,group,split", *rows])}


def finished(job):
    from models_ml import tasks

    getattr(tasks, job.kind)(job.pk)
    job.refresh_from_db()
    return job


def _train(kind, dataset, plan):
    """Reports, keeps a checkpoint and leaves the shipped weights, as `run.train` would its own."""
    from models_ml.training.plan import Cancelled, Progress

    plan.out.mkdir()
    curve = [{"seconds": 1, "images": 8, "loss": 2.0, "tune": 9.0}]
    plan.report(Progress("fitting", 0.25, curve))
    if plan.seed and not plan.resume:
        while plan.seed == WAITS and not plan.cancelled():
            time.sleep(0.02)
        (plan.out / "checkpoint").write_text("a quarter")
        plan.keep(plan.out / "checkpoint")
        if plan.seed == IS_KILLED:
            os.kill(os.getpid(), signal.SIGKILL)
        raise Cancelled
    from models_ml.evaluation import evaluate

    shutil.copytree(SHIPPED / kind, plan.out, dirs_exist_ok=True)
    training = {"curve": curve, "settings": {}, "from": plan.resume and plan.resume.read_text()}
    replace(read_card(plan.out), training=training).write(plan.out)
    Path(plan.out, "diagnostics.json").write_text(json.dumps(evaluate(plan.out, dataset)))


if __name__ == "__main__":
    from models_ml.studio import child

    sys.modules["models_ml.training.run"] = SimpleNamespace(train=_train)
    child.LIBRARIES = tuple(sys.argv[1:])
    child.main()
