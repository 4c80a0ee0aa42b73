"""Real processes, stopped and killed."""

import os
import shutil
import socket
import stat
from contextlib import suppress

import psutil
import pytest

from imaging.cameras.photos import encode_jpeg
from phytoscore.running.installation import Installation
from phytoscore.running.postgres import Cluster
from tests.crowd import rate_at_once
from tests.pictures import plain_jpeg, rendered
from tests.pipelines import finished, new_trial, started, with_files, with_photo
from tests.servers import Server, ended, eventually, family, kill, reachable_folder, run
from trials.errors import InputError

PHOTOS = 12


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        yield server


def kill_everything(server):
    victims = server.processes()
    kill(victims)
    server.stop()
    eventually(lambda: ended(victims))
    server.start()


FAULTS = {
    "worker": lambda server: kill([server.child("short")]),
    "database": lambda server: kill(server.database()),
    "everything": kill_everything,
}


@pytest.mark.parametrize("victim", FAULTS)
def test_a_kill_in_mid_job_loses_nothing_and_scores_nothing_twice(server, victim):
    plan = {"title": victim, "crop": "BRSNN", "treatments": list("ABCDEF"), "blocks": 2}
    trial = server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})
    photo_set = server.api("POST", f"trials/{trial['id']}/photo-sets", json={"date": "2026-09-08"})
    here = f"photo-sets/{photo_set['id']}"
    jpeg = encode_jpeg(rendered(0, 2400).pixels)
    for plot in trial["plots"]:
        file = f"{plot['plot']}.jpg", jpeg + plot["plot"].encode()
        server.api("POST", f"{here}/photos", files={"photo": file})
    job = f"jobs/{server.api('POST', f'{here}/score', json={})['id']}"

    # The worker is frozen between two looks, so the kill cannot come after the job's end.
    worker = server.child("short")
    eventually(lambda: server.api("GET", job)["done"] >= 2)
    worker.suspend()
    assert server.api("GET", job)["done"] < PHOTOS
    FAULTS[victim](server)
    with suppress(psutil.NoSuchProcess):
        worker.resume()

    eventually(
        lambda: (answer := server.request("GET", job)).ok and answer.json()["status"] == "done"
    )
    assert server.api("GET", job)["done"] == PHOTOS
    assert server.api("POST", f"{here}/accept") == {"accepted": PHOTOS}
    for assessment in server.api("GET", f"trials/{trial['id']}/assessments"):
        scores = server.api("GET", f"assessments/{assessment['id']}/scores")
        assert len(scores) == PHOTOS
        assert len({score["value"] for score in scores}) == 1
    assert scores[0]["value"] == 12


def test_raters_lose_no_score_to_a_killed_web_server_or_database(server):
    faults = [lambda: kill(family(server.child("web"))), lambda: kill(server.database())]
    outcome = rate_at_once(server, faults, raters=4, plots=16, batch=2)
    assert len(outcome.acknowledged) == 64
    assert outcome.stored == outcome.acknowledged
    assert outcome.repeats


def test_a_photo_is_scored_while_the_heavy_worker_is_held(server):
    photos = [("photo", f"{seed}.jpg", plain_jpeg(seed)) for seed in range(3)]
    survey = with_files(server, new_trial(server), photos)
    heavy = server.child("heavy")
    heavy.suspend()
    try:
        reconstruction = started(server, f"{survey}/reconstructions")
        finished(server, started(server, f"{with_photo(server, plain_jpeg())}/score"))
        assert server.api("GET", reconstruction)["status"] == "queued"
        server.request("DELETE", reconstruction).raise_for_status()
    finally:
        heavy.resume()


def test_it_listens_on_loopback_only_and_keeps_its_data_private(server):
    listening = set()
    for process in server.processes():
        # One of PostgreSQL's ends with each connection.
        with suppress(psutil.NoSuchProcess):
            listening |= {c.laddr for c in process.net_connections() if c.status == "LISTEN"}
    assert listening == {("127.0.0.1", server.port)}
    for name in ("files", "postgres", "secret-key", "first-password"):
        assert stat.S_IMODE((server.data / name).stat().st_mode) & 0o077 == 0


def test_a_second_server_on_the_same_data_is_refused(server):
    result = run("serve", "--data", server.data, "--port", 0)
    assert result.returncode == 1
    assert result.stderr == f"phytoscore: Phytoscore is already serving {server.data}.\n"


def test_a_django_command_attaches_and_leaves_the_database_running(server):
    result = run("showmigrations", "trials", "--data", server.data)
    assert "[X] 0001_initial" in result.stdout
    assert Cluster(server.data / "postgres").is_running()


def test_children_end_with_a_killed_supervisor_and_ctrl_c_leaves_nothing(server):
    children = psutil.Process(server.process.pid).children(recursive=True)
    server.process.kill()
    server.stop()
    eventually(lambda: ended(children))
    server.start()
    everything = server.processes()
    assert server.stop() == 0
    eventually(lambda: ended(everything))
    server.start()


def test_the_demo_has_a_finished_trial_and_one_to_try():
    with Server("--demo") as server:
        # The greenhouse trial would follow. It has a test of its own, at a smaller size.
        eventually(lambda: any("greenhouse-demo" in p.cmdline() for p in server.processes()))
        server.child("greenhouse-demo").kill()
        complete, to_try = server.api("GET", "trials")
        assert complete["rendered"]
        assert to_try["rendered"]
        _, damage, _ = server.api("GET", f"trials/{complete['id']}/assessments")
        analysis = server.api("GET", f"assessments/{damage['id']}/results")["analysis"]
        assert ["Untreated", "Test product, full rate"] in analysis["different_pairs"]
        (version,) = server.api("GET", f"trials/{complete['id']}/versions")
        assert (version["gaps"], version["amendment"]) == ([], None)
        (photo_set,) = server.api("GET", f"trials/{to_try['id']}/photo-sets")
        photos = server.api("GET", f"photo-sets/{photo_set['id']}/photos")
        assert [photo["state"] for photo in photos] == ["unscored"] * 15


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("serve", "--data", tmp_path / "data", "--port", port)
    assert result.stderr.startswith(f"phytoscore: Port {port}: Address already in use.")


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        Installation(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root hands PostgreSQL to another user")
def test_a_closed_parent_folder_is_named_and_not_loosened():
    closed = reachable_folder()
    closed.chmod(0o700)
    result = run("serve", "--data", closed / "data", "--port", 0)
    assert f"cannot enter {closed} " in result.stderr
    assert stat.S_IMODE(closed.stat().st_mode) == 0o700
    shutil.rmtree(closed)


def test_a_cluster_in_a_long_path_starts_and_is_opened_only_by_its_own_version():
    folder = reachable_folder()
    cluster = Cluster(folder / ("l'été " * 20))
    assert cluster.start()
    assert not Cluster(cluster.folder).start()
    cluster.stop()
    (cluster.files / "PG_VERSION").write_text("99")
    with pytest.raises(InputError, match="needs PostgreSQL 99"):
        Cluster(cluster.folder).start()
    shutil.rmtree(folder)
