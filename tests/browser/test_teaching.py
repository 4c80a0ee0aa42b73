"""From scored photos to applied lessons, at a desk and on a phone."""

from playwright.sync_api import expect

from imaging.cameras.photos import encode_jpeg
from tests.pictures import rendered
from tests.servers import eventually

PLOTS = {"101": 5, "102": 25, "201": 50}


def photo_of(plot):
    return rendered(seed=int(plot), width=900, plants=8, damage=PLOTS[plot])


def scored_trial(server):
    plan = {"title": "Taught", "crop": "BRSNN", "treatments": ["A", "B"], "blocks": 2}
    trial = server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})["id"]
    day = server.api("POST", f"trials/{trial}/photo-sets", json={"date": "2026-09-08"})["id"]
    for plot in PLOTS:
        file = {"photo": (f"{plot}.jpg", encode_jpeg(photo_of(plot).pixels))}
        server.api("POST", f"photo-sets/{day}/photos", files=file)
    job = server.api("POST", f"photo-sets/{day}/score", json={})
    eventually(lambda: server.api("GET", f"jobs/{job['id']}")["status"] == "done")
    return trial


def answer(page, act):
    """Acts on the plant that is shown, waits for the next, and gives the first one's id."""
    expect(page.locator("#plant img")).to_be_visible()
    shown = page.locator("#plant").get_attribute("data-id")
    act()
    expect(page.locator("#plant")).not_to_have_attribute("data-id", shown)
    return int(shown)


def test_scores_and_marks_become_lessons(server, sign_in, look):
    trial = scored_trial(server)

    def standing():
        scores = server.api("GET", f"trials/{trial}/plant-scores")
        return {s["plant"]: s["damage"] for s in scores if not s["superseded"]}

    phone = sign_in(phone=True)
    phone.goto(f"/trials/{trial}/")
    phone.get_by_role("link", name="Score plants").click()
    tapped = answer(phone, phone.get_by_role("button", name="35", exact=True).tap)
    look(phone, "gallery-phone")
    assert phone.locator("#undo").bounding_box()["y"] < 700
    eventually(lambda: standing() == {tapped: 35})
    phone.route("**/score", lambda route: route.abort())
    unsent = answer(phone, phone.get_by_role("button", name="0", exact=True).tap)
    expect(phone.locator("#tally")).to_contain_text("1 not sent yet")
    page = phone.context.new_page()
    phone.close()

    page.set_viewport_size({"width": 1366, "height": 860})
    page.goto(f"/trials/{trial}/gallery/")
    expect(page.locator("#tally")).to_have_text("2 of 30 scored")
    wanted = {tapped: 35, unsent: 0}
    slip = answer(page, lambda: page.keyboard.type("100"))
    answer(page, lambda: page.keyboard.press("z"))
    for keys in ("5\n", "10\n", "50", "0", "15\n", "100", "55", "20", "70"):
        wanted[answer(page, lambda keys=keys: page.keyboard.type(keys))] = int(keys)
    wanted[answer(page, lambda: page.keyboard.press("s"))] = None
    assert wanted[slip] == 5
    eventually(lambda: standing() == wanted)
    look(page, "gallery")

    page.get_by_role("link", name="Teach the model").click()
    page.get_by_role("button", name="Teach damage").click()
    expect(page.locator("h1")).to_have_text("Lesson 1: damage")
    expect(page.locator(".agreement circle")).to_have_count(22)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Apply to the whole trial").click()
    expect(page.get_by_role("button", name="Take it back")).to_be_visible()
    look(page, "lesson")

    page.goto(f"/trials/{trial}/crop-or-weed/")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("ccwcwccccccc")
    page.locator(".singles [data-crop=false]").nth(12).click()
    expect(page.locator("#marked-weeds")).to_have_text("3")
    look(page, "marks")
    page.get_by_role("button", name="Teach crop or weed").click()
    expect(page.locator("h1")).to_have_text("Lesson 2: crop or weed")
    look(page, "changes")
    page.get_by_role("link", name="Teach the model").click()
    expect(page.locator(".rows li")).to_have_count(2)
    look(page, "teaching")
    page.set_viewport_size({"width": 390, "height": 800})
    look(page, "teaching-phone")
