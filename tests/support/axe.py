"""Accessibility checks with axe-core."""

from axe_playwright_python.sync_playwright import Axe

THEMES = ("light", "dark")


def violations(page):
    """Every rule that the page breaks as it stands, in either theme, as lines to read in a failed test."""
    found = []
    for theme in THEMES:
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        found += [
            f"{theme}, {rule['id']}: {node['html'][:160]} {node['failureSummary']}"
            for rule in Axe().run(page).response["violations"]
            for node in rule["nodes"]
        ]
    page.emulate_media(color_scheme="null", reduced_motion="null")
    return found


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
