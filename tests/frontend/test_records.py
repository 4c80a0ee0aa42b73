import datetime as dt
import io

import pypdfium2
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.doors import ALL, check_door, check_locked
from tests.frontend.plan_doors import DOORS
from trials.services import records
from trials.services.applications import add_application
from trials.services.scores import Entry, record_scores

DAY = dt.date(2026, 9, 10)
MARKUP = '#read("x") <b>'


def fill(manager, trial, name="Secretox.pdf"):
    manage = {"user": manager, "trial": trial}
    records.record_conditions(**manage, other_products="Secretox drift", soil_ph=6.5)
    return {
        "trial": trial,
        "application": add_application(**manage, date=DAY, timing="Secretox only", wind_m_s=0),
        "deviation": records.add_deviation(**manage, date=DAY, description=f"Secretox {MARKUP}"),
        "attachment": records.add_attachment(**manage, name=name, content=io.BytesIO(b"x"))[0],
    }


def test_the_plan_and_the_records_are_closed_to_the_blind(client, people, trial):
    known = fill(people.manager, trial)
    for door in [*DOORS, *((name, "get", "trial", ALL, None) for name in ("trial", "api:trial"))]:
        check_door(client, people, known, door)
    check_locked(client, people, known, DOORS)


def test_the_records_are_audited_and_printed(api, people, trial):
    fill(people.manager, trial)
    tables = {entry.table_name.removeprefix("trials_") for entry in trial.audit.all()}
    assert tables >= {"conditions", "application", "deviation", "attachment"}
    pdf = pypdfium2.PdfDocument(api("get", f"trials/{trial.pk}/exports/report.pdf"))
    text = " ".join(" ".join(page.get_textpage().get_text_range() for page in pdf).split())
    for said in ("pH 6.5", "Wind speed (m/s) 0", "Deviation of 2026-09-10", MARKUP, "Secretox.pdf"):
        assert said in text


def test_a_gap_is_filled_freely_but_a_change_needs_a_reason(manager, people, trial, assessment):
    url = reverse("conditions", args=[trial.pk])
    assert manager.post(url, {"soil_ph": "6,5"}).status_code == 302
    record_scores(user=people.rater, assessment=assessment, entries=[Entry("101", 5)])
    assert manager.post(url, {"soil_ph": "6.5", "variety": "Ambassador"}).status_code == 302
    change = {"soil_ph": "7", "variety": "Ambassador"}
    assert "on record: pH" in manager.post(url, change).text
    manager.post(url, change | {"reason": "The laboratory's result"})
    entry = trial.audit.last()
    assert (entry.before["soil_ph"], entry.after["soil_ph"]) == (6.5, 7)
    assert (entry.actor, entry.reason) == ("manager", "The laboratory's result")


def test_an_application_is_recorded_on_its_page(manager, trial):
    url = reverse("application", args=[trial.applications.get().pk])
    typed = {"date": "2026-09-02", "done": "on", "growth_stage": "09", "air_temperature_c": "-1,5"}
    page = manager.post(url, typed | {"start_time": "07:30"}, follow=True).text
    for said in ("Applied", "<dd>09</dd>", "<dd>-1.5</dd>", "<dd>07:30</dd>"):
        assert said in page
    assert "give a reason" in manager.post(url, typed | {"date": "2026-09-03"}).text


@pytest.mark.parametrize(
    ("method", "path", "body", "cause"),
    [
        ("patch", "conditions", {"soil_ph": 65}, "less than or equal to 14"),
        ("patch", "conditions", {"soil_ph": "nan"}, "valid number"),
        ("patch", "conditions", {"ph": 6}, "No such field"),
        ("patch", "conditions", {"sowing_date": DAY, "harvest_date": "2026-01-01"}, "that order"),
        ("post", "applications", {"date": "2026-08-01"}, "would come before A"),
        ("post", "applications", {"date": "2199-01-01", "done": True}, "still to come"),
        ("post", "deviations", {"date": DAY, "description": " "}, "blank"),
    ],
)
def test_an_impossible_record_is_refused(api, trial, method, path, body, cause):
    entries = trial.audit.count()
    assert cause in api(method, f"trials/{trial.pk}/{path}", body, 400)["detail"]
    assert trial.audit.count() == entries


def test_an_attachment_is_kept_once_and_only_ever_downloaded(api, manager, trial, monkeypatch):
    def attach(content, status):
        body = {"file": SimpleUploadedFile("żyto.html", content)}
        return api("post", f"trials/{trial.pk}/attachments", body, status, format="multipart")

    attachment = attach(b"<script>", 201)
    assert attach(b"<script>", 200) == attachment
    assert "is empty" in attach(b"", 400)["detail"]
    monkeypatch.setattr(records, "MAX_ATTACHMENT_BYTES", 4)
    assert "larger than the limit" in attach(b"12345", 400)["detail"]
    response = manager.get(reverse("api:attachment", args=[attachment["id"]]))
    assert response["Content-Disposition"].startswith("attachment;")
    assert response.getvalue() == b"<script>"
    api("delete", f"attachments/{attachment['id']}", status=400)
    api("delete", f"attachments/{attachment['id']}", {"reason": "Wrong trial"}, 204)
    assert api("get", f"trials/{trial.pk}/attachments") == []


def test_queries_do_not_grow_with_the_records(manager, people, trial):
    def queries(name):
        fill(people.manager, trial, name)
        with CaptureQueriesContext(connection) as made:
            for page in ("records", "trial", "treatments", "edit-map", "api:trial"):
                manager.get(reverse(page, args=[trial.pk]))
        return len(made)

    manager.get(reverse("home"))
    assert queries("first") == queries("second")


def test_a_volume_that_may_have_a_thousands_mark_is_asked_about(manager, trial):
    url = reverse("application", args=[trial.applications.get().pk])
    typed = {"date": "2026-09-01", "spray_volume_l_ha": "1,000"}
    assert "Write 1000 or 1," in manager.post(url, typed).text
    manager.post(url, typed | {"spray_volume_l_ha": "187,5"})
    assert trial.applications.get().spray_volume_l_ha == 187.5
