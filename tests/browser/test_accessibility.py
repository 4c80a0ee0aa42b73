"""The main pages. `AXE=1 pytest tests/browser` checks every page that the other tests look at."""

from tests.browser.axe import barriers

PLAN = {
    "title": "Flea beetle",
    "crop": "BRSNW",
    "treatments": ["Untreated", "Product A", "Product B"],
    "blocks": 3,
    "application_date": "2026-09-01",
}


def test_axe_finds_nothing_serious_on_a_desktop_or_a_phone(server, sign_in):
    trial = server.api("POST", "trials", json=PLAN)["id"]
    due = {"variable": "damage", "date": "2026-09-08"}
    assessment = server.api("POST", f"trials/{trial}/assessments", json=due)["id"]
    plots = server.api("GET", f"trials/{trial}")["plots"]
    scores = [{"plot": plot["plot"], "value": 5 * at} for at, plot in enumerate(plots)]
    server.api("POST", f"assessments/{assessment}/scores", json=scores)
    headings = {
        "/": "Trials",
        f"/trials/{trial}/": "Flea beetle",
        f"/assessments/{assessment}/rate/": "Plot",
        f"/assessments/{assessment}/": "Insect damage",
        f"/trials/{trial}/statistics/": "Statistics",
        f"/trials/{trial}/signing/": "Review and sign",
        "/trials/new/": "New trial",
    }
    page, found = sign_in(), []
    for path, heading in headings.items():
        page.goto(path)
        page.get_by_role("heading", name=heading, level=1).wait_for()
        for width in (1366, 390):
            page.set_viewport_size({"width": width, "height": 800})
            found += barriers(page)
    assert found == []

    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert len(barriers(page)) == 1
