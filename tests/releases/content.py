"""What a stored release holds: rendered photos and made-up scores, in every table that can be."""

import datetime as dt
import hashlib
import io
from dataclasses import replace

import cv2
import numpy as np
import onnx
import rasterio
from django.db import transaction
from django.test import Client

from imaging.cameras.photos import encode_jpeg
from imaging.services import control, logo, masks, photos, surveys
from imaging.services.rating_photos import add_rating_photo
from imaging.services.regions import save_regions
from models_ml.frames import Frame
from models_ml.models import AnnotationSet, Dataset, Lesson, ModelVersion, StudioJob
from models_ml.plants import Annotated
from models_ml.selectors.followed import among_its_plot
from models_ml.selectors.photos import plants_at
from models_ml.services import (
    datasets,
    freezing,
    losses,
    pot_proposals,
    pot_review,
    proposals,
    review,
    specimens,
    teaching,
    tracking,
    validating,
    versions,
)
from models_ml.services.annotation_import import import_annotations
from models_ml.services.signing import sign
from phytoscore.running.demo_plan import describe_demo
from phytoscore.running.preparation import migrate
from tests import annotation_files, lessons, pictures, pots, studios, visits
from tests.surveys import RIG, run_job, upload
from trials.design.treatments import Dose, TreatmentPlan
from trials.models import Organisation, Role, SignedFile, Trial, User
from trials.selectors.audit import chain_head
from trials.services import analysis, protocols, records
from trials.services.amendments import amend
from trials.services.assessments import add_assessment
from trials.services.corrections import correct_score
from trials.services.exclusions import exclude_plot
from trials.services.invitations import invite
from trials.services.people import create_token, set_roles
from trials.services.planning import create_trial
from trials.services.scores import Entry, record_scores
from trials.services.sheet_import import Answers, import_scores

PASSWORD = "a stored release"
APPLIED = dt.date(2026, 9, 1)
DAYS = [APPLIED + dt.timedelta(days) for days in (7, 14)]


def filled():
    """What the release itself answers, for later ones to be compared with."""
    migrate()
    station = Organisation.objects.create(name="Versuchsstation Süd")
    people = [
        User.objects.create_user(role, "", PASSWORD, name=f"Simulated {role}", organisation=station)
        for role in Role.values
    ]
    manager, rater, reviewer, _ = people
    logo.set_logo(user=manager, name="logo.png", content=io.BytesIO(tile()))
    with transaction.atomic():
        field_trial(manager, rater, reviewer)
        greenhouse_trial(manager, rater, reviewer)
        studio(manager, taught_trial(manager, rater, reviewer))
        planned_trial(manager)
    token = create_token(user=manager, name="Stored")[1]
    return {"username": manager.username, "password": PASSWORD, "token": token} | answers(token)


def answers(token):
    client = Client(HTTP_HOST="localhost", headers={"Authorization": f"Bearer {token}"})
    said, hashes = {}, {}

    def get(path):
        response = client.get(f"/api/v1/{path}")
        assert response.status_code == 200, path
        return response

    for path in records_to_compare():
        said[path] = get(path).json()
    for path in files_to_compare():
        hashes[path] = hashlib.sha256(get(path).getvalue()).hexdigest()
    trails = [trial.audit.values("trial", "number", "hash").last() for trial in Trial.objects.all()]
    return {"answers": said, "hashes": hashes, "trails": trails}


def records_to_compare():
    for trial in Trial.objects.all():
        yield from (f"assessments/{each.pk}/scores" for each in trial.assessments.all())
        yield from (f"trials/{trial.pk}/{rest}" for rest in ("versions", "plant-scores"))
    for photo in AnnotationSet.objects.values_list("capture", flat=True):
        yield from (f"photos/{photo}/{rest}" for rest in ("plants", "losses"))
    for route, kind in {"lessons": Lesson, "datasets": Dataset, "model-jobs": StudioJob}.items():
        yield from (f"{route}/{each.pk}" for each in kind.objects.all())
    yield from (f"datasets/{each.pk}/validations" for each in Dataset.objects.all())
    for each in ModelVersion.objects.all():
        yield from (f"models/{each.pk}", f"models/{each.pk}/promotions")


