"""A day's photos through a running server, at a usual size and at ten times that.

Usage: python -m benchmarks.trial
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.timing import row, seconds
from imaging.cameras.photos import encode_jpeg
from tests.pictures import rendered
from tests.pipelines import new_photo_set, new_trial
from tests.servers import Server, eventually

SIZES = ((10, 4), (50, 8))


def steps(server: Server, treatments: int, blocks: int) -> Iterator[tuple[str, float]]:
    post, get = partial(server.api, "POST"), partial(server.api, "GET")
    trial = new_trial(server, treatments, blocks)
    plots, day = [plot["plot"] for plot in trial["plots"]], new_photo_set(server, trial)
    jpeg = encode_jpeg(rendered(7, 2400, 24).pixels)
    files = [{"photo": (f"{plot}.jpg", jpeg + plot.encode())} for plot in plots]
    took = seconds(lambda: [post(f"{day}/photos", files=file) for file in files])
    yield "API: upload, per 3.8 MP photo", took / len(plots)
    job = f"jobs/{post(f'{day}/score', json={})['id']}"
    took = seconds(lambda: eventually(lambda: get(job)["status"] == "done", 900))
    yield "Job: per photo", took / len(plots)
    yield "API: accept all photos", seconds(lambda: post(f"{day}/accept"))


if __name__ == "__main__":
    with Server() as server:
        columns = [dict(steps(server, *size)) for size in SIZES]
    row("Seconds", *(f"{treatments * blocks} plots" for treatments, blocks in SIZES))
    row(*["---"] * 3)
    for step in columns[0]:
        row(step, *(column[step] for column in columns))
