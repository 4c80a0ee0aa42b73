"""The whole path, from a new trial to its report, by three people."""

import csv
import io
import re
import shutil

import pypdfium2
import pytest
from playwright.sync_api import expect

from imaging.cameras.photos import encode_jpeg
from tests.pictures import rendered

PLOTS = ["101", "102", "103", "201", "202", "203"]
TREATMENTS = ["Untreated", "Lambda, 50 ml/ha", "Lambda, 75 ml/ha"]


@pytest.fixture(params=["rendered", "real-soybean", "real-rape"])
def photos(request, tmp_path):
    """A crop, and a folder as a user would have it: one unnamed photo, one broken, one stray."""
    folder = tmp_path / "day 7"
    folder.mkdir()
    names = [folder / "IMG_0412.JPG"] + [folder / f"plot {plot}.jpg" for plot in PLOTS[1:]]
    if request.param == "rendered":
        for n, name in enumerate(names):
            name.write_bytes(encode_jpeg(rendered(n, 1800, 10 + n, 5 + 6 * n).pixels))
    else:
        field = request.getfixturevalue("shared") / "field"
        source = "soy-seedlings" if request.param == "real-soybean" else "rape-flea-beetle"
        files = sorted((field / source / "images/val").iterdir())
        # There are only four real rape photos, so two plots go without.
        order = [names[n] for n in (0, 1, 3, 4, 2, 5)]
        for file, name in zip(files[:: max(len(files) // 6, 1)], order, strict=False):
            shutil.copyfile(file, name)
    count = len(list(folder.iterdir()))
    (folder / "103 again.jpg").write_bytes(names[0].read_bytes()[:5000])
    (folder / ".DS_Store").write_text("clutter")
    return "GLXMA" if request.param == "real-soybean" else "BRSNW", folder, count


def add_person(page, username, role):
    form = page.locator("#add-person")
    form.get_by_label("User name").fill(username)
    form.get_by_label("Full name").fill(f"Test {role.lower()}")
    form.get_by_label("Rater").uncheck()
    form.get_by_label(role).check()
    with page.expect_navigation():
        form.get_by_role("button").click()
    return username, page.locator("#new-password").inner_text()


def review_and_sign(manager, rater, reviewer, passwords, trial, look):
    """`passwords` are the manager's and the reviewer's. The rater is offline while it is signed."""

    def look_at_both(page, name):
        size = page.viewport_size
        look(page, name)
        page.set_viewport_size(rater.viewport_size)
        look(page, f"{name}-phone")
        page.set_viewport_size(size)

    def answer(page, button, **typed):
        for label, text in typed.items():
            page.get_by_label(label.replace("_", " ")).fill(text)
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).click()

    manager.goto(trial)
    manager.get_by_role("link", name="Results").first.click()
    manager.locator("#plot-103").get_by_role("link", name="Correct").click()
    answer(manager, "Save", New_score="35,5", Reason="Misread from the sheet")
    manager.locator("#plot-201").get_by_role("link", name="Exclude").click()
    answer(manager, "Exclude", Reason="Grazed by hares")
    expect(manager.locator("#plot-103 strong")).to_have_text("35.5")
    look_at_both(manager, "7-corrected")

    rater.context.set_offline(True)
    rater.get_by_role("button", name="100", exact=True).tap()
    rater.get_by_role("button", name="Looked again").tap()
    manager.goto(trial)
    manager.locator(".step").get_by_role("link", name="Sign").click()
    look_at_both(manager, "8-checklist")
    expect(manager.get_by_text("Signing, and making")).to_be_hidden()
    answer(manager, "Sign and lock", Why_the_gaps="A quick trial", Your_password=passwords[0])
    rater.context.set_offline(False)
    expect(rater.locator("#sync")).to_have_text("1 not synced · 1 refused")
    rater.locator("#sync").tap()
    expect(rater.get_by_text("The trial is signed and locked")).to_be_visible()
    look(rater, "8-refused")

    reviewer.goto(trial)
    reviewer.get_by_role("link", name="Read and sign").click()
    assert "Lambda" not in reviewer.content()
    answer(reviewer, "Show me the treatments")
    answer(reviewer, "Sign", Your_password=passwords[1])
    expect(reviewer.get_by_text("You have signed version 1.")).to_be_visible()
    look_at_both(reviewer, "9-signed")

    manager.get_by_role("link", name="Amend").click()
    answer(manager, "Reopen", Reason="A rater had not synced")
    rater.reload()
    expect(rater.locator("#sync")).to_have_text("All synced")
    manager.get_by_role("link", name="Audit trail").click()
    look_at_both(manager, "10-trail")
    manager.get_by_label("Only changes").check()
    answer(manager, "Filter", Plot="103")
    expect(manager.locator(".trail tr", has_text="Misread")).to_contain_text("30 → 35.5")


def test_from_a_new_trial_to_its_report(server, sign_in, look, photos, request):
    crop, folder, count = photos
    kind = request.node.callspec.id

    manager = sign_in()
    manager.get_by_role("link", name="New trial").click()
    manager.get_by_label("Title").fill(f"Walk with {kind} photos")
    manager.get_by_label("Crop").fill(crop)
    manager.get_by_label("Treatments").fill("\n".join(TREATMENTS))
    manager.get_by_label("Blocks").fill("2")
    manager.get_by_label("Application date").fill("2026-09-01")
    manager.get_by_label("Seed").fill("2")
    look(manager, "1-new-trial")
    manager.get_by_role("button", name="Create and randomise").click()
    expect(manager.locator(".map rect")).to_have_count(6)
    trial = manager.url

    manager.get_by_role("link", name="People").click()
    rater_account = add_person(manager, f"rater-{kind}", "Rater")
    reviewer_account = add_person(manager, f"reviewer-{kind}", "Reviewer")
    look(manager, "2-people")
    manager.goto(trial)
    manager.get_by_role("link", name="Add assessment").click()
    manager.get_by_label("Date").fill("2026-09-08")
    manager.get_by_role("button", name="Add the assessment").click()
    expect(manager.get_by_text("7 DAA")).to_be_visible()

    rater = sign_in(*rater_account, phone=True)
    rater.goto(trial)
    look(rater, "2-rater-home")
    rater.locator(".step").get_by_role("link", name="Rate").click()
    expect(rater.locator("#plot")).to_have_text("Plot 101")
    for typed in ("0", "12,5", "30", "25", "15", "5"):
        rater.keyboard.type(typed)
        rater.keyboard.press("Enter")
    expect(rater.locator("#tally")).to_have_text("6 of 6 rated")
    expect(rater.locator("#sync")).to_have_text("All synced")
    assert "Lambda" not in rater.content()
    look(rater, "2-rating")

    manager.get_by_role("link", name="Add photos").click()
    manager.get_by_label("Date").fill("2026-09-08")
    manager.get_by_role("button", name="Go on to upload").click()
    manager.wait_for_load_state("networkidle")
    manager.locator("#folder").set_input_files(folder)
    expect(manager.locator("#photos li")).to_have_count(count)
    expect(manager.locator("#refused")).to_contain_text("103 again.jpg is truncated")
    look(manager, "3-uploaded")
    manager.locator(".unmatched input").fill("101")
    manager.keyboard.press("Enter")
    expect(manager.locator(".unmatched")).to_have_count(0)

    manager.get_by_role("button", name="Find and score the plants").click()
    expect(manager.get_by_text(f"{count} photos wait for review")).to_be_visible()

    reviewer = sign_in(*reviewer_account)
    reviewer.goto(trial)
    reviewer.get_by_role("link", name="Review", exact=True).click()
    reviewer.get_by_role("link", name="Start the review").click()
    expect(reviewer.locator("#count")).to_have_text(re.compile(r"[1-9]"))
    found = int(reviewer.locator("#count").inner_text())
    crop_plants = reviewer.locator("#gallery button:not(.weed)")
    crop_plants.first.click()
    look(reviewer, "5-review")
    reviewer.keyboard.press("Delete")
    expect(reviewer.locator("#count")).to_have_text(str(found - 1))
    frame = reviewer.locator("#photo").bounding_box()
    for shift in (0, 60):
        x, y = frame["x"] + frame["width"] / 2 + shift, frame["y"] + frame["height"] / 2
        reviewer.keyboard.press("a")
        reviewer.mouse.move(x, y)
        reviewer.mouse.down()
        reviewer.mouse.move(x + 40, y + 40, steps=3)
        reviewer.mouse.up()
        if crop == "BRSNW":
            reviewer.keyboard.type("100\n")
    if crop == "BRSNW":
        crop_plants.last.click()
        reviewer.keyboard.type("37,5\n")
        expect(crop_plants.last).to_have_text("38 %")
    expect(reviewer.locator("#count")).to_have_text(str(found + 1))
    mean = reviewer.locator("#mean").inner_text() if crop == "BRSNW" else None
    expect(reviewer.locator("#accept")).to_be_enabled()
    reviewer.keyboard.press("Enter")
    expect(reviewer.get_by_role("heading", level=1)).to_have_text("Plot 102")
    assert "Lambda" not in reviewer.content()
    reviewer.get_by_role("link", name="Photos of").click()
    reviewer.once("dialog", lambda dialog: dialog.accept())
    reviewer.get_by_role("button", name="Accept all").click()
    expect(reviewer.get_by_text("The review is complete")).to_be_visible()

    manager.goto(trial)
    look(manager, "6-trial")
    manager.get_by_role("link", name="Results").first.click()
    expect(manager.get_by_role("heading", name="Analysis of variance")).to_be_visible()
    expect(manager.locator(".chart")).not_to_have_js_property("naturalWidth", 0)
    manager.goto(trial)
    manager.get_by_role("link", name="Results").nth(1).click()
    look(manager, "6-results")
    downloads = []
    for link in ("Plots (CSV)", "Report (PDF)"):
        with manager.expect_download() as download:
            manager.get_by_role("link", name=link).click()
        downloads.append(download.value.path().read_bytes())
    rows = csv.DictReader(io.StringIO(downloads[0].decode("utf-8-sig")))
    values = {(row["method"], row["variable"], row["plot"]): row["value"] for row in rows}
    assert float(values["visual", "Insect damage", "102"]) == 12.5
    assert float(values["visual", "Insect damage", "203"]) == 25
    assert float(values["digital", "Stand count", "101"]) == found + 1
    if mean:
        assert float(values["digital", "Insect damage", "101"]) == pytest.approx(
            float(mean[:-2]), abs=0.051
        )
    else:
        assert ("digital", "Insect damage", "101") not in values
    pdf = pypdfium2.PdfDocument(downloads[1])
    assert any(TREATMENTS[2] in page.get_textpage().get_text_range() for page in pdf)

    manager.get_by_role("link", name="IMG_0412.JPG").click()
    expect(manager.locator("#count")).to_have_text(str(found + 1))

    if kind == "rendered":
        passwords = server.access["password"], reviewer_account[1]
        review_and_sign(manager, rater, reviewer, passwords, trial, look)
