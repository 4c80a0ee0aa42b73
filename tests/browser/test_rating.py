"""Rating on a phone with a signal that comes and goes, and at a desk."""

import datetime as dt
import json
import uuid
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from imaging.cameras.photos import encode_jpeg
from tests.labels import with_label
from tests.pictures import plain_jpeg, saved_as

# What Safari lacks, and a camera that sees the picture `window.seen`.
IPHONE = """
delete window.BarcodeDetector;
navigator.mediaDevices.getUserMedia = async () => {
  const image = await createImageBitmap(new Blob([new Uint8Array(window.seen)]));
  const canvas = Object.assign(document.createElement("canvas"), {width: 400, height: 300});
  setInterval(() => canvas.getContext("2d").drawImage(image, 0, 0), 200);
  return canvas.captureStream();
};
"""

# Ends after the writes before it. While `window.busy`, it keeps those after it waiting.
OCCUPY_DISK = """async () => {
  const module = "/static/frontend/js/rating/database.js";
  const { Database, currentAccount, result } = await import(module);
  await new Database(currentAccount()).change(["outbox", "kept"], async (outbox) => {
    while ((window.occupied = window.busy)) await result(outbox.count());
  });
}"""
AWAIT_SYNC = "indexedDB.databases().then(([{ name }]) => navigator.locks.request(name, () => {}))"
FAIL_NEXT_SCORE = """() => {
  const { put } = IDBObjectStore.prototype;
  IDBObjectStore.prototype.put = function (...given) {
    if (this.name !== "outbox") return put.apply(this, given);
    IDBObjectStore.prototype.put = put;
    throw new DOMException("", "QuotaExceededError");
  };
}"""


@pytest.fixture
def field(server):
    def make(treatments=3, blocks=2, **assessment):
        names = [f"Secretox {n}" for n in range(treatments)]
        plan = {"title": "Flea beetle", "crop": "BRSNN", "treatments": names, "blocks": blocks}
        trial = server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})["id"]

        def assess(**fields):
            new = {"variable": "damage", "date": "2026-09-08"} | fields
            return server.api("POST", f"trials/{trial}/assessments", json=new)["id"]

        def scores(of=None):
            return server.api("GET", f"assessments/{of or first}/scores")

        first = assess(**assessment)
        return SimpleNamespace(trial=trial, assessment=first, assess=assess, scores=scores)

    return make


def take_along(page, address):
    page.goto(address)
    expect(page.locator("#tally")).to_contain_text("rated")
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")


def tap(page, *names):
    for name in names:
        page.get_by_role("button", name=str(name), exact=True).tap()


def reload(page):
    page.evaluate(OCCUPY_DISK)
    page.reload()


@contextmanager
def slow_disk(page):
    page.evaluate(f"() => {{ window.busy = true; ({OCCUPY_DISK})(); }}")
    page.wait_for_function("() => window.occupied")
    yield
    page.evaluate("window.busy = window.occupied = false")


def lose_the_answer(route):
    route.fetch()
    route.abort()


def test_48_plots_rated_offline_survive_a_reload_and_arrive_once(server, field, sign_in, look):
    here = field(treatments=12, blocks=4)
    page = sign_in(phone=True)
    take_along(page, f"/assessments/{here.assessment}/rate/")
    assert "Secretox" not in page.content()
    page.context.set_offline(True)
    walk = [f"{row}{n if row % 2 else 13 - n:02}" for row in range(1, 5) for n in range(1, 13)]
    given = {plot: 5 * (n % 21) for n, plot in enumerate(walk)}
    places = {n: page.get_by_role("button", name=str(n), exact=True) for n in range(0, 101, 5)}
    for n, (plot, value) in enumerate(given.items()):
        if n == 30:
            expect(page.locator("#sync")).to_contain_text("30 not synced")
            reload(page)
            expect(page.locator("#sync")).to_contain_text("30 not synced")
            look(page, "rate-offline")
        expect(page.locator("#plot")).to_have_text(f"Plot {plot}")
        box = places[value].bounding_box()
        page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    expect(page.locator("#sync")).to_have_text("48 not synced · offline")
    assert here.scores() == []
    finished = dt.datetime.fromisoformat(page.evaluate("new Date().toISOString()"))

    page.route("**/scores", lose_the_answer)
    with page.expect_event("requestfailed", lambda sent: sent.url.endswith("/scores")):
        page.context.set_offline(False)
    page.context.set_offline(True)
    page.unroute_all(behavior="wait")
    assert len(here.scores()) == 48
    page.goto("/")
    expect(page.locator("#sync")).to_contain_text("48 not synced")
    page.context.set_offline(False)
    expect(page.locator("#sync")).to_have_text("All synced")

    stored = here.scores()
    assert len(stored) == 48
    assert {score["plot"]: score["value"] for score in stored} == given
    assert {score["rater"] for score in stored} == {"admin"}
    assert max(dt.datetime.fromisoformat(score["observed_at"]) for score in stored) <= finished


