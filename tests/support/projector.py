"""Measures a page as the back row of a lecture hall would find it."""

from pathlib import Path

_MEASURE = Path(__file__).with_suffix(".js").read_text()


def projector_faults(page, least_pixels):
    """Arithmetic that is too small, and anything that is clipped, overlaps or scrolls."""
    measured = page.evaluate(_MEASURE)
    small = [f"arithmetic of {measured['smallest']:.1f} px"] * (measured["smallest"] < least_pixels)
    return measured["faults"] + small
