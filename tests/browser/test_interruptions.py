"""A lost connection, a closed tab or a second editor loses nothing."""

import pytest
from playwright.sync_api import expect

from imaging.cameras.photos import encode_jpeg
from tests.pictures import rendered, turned_heic
from tests.servers import eventually

DAY = {"date": "2026-09-08"}


@pytest.fixture
def trial(server):
    plan = {"title": "Interrupted", "crop": "BRSNN", "treatments": ["A", "B"], "blocks": 2}
    return server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})["id"]


@pytest.fixture
def photo_set(server, trial):
    return server.api("POST", f"trials/{trial}/photo-sets", json=DAY)["id"]


@pytest.fixture
def photo(server, photo_set):
    file = {"photo": ("101.heic", turned_heic())}
    photo = server.api("POST", f"photo-sets/{photo_set}/photos", files=file)
    job = server.api("POST", f"photo-sets/{photo_set}/score", json={})
    eventually(lambda: server.api("GET", f"jobs/{job['id']}")["status"] == "done")
    return photo["id"]


def lose_the_answer(route):
    route.fetch()
    route.abort()


def remove_a_plant(page):
    page.locator("#gallery button:not(.weed)").first.click()
    page.keyboard.press("Delete")


def test_edits_outlive_a_lost_answer_and_a_closed_tab(server, photo, sign_in):
    page = sign_in()
    page.goto(f"/photos/{photo}/")
    expect(page.locator("#count")).to_have_text("12")
    page.route("**/plants", lose_the_answer)
    remove_a_plant(page)
    expect(page.locator("#saving")).to_contain_text("kept in this browser")
    remove_a_plant(page)
    page.unroute_all(behavior="wait")
    page.close()
    page = page.context.new_page()
    page.goto("/")
    eventually(lambda: server.api("GET", f"photos/{photo}/plants")["version"] == 3)
    expect(page.locator("#unsent")).to_be_hidden()
    page.goto(f"/photos/{photo}/")
    expect(page.locator("#count")).to_have_text("10")
    expect(page.locator("#conflict")).to_be_hidden()


def test_a_typed_damage_goes_to_its_own_plant_or_stops_the_acceptance(server, photo, sign_in):
    page = sign_in()
    page.goto(f"/photos/{photo}/")
    plants = page.locator("#gallery button:not(.weed)")
    for n, typed in enumerate(("11", "22 %")):
        plants.nth(n).click(delay=80)
        page.keyboard.type(typed)
    plants.nth(2).click(delay=80)
    page.keyboard.type("450")
    page.locator("#accept").click()
    expect(page.locator("#problem")).to_contain_text("“450” was not saved")
    page.keyboard.type("33")
    page.reload()
    for n, shown in enumerate(("11 %", "22 %", "33 %")):
        expect(plants.nth(n)).to_have_text(shown)
    assert server.api("GET", f"photos/{photo}/plants")["accepted_version"] is None


def test_a_second_editor_gets_a_conflict(server, photo, sign_in):
    first, second = sign_in(), sign_in()
    for page in (first, second):
        page.goto(f"/photos/{photo}/")
    remove_a_plant(first)
    expect(first.locator("#saving")).to_contain_text("Saved")
    second.locator("#gallery button:not(.weed)").last.click()
    second.keyboard.press("w")
    second.get_by_role("button", name="Load their version").click()
    expect(second.locator("#conflict")).to_be_hidden()
    expect(second.locator("#gallery button")).to_have_count(
        first.locator("#gallery button").count()
    )
    assert server.api("GET", f"photos/{photo}/plants")["version"] == 2


def test_the_changes_of_two_editors_can_both_be_kept(server, photo, sign_in):
    page = sign_in()
    page.goto(f"/photos/{photo}/")
    crop = [
        p for p in server.api("GET", f"photos/{photo}/plants")["plants"] if p["species"] != "weed"
    ]
    theirs = [plant | {"damage": 77} for plant in (crop[0], crop[-1])]
    server.api("PUT", f"photos/{photo}/plants", json={"version": 1, "plants": theirs + crop[1:-1]})
    remove_a_plant(page)
    page.get_by_role("button", name="Keep the changes of both").click()
    expect(page.locator("#saving")).to_have_text("Saved.")
    kept = server.api("GET", f"photos/{photo}/plants")["plants"]
    assert [plant["box"] for plant in kept] == [plant["box"] for plant in crop[1:]]
    assert kept[-1]["damage"] == 77


