"""Lost plants, from two days' photos to the plot's score."""

import pytest
from playwright.sync_api import expect

from imaging.cameras.photos import encode_jpeg
from tests.visits import boxed, visit


def photographed(server, trial, date, seen):
    day = server.api("POST", f"trials/{trial}/photo-sets", json={"date": date})["id"]
    upload = {"photo": ("101.jpg", encode_jpeg(seen.pixels))}
    photo = server.api("POST", f"photo-sets/{day}/photos", files=upload)["id"]
    plants = [
        {"box": plant.box, "species": plant.seedling.species, "damage": plant.damage and 10}
        for plant in boxed(seen)
    ]
    server.api("PUT", f"photos/{photo}/plants", json={"version": 0, "plants": plants})
    return day, photo


def test_losses_are_found_decided_by_key_and_counted(server, sign_in, look):
    plan = {"title": "Followed", "crop": "BRSNN", "treatments": ["A", "B"], "blocks": 2}
    trial = server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})["id"]
    photographed(server, trial, "2026-09-08", visit(0))
    day, photo = photographed(server, trial, "2026-09-12", visit(1))
    page = sign_in()
    page.goto(f"/photo-sets/{day}/")
    page.get_by_role("button", name="Look for lost plants").click()
    page.get_by_role("link", name="Review the losses").click()
    page.wait_for_url(f"/photos/{photo}/losses/")
    count = len(server.api("GET", f"photos/{photo}/losses")["losses"])
    assert count >= 3

    def press(key, confirmed, rejected):
        page.keyboard.press(key)
        expect(page.locator(".losses .confirmed")).to_have_count(confirmed)
        expect(page.locator(".losses .rejected")).to_have_count(rejected)

    press("n", 0, 1)
    press("a", count - 1, 1)
    press("u", 0, 1)
    press("u", 0, 0)
    press("l", 1, 0)
    look(page, "losses")
    page.set_viewport_size({"width": 390, "height": 800})
    look(page, "losses-phone")
    press("a", count, 0)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("No loss waits for a decision.")).to_be_visible()
    page.get_by_role("link", name="History").click()
    expect(page.locator(".histories .badge")).to_have_count(count)
    look(page, "history-phone")
    page.locator("figure:has(.badge) a").first.click()
    expect(page.locator("#origin")).to_contain_text("Lost: 100 % damage")
    expect(page.locator("#remarks")).to_contain_text(f"Lost, at 100 %: {count}.")
    shown = float(page.locator("#mean").inner_text().removesuffix(" %"))
    page.locator("#accept").click()
    page.wait_for_url(f"/photo-sets/{day}/")
    damage = server.api("GET", f"trials/{trial}/assessments")[0]["id"]
    [score] = server.api("GET", f"assessments/{damage}/scores")
    assert score["value"] == pytest.approx(shown, abs=0.06)
