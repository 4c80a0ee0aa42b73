import datetime as dt
import io
import math

import pytest
from django.db import DatabaseError, transaction
from PIL import ExifTags, Image

from imaging.models import Measurement, Reconstruction
from imaging.selectors.measured import (
    changes_to,
    current_measurements,
    evidence_of,
    measured_in,
    strokes_version,
)
from imaging.selectors.outlined import pots_of, version_of
from imaging.services import pots as gauging
from imaging.services.calibration import start_calibration
from imaging.services.masks import save_strokes
from imaging.services.measuring import STROKES_LEFT, measure_again, measure_pots, start_measuring
from imaging.services.photos import add_photo, add_photo_set, update_photo_set
from imaging.services.regions import save_regions
from imaging.services.surveys import add_survey, update_survey
from models_ml.services.review import move_photo, remove_photo
from tests import pots
from tests.pots import LEAF, LEAF_PX, OUTLINES, finished, stroke_on
from tests.surveys import upload
from trials.errors import ConflictError, InputError
from trials.models import Assessment, Job
from trials.services.assessments import variable_of
from trials.services.jobs import run_job
from trials.variables import COMMON


@pytest.fixture
def among(people, survey):
    return pots.measured_survey(people.manager, survey)


@pytest.fixture
def pot_day(people, trial):
    return add_photo_set(user=people.manager, trial=trial, date=dt.date(2026, 9, 8), kind="pots")


def now(trial):
    return {pot.unit.label: pot for pot in current_measurements(trial)}


def stale(trial):
    return {label: pot.changes for label, pot in now(trial).items() if pot.changes}


def draw(user, pot, *strokes):
    version = strokes_version(pot.measurement)
    return save_strokes(user=user, measurement=pot.measurement, version=version, strokes=strokes)


def outline(user, result, outlines):
    save_regions(user=user, result=result, version=version_of(pots_of(result)), pots=outlines)


def test_each_pot_gets_its_reflectance_and_area_and_an_uncovered_one_no_value(
    people, trial, survey
):
    pots.measured_survey(people.manager, survey, hole="202")
    found = now(trial)
    for label in ("101", "102", "103", "201"):
        values = found[label].predictors
        assert [values[f"{band}_mean"] for band in pots.BANDS] == pytest.approx(LEAF, abs=0.02)
        assert values["area"] == pytest.approx(math.pi * LEAF_PX[label] ** 2, rel=0.2)
    assert found["202"].predictors == {}
    assert "covers only" in found["202"].missing_reason
    assert (found["203"].predictors["area"], found["203"].predictors["red_mean"]) == (0, None)
    assert found["101"].kind == "reflectance of red, green, nir"
    assert "empirical line" in found["101"].method[1]
    with pytest.raises(DatabaseError, match="Cannot update"), transaction.atomic():
        Measurement.objects.update(predictors={})


def test_camera_values_must_be_asked_for_and_say_what_they_are(people, trial, survey):
    result = pots.imported(people.manager, survey)
    with pytest.raises(InputError, match="Outline the pots"):
        start_measuring(user=people.manager, day=survey)
    outline(people.manager, result, OUTLINES)
    with pytest.raises(InputError, match="not calibrated"):
        start_measuring(user=people.manager, day=survey)
    pots.measured(people.manager, survey, camera_values=True, mask="otsu")
    pot = now(trial)["101"]
    assert (
        pot.kind
        == evidence_of(pot.measurement)["kind"]
        == "camera values of red, green, nir (mask: otsu)"
    )
    assert "not reflectance" in " ".join(pot.method)
    assert current_measurements(trial, "reflectance") == []
    pots.calibrated(people.manager, result)
    assert now(trial)["101"].changes == ("the calibration",)


def test_nothing_is_done_on_an_unusable_or_an_earlier_result(people, trial, survey, among):
    job = Job.objects.create(trial=trial, created_by=people.manager, status="done")
    unusable = Reconstruction.objects.create(
        trial=trial, survey=survey, job=job, source="photos", inputs={}, usable=False
    )
    manage = {"user": people.manager}
    for work in (
        lambda: start_measuring(**manage, day=survey, camera_values=True),
        lambda: start_calibration(**manage, result=unusable),
        lambda: save_regions(**manage, result=unusable, version=None, pots=OUTLINES),
    ):
        with pytest.raises(InputError, match="not usable"):
            work()
    with pytest.raises(ConflictError, match="newer result"):
        start_calibration(**manage, result=among.reconstruction)
    assert set(stale(trial).values()) == {("the survey's result",)}


