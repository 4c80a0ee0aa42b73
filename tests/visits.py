"""One rendered plot on several dates, with its true boxes."""

import datetime as dt
from functools import cache

from imaging.cameras.photos import encode_jpeg
from imaging.services.photos import add_photo, add_photo_set
from imaging.simulate.visits import Field
from models_ml.plants import Origin, Plant
from models_ml.services.revising import revise_plants
from models_ml.services.tracking import start_tracking
from models_ml.tasks import track_plants
from trials.services.changes import changing


@cache
def visit(number, rain=0, seed=7):
    return Field(seed, 18, loss=0.2, mean_damage=2).visit(number, width=720, height=560, rain=rain)


def boxed(seen):
    return [plant for plant in seen.plants if plant.box and not plant.under_label]


def photographed(user, trial, day, seen, plot="101"):
    """A photo of the plot on that day of September, whose crop has 10 % damage."""
    photo_set = add_photo_set(user=user, trial=trial, date=dt.date(2026, 9, day))
    data = encode_jpeg(seen.pixels)
    capture, _ = add_photo(user=user, photo_set=photo_set, name="Secretox", data=data, plot=plot)
    plants = [
        Plant(plant.box, plant.seedling.species, 0.9, None if plant.damage is None else 10)
        for plant in boxed(seen)
    ]
    with changing(trial.pk, by=user):
        revise_plants(user=user, capture=capture, origin=Origin.MODEL, plants=plants)
    return capture


def track(user, capture):
    job = start_tracking(user=user, photo_set=capture.photo_set)
    track_plants(job.pk)
    job.refresh_from_db()
    return job
