"""Each stored release opens whole. If one does not, mend the program and never the stored file."""

import hashlib
import html
import json
import re
import tarfile
from pathlib import Path

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.urls import resolve

from phytoscore.backups import restoring, stored
from phytoscore.backups.checking import check_installation
from phytoscore.backups.folder import Backup
from phytoscore.backups.named import named_files
from trials.errors import LockedError
from trials.models import AuditEntry, Trial, User
from trials.services import jobs
from trials.services.amendments import amend
from trials.services.assessments import add_assessment
from trials.services.planning import create_trial

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def quiet(stage, share):
    pass


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_release_opens_whole(db, client, settings, tmp_path, monkeypatch, release):
    files = settings.STORAGES["default"]
    here = files | {"OPTIONS": files["OPTIONS"] | {"location": tmp_path / "restored"}}
    settings.STORAGES, settings.SCRATCH = (
        settings.STORAGES | {"default": here},
        tmp_path / "scratch",
    )
    with tarfile.open(release) as archive:
        archive.extractall(tmp_path, filter="data")
    expected, backup = json.loads((tmp_path / "expected.json").read_text()), Backup(tmp_path)

    trials, found = restoring.restore(backup, quiet)
    assert (trials, found.problems) == (len(expected["trails"]), [])
    executor = MigrationExecutor(connection)
    assert not executor.migration_plan(executor.loader.graph.leaf_nodes())
    assert check_installation(quiet)[1].problems == []
    assert set(named_files()) == {each.name for each in stored.listing()}
    for head in expected["trails"]:
        assert AuditEntry.objects.filter(**head).exists()

    check_answers(expected)
    manager = User.objects.get(username=expected["username"])
    client.force_login(manager)
    check_closed_to_others(manager, crawled(client))
    check_work_goes_on(manager, monkeypatch)


def check_answers(expected):
    api = Client(headers={"Authorization": f"Bearer {expected['token']}"})
    for path, answer in expected["answers"].items():
        assert without_additions(api.get(f"/api/v1/{path}").json(), answer) == answer, path
    for path, sha256 in expected["hashes"].items():
        assert hashlib.sha256(api.get(f"/api/v1/{path}").getvalue()).hexdigest() == sha256, path


def without_additions(now, then):
    """A later release may add fields to an answer."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list):
        return [without_additions(*pair) for pair in zip(now, then, strict=True)]
    return now


def crawled(client):
    """Follows links and pictures from the home page. Of each kind, it opens three."""
    waiting, opened = ["/"], {}
    while waiting:
        address = waiting.pop(0)
        kind = opened.setdefault(resolve(address.partition("?")[0]).view_name, [])
        if len(kind) == 3 or address in kind or (kind and "?" in address):
            continue
        kind.append(address)
        response = client.get(address)
        assert response.status_code in (200, 302), address
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            links = r'(?:href="(?!/api/)|src=")(/(?!static/)[^"#]*)'
            waiting += map(html.unescape, re.findall(links, response.text))
    assert not {"results", "signing", "review", "reconstruction", "fit", "audit"} - set(opened)
    return [addresses[0] for addresses in opened.values()]


def check_closed_to_others(manager, addresses):
    """To a colleague who manages a trial of their own."""
    colleague = User.objects.create(username="colleague", organisation=manager.organisation)
    plan = {"title": "Own", "crop": "BRSNW", "treatments": ["a", "b"], "blocks": 2}
    create_trial(user=colleague, application_date=Trial.objects.first().today(), **plan)
    client = Client()
    client.force_login(colleague)
    for address in addresses:
        route = resolve(address.partition("?")[0])
        # The shipped models belong to no trial.
        if "pk" in route.kwargs and route.view_name != "model-version":
            assert client.get(address).status_code == 404, address


def check_work_goes_on(manager, monkeypatch):
    signed = Trial.objects.filter(versions__isnull=False, versions__amendment=None).first()
    new = {"user": manager, "trial": signed, "variable": "count", "date": signed.today()}
    with pytest.raises(LockedError):
        add_assessment(**new)
    amend(user=manager, trial=signed, reason="Years later")
    add_assessment(**new)
    sent = []
    monkeypatch.setattr(jobs, "_send", sent.append)
    monkeypatch.setattr(jobs, "SILENCE", 0 * jobs.SILENCE)
    jobs.revive_jobs()
    assert len(sent) == restoring.unfinished_jobs() > 0
    assert check_installation(quiet)[1].problems == []