def test_a_refused_panel_keeps_its_picture_and_the_calibration_in_use(people, trial, among):
    on_soil = [
        patch | {"outline": pots.square(200 + 40 * n, 265, 30)}
        for n, patch in enumerate(pots.PATCHES)
    ]
    job = pots.calibrated(people.manager, among.reconstruction, on_soil)
    assert (job.status, job.error) == ("failed", job.calibration.refusal)
    assert job.calibration.raster is None
    assert job.calibration.picture.file.read().startswith(b"\x89PNG")
    assert stale(trial) == {}
    again = start_calibration(user=people.manager, result=among.reconstruction)
    assert again.parameters["profile"]["name"] == "Ours"


def test_a_moved_outline_makes_only_its_pot_stale_and_a_new_one_the_set(people, trial, among):
    result = among.reconstruction
    outline(people.manager, result, [OUTLINES[0] | {"ring": pots.square(15, 15, 90)}, OUTLINES[1]])
    assert stale(trial).keys() == set(pots.LABELS) - {"102"}
    latest = pots.measured(people.manager, among.day)
    assert (list(now(trial)), stale(trial)) == (["101", "102"], {})
    outline(people.manager, result, [*pots_of(result), OUTLINES[2]])
    assert changes_to(latest, measured_in([latest])) == ["the outlines"]


def test_a_stroke_measures_its_pot_again_and_a_second_editor_gets_a_conflict(people, trial, among):
    before = now(trial)
    refined = draw(people.reviewer, before["101"], stroke_on("101"))
    assert refined.predictors["area"] < 0.1 * before["101"].predictors["area"]
    assert (refined.supersedes_id, refined.refined_by) == (before["101"].id, people.reviewer)
    assert refined.overlay != before["101"].measurement.overlay
    assert now(trial)["102"].id == before["102"].id
    assert draw(people.reviewer, before["101"], stroke_on("101")) == refined
    with pytest.raises(ConflictError):
        draw(people.reviewer, before["101"], stroke_on("101", plant=True))
    undone = draw(people.reviewer, now(trial)["101"])
    assert undone.predictors == before["101"].predictors


def test_strokes_stay_with_their_pot_through_a_new_link_but_not_a_new_result(people, trial, among):
    refined = draw(people.reviewer, now(trial)["101"], stroke_on("101"))
    swapped = [OUTLINES[0] | {"plot": "102"}, OUTLINES[1] | {"plot": "101"}]
    outline(people.manager, among.reconstruction, swapped)
    pots.measured(people.manager, among.day)
    assert now(trial)["102"].predictors == refined.predictors
    assert now(trial)["101"].measurement.strokes == []

    pots.measured_survey(people.manager, among.day, gain=40_000)
    assert now(trial)["101"].measurement.notes == [STROKES_LEFT]
    assert now(trial)["101"].predictors["area"] > 500


def test_a_stroke_for_all_pots_makes_the_others_stale_until_they_follow(people, trial, among):
    before = now(trial)
    spot = [pots.ground(*(at + pots.SPOT_AT for at in pots.corner_of("101")))]
    lesson = {"plant": True, "points": spot, "radius": 0.004, "everywhere": True}
    draw(people.reviewer, before["101"], lesson)
    assert stale(trial).keys() == set(pots.LABELS) - {"101"}
    finished(measure_again(user=people.reviewer, among=among))
    assert stale(trial) == {}
    assert now(trial)["102"].predictors["area"] > before["102"].predictors["area"] + 50


def test_a_stroke_drawn_while_the_job_runs_is_not_lost(people, trial, among, monkeypatch):
    pot, take_all = now(trial)["101"], gauging.Gauge.take_all

    def interrupted(*arguments):
        draw(people.reviewer, pot, stroke_on("101"))
        return take_all(*arguments)

    monkeypatch.setattr(gauging.Gauge, "take_all", interrupted)
    latest = pots.measured(people.manager, among.day)
    assert now(trial)["101"].measurement.measurement_set == latest
    assert now(trial)["101"].predictors["area"] < 60


