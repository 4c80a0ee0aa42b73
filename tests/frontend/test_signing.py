import csv
import hashlib
import io
import json
import uuid

import pypdfium2
import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from frontend.agenda import agenda
from models_ml.selectors.checklist import checklist, gaps_in
from models_ml.services.review import accept_all
from tests.doors import check_door
from tests.frontend import signing_doors
from tests.signatures import signed
from tests.trials.test_audit import sql
from trials.errors import ConflictError, InputError
from trials.models import Job, Trial
from trials.selectors.audit import chain_head
from trials.selectors.findings import findings_of
from trials.selectors.scores import results_of
from trials.services.amendments import amend, unblind
from trials.services.exclusions import exclude_plot
from trials.services.people import set_roles
from trials.services.planning import update_trial
from trials.services.scores import Entry, record_scores


@pytest.fixture
def scores(people, trial, assessment):
    entries = [Entry(unit.label, n * n) for n, unit in enumerate(trial.units.all())]
    return record_scores(user=people.rater, assessment=assessment, entries=entries)


@pytest.fixture
def quick(monkeypatch):
    """For tests that do not read the exports."""
    files = {"report.pdf": b"A report"}
    monkeypatch.setattr("models_ml.services.signing.version_files", lambda *_: files)


def gaps(people, trial):
    return "\n".join(gap.text for gap in gaps_in(checklist(people.manager, trial)))


def test_only_the_right_roles_get_in(client, people, trial, scores, quick):
    exclusion = exclude_plot(user=people.manager, trial=trial, plot="101", reason="Secretox drift")
    records = {"trial": trial, "score": scores[0], "exclusion": exclusion}
    for door in signing_doors.OF_A_DRAFT:
        check_door(client, people, records, door)
    records["signature"] = signed(people.manager, trial)
    for door in signing_doors.OF_A_SIGNED_TRIAL:
        check_door(client, people, records, door)


def test_an_amendment_makes_a_new_version_and_the_old_one_keeps_its_bytes(api, trial, scores):
    def sign():
        shown = api("get", f"trials/{trial.pk}/checklist")["shown"]
        body = {"meaning": "responsibility", "shown": shown, "password": "right", "remark": "Brief"}
        signature = api("post", f"trials/{trial.pk}/signatures", body, 201)
        assert signature["audit_head"] == shown
        return signature

    def file(signature, name):
        data = api("get", f"signatures/{signature['id']}/files/{name}")
        assert hashlib.sha256(data).hexdigest() in {each["sha256"] for each in signature["files"]}
        return data

    api("post", f"trials/{trial.pk}/exclusions", {"plot": "202", "reason": "Flooded"}, 201)
    first, correction = sign(), {"value": 77, "reason": "Misread"}
    pages = pypdfium2.PdfDocument(file(first, "report.pdf"))
    assert any("Flooded" in page.get_textpage().get_text_range() for page in pages)
    assert (
        "amendment" in api("post", f"scores/{scores[0].pk}/correction", correction, 423)["detail"]
    )
    api("post", f"trials/{trial.pk}/amendments", {"reason": " "}, 400)
    api("post", f"trials/{trial.pk}/amendments", {"reason": "A misread score"}, 201)
    api("post", f"trials/{trial.pk}/amendments", {"reason": "Twice"}, 409)
    api("post", f"scores/{scores[0].pk}/correction", correction, 201)
    second = sign()
    assert b"Misread" in file(second, "scores.csv")
    assert b"Misread" not in file(first, "scores.csv")
    old, new = api("get", f"trials/{trial.pk}/versions")
    assert (old["scores"], old["amendment"]["reason"]) == (6, "A misread score")
    assert (new["number"], new["scores"], new["amendment"]) == (2, 7, None)


