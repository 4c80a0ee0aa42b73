import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them: lower case, no punctuation, and a number after a repeat."""
    tokens, anchors, slugs = tokens_of(page), set(), []
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(part.content for part in tokens[at + 1].children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            anchors.add(f"{slug}-{slugs.count(slug)}" if slug in slugs else slug)
            slugs.append(slug)
    return anchors


def links_of(page):
    """Each relative link and picture, as its file and its anchor."""
    for token in tokens_of(page):
        for part in token.children or ():
            address = urlsplit(part.attrGet("href") or part.attrGet("src") or "")
            if not address.scheme and (address.path or address.fragment):
                file = (page.parent / unquote(address.path)).resolve() if address.path else page
                yield file, unquote(address.fragment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_its_file_and_heading(page):
    broken = [
        f"{file.name}#{anchor}".removesuffix("#")
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert not broken


def test_the_readme_links_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {file for file, _ in links_of(readme)} == {readme}
