"""Every link between the pages of the manual leads somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.name}: {name}#{anchor}"


def test_no_link_is_broken():
    assert [link for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")) for link in broken_links(page)] == []


def test_a_missing_page_and_a_missing_heading_are_caught(tmp_path):
    (page := tmp_path / "a.md").write_text("# The `top`\n[1](#the-top) [2](b.md) [3](a.md#bottom)")
    assert list(broken_links(page)) == ["a.md: b.md#", "a.md: a.md#bottom"]
