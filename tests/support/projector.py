"""Measures a page as the back row of a lecture hall would find it."""

from pathlib import Path

_MEASURE = Path(__file__).with_suffix(".js").read_text()
MEASURE_PAGE = Path(__file__).with_name("whole_page.js").read_text()


def fitted(page):
    """Waits until the stage has settled on the layout for its size."""
    page.wait_for_selector("[data-stage] > svg[style*=min-width]")
    page.evaluate("document.fonts.ready")


def projector_faults(page, least_pixels):
    """Arithmetic that is too small, and anything that is clipped, overlaps or scrolls."""
    measured = page.evaluate(_MEASURE)
    # A browser's scale has seven figures, so the least size itself may come back a hair short.
    smallest = round(measured["smallest"], 3)
    small = [f"arithmetic of {smallest:.1f} px"] if smallest < least_pixels else []
    return measured["faults"] + small


def page_faults(page, in_pictures, elsewhere):
    """Digits under those sizes, words of the overview that touch, and whatever has to be scrolled to."""
    return page.evaluate(MEASURE_PAGE, [in_pictures, elsewhere])
