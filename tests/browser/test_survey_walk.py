"""From a rig's plan to a measured block, and the marking of a target that has no code."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.benches import small_bench
from tests.pictures import plain_jpeg
from tests.servers import eventually


@pytest.fixture
def folder(tmp_path):
    """The block's photos, with one that does not belong and one that is broken."""
    folder = shutil.copytree(small_bench().images, tmp_path / "bench")
    (folder / "lunch.jpg").write_bytes(plain_jpeg())
    (folder / "broken.jpg").write_bytes(plain_jpeg()[:2000])
    return folder


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path().read_bytes()


def click_in_photo(page, x, y):
    where = "([x, y]) => new DOMPoint(x, y).matrixTransform(photo.getScreenCTM()).toJSON()"
    point = page.evaluate(where, [x, y])
    page.mouse.move(point["x"], point["y"])
    for _ in range(5):
        page.mouse.wheel(0, -100)
    point = page.evaluate(where, [x, y])
    page.mouse.click(point["x"], point["y"])


def plan_a_rig(page, look):
    page.get_by_role("link", name="Plan a camera rig").click()
    expect(page.locator("#plan")).to_contain_text("2.59 mm")
    look(page, "planning")
    page.get_by_label("Camera height").fill("0,4")
    expect(page.locator("#plan")).to_contain_text("Forward overlap is")
    assert json.loads(downloaded(page, "Download rig.json"))["height_m"] == 0.4
    assert downloaded(page, "Download PDF").startswith(b"%PDF")


def upload_the_block(page, folder):
    parts = []

    def lose_every_fifth(route):
        parts.append(route.request.url)
        route.abort() if len(parts) % 5 == 0 else route.continue_()

    page.route("**/parts/*", lose_every_fifth)
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.get_by_text("13 of 14 uploaded")).to_be_visible()
    expect(page.get_by_text("broken.jpg is truncated")).to_be_visible()
    page.reload()
    parts.clear()
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.get_by_text("13 of 14 uploaded")).to_be_visible()
    assert parts == []
    page.unroute_all()
    page.get_by_role("button", name="Remove lunch.jpg").click()
    expect(page.locator("#frames li")).to_have_count(12)


def give_control(page, bench):
    wrong = {"name": "gcp.csv", "mimeType": "text/csv", "buffer": b"label,x,y,z\nA,1,two,3"}
    page.get_by_label("Choose a control file").set_input_files(wrong)
    expect(page.locator("#drop-control")).to_contain_text(re.compile("gcp.csv: .*two"))
    page.get_by_label("Choose a control file").set_input_files(bench.folder / "control.csv")
    page.get_by_label("is a check point").nth(2).check()
    page.get_by_label("Choose rig.json").set_input_files(bench.folder / "rig.json")
    expect(page.locator("#rig")).to_contain_text("4 to a strip")
    page.get_by_text("Type the printed targets' size").click()
    page.get_by_label("Black square").fill("80,0")
    page.keyboard.press("Enter")
    expect(page.locator("#distances")).to_contain_text("80 mm")


def mark_a_target(page, look, server, bench):
    truth = bench.truth
    centre = truth["targets"][len(truth["targets"]) // 2]["xyz"]
    places = {camera["image"]: bench.project(camera, centre)[0] for camera in truth["cameras"]}
    showing = [name for name, (x, y) in places.items() if 50 < x < 950 and 50 < y < 700]
    page.get_by_role("link", name="Mark in the photos").click()
    page.get_by_role("button", name="Add a point").click()
    with page.expect_navigation():
        page.keyboard.type("Tape <end>\n")
    for name in (showing[0], showing[-1]):
        page.get_by_role("img", name=name).click()
        click_in_photo(page, *places[name])
    predicted = page.locator("#close-ups > .predicted")
    predicted.first.get_by_role("button", name="Confirm").click()
    expect(page.locator("#saving")).to_have_text("In 3 photos. Saved.")
    look(page, "marking")
    sightings = server.api("GET", f"targets/{page.url.rpartition('=')[2]}")
    for sighting in (s for s in sightings if s["photo"]["name"] in showing):
        spot = sighting["mark"] or sighting["predicted"]
        assert (spot["x"], spot["y"]) == pytest.approx(places[sighting["photo"]["name"]], abs=1.5)


def test_from_a_plan_to_a_measured_block(server, sign_in, look, folder):
    bench, page = small_bench(), sign_in()
    page.on("dialog", lambda dialog: dialog.accept())
    plan_a_rig(page, look)

    plan = {"title": "Greenhouse", "crop": "BRSNN", "treatments": ["A", "B"], "blocks": 2}
    trial = server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})["id"]
    page.goto(f"/trials/{trial}/")
    page.get_by_role("link", name="Add survey").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Go on to upload").click()
    upload_the_block(page, folder)
    give_control(page, bench)
    survey_page, survey = page.url, f"surveys/{page.url.split('/')[-2]}"

    # The worker is killed as soon as it has the job, and its successor does it.
    page.get_by_role("button", name="Reconstruct").click()
    job = f"jobs/{eventually(lambda: server.api('GET', survey)['job'])}"
    eventually(lambda: server.api("GET", job)["stage"])
    server.child("heavy").kill()
    expect(page.locator("#stages")).to_contain_text("matching")
    look(page, "job")
    page.get_by_role("link", name="Open the result").click(timeout=300_000)
    (result,) = server.api("GET", f"{survey}/reconstructions")
    expect(page.get_by_role("heading", level=1)).to_have_text(result["verdict"])
    assert result["usable"]
    expect(page.locator("#cameras circle")).to_have_count(12)
    expect(page.locator("#targets .check")).to_have_count(1)
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
    look(page, "result")

    phone = sign_in(phone=True)
    phone.goto(page.url)
    phone.get_by_role("button", name="Heights").tap()
    with phone.expect_response(re.compile("/tiles/heights/0/")) as tile:
        for _ in range(3):
            phone.get_by_role("button", name="Zoom in").tap()
    assert tile.value.ok
    look(phone, "result-phone")

    page.goto(survey_page)
    mark_a_target(page, look, server, bench)
    page.get_by_role("link", name="Done").click()
    expect(page.locator("#standing")).to_contain_text("Changed since: the marks")
    look(page, "survey")