def files_to_compare():
    for file in SignedFile.objects.exclude(name="logo.png"):
        yield f"signatures/{file.signature_id}/files/{file.name}"
    yield from (f"datasets/{each.pk}/dataset.zip" for each in Dataset.objects.all())


def tile(shade=90, kind="PNG"):
    return pictures.saved_as(np.full((24, 32, 3), (40, shade, 40), np.uint8), kind)


def new_trial(manager, blocks=2, **plan):
    trial = create_trial(
        user=manager, crop="BRSNW", rendered=True, blocks=blocks, application_date=APPLIED, **plan
    )
    for role in Role.values:
        set_roles(user=manager, trial=trial, username=role, roles=[role])
    return trial


def field_trial(manager, rater, reviewer):
    """Signed, and so locked."""
    names = ["Untreated", "Low", "Middle", "High", "2,4-D"]
    trial = new_trial(manager, title="A field trial", target="PSYICH", treatments=names, seed=1)
    own = {"user": manager, "trial": trial}
    describe_demo(manager, trial)
    records.add_attachment(**own, name="Wetter ä.txt", content=io.BytesIO(b"Dry.\n"))
    invite(**own, roles=["rater"], note="Never used")
    visual = add_assessment(**own, variable="damage", date=DAYS[0], growth_stage="11")
    analysis.plan_analysis(**own, test="snk")
    analysis.choose_analysis(user=manager, assessment=visual, transform="log")
    scores = rated(rater, trial, visual)
    add_rating_photo(user=rater, assessment=visual, plot="101", data=tile(120))
    correct_score(user=manager, score=scores[1], value=12.5, reason="Misread from the sheet")
    exclude_plot(**own, plot="203", assessment=visual.pk, reason="Flooded")
    sheet = "plot,height\n" + "".join(f"{u.label},{u.pk / 3}\n" for u in trial.units.all())
    given = {"name": "heights.csv", "data": sheet.encode(), "answers": Answers(date=DAYS[0])}
    assert import_scores(**own, **given, store=True).stored
    photographed(manager, reviewer, trial)
    signed = {"meaning": "responsibility", "password": PASSWORD, "remark": "Only a sample."}
    sign(**own, shown=chain_head(trial), **signed)


def rated(rater, trial, assessment):
    *units, last = trial.units.select_related("treatment").order_by("label")
    entries = [Entry(u.label, max(0, 50 - 12 * u.treatment.number + u.pk % 4)) for u in units]
    entries.append(Entry(last.label, missing_reason="Grazed", note="Hare?\t\\N “北”\nSee photo."))
    scores = record_scores(user=rater, assessment=assessment, entries=entries)
    again = Entry(units[0].label, 0, supersedes=scores[0].pk, correction_reason="Wrong plot")
    record_scores(user=rater, assessment=assessment, entries=[again])
    return scores


def photographed(manager, reviewer, trial):
    pixels = pictures.rendered(width=420, plants=4).pixels
    for date, quality in zip(DAYS, (60, 50), strict=True):
        day = photos.add_photo_set(user=manager, trial=trial, date=date)
        own = {"user": manager, "photo_set": day}
        jpeg = encode_jpeg(pixels, quality=quality)
        photo, _ = photos.add_photo(**own, name="plot-101.jpg", data=jpeg)
        done(proposals.start_scoring(**own))
    done(tracking.start_tracking(**own))
    frame = review.Reframing(Frame.of([(5, 5), (410, 5), (410, 270), (5, 270)], 0.25))
    plants = plants_at(photo.annotations)
    review.save_plants(user=reviewer, capture=photo, version=1, plants=plants, reframing=frame)
    plant = trial.specimens.filter(is_crop=True).first()
    specimens.score_plant(user=reviewer, specimen=plant, damage=15)
    specimens.mark_plant(user=reviewer, specimen=plant, is_crop=True)
    for day in trial.photo_sets.all():
        review.accept_all(user=reviewer, photo_set=day)