def test_a_change_after_the_page_was_shown_is_refused(manager, people, trial, scores, quick):
    url = reverse("signing", args=[trial.pk])
    typed = {"meaning": "responsibility", "password": "right", "remark": "Kept as typed"}
    shown = manager.get(url).context["shown"]
    update_trial(user=people.manager, trial=trial, site="Elsewhere", reason="Moved")
    mistyped = manager.post(url, typed | {"shown": shown, "password": "wrong"})
    assert "now shows a changed trial" in mistyped.text
    refused = manager.post(url, typed | {"shown": shown})
    assert "has changed since it was shown" in refused.text
    assert "Kept as typed" in refused.text
    assert not trial.versions.exists()
    manager.post(url, typed | {"shown": refused.context["shown"]})
    assert trial.signatures.get().name == "manager"


def test_guessing_the_password_is_limited(api, manager, trial, scores):
    body = {"meaning": "responsibility", "shown": chain_head(trial), "remark": "A test"}
    for _ in range(10):
        api("post", f"trials/{trial.pk}/signatures", body | {"password": "wrong"}, 400)
    body["password"] = "right"
    api("post", f"trials/{trial.pk}/signatures", body, 429)
    assert "Too many wrong" in manager.post(reverse("signing", args=[trial.pk]), body).text
    assert not trial.versions.exists()


def test_a_reviewer_is_unblinded_only_once_the_scores_are_locked(
    people, trial, scores, photo_set, proposed, quick
):
    proposed("101.jpg", [10])
    with pytest.raises(ConflictError, match="stay blind"):
        unblind(user=people.reviewer, trial=trial)
    signed(people.manager, trial)
    assert [task.kind for task in agenda(people.reviewer)] == ["version"]
    with pytest.raises(PermissionDenied, match="blind"):
        signed(people.reviewer, trial, "review")
    unblind(user=people.reviewer, trial=trial)
    assert signed(people.reviewer, trial, "review").version.number == 1
    with pytest.raises(ConflictError, match="already signed"):
        signed(people.reviewer, trial, "review")

    amend(user=people.manager, trial=trial, reason="A photo was not reviewed")
    with pytest.raises(ConflictError, match="manager signs first"):
        signed(people.reviewer, trial, "review")
    assert "no longer blind" not in gaps(people, trial)
    set_roles(user=people.manager, trial=trial, username="reviewer", roles=["reviewer"])
    accept_all(user=people.reviewer, photo_set=photo_set)
    assert "no longer blind: reviewer." in "".join(signed(people.manager, trial).version.gaps)


def test_taking_a_role_away_does_not_make_a_rater_blind_again(
    people, trial, assessment, scores, quick
):
    signed(people.manager, trial)
    amend(user=people.manager, trial=trial, reason="A plot is rated again")
    for roles in (["rater", "viewer"], ["rater"]):
        set_roles(user=people.manager, trial=trial, username="rater", roles=roles)
    again = Entry("101", 9, supersedes=scores[0].pk, correction_reason="Rated again")
    record_scores(user=people.rater, assessment=assessment, entries=[again])
    assert "no longer blind: rater." in gaps(people, trial)


def test_a_managers_reason_does_not_unblind_the_rater(api, client, people, assessment, scores):
    new = api("post", f"scores/{scores[2].pk}/correction", {"value": 40, "reason": "Secretox"}, 201)
    client.force_login(people.rater)
    url = reverse("api:scores", args=[assessment.pk])
    resent = {name: new[name] for name in ("id", "plot", "value", "supersedes")}
    for response in client.get(url), client.post(url, [resent], content_type="application/json"):
        assert "(corrected by manager)" in response.text
        assert "Secretox" not in response.text