def test_a_multispectral_photo_of_a_pot_is_not_taken_for_colours(people, trial, pot_day):
    tags, file = Image.Exif(), io.BytesIO()
    tags[ExifTags.Base.Model] = "Survey3W_RGN"
    Image.new("RGB", (200, 150), "teal").save(file, "JPEG", exif=tags)
    add_photo(user=people.manager, photo_set=pot_day, name="101.jpg", data=file.getvalue())
    job = start_measuring(user=people.manager, day=pot_day)
    run_job(job.pk, measure_pots)
    job.refresh_from_db()
    assert "101 is from a multispectral camera" in job.error


def test_one_photo_of_each_pot_is_measured_refined_and_goes_stale(people, trial, pot_day):
    photos = [
        pots.pot_photo(people.manager, pot_day, name, radius)
        for name, radius in (("101.png", 30), ("102.png", 15), ("102 again.png", 16))
    ]
    with pytest.raises(InputError, match="Plot 102 has 2 photos"):
        start_measuring(user=people.manager, day=pot_day)
    remove_photo(user=people.manager, capture=photos[2])
    pots.measured(people.manager, pot_day)
    found = now(trial)
    assert found["101"].kind == "photo colours of red, green, blue"
    areas = [found[label].predictors["area"] for label in ("101", "102")]
    assert areas[0] / areas[1] == pytest.approx(4, rel=0.15)

    stroke = {"plant": False, "points": [[95, 75], [105, 75]], "radius": 35}
    assert draw(people.reviewer, found["101"], stroke).predictors["area"] < 0.1 * areas[0]
    move_photo(user=people.manager, capture=photos[1], plot="103")
    assert stale(trial) == {"102": ("the pot's photo",)}
    with pytest.raises(InputError, match="worked on as pots"):
        update_photo_set(user=people.manager, photo_set=pot_day, date=pot_day.date, kind="plots")


def test_a_day_measured_twice_gives_each_pot_once(people, trial, survey, pot_day):
    pots.measured_survey(people.manager, survey, hole="102")
    for label in ("101", "102"):
        pots.pot_photo(people.manager, pot_day, f"{label}.png", int(label) - 80)
    pots.measured(people.manager, pot_day)
    assert [pot.values for pot in current_measurements(trial)[:3]] == [
        "reflectance",
        "photo",
        "reflectance",
    ]
    assert len(current_measurements(trial, "photo")) == 2


def test_the_selector_asks_no_more_for_more_pots(
    people, trial, among, django_assert_max_num_queries
):
    with django_assert_max_num_queries(7):
        rows = [
            (pot.daa, pot.unit.treatment, evidence_of(pot.measurement), pot.predictors, pot.method)
            for pot in current_measurements(trial)
        ]
    assert len(rows) == 6


def test_a_surveys_scores_move_with_its_date_and_with_no_other(people, trial, among, photo_set):
    survey, manage = among.day, {"user": people.manager}
    assessment = Assessment.objects.create(
        trial=trial,
        variable=variable_of(trial, COMMON["phytotoxicity"]),
        application=survey.application,
        date=survey.date,
        method="digital",
    )
    later = survey.date + dt.timedelta(1)
    other = add_survey(**manage, trial=trial, date=survey.date, name="Not measured")
    update_survey(**manage, survey=other, date=later, name=other.name)
    update_photo_set(**manage, photo_set=photo_set, date=later)
    with pytest.raises(InputError, match="give a reason"):
        update_survey(**manage, survey=survey, date=later)
    update_survey(**manage, survey=survey, date=later, reason="Typed wrongly")
    assessment.refresh_from_db()
    assert assessment.date == now(trial)["101"].date == later


def test_measuring_again_cannot_mend_a_stale_result_and_says_so(people, survey, among):
    upload(people.manager, survey, "newer.tif", pots.bench_tiff(gain=40_000), "orthomosaic")
    with pytest.raises(InputError, match="must first renew the survey's result"):
        measure_again(user=people.reviewer, among=among)


def test_another_cameras_bands_are_another_kind(people, trial, survey, among):
    pots.measured(people.manager, survey, camera_values=True, bands="orange,cyan,nir")
    assert now(trial)["101"].kind == "camera values of orange, cyan, nir"