def taught_trial(manager, rater, reviewer):
    """Amended, with lost plants, boxes from people and from a file, and both lessons."""
    trial = new_trial(manager, title="A taught trial", treatments=["Untreated", "Test"], seed=3)
    own = {"user": manager, "trial": trial}
    rated(rater, trial, add_assessment(**own, variable="damage", date=DAYS[0]))
    sign(**own, shown=chain_head(trial), meaning="responsibility", password=PASSWORD, remark="Few.")
    amend(**own, reason="The photos came late")
    first, later = (photos.add_photo_set(**own, date=date) for date in DAYS)
    for day, plot, seen in (
        (first, "101", visits.visit(0)),
        (first, "102", pictures.rendered(1, width=420, plants=5, damage=10)),
        (first, "201", pictures.rendered(2, width=420, plants=5, damage=40)),
        (later, "101", visits.visit(1)),
    ):
        jpeg = encode_jpeg(seen.pixels, quality=50)
        photo, _ = photos.add_photo(user=manager, photo_set=day, name=f"{plot}.jpg", data=jpeg)
    for day in (first, later):
        done(proposals.start_scoring(user=manager, photo_set=day))
    done(tracking.start_tracking(user=manager, photo_set=later))
    proposed = among_its_plot(photo)[0].undecided
    for loss, decision in zip(proposed[:2], ("confirmed", "rejected"), strict=True):
        losses.decide_losses(user=reviewer, capture=photo, losses=[loss.pk], decision=decision)
    edited(manager, reviewer, first)
    taught(manager, rater, reviewer, trial)
    review.accept_all(user=reviewer, photo_set=first)
    return trial


def edited(manager, reviewer, day):
    photo = day.captures.get(unit__label="101")
    scored, weed, _, *rest = (p for p in plants_at(photo.annotations) if p.damage is not None)
    plants = [
        replace(scored, damage=37.5, rated=True),
        replace(weed, species="GERPU", damage=None, marked=True),
        Annotated((2, 2, 30, 30), scored.species, damage=100, lost=True),
        *rest,
    ]
    review.save_plants(user=reviewer, capture=photo, version=1, plants=plants)
    own = {"user": manager, "photo_set": day}
    photos.add_photo(**own, name="202.png", data=tile(200))
    boxes = annotation_files.cvat(
        {"202.png": annotation_files.box((4, 4, 20, 18), damage=25)}, (32, 24)
    )
    file = io.BytesIO(boxes.encode())
    assert import_annotations(**own, name="annotations.xml", file=file, store=True).stored


def taught(manager, rater, reviewer, trial):
    own = {"user": manager, "trial": trial}
    lessons.done(teaching.start_reading(**own))
    plants = list(trial.specimens.filter(is_crop=True, damage__isnull=False).order_by("x0"))
    by_plot = (trial.specimens.filter(capture__unit__label=plot) for plot in ("101", "102", "201"))
    for plant in (p for each in by_plot for p in each.filter(is_crop=True).order_by("-x0")[:4]):
        specimens.score_plant(
            user=rater, specimen=plant, damage=min(round(plant.damage or 0) + 5, 100)
        )
    for n, plant in enumerate(plants[:9]):
        specimens.mark_plant(user=reviewer, specimen=plant, is_crop=n >= 3)
    for subject in ("damage", "species"):
        lessons.done(teaching.start_lesson(**own, subject=subject))
    lessons.done(teaching.apply_lesson(user=manager, lesson=trial.lessons.get(subject="damage")))


def studio(manager, trial):
    own = {"user": manager}
    files = studios.scored_files() | {f"images/{n}.jpg": tile(40 * n, "JPEG") for n in range(5)}
    done(job := datasets.upload_dataset(**own, file=studios.zip_of(files), file_name="set.zip"))
    done(datasets.start_freezing(**own, name="Our scores", kind="damage", trials=[trial.pk]))
    model = versions.upload_version(
        **own, file=studios.zip_of(blank_model()), file_name="Blank.zip"
    )
    done(validating.start_validating(**own, dataset=job.dataset, versions=[model]))
    versions.withdraw(**own, promotion=versions.promote(**own, version=model))
    versions.promote(**own, version=model)


def blank_model():
    """The shipped damage model with zeros for weights, which pack to a few kilobytes."""
    files = studios.model_files()
    graph = onnx.load_from_string(files["model.onnx"])
    for tensor in graph.graph.initializer:
        if len(tensor.dims) > 1:
            tensor.raw_data = bytes(len(tensor.raw_data))
    return files | {"model.onnx": graph.SerializeToString()}