def test_the_checklist_names_what_is_missing(people, trial, assessment, photo_set, proposed):
    with pytest.raises(InputError, match="no scores"):
        signed(people.manager, trial)
    entries = [Entry("101", 0), Entry("102", missing_reason="Eaten"), Entry("103", 5)]
    record_scores(user=people.rater, assessment=assessment, entries=entries)
    exclude_plot(user=people.manager, trial=trial, plot="203", reason="Flooded")
    proposed("101.jpg", [10])
    found = gaps(people, trial)
    for words in ("Not recorded: site.", "not scored: 201, 202.", "1 of 1 not accepted"):
        assert words in found
    assert "No product and rate for: “Secretox 1 l/ha”, “Secretox 2 l/ha”." in found
    with pytest.raises(InputError, match="say in a remark"):
        signed(people.manager, trial, remark="")
    Job.objects.create(trial=trial, kind="any", created_by=people.manager)
    with pytest.raises(InputError, match="still at work"):
        signed(people.manager, trial)


def test_a_broken_trail_or_a_failed_export_leaves_the_trial_open(
    people, trial, scores, monkeypatch
):
    monkeypatch.setattr("models_ml.services.signing.version_files", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        signed(people.manager, trial)
    sql("SET LOCAL session_replication_role = replica", "UPDATE trials_auditentry SET actor = ''")
    with pytest.raises(InputError, match="broken at entry 1"):
        signed(people.manager, trial)
    assert not trial.versions.exists()


def test_an_excluded_plot_leaves_the_analysis_until_that_is_undone(
    api, manager, people, trial, assessment, scores
):
    def analysed():
        return set(results_of(people.manager, assessment).values)

    path, every = f"trials/{trial.pk}/exclusions", analysed()
    api("post", path, {"plot": "101", "reason": ""}, 400)
    api("post", path, {"plot": "101", "assessment": assessment.pk + 1, "reason": "Hares"}, 400)
    one = api("post", path, {"plot": "101", "assessment": assessment.pk, "reason": "Hares"}, 201)
    api("post", path, {"plot": "202", "reason": "Flooded"}, 201)
    api("post", path, {"plot": "202", "assessment": assessment.pk, "reason": "Again"}, 409)
    assert analysed() == every - {"101", "202"}
    statistics = manager.get(reverse("statistics", args=[trial.pk])).text
    assert "plot 202 from the whole trial." in statistics
    api("post", f"exclusions/{one['id']}/undo", {"reason": "The wrong plot"})
    api("post", f"exclusions/{one['id']}/undo", {"reason": "Again"}, 409)
    assert analysed() == every - {"202"}
    assert findings_of(people.manager, trial).columns[0].analysis.n == 5
    assert [each["undone_reason"] for each in api("get", path)] == ["The wrong plot", ""]


def test_a_managers_correction_stays_in_the_raters_line(api, people, assessment, scores):
    path = f"scores/{scores[2].pk}/correction"
    api("post", path, {"value": 101, "reason": "A slip"}, 400)
    new = api("post", path, {"value": 40, "reason": "A slip"}, 201)
    assert (new["rater"], new["correction_reason"]) == ("rater", "A slip (corrected by manager)")
    assert results_of(people.manager, assessment).values["103"] == 40
    api("post", path, {"value": 41, "reason": "Again"}, 409)
    own = Entry("103", 45, supersedes=uuid.UUID(new["id"]), correction_reason="Rated again")
    record_scores(user=people.rater, assessment=assessment, entries=[own])
    assert results_of(people.manager, assessment).values["103"] == 45


def test_the_pages_correct_exclude_take_back_and_amend(manager, people, trial, scores, quick):
    def sent(name, record, **form):
        return manager.post(reverse(name, args=[record.pk]), form | {"reason": "Why"}).url

    results = reverse("results", args=[scores[2].assessment_id])
    assert sent("correct-score", scores[2], value="4,5") == f"{results}#plot-103"
    assert trial.scores.get(supersedes=scores[2]).value == 4.5
    assert sent("new-exclusion", trial, plot="101", assessment=scores[2].assessment_id) == results
    assert sent("undo-exclusion", trial.exclusions.get()) == results
    assert trial.exclusions.get().undone_reason == "Why"
    signed(people.manager, trial)
    assert sent("amend", trial) == reverse("trial", args=[trial.pk])
    assert trial.amendments.get().reason == "Why"


def test_the_trail_is_told_in_words_and_filtered(api, people, trial, scores):
    api("post", f"scores/{scores[2].pk}/correction", {"value": 40, "reason": "=A slip"}, 201)
    update_trial(user=people.manager, trial=trial, objective="Another", reason="Reworded")

    def words(query):
        return [entry["words"] for entry in api("get", f"trials/{trial.pk}/audit?{query}")]

    *earlier, corrected, reworded = words("changes=true")
    assert {each["what"] for each in earlier} == {"Removed role"}
    assert corrected["record"] == "Plot 103 · Insect damage (%), 2026-09-08"
    assert corrected["changes"][0] == {"field": "Score", "old": "4", "new": "40"}
    assert reworded == {
        "what": "Changed trial",
        "record": "Flea beetle",
        "changes": [{"field": "Objective", "old": "Is Secretox better?", "new": "Another"}],
        "why": "Reworded",
    }
    assert [e["what"] for e in words("plot=103")] == [
        "Added plot",
        "Added score",
        "Corrected score",
    ]
    assert words("why=SLIP") == [corrected]
    assert len(words("table=trials_score&who=rater")) == 6
    table = api("get", f"trials/{trial.pk}/audit/audit.csv?why=slip&since=&who=&changes=on").decode(
        "utf-8-sig"
    )
    row = next(csv.DictReader(io.StringIO(table)))
    assert (row["who"], row["old"], row["new"], row["why"][:3]) == ("manager", "4", "40", "'=A")


def test_the_exported_chain_can_be_worked_out_with_sha256_alone(api, manager, trial, scores):
    head, export = "", manager.get(reverse("api:audit-export", args=[trial.pk, "audit.jsonl"]))
    for line in export.content.splitlines():
        assert json.loads(line)[0] == head
        head = hashlib.sha256(line).hexdigest()
    assert api("get", f"trials/{trial.pk}/audit-chain")["head"] == head


def test_the_trails_days_are_those_of_the_trials_zone(api, trial):
    days = []
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):
        Trial.objects.update(time_zone=zone)
        trial.refresh_from_db()
        days.append(trial.local(trial.audit.first().at).date())
    for query, first in ((f"until={days[1]}", [1]), (f"since={days[0]}", [])):
        assert [e["number"] for e in api("get", f"trials/{trial.pk}/audit?{query}")[:1]] == first


