import datetime as dt
import os
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

from models_ml.services import warming
from models_ml.teaching.descriptor import describe
from phytoscore.running import resting
from phytoscore.running.resting import (
    IDLE_SERVER_BYTES,
    LOOK_EVERY_S,
    WARM_S,
    WEB,
    Rest,
    Served,
    release_spare_memory,
)
from trials.models import Job
from trials.queues import HEAVY, SHORT

WARM_LOOKS = WARM_S // LOOK_EVERY_S


class Server:
    """Each of its processes has grown by as much as it is said to."""

    def __init__(self, spare, **grown):
        self.grown, self.spent_s = grown, 0
        self.fresh = IDLE_SERVER_BYTES - spare * 2**20

    def cpu_s(self):
        return self.spent_s

    def bytes(self):
        return self.fresh + sum(self.grown.values()) * 2**20

    def restarts(self, looks, *, busy=False):
        rests, order = {role: grown_rest(role, self) for role in self.grown}, []
        for _ in range(looks):
            self.spent_s += busy
            for role in list(rests):
                if rests[role].is_due(was_used=False):
                    del rests[role], self.grown[role]
                    self.spent_s += 1
                    order.append(role)
        return order


def grown_rest(role, served):
    rest = Rest(role, served)
    rest.most_bytes = 0
    return rest


@pytest.fixture(autouse=True)
def no_collecting(monkeypatch):
    monkeypatch.setattr(resting, "release_spare_memory", lambda: None)


@pytest.mark.parametrize(
    ("spare", "expected"),
    [(700, []), (500, [HEAVY]), (300, [HEAVY, WEB]), (100, [HEAVY, WEB, SHORT])],
)
def test_an_idle_server_makes_room_within_a_minute_and_its_photo_models_go_last(spare, expected):
    server = Server(spare, **{SHORT: 250, WEB: 150, HEAVY: 300})
    assert server.restarts(60 // LOOK_EVERY_S) == expected


def test_a_server_at_work_keeps_its_models():
    assert Server(0, **{SHORT: 250, HEAVY: 2000}).restarts(100, busy=True) == []


def test_a_process_is_warm_for_half_an_hour_after_each_use():
    rest, fresh = grown_rest(SHORT, None), Rest(SHORT, None)
    for _ in range(2):
        assert not any(rest.is_due(was_used=not look) for look in range(WARM_LOOKS + 1))
    assert rest.is_due(was_used=False)
    assert not any(fresh.is_due(was_used=False) for _ in range(WARM_LOOKS + 1))


def test_a_server_is_weighed_with_its_database(tmp_path):
    (tmp_path / "postgres/cluster").mkdir(parents=True)
    absent = next(pid for pid in range(2**22, 2**23) if not psutil.pid_exists(pid))
    served = Served(absent, tmp_path)
    assert served.bytes() == 0
    (tmp_path / "postgres/cluster/postmaster.pid").write_text(f"{os.getpid()}\n")
    assert served.bytes() > 2**20
    assert served.cpu_s() > 0


def test_a_network_gives_the_same_after_a_rest():
    pixels = np.random.default_rng(0).integers(256, size=(80, 80, 3), dtype=np.uint8)
    before = describe(pixels, boxes := np.array([[5.0, 5, 60, 70]]))
    release_spare_memory()
    assert np.array_equal(describe(pixels, boxes), before)


def test_a_fresh_worker_loads_the_models_only_of_photos_scored_lately(people, trial, monkeypatch):
    monkeypatch.setattr(warming, "scorer_for", scorer_for := Mock(wraps=warming.scorer_for))
    job = {"kind": "score_photos", "parameters": {"crop": "BRSNN"}, "created_by": people.manager}
    Job.objects.create(trial=trial, **job)
    warming.load_recent_models(dt.timedelta(0))
    scorer_for.assert_not_called()
    warming.load_recent_models(dt.timedelta(hours=1))
    scorer_for.assert_any_call(trial, "BRSNN")
