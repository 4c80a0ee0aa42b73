"""Many raters who send scores at once, while parts of the server are killed."""

import json
import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import requests

from tests.pipelines import DAY, new_trial
from tests.servers import Api, eventually

BLOCKS = 4
# Through the API, each account would cost two password hashes.
ENROL = """
import json
from trials.models import Trial, User
from trials.services.people import create_token, set_roles
owner, trial, tokens = User.objects.earliest("id"), Trial.objects.get(pk={trial}), {{}}
for number in range({raters}):
    rater = trial.organisation.people.create(username=f"rater-{trial}-{{number}}")
    set_roles(user=owner, trial=trial, username=rater.username, roles=["rater"])
    tokens[rater.username] = create_token(user=rater, name="crowd")[1]
print(json.dumps(tokens))
"""


@dataclass(frozen=True)
class Outcome:
    """A score is its id, plot and value, and the lists are sorted."""

    trial: int
    acknowledged: list
    stored: list
    repeats: int


def rate_at_once(server, faults, *, raters, plots, batch):
    """The faults come at even steps. As in the app, only what got no answer is sent again."""
    trial = new_trial(server, plots // BLOCKS, BLOCKS)
    new = DAY | {"variable": "damage"}
    assessment = server.api("POST", f"trials/{trial['id']}/assessments", json=new)
    path = f"assessments/{assessment['id']}/scores"
    enrolled = server.run(
        "shell", "--no-imports", "-c", ENROL.format(trial=trial["id"], raters=raters)
    )
    tokens = json.loads(enrolled.stdout)
    acknowledged, repeats, lock = [], [], threading.Lock()
    due = [(raters * plots * (n + 1) // (len(faults) + 1), f) for n, f in enumerate(faults)]

    def rate(username):
        phone, rng = Api(), random.Random(username)
        phone.url, phone.http.verify = server.url, server.http.verify
        phone.http.headers["Authorization"] = f"Bearer {tokens[username]}"
        entries = [
            {"id": str(uuid.uuid4()), "plot": plot["plot"], "value": rng.randrange(101)}
            for plot in trial["plots"]
        ]
        for first in range(0, plots, batch):
            sent = entries[first : first + batch]
            while not _taken(phone, path, sent):
                repeats.append(username)
                assert len(repeats) < 1000 * raters, "gave up waiting"
                time.sleep(rng.uniform(0.2, 0.6))
            with lock:
                acknowledged.extend(sent)
                if due and len(acknowledged) >= due[0][0]:
                    due.pop(0)[1]()

    with ThreadPoolExecutor(raters) as pool:
        list(pool.map(rate, tokens))
    stored = eventually(lambda: (answer := server.request("GET", path)).ok and answer.json())
    return Outcome(trial["id"], _sorted(acknowledged), _sorted(stored), len(repeats))


def _taken(phone, path, entries):
    try:
        answer = phone.request("POST", path, json=entries)
    except requests.RequestException:
        return False
    assert answer.ok or answer.status_code in (503, 507), answer.text
    return answer.ok


def _sorted(scores):
    return sorted((score["id"], score["plot"], score["value"]) for score in scores)