def test_the_trails_page_takes_no_more_queries_with_more_entries(
    manager, trial, scores, django_assert_max_num_queries
):
    with django_assert_max_num_queries(16):
        page = manager.get(reverse("audit", args=[trial.pk])).text
    assert "Added score" in page
    assert "unit_id" not in page
    assert "Enter a valid date" in manager.get(reverse("audit", args=[trial.pk]) + "?since=x").text


def test_the_page_does_not_ask_a_signer_to_approve_their_own_work(
    manager, people, trial, scores, quick
):
    set_roles(user=people.manager, trial=trial, username="manager", roles=["manager", "reviewer"])
    signed(people.manager, trial)
    assert 'name="password"' not in manager.get(reverse("signing", args=[trial.pk])).text
    assert ">Signed<" in manager.get("/").text
    for person, is_asked in ((people.manager, False), (people.reviewer, True)):
        manager.force_login(person)
        for url in ("/", reverse("trial", args=[trial.pk])):
            assert ("Read and sign" in manager.get(url).text) == is_asked


def test_a_digital_assessments_missing_stage_leads_to_its_days_form(
    manager, people, trial, photo_set, proposed
):
    proposed("101.jpg", [10])
    accept_all(user=people.reviewer, photo_set=photo_set)
    topics = dict(manager.get(reverse("signing", args=[trial.pk])).context["open"])
    [(_, url)] = topics["Dates and growth stages"]
    assert url == reverse("edit-photo-set", args=[photo_set.pk])