def on_screen(page, x, y):
    """Where a point of the photo is."""
    script = "(svg, at) => new DOMPoint(...at).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = page.locator("#photo").evaluate(script, [x, y])
    return point["x"], point["y"]


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=2)
    page.mouse.up()


def test_a_box_is_moved_resized_undone_and_redone_on_a_rotated_photo(server, photo, sign_in):
    def plants():
        expect(page.locator("#saving")).to_have_text("Saved.")
        return server.api("GET", f"photos/{photo}/plants")["plants"]

    proposed = server.api("GET", f"photos/{photo}/plants")["plants"]
    largest = max(proposed, key=lambda plant: plant["box"][2] - plant["box"][0])
    x0, y0, x1, y1 = largest["box"]
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    dx = 12 if x < 750 else -12
    page = sign_in()
    page.goto(f"/photos/{photo}/?plant={x},{y}")
    drag(page, (x, y), (x + dx, y))
    drag(page, (x1 + dx, y1), (x1 + dx - 9, y1))
    (moved,) = (plant for plant in plants() if plant["origin"] == "person")
    assert moved["box"] == pytest.approx([x0 + dx, y0, x1 + dx - 9, y1], abs=1.5)
    assert not moved["rated"]
    page.keyboard.type("zz")
    assert plants() == proposed
    page.keyboard.type("yy")
    assert moved in plants()


def test_a_photo_is_annotated_from_nothing_within_a_frame(server, photo_set, sign_in, look):
    files = [{"photo": (f"10{n}.jpg", encode_jpeg(rendered(n).pixels))} for n in (1, 2)]
    first, second = (server.api("POST", f"photo-sets/{photo_set}/photos", files=f) for f in files)
    page = sign_in()
    page.goto(f"/photo-sets/{photo_set}/")
    page.get_by_role("link", name="box the plants by hand").click()
    expect(page.locator("#add")).to_have_attribute("aria-pressed", "true")
    for x, keys in ((200, "20\n"), (400, "40\n"), (600, "l"), (1200, "90\n"), (800, "sgerpu\n")):
        drag(page, (x, 300), (x + 100, 400))
        page.keyboard.type(keys)
    page.keyboard.press("r")
    for corner in ((100, 100), (1000, 120), (980, 900), (120, 880), (100, 100)):
        page.mouse.click(*on_screen(page, *corner))
    page.keyboard.type("50\n25\n")
    for figure, shown in {"count": "2", "density": "16.0", "mean": "53.3 %"}.items():
        expect(page.locator(f"#{figure}")).to_have_text(shown)
    page.get_by_role("button", name="Copy to the day").click()
    expect(page.locator("#frame-copied")).to_have_text("Copied to 1 photo.")
    look(page, "frame")
    page.locator("#accept").click()
    page.wait_for_url(f"/photos/{second['id']}/")
    expect(page.locator("#density")).to_have_text("0.0")
    saved = server.api("GET", f"photos/{first['id']}/plants")
    assert saved["accepted_version"] == saved["version"]
    assert sorted(plant["species"] for plant in saved["plants"]) == ["BRSNN"] * 4 + ["GERPU"]


def test_an_upload_that_drops_resumes(server, photo_set, sign_in):
    page = sign_in()
    page.goto(f"/photo-sets/{photo_set}/", wait_until="networkidle")
    page.route("**/photos", lambda route: route.abort())
    files = [
        {"name": f"10{n}.jpg", "mimeType": "image/jpeg", "buffer": encode_jpeg(rendered(n).pixels)}
        for n in (1, 2)
    ]
    page.locator("#files").set_input_files(files)
    expect(page.locator("#uploading")).to_contain_text("Trying again")
    page.unroute_all()
    expect(page.locator("#photos li")).to_have_count(2)


def test_every_page_fits_a_phone(server, trial, photo_set, photo, sign_in, look):
    server.api("POST", f"photo-sets/{photo_set}/accept")
    assessment = server.api("GET", f"trials/{trial}/assessments")[0]["id"]
    page = sign_in(phone=True)
    of_trial = [f"trials/{trial}/{rest}" for rest in ("", "edit/", "people/", "audit/")]
    others = [f"photo-sets/{photo_set}/", f"photos/{photo}/", f"assessments/{assessment}/"]
    for path in ("", "account/", *of_trial, *others):
        assert page.goto(f"/{path}").ok
        look(page, "phone-" + path.replace("/", "-"))