def test_a_label_a_note_a_photo_and_undo_work_offline(server, field, sign_in, look):
    here = field(variable="damage_classes")
    height = here.assess(variable="other", name="Height", unit="cm", subsamples=2)
    prefix = server.api("GET", f"trials/{here.trial}/rating")["label_prefix"]
    page = sign_in(phone=True)
    page.add_init_script(IPHONE)
    take_along(page, f"/rate/#{here.assessment},{height}")
    page.context.set_offline(True)
    page.reload()

    soil = np.full((300, 400, 3), 90, np.uint8)
    foreign = saved_as(with_label(soil, "PS1:00000000:202", (200, 150), 180), "PNG")
    ours = encode_jpeg(with_label(soil, f"{prefix}202", (200, 150), 180))
    page.evaluate("bytes => window.seen = bytes", list(foreign))
    tap(page, "Scan")
    expect(page.get_by_text("That label is of another trial")).to_be_visible()
    tap(page, "Close")
    page.evaluate("bytes => window.seen = bytes", list(ours))
    tap(page, "Scan")
    expect(page.locator("#plot")).to_have_text("Plot 202")

    tap(page, "88 Over 75 %")
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator("#tally")).to_have_text("0 of 18 rated")
    tap(page, "Note")
    page.get_by_role("textbox", name="Note").fill("<b>Slugs</b>")
    tap(page, "Save the note")
    file = {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": plain_jpeg()}
    page.locator(".tools input").set_input_files(file)
    expect(page.get_by_role("button", name="Photo (1)")).to_be_visible()
    look(page, "rate-classes")
    tap(page, "0 None")
    page.keyboard.type("12,5")
    look(page, "rate-number")
    tap(page, "Save", "Missing…", "Flooded")
    expect(page.locator("#plot")).to_have_text("Plot 201")
    expect(page.locator("#sync")).to_contain_text("4 not synced")
    page.context.set_offline(False)
    expect(page.locator("#sync")).to_have_text("All synced")
    assert [(s["plot"], s["value"], s["note"]) for s in here.scores()] == [
        ("202", 0, "<b>Slugs</b>")
    ]
    assert [s["missing_reason"] or s["value"] for s in here.scores(height)] == [12.5, "Flooded"]
    (photo,) = server.api("GET", f"assessments/{here.assessment}/photos")
    assert server.request("GET", f"rating-photos/{photo['id']}/original").content == plain_jpeg()

    page.get_by_role("button", name="Undo").tap()
    expect(page.locator("#tally")).to_have_text("2 of 18 rated")
    expect(page.locator("#sync")).to_have_text("All synced")
    assert here.scores(height)[-1]["missing_reason"] == "Undone by the rater"


def test_a_slow_or_full_disk_misplaces_and_hides_nothing(field, sign_in):
    here = field()
    page = sign_in(phone=True)
    take_along(page, f"/rate/#{here.assessment}")
    page.context.set_offline(True)
    tap(page, 5, 10, "Previous", 15, "Looked again")
    with slow_disk(page):
        page.get_by_role("button", name="Undo").tap()
        page.get_by_role("button", name="Undo").tap()
        tap(page, 20)
    expect(page.locator("#plot")).to_have_text("Plot 103")

    page.evaluate(FAIL_NEXT_SCORE)
    tap(page, 25, 30)
    expect(page.locator("#problem")).to_contain_text("Not saved for 103")
    tap(page, "Previous", "Previous", 35)
    expect(page.locator("#problem")).to_be_hidden()

    page.locator("#sync").tap()
    expect(page.locator("#sync")).to_have_text("4 not synced · offline")
    save = page.get_by_role("button", name="Save as a file").element_handle()
    tap(page, "Sync now")
    page.evaluate(AWAIT_SYNC)
    assert save.evaluate("button => button.isConnected")
    page.context.set_offline(False)
    expect(page.locator("#sync")).to_have_text("All synced")
    stored = [(score["plot"], score["value"]) for score in here.scores()]
    assert stored == [("101", 5), ("102", 20), ("103", 35), ("203", 30)]


def test_unsynced_scores_wait_for_their_own_rater(server, field, sign_in):
    def sign_in_as(username, password):
        page.get_by_label("User name").fill(username)
        page.get_by_label("Password").fill(password)
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in").click()

    here = field()
    person = {"username": "other", "name": "Other rater", "roles": ["rater"]}
    password = server.api("POST", f"trials/{here.trial}/people", json=person)["password"]
    page = sign_in(phone=True)
    take_along(page, f"/rate/#{here.assessment}")
    page.context.clear_cookies(name="phytoscore_session")
    tap(page, 35, 40)
    expect(page.locator("#signed-out")).to_be_visible()
    reload(page)
    expect(page.locator("#sync")).to_have_text("2 not synced")

    page.get_by_role("link", name="Sign in to sync").click()
    sign_in_as("other", password)
    expect(page.locator("#tally")).to_have_text("0 of 6 rated")
    expect(page.locator("#sync")).to_have_text("All synced")
    page.goto("/")
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in/")
    page.goto("/rate/")
    page.get_by_role("link", name="Sign in").click()
    expect(page.get_by_label("User name")).to_be_visible()
    assert here.scores() == []

    # As the release before the rating app left it.
    entry = {"id": str(uuid.uuid4()), "plot": "103", "subsample": 1, "value": 12.5}
    entry["observed_at"] = "2026-09-08T07:00:00Z"
    about = {"kind": "scores", "url": f"/api/v1/assessments/{here.assessment}/scores", "key": "1-1"}
    about |= {"title": "Insect damage (%)", "page": f"/assessments/{here.assessment}/rate/"}
    draft = json.dumps({"about": about, "work": [entry]})
    page.evaluate("draft => localStorage.setItem('phytoscore:1:1-1', draft)", draft)
    sign_in_as("admin", server.access["password"])
    expect(page.locator("#sync")).to_have_text("All synced")
    assert [(s["value"], s["rater"]) for s in here.scores()] == [
        (v, "admin") for v in (35, 40, 12.5)
    ]
    assert here.scores()[-1]["observed_at"] == entry["observed_at"]


def test_the_grid_takes_keys_and_a_paste_and_keeps_what_is_refused(server, field, sign_in, look):
    def paste(text):
        page.evaluate("text => navigator.clipboard.writeText(text)", text)
        page.keyboard.press("Control+v")

    def standing():
        scores = [score for score in here.scores() if not score["superseded"]]
        return {(s["plot"], s["subsample"]): s["value"] for s in scores}

    here = field(subsamples=2)
    page = sign_in()
    page.context.grant_permissions(["clipboard-write"])
    take_along(page, f"/rate/#{here.assessment}")
    expect(page.get_by_label("Plot 101, sample 1")).to_be_focused()
    # The same rater gets there first on another device.
    server.api("POST", f"assessments/{here.assessment}/scores", json=[{"plot": "101", "value": 1}])
    page.keyboard.type("0\n150\n")
    expect(page.get_by_text("The highest value is 100")).to_be_visible()
    page.keyboard.type("12,5\n")
    expect(page.locator("#sync")).to_have_text("1 not synced · 1 refused")
    assert standing() == {("101", 1): 1, ("102", 1): 12.5}
    page.locator("#sync").click()
    look(page, "rate-refused")
    page.get_by_role("button", name="Replace it with this").click()
    page.get_by_role("button", name="Close").click()

    page.locator("tbody tr").nth(2).locator("td").nth(1).click()
    paste("5\t10\r\n15\tten\r\n")
    expect(page.get_by_text("Pasted row 2, “ten” for Plot 203, sample 2")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    paste("5\r\n10\r\n15\r\n")
    expect(page.get_by_text("not in the order of their numbers")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    paste("Plot\tFirst\tSecond\r\n201\t0\tNA\r\n102\t20\t\r\n202\t7,5\t30\r\n")
    page.get_by_role("button", name="Save 5 scores").click()
    page.get_by_role("button", name="Looked again").click()
    expect(page.locator("#tally")).to_have_text("6 of 12 rated")
    expect(page.locator("#sync")).to_have_text("All synced")
    look(page, "rate-grid")
    expected = {("101", 1): 0, ("102", 1): 20, ("201", 1): 0, ("201", 2): None}
    assert standing() == expected | {("202", 1): 7.5, ("202", 2): 30}

    # A score that syncs while its correction is half typed.
    page.context.set_offline(True)
    page.keyboard.type("1\n")
    page.keyboard.press("ArrowUp")
    page.keyboard.type("1")
    page.context.set_offline(False)
    expect(page.locator("#sync")).to_have_text("All synced")
    page.keyboard.type("5")
    expect(page.get_by_label("Plot 103, sample 1")).to_have_value("15")


def test_two_tabs_keep_each_others_unsaved_notes(field, sign_in):
    def note(tab, text):
        tap(tab, "Note")
        tab.get_by_role("textbox", name="Note").fill(text)
        tap(tab, "Save the note")
        expect(tab.locator(".remarks")).to_contain_text(text)
        tab.evaluate(OCCUPY_DISK)

    address = f"/rate/#{field().assessment}"
    first = sign_in(phone=True)
    take_along(first, address)
    second = first.context.new_page()
    take_along(second, address)
    note(first, "Slugs")
    tap(second, "Next")
    note(second, "Hares")
    first.evaluate("dispatchEvent(new Event('focus'))")
    tap(first, "Next")
    expect(first.locator(".remarks")).to_contain_text("Hares")
    reload(second)
    tap(second, "Previous")
    expect(second.locator(".remarks")).to_contain_text("Slugs")
