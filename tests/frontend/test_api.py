import csv
import io
import json

import pypdfium2
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from imaging.cameras.photos import encode_jpeg
from models_ml.services.review import accept_all
from models_ml.tasks import score_photos
from tests.pictures import png_claiming, rendered
from tests.servers import run
from trials.models import ApiToken

TRIAL = {
    "title": "Through the API",
    "crop": "BRSNS",
    "treatments": ["Untreated", "=1+1", "<b>2,4-D</b>"],
    "blocks": 2,
    "application_date": "2026-05-01",
}


def file(name, data):
    return SimpleUploadedFile(name, data)


def test_the_whole_path(api, tmp_path):
    trial = api("post", "trials", TRIAL | {"seed": 1}, 201)
    here, day = f"trials/{trial['id']}", {"date": "2026-05-08", "growth_stage": "09"}
    visual = api("post", f"{here}/assessments", {"variable": "damage", **day}, 201)
    assert (visual["daa"], visual["growth_stage"]) == (7, "09")
    scores = [{"plot": plot["plot"], "value": n * n} for n, plot in enumerate(trial["plots"])]
    api("post", f"assessments/{visual['id']}/scores", scores, 201)

    photos = f"photo-sets/{api('post', f'{here}/photo-sets', day, 201)['id']}"
    for n, plot in enumerate(trial["plots"]):
        data = encode_jpeg(rendered(n, damage=(55, 25, 3)[plot["treatment"] - 1]).pixels)
        upload = {"photo": file(f"{plot['plot']}.jpg" if n else "IMG_1.jpg", data)}
        api("post", f"{photos}/photos", upload, 201, format="multipart")
    unmatched = api("get", f"{photos}/photos")[0]
    assert unmatched["plot"] is None
    api("put", f"photos/{unmatched['id']}", {"plot": "101"})
    job = api("post", f"{photos}/score", {}, 202)
    score_photos(job["id"])
    assert api("get", f"jobs/{job['id']}")["done"] == 6

    seen = api("get", f"photos/{unmatched['id']}/plants")
    added = {"box": [1, 1, 30, 30], "species": "BRSNN", "damage": 100}
    edit = {"version": 1, "plants": [*seen["plants"], added]}
    assert api("put", f"photos/{unmatched['id']}/plants", edit)["version"] == 2
    assert api("post", f"{photos}/accept", {}) == {"accepted": 6}

    _, damage, _ = api("get", f"{here}/assessments")
    analysis = api("get", f"assessments/{damage['id']}/results")["analysis"]
    assert [mean["letters"] for mean in analysis["means"]] == ["a", "b", "c"]
    assert b"&lt;b&gt;" in api("get", f"assessments/{damage['id']}/chart.svg")
    pdf = pypdfium2.PdfDocument(
        api("get", f"{here}/exports/report.pdf", HTTP_ACCEPT="application/pdf")
    )
    text = " ".join(page.get_textpage().get_text_range() for page in pdf)
    assert all(words in text for words in ("<b>2,4-D</b>", "Stand count", "OpenVINO"))
    rows = csv.DictReader(io.StringIO(api("get", f"{here}/exports/scores.csv").decode("utf-8-sig")))
    assert all(row["rater"] or "SHA-256" in row["photos"] for row in rows)

    (tmp_path / "plots.csv").write_bytes(api("get", f"{here}/exports/plots.csv"))
    options = (
        "--where assessment=2 --response value --treatment treatment --design rcb --block block"
    )
    again = json.loads(run("analyse", tmp_path / "plots.csv", *options.split(), "--json").stdout)
    assert again["lsd"] == pytest.approx(analysis["lsd"])


def test_the_api_and_the_command_give_the_same_json(api, tmp_path):
    data = encode_jpeg(rendered().pixels)
    (tmp_path / "plot.jpg").write_bytes(data)
    printed = run("score", "plot.jpg", "--crop", "BRSNW", "--json", cwd=tmp_path).stdout
    upload = {"photo": file("plot.jpg", data), "crop": "BRSNW"}
    assert api("post", "score", upload, format="multipart") == json.loads(printed)


@pytest.mark.parametrize(
    ("data", "crop", "message"),
    [
        (b"", "BRSNN", "x.jpg is not a JPEG"),
        (b"plot,score", "BRSNN", "x.jpg is not a JPEG"),
        (png_claiming(20_000, 20_000), "BRSNN", "120 megapixels"),
        (b"anything", "HELAN", "count all plants"),
    ],
)
def test_a_photo_that_cannot_be_scored_says_why(api, data, crop, message):
    upload = {"photo": file("x.jpg", data), "crop": crop}
    assert message in api("post", "score", upload, 400, format="multipart")["detail"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"treatments": ["A", " a "]}, "Two treatments are called"),
        ({"treatments": ["A", ""]}, "treatments[1]: This field may not be blank."),
        ({"blocks": 10**30}, "2 to 100 blocks"),
        ({"crop": "dandelion"}, "EPPO code"),
        ({"target": "flea beetle"}, "Cabbage stem flea beetle (PSYICH)"),
        ({"control": 4}, "from 1 to 3"),
        ({"time_zone": "Mars"}, "time zone"),
        ({"application_date": "01/02/2026"}, "application_date: Date has wrong format"),
        ({"sede": 4}, "sede: No such field."),
    ],
)
def test_a_bad_trial_is_refused_in_one_line(api, change, message):
    assert message in api("post", "trials", TRIAL | change, 400)["detail"]
    assert api("get", "trials") == []


def test_bodies_past_the_limits_are_refused(api):
    raw = {"content_type": "application/json"}
    assert "nested" in api("post", "trials", "[" * 100_000, 400, **raw)["detail"]
    assert "10 MB" in api("post", "trials", " " * 11 * 2**20, 413, **raw)["detail"]
    assert "200 MB" in api("post", "score", "x", 413, CONTENT_LENGTH=str(2**30), **raw)["detail"]


def test_a_token_is_stored_hashed_and_can_be_revoked(api):
    assert api.token["token"] not in str(vars(ApiToken.objects.get()))
    api("delete", f"tokens/{api.token['id']}", status=204)
    assert "revoked" in api("get", "trials", status=401)["detail"]


def test_the_schema_is_valid_and_has_no_gaps(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert "/api/v1/score:" in (tmp_path / "schema.yml").read_text()


def test_a_treatment_cannot_take_over_anothers_plots(api):
    trial = api("post", "trials", TRIAL | {"crop": "Maize"}, 201)
    assert trial["crop"] == "ZEAMX"
    swapped = {"treatments": TRIAL["treatments"][::-1]}
    assert "Keep it in its place" in api("patch", f"trials/{trial['id']}", swapped, 400)["detail"]


def test_the_report_says_that_a_review_is_open_or_was_in_bulk(api, people, photo_set, proposed):
    proposed("101.jpg", [5])
    accept_all(user=people.reviewer, photo_set=photo_set)
    proposed("102.jpg", [5])
    pdf = pypdfium2.PdfDocument(api("get", f"trials/{photo_set.trial_id}/exports/report.pdf"))
    text = " ".join(page.get_textpage().get_text_range() for page in pdf)
    assert "Only 1 of this day's 2 photos" in text
    assert "accepted in bulk" in text


def test_an_unknown_path_answers_in_json(api):
    assert "no such endpoint" in api("get", "trials/", status=404)["detail"]
