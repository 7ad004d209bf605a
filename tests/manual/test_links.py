"""What the manual points to is there."""

import re

import pytest

from manual.pages import BLOCK, PAGES, ROOT

WITH_OTHER_PROGRAMS = ("performance.md", "validation.md")
LINK = re.compile(r"\]\(([^)#:]*)(?:#([^)]*))?\)")


def prose(path):
    return BLOCK.sub("", path.read_text("utf-8"))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def targets(path):
    return [((path.parent / name).resolve() if name else path, anchor) for name, anchor in LINK.findall(prose(path))]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in targets(PAGES[page]):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), (target.name, anchor)


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(PAGES) - {target.name for target, _ in targets(PAGES["README.md"])} == {"README.md"}
    shown = {target for path in PAGES.values() for target, _ in targets(path)}
    assert set((ROOT / "docs" / "images").resolve().iterdir()) <= shown


@pytest.mark.parametrize("page", [page for page in PAGES if page not in WITH_OTHER_PROGRAMS])
def test_every_flag_that_is_named_exists(page):
    surface = (ROOT / "tests" / "release" / "surface.txt").read_text("utf-8")
    named = set(re.findall(r"`[^`\n]*?(?<![\w-])(--[a-z][a-z-]*[a-z])(?![\w-])", prose(PAGES[page])))
    assert named - set(re.findall(r"--[a-z-]+", surface)) <= {"--help", "--python-exit-code", "--factory-startup"}
