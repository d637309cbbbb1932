"""Turns a step into SVG, for the page and for files alike."""
