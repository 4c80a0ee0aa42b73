"""A program that trains one model, so that torch's memory goes when it ends.

Its first line of input is the order, and a second asks it to stop at a checkpoint. It writes a
line of JSON for each report. If its input closes, its worker is gone, and it ends at once.
"""

import importlib.util
import io
import json
import os
import shutil
import threading
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trials.errors import InputError

LIBRARIES = ("torch", "timm", "ultralytics")
NO_EXTRA = (
    "This worker lacks the libraries for training. On its machine, run "
    "pip install '.[train]' in the clone, and then resume the job."
)


def main() -> None:
    orders = io.FileIO(0)
    order, asked_to_stop = json.loads(orders.readline()), threading.Event()
    # What libraries print goes to the worker's log.
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def listen() -> None:
        while orders.readline():
            asked_to_stop.set()
        os._exit(1)

    def tell(**report: Any) -> None:
        print(json.dumps(report), file=reports)

    def keep(checkpoint: Path) -> None:
        copy = Path(order["out"]).with_name(uuid.uuid4().hex)
        tell(checkpoint=str(shutil.copyfile(checkpoint, copy)))

    threading.Thread(target=listen, daemon=True).start()
    if not all(importlib.util.find_spec(name) for name in LIBRARIES):
        return tell(error=NO_EXTRA)
    from models_ml.training.plan import Cancelled, Plan
    from models_ml.training.run import train
    from models_ml.training.settings import settings_for

    try:
        plan = Plan(
            out=Path(order["out"]),
            start=order["start"] and Path(order["start"]),
            resume=order["resume"] and Path(order["resume"]),
            minutes=order["minutes"],
            settings=settings_for(order["kind"], changes=order["settings"]),
            seed=order["seed"],
            report=lambda progress: tell(progress=asdict(progress)),
            cancelled=asked_to_stop.is_set,
            keep=keep,
        )
        train(order["kind"], Path(order["dataset"]), plan)
    except InputError as error:
        tell(error=str(error))
    except Cancelled:
        pass


if __name__ == "__main__":
    main()