def done(job):
    assert studios.finished(job).status == "done", job.error


def greenhouse_trial(manager, rater, reviewer):
    """A survey and a day of photos, measured, with a model and its reviewed scores."""
    names = ["Untreated", "Half rate", "Full rate"]
    trial = new_trial(
        manager, 4, title="A greenhouse trial", unit_kind="pot", treatments=names, seed=2
    )
    own = {"user": manager, "trial": trial}
    survey = surveyed(manager, trial)
    result = run_job(manager, survey, "import").reconstruction
    assert pots.calibrated(manager, result).status == "done"
    save_regions(user=manager, result=result, version=None, pots=pots.OUTLINES)
    pot = pots.measured(manager, survey).measurements.get(unit__label="101")
    spot = pots.ground(*np.add(pots.corner_of("101"), pots.SPOT_AT).tolist())
    stroke = pots.stroke_on("101", plant=True, points=[spot], radius=0.005)
    version = masks.strokes_version(pot)
    masks.save_strokes(user=reviewer, measurement=pot, version=version, strokes=[stroke])
    day = photos.add_photo_set(**own, date=DAYS[1], kind="pots")
    entries = []
    for n, unit in enumerate(trial.units.order_by("treatment__number", "label")):
        soil = np.full((75, 100, 3), (125, 95, 70), np.uint8)
        jpeg = encode_jpeg(cv2.circle(soil, (50, 37), 22 - n, (70, 160, 50), -1))
        photos.add_photo(user=manager, photo_set=day, name=f"{unit.label}.jpg", data=jpeg)
        entries.append(Entry(unit.label, 7 * n))
    pots.measured(manager, day)
    visual = add_assessment(**own, variable="phytotoxicity", date=day.date)
    record_scores(user=rater, assessment=visual, entries=entries)
    done(pot_proposals.start_fitting(**own, dates=[day.date]))
    freezing.freeze_model(user=manager, fitted=trial.fitted_models.get(), name="Drawn leaves")
    pot_review.accept_pots(user=reviewer, proposal_set=trial.proposal_sets.get())


def surveyed(manager, trial):
    survey = surveys.add_survey(user=manager, trial=trial, date=DAYS[0], name="Bench 1")
    own = {"user": manager, "survey": survey}
    surveys.set_rig(**own, rig=RIG)
    upload(manager, survey, "1.png", tile(150))
    for label, x in (("A", 0), ("B", 1)):
        control.set_target(**own, label=label, x=x, y=0)
    control.set_distance(**own, start="A", end="B", metres=1)
    control.record_marks(**own, clicks=[control.Click("A", "1.png", 5, 6)])
    upload(manager, survey, "bench.tif", quiet_bench(), "orthomosaic")
    return survey


def quiet_bench():
    """Without its noise, it packs to a hundredth."""
    with rasterio.MemoryFile(pots.bench_tiff()) as file, file.open() as noisy:
        profile, values = noisy.profile | {"compress": "deflate"}, noisy.read()
    values = np.where(values > 20_000, values / 2500, values / 500).round() * np.where(
        values > 20_000, 2500, 500
    )
    with rasterio.MemoryFile() as file:
        with file.open(**profile) as raster:
            raster.write(values.astype("uint16"))
            raster.descriptions = pots.BANDS
        return file.read()


def planned_trial(manager):
    """From a shared protocol, and with a job that no worker has taken."""
    treatments = [
        TreatmentPlan("Untreated", is_control=True),
        TreatmentPlan("Test", products=(Dose("Test product", 1, "l/ha"),)),
    ]
    protocol = protocols.create_protocol(
        user=manager,
        title="A protocol",
        crop="BRSNW",
        treatments=treatments,
        assessments=[{"variable": "damage", "days_after": [7]}],
        shared_with=["viewer"],
    )
    trial = protocols.create_trial_from_protocol(
        user=manager, protocol=protocol, application_date=APPLIED, title="A planned trial"
    )
    day = photos.add_photo_set(user=manager, trial=trial, date=DAYS[0])
    photos.add_photo(user=manager, photo_set=day, name="101.png", data=tile(180))
    proposals.start_scoring(user=manager, photo_set=day)
