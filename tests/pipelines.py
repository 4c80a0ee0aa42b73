"""Steps through a running server's API, for tests and benchmarks."""

from tests.servers import eventually

DAY = {"date": "2026-09-08"}


def plan(treatments=2, blocks=2, **more):
    names = [f"Treatment {number}" for number in range(treatments)]
    trial = {"title": "Served", "crop": "BRSNN", "application_date": "2026-09-01"}
    return trial | {"treatments": names, "blocks": blocks} | more


def new_trial(server, *size, **more):
    return server.api("POST", "trials", json=plan(*size, **more))


def new_photo_set(server, trial):
    photo_set = server.api("POST", f"trials/{trial['id']}/photo-sets", json=DAY)
    return f"photo-sets/{photo_set['id']}"


def send_photo(server, photo_set, plot, jpeg):
    file = f"{plot}.jpg", jpeg + plot.encode()
    return server.request("POST", f"{photo_set}/photos", files={"photo": file})


def with_photo(server, jpeg):
    """A photo set that has one plot's photo, in a trial of its own."""
    trial = new_trial(server)
    photo_set = new_photo_set(server, trial)
    send_photo(server, photo_set, trial["plots"][0]["plot"], jpeg).raise_for_status()
    return photo_set


def with_files(server, trial, files, day=DAY):
    """A survey. Each file is a role, a name and the content."""
    made = server.api("POST", f"trials/{trial['id']}/surveys", json=day)
    survey = f"surveys/{made['id']}"
    for role, name, content in files:
        server.api("POST", f"{survey}/files", data={"role": role}, files={"file": (name, content)})
    return survey


def started(server, path, **body):
    return f"jobs/{server.api('POST', path, json=body)['id']}"


def finished(server, job, seconds=600):
    def ended():
        answer = server.request("GET", job)
        return answer.ok and answer.json()["status"] not in ("queued", "running") and answer.json()

    result = eventually(ended, seconds, every_s=0.2)
    assert (result["status"], result["error"]) == ("done", "")
    return result
