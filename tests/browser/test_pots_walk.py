"""From orthomosaics of two days to measured pots, a model, reviewed scores and their results."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from imaging.simulate.bench.plan import Plan
from tests.benches import overhead_bench
from tests.servers import eventually

ON_SCREEN = """([x, y]) => {
  const { bounds, layers } = JSON.parse(document.getElementById("map-data").textContent);
  const metres = layers.orthomosaic.pixel_size[0];
  const point = new DOMPoint((x - bounds[0]) / metres, (bounds[3] - y) / metres);
  const shown = point.matrixTransform(document.getElementById("map").getScreenCTM());
  return [shown.x, shown.y];
}"""


def click_at(page, point):
    page.mouse.click(*page.evaluate(ON_SCREEN, list(point)))


def drag(page, start, end):
    page.mouse.move(*page.evaluate(ON_SCREEN, list(start)))
    page.mouse.down()
    page.mouse.move(*page.evaluate(ON_SCREEN, list(end)), steps=3)
    page.mouse.up()


def swipe(page, x, y):
    """A finger moves 40 px to the right."""
    send = page.context.new_cdp_session(page).send
    for kind, steps in (("Start", [0]), ("Move", [20]), ("Move", [40]), ("End", [])):
        points = [{"x": x + step, "y": y} for step in steps]
        send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def open_map(page, link):
    press(page, link, "link")
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")


def true_rings(bench):
    features = json.loads((bench.folder / "pots.geojson").read_text())["features"]
    return {f["properties"]["id"]: np.array(f["geometry"]["coordinates"][0][:4]) for f in features}


def stored_rings(server, result):
    outlines = server.api("GET", f"reconstructions/{result}/outlines")["outlines"]
    return {outline["plot"]: np.array(outline["ring"]) for outline in outlines}


def farthest_m(stored, true):
    assert stored.keys() == true.keys()
    return max(np.abs(stored[plot].mean(0) - true[plot].mean(0)).max() for plot in true)


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved.")


def imported(server, trial, date, bench):
    survey = f"surveys/{server.api('POST', f'trials/{trial}/surveys', json={'date': date})['id']}"
    for role in ("orthomosaic", "dsm"):
        with (bench.folder / f"{role}.tif").open("rb") as file:
            server.api("POST", f"{survey}/files", data={"role": role}, files={"file": file})
    server.api("POST", f"{survey}/reconstructions", json={"source": "import"})
    return eventually(lambda: server.api("GET", survey)["reconstruction"])


def calibrate(page, look, bench):
    press(page, "Calibrate", "link")
    open_map(page, "Outline a panel")
    patches = bench.truth["panel"]["patches"]
    for patch in patches:
        centre = np.array(patch["xyz"][:2])
        press(page, "Add")
        if patch is patches[0]:
            drag(page, centre - 0.012, centre + 0.012)
        else:
            click_at(page, centre)
    page.get_by_label("Take a maker's values").select_option("MAPIR V2")
    page.get_by_label("nir of patch 1").fill("0,01")
    page.get_by_label("nir in red").fill("0,75")
    look(page, "panel")
    press(page, "Calibrate")
    expect(page.get_by_text("This is where the panel was read.")).to_be_visible()
    look(page, "refused")

    open_map(page, "Outline a panel")
    expect(page.get_by_label("nir of patch 1")).to_have_value("0.01")
    page.get_by_label("nir of patch 1").fill("86,5 %")
    press(page, "Calibrate")
    expect(page.locator(".lines svg")).to_have_count(3)
    expect(page.get_by_text("0.750 of nir was taken from red.")).to_be_visible()
    look(page, "reflectance")


def outline(page, look, server, result, true):
    open_map(page, "Go on to the pots")
    press(page, "Click its corners")
    for plot, corner in (("101", 0), ("101", 2), ("104", 1), ("304", 2)):
        click_at(page, true[plot][corner])
    expect(page.locator("#outlines polygon")).to_have_count(12)
    look(page, "grid")
    press(page, "Done", "link")  # It keeps the grid that is on show.
    open_map(page, "See the outlines")
    laid = stored_rings(server, result)
    assert farthest_m(laid, true) < 0.02

    centre = laid["202"].mean(0)
    click_at(page, centre)
    drag(page, centre, np.add(centre, (0.03, 0)))
    drag(page, *np.add(laid["202"][0], [(0.03, 0), (0.08, 0.05)]))
    saved(page)
    moved = stored_rings(server, result)["202"] - laid["202"]
    assert moved == pytest.approx(np.array([(0.08, 0.05), *[(0.03, 0)] * 3]), abs=0.005)
    page.keyboard.press("Delete")
    expect(page.locator("#absent")).to_contain_text("202")
    press(page, "Add")
    click_at(page, centre)
    look(page, "outlines")
    page.get_by_text("Link outlines to pots").click()
    press(page, "By the layout")
    for plot in ("304", "301"):
        click_at(page, laid[plot].mean(0))
    expect(page.locator("#linked")).to_have_text("12 of 12")
    press(page, "By hand")
    click_at(page, centre)
    expect(page.locator("#advice")).to_contain_text("pot 102")
    page.keyboard.press("Escape")
    for _ in range(6):
        page.keyboard.press("z")
    saved(page)
    assert farthest_m(stored_rings(server, result), laid) == 0
    with page.expect_navigation():
        press(page, "Done", "link")


def refine(phone, desk, look):
    """One reviewer draws with a finger, and another window then draws on the old version."""
    press(phone, "Check the masks", "link")
    look(phone, "pots-phone")
    phone.get_by_alt_text("Pot 102 with its mask").tap()
    area = phone.get_by_role("row", name="Plant area").locator(".r")
    before = area.inner_text()
    desk.goto(phone.url)
    for page in (phone, desk):
        expect(page.locator("#photo")).to_have_class("drawing")
    box = phone.locator("#photo").bounding_box()
    swipe(phone, box["x"] + 0.4 * box["width"], box["y"] + box["height"] / 2)
    expect(phone.get_by_text("Refined by")).to_be_visible()
    assert float(area.inner_text()) > float(before)
    look(phone, "mask-phone")

    press(desk, "Not plant")
    desk.locator("#photo").click()
    press(desk, "Load their version")
    expect(desk.locator("#strokes polyline")).to_have_class("plant")
    press(desk, "Remove all strokes")
    saved(desk)
    expect(desk.get_by_role("row", name="Plant area").locator(".r")).to_have_text(before)
    look(desk, "mask")


def carry(page, look, server, result, later):
    with page.expect_navigation():
        press(page, "Calibrate", "link")
    press(page, "Find MAPIR's panel")
    expect(page.locator(".step")).to_contain_text("(MAPIR V2)")
    expect(page.locator(".step")).to_contain_text("Survey3 RGN, edited")
    open_map(page, "Go on to the pots")
    page.get_by_role("button", name="Carry", exact=True).click()
    expect(page.locator("#linked")).to_have_text("12 of 12")
    assert farthest_m(stored_rings(server, result), true_rings(later)) < 0.03
    look(page, "carried")
    page.get_by_text("Import polygons").click()
    page.get_by_label("Choose files").set_input_files(later.folder / "pots.geojson")
    expect(page.locator("#note")).to_contain_text("12 of 12 outlines are named after a pot")
    saved(page)
    assert farthest_m(stored_rings(server, result), true_rings(later)) < 1e-6


def move_by_finger(phone, page, look, server, result):
    phone.goto(page.url)
    before = stored_rings(server, result)["202"]
    spot = phone.evaluate(ON_SCREEN, list(before.mean(0)))
    phone.touchscreen.tap(*spot)
    swipe(phone, *spot)
    saved(phone)
    assert (stored_rings(server, result)["202"] - before)[:, 0].min() > 0.2
    look(phone, "outlines-phone")
    for path in ("reflectance", "panel"):
        phone.goto(f"/reconstructions/{result}/{path}/")
        look(phone, f"{path}-phone")


def photograph(page, look, bench):
    press(page, "Add photos", "link")
    page.get_by_label("The photos show").select_option("pots")
    with page.expect_navigation():
        press(page, "Go on to upload")
    page.get_by_label("Choose photos").set_input_files(sorted(bench.folder.glob("pots/10[12].jpg")))
    expect(page.locator("#photos li")).to_have_count(2)
    press(page, "Measure the pots")
    expect(page.get_by_text("2 pots measured.")).to_be_visible()
    look(page, "photos")


def rate_and_fit(server, trial, date, bench):
    day = {"variable": "phytotoxicity", "date": date}
    assessment = server.api("POST", f"trials/{trial}/assessments", json=day)["id"]
    scores = [{"plot": plot, "value": pot["rater_score"]} for plot, pot in bench.pots.items()]
    server.api("POST", f"assessments/{assessment}/scores", json=scores)
    server.api("POST", f"trials/{trial}/fits", json={})


def review_by_keys(page, look):
    pots, chosen = page.locator("#pots > li"), page.locator("#pots > .chosen")
    expect(chosen).to_contain_text("Pot 101")
    expect(pots.first.locator("img").first).to_have_attribute("src", re.compile("picture$"))
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    page.keyboard.press("c")
    page.keyboard.type("12,5")
    page.keyboard.press("Tab")
    page.keyboard.type("The mask takes in moss\n")
    expect(chosen).to_contain_text("Pot 104")
    page.keyboard.press("x")
    page.keyboard.type("Knocked over\n")
    expect(pots.locator(".badge")).to_contain_text(["Accepted", "Accepted", "Corrected", "Missing"])
    expect(pots.nth(2)).to_contain_text("12.5 %")
    look(page, "gallery")
    page.keyboard.press("l")
    expect(chosen.locator("img").last).to_have_attribute("src", re.compile("overlay$"))
    page.keyboard.press("l")
    page.keyboard.press("m")
    expect(pots.first.locator("img").first).to_have_attribute("src", re.compile("overlay$"))
    page.keyboard.press("m")


def refine_a_mask(page):
    page.keyboard.press("e")
    expect(page.locator("#photo.drawing")).to_be_visible()
    box = page.locator("#photo").bounding_box()
    with page.expect_response(lambda answer: answer.request.method == "PUT"):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.get_by_role("link", name="Done").click()
    expect(page.locator("#pots > .chosen")).to_contain_text("Measured again")
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)
    page.get_by_role("button", name="Score the pots again").click()
    expect(page.locator("#standing")).to_contain_text("10 of 12 pots wait")


def accept_the_rest(page):
    page.get_by_role("button", name="unflagged").click()
    expect(page.get_by_role("button", name="unflagged")).to_have_count(0)
    flagged = page.locator(".flagged")
    for left in reversed(range(flagged.count())):
        flagged.first.get_by_role("button", name="Accept").click()
        expect(flagged).to_have_count(left)
    expect(page.locator("#standing")).to_contain_text("The review is complete")


def read_freeze_and_apply(page, look_at_both):
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_text("The reviewer gave pot 103 a score of 12.5")).to_be_visible()
    look_at_both("pot-results")
    page.get_by_role("link", name=re.compile("Pot 101 on")).last.click()
    expect(page.get_by_role("img", name="The pot with its mask")).to_be_visible()
    look_at_both("proposal")
    page.get_by_role("link", name="The model").click()
    expect(page.locator(".agreement a")).to_have_count(12)
    page.get_by_role("button", name="Freeze").click()
    page.keyboard.type("Refined <masks>\n")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    look_at_both("fit")

    page.get_by_role("link", name="Phytotoxicity models").click()
    page.locator(".frozen", has_text="Refined <masks>").get_by_role("button", name="Remove").click()
    expect(page.locator(".frozen")).to_have_count(0)
    page.get_by_text("Upload a model").click()
    file = {"name": "Kept.json", "mimeType": "application/json"}
    page.get_by_label("Model file").set_input_files(
        file | {"buffer": download.value.path().read_bytes()}
    )
    page.get_by_role("button", name="Upload").click()
    page.locator(".frozen", has_text="Kept").get_by_role("button", name="Score these").click()
    expect(page.locator("main")).to_contain_text(re.compile(r"14 DAA\s+0 of 12 pots reviewed"))
    page.get_by_label("Recipe", exact=True).select_option("published")
    page.get_by_role("button", name="Fit and score").click()
    expect(page.locator("#so-far")).to_contain_text("published recipe")
    look_at_both("models")


def test_from_pictures_to_reviewed_scores(server, sign_in, look):
    bench, later = overhead_bench(), overhead_bench(daa=14)
    page, phone = sign_in(), sign_in(phone=True)
    page.on("dialog", lambda dialog: dialog.accept())

    def look_at_both(name):
        look(page, name)
        phone.goto(page.url)
        look(phone, f"{name}-phone")

    plan = {"title": "Greenhouse", "crop": "BRSNN", "treatments": list("ABCD"), "blocks": 3}
    plan |= {"seed": Plan().seed, "application_date": "2026-09-01"}
    trial = server.api("POST", "trials", json=plan)["id"]
    home = f"/trials/{trial}/"
    result = imported(server, trial, "2026-09-08", bench)
    page.goto(home)
    calibrate(page, look, bench)
    outline(page, look, server, result, true_rings(bench))
    press(page, "Measure the pots")
    expect(page.get_by_text("12 pots measured.")).to_be_visible()
    look(page, "steps")
    press(page, "See the pots", "link")
    look(page, "pots")
    rate_and_fit(server, trial, "2026-09-08", bench)

    result = imported(server, trial, "2026-09-15", later)
    page.goto(home)
    carry(page, look, server, result, later)
    move_by_finger(phone, page, look, server, result)
    page.goto(home)
    with page.expect_navigation():
        press(page, "Measure the pots", "link")
    press(page, "Measure the pots")
    expect(page.get_by_text("12 pots measured.")).to_be_visible()

    page.goto(home)
    look_at_both("greenhouse")
    page.locator(".step").get_by_role("link", name="Review").click()
    review_by_keys(page, look)
    refine_a_mask(page)
    phone.goto(page.url)
    look(phone, "gallery-phone")
    accept_the_rest(page)
    read_freeze_and_apply(page, look_at_both)

    phone.goto(home)
    refine(phone, page, look)
    page.goto(home)
    photograph(page, look, bench)
    page.goto(home)
    expect(page.get_by_role("link", name="Photo colours (CSV)")).to_be_visible()
    look(page, "trial")
