import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from imaging.services.photos import add_photo
from models_ml.selectors.exports import version_files
from tests.pdfs import pages_of, picture_of
from tests.pictures import plain_jpeg
from tests.signatures import signed
from trials.archive.checking import check
from trials.models import Exclusion, Logo
from trials.selectors.exports import EXPORTS
from trials.services.amendments import amend, unblind
from trials.services.people import rename
from trials.services.scores import Entry, record_scores

NAMES = {1: "=1+1", 2: '<r><b>#read("x")</r>', 3: "Confidor Żółć 中文"}


@pytest.fixture
def scored(people, trial, assessment):
    for number, name in NAMES.items():
        trial.treatments.filter(number=number).update(name=name)
    entries = [Entry(unit.label, 3.5 * n * n) for n, unit in enumerate(trial.units.all())]
    record_scores(user=people.rater, assessment=assessment, entries=entries)
    return trial


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def logo(mode="RGBA", colour=(255, 0, 0, 255), name="logo.png"):
    file = io.BytesIO()
    Image.new(mode, (1500, 400), colour).save(file, "PNG")
    return SimpleUploadedFile(name, file.getvalue())


def test_a_signed_version_keeps_its_bytes_and_its_archive_verifies(
    api, people, scored, photo_set, tmp_path
):
    here, photo = f"trials/{scored.pk}/exports", plain_jpeg(1)
    capture, _ = add_photo(user=people.manager, photo_set=photo_set, name="a b?.jpg", data=photo)
    api("post", "organisation/logo", {"file": logo()}, 204, format="multipart")
    version = signed(people.manager, scored).version
    first = {name: api("get", f"{here}/{name}") for name in EXPORTS}
    full = api("get", f"{here}/archive.zip?photos=true")

    stored_logo = {"logo.png": api("get", "organisation/logo")}
    assert version_files(people.viewer, version) == first | stored_logo
    rename(user=people.manager, name="", organisation="Renamed")
    amend(user=people.manager, trial=scored, reason="A slip")
    assert {name: api("get", f"{here}/{name}?version=1") for name in EXPORTS} == first
    assert api("get", f"{here}/archive.zip?version=1&photos=true") == full
    api("get", f"{here}/report.pdf?version=2", status=404)

    for data in (first["archive.zip"], full):
        (tmp_path / "a.zip").write_bytes(data)
        verdict = check(tmp_path / "a.zip")
        assert (verdict.problems, verdict.repacked, verdict.record["version"]) == ((), False, 1)
    archive = zipfile.ZipFile(io.BytesIO(full))
    [listed] = rows_of(archive.read("originals.csv"))
    assert archive.read(listed["path"]) == photo
    assert json.loads(archive.read("audit.jsonl").splitlines()[-1])[5] == "trials_signature"

    pages = pages_of(first["report.pdf"])
    assert all("SIGNED · VERSION 1" in page and "DRAFT" not in page for page in pages)
    assert verdict.record["audit"]["head"] in pages[-1]
    assert "I am responsible for this trial." in " ".join(pages)
    assert (picture_of(first["report.pdf"], 20) == (255, 0, 0)).all(axis=2).any()
    draft = pages_of(api("get", f"{here}/report.pdf"))
    assert all("DRAFT" in page for page in draft)
    assert "A slip" in " ".join(draft)
    (tmp_path / "a.zip").write_bytes(api("get", f"{here}/archive.zip"))
    assert check(tmp_path / "a.zip").record["signatures"] == []

    default_storage.delete(capture.asset.file.name)
    refusal = api("get", f"{here}/archive.zip?version=1&photos=true", status=400)
    assert listed["path"] in refusal["detail"]


@pytest.mark.parametrize("had_logo", [True, False])
def test_a_second_signature_keeps_the_name_and_logo_of_the_first(
    api, people, scored, had_logo, tmp_path
):
    if had_logo:
        api("post", "organisation/logo", {"file": logo()}, 204, format="multipart")
    signed(people.manager, scored)
    api("post", "organisation/logo", {"file": logo("RGB", (0, 0, 255))}, 204, format="multipart")
    rename(user=people.manager, name="", organisation="Renamed")
    unblind(user=people.reviewer, trial=scored)
    signed(people.reviewer, scored, "review")

    report = api("get", f"trials/{scored.pk}/exports/report.pdf")
    text, picture = " ".join(pages_of(report)), picture_of(report, 20)
    assert all(words in text for words in ("I have reviewed", "Test station"))
    assert "Renamed" not in text
    shown = [(picture == colour).all(axis=2).any() for colour in ((255, 0, 0), (0, 0, 255))]
    assert shown == [had_logo, False]
    (tmp_path / "a.zip").write_bytes(api("get", f"trials/{scored.pk}/exports/archive.zip"))
    assert len(check(tmp_path / "a.zip").record["signatures"]) == 2


def test_names_stay_text_and_an_exclusion_shows_in_every_format(api, people, scored):
    unit = scored.units.last()
    Exclusion.objects.create(trial=scored, unit=unit, reason="Hares", excluded_by=people.manager)
    archive = zipfile.ZipFile(io.BytesIO(api("get", f"trials/{scored.pk}/exports/archive.zip")))
    assert json.loads(archive.read("record.json"))["signatures"] == []

    book = openpyxl.load_workbook(archive.open("tables.xlsx"))
    cells = [row[3] for row in book["treatments"].iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(n, "s") for n in NAMES.values()]
    assert rows_of(archive.read("treatments.csv"))[0]["treatment"] == "'=1+1"
    chart = ElementTree.fromstring(archive.read("charts/A1-means.svg"))
    drawn = {"".join(line.itertext()) for line in chart.iterfind(".//{*}text")}
    assert drawn >= set(NAMES.values())
    assert Image.open(archive.open("charts/A1-means.png")).width == 1080
    text = " ".join(pages_of(archive.read("report.pdf")))
    assert all(name in text for name in NAMES.values())

    assert f"Plot {unit.label} is excluded (scored 87.5): Hares" in text
    for table, value in (("scores.csv", "87.5"), ("plots.csv", "")):
        [row] = [row for row in rows_of(archive.read(table)) if row["excluded"] == "yes"]
        assert (row["plot"], row["value"], row["exclusion_reason"]) == (unit.label, value, "Hares")

    described = [(row["table"], row["column"]) for row in rows_of(archive.read("dictionary.csv"))]
    for sheet in book.worksheets[1:]:
        header = archive.read(f"{sheet.title}.csv").decode("utf-8-sig").splitlines()[0]
        columns = [column for table, column in described if table == sheet.title]
        assert next(csv.reader([header])) == [cell.value for cell in sheet[1]] == columns


def test_only_the_founder_sets_the_logo_and_only_to_a_picture(manager, api, people, trial):
    page = reverse("exports", args=[trial.pk])
    refused = manager.post(page, {"file": SimpleUploadedFile("logo.svg", b"<svg/>")})
    assert "logo.svg is not a JPEG" in refused.text
    for file in (logo("I;16", 32768), logo("RGBA", (0, 0, 0, 127))):
        assert manager.post(page, {"file": file}).status_code == 302
        stored = Image.open(io.BytesIO(api("get", "organisation/logo")))
        assert (stored.size, stored.getpixel((9, 9))) == ((720, 192), (128, 128, 128))

    manager.force_login(people.viewer)
    assert manager.post(page, {"file": logo()}).status_code == 403
    assert manager.delete(reverse("api:logo")).status_code == 403
    api("delete", "organisation/logo", status=204)
    assert not Logo.objects.exists()
