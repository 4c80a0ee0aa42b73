"""What axe-core finds on a page. Playwright evaluates it, so the page's CSP stays in force."""

from axe_playwright_python.sync_playwright import Axe


def barriers(page):
    found = Axe().run(page).response["violations"]
    return [
        f"{page.url}: {rule['help']}: {node['html'][:200]}"
        for rule in found
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]
