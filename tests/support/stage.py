"""Reads the stage as a visitor sees it."""

import numpy as np
from playwright.sync_api import expect


def at(page, layer, cell):
    """Waits until the cursor is there and its numbers are on screen."""
    cell = ",".join(map(str, cell))
    stage = page.locator(f'[data-stage][data-layer="{layer}"][data-cell="{cell}"]')
    expect(stage.locator("[data-value]")).to_have_count(1)
    return stage


def wait_for(page, condition):
    """Playwright runs a test's routes only while it is waiting on the page."""
    for _ in range(1500):
        if condition():
            return
        page.wait_for_timeout(20)
    raise TimeoutError


def number(text):
    return float(text.replace("−", "-").lstrip("≈"))


def grid(page, role, lane=None):
    return page.locator(f"[data-grid={role}]" + (f'[data-lane="{lane}"]' if lane is not None else ""))


def numbers_in(locator):
    """The figures in a grid, at full precision where the screen rounds them."""
    figures = locator.locator("text").evaluate_all("all => all.map(t => t.dataset.full ?? t.textContent)")
    return [number(figure) for figure in figures]


def cell_boxes(locator):
    """The screen position of each cell's top left corner, as rows × columns × 2, and a cell's size."""
    # A first view may still be on its way to the layout that suits the screen.
    locator.locator("xpath=ancestor::*[contains(@style, 'min-width')]").wait_for(state="attached")
    x, y, across, down, width, height, rows, columns = map(float, locator.get_attribute("data-box").split())
    scale, left, top = locator.evaluate("g => { const m = g.getScreenCTM(); return [m.a, m.e, m.f] }")
    corners = np.dstack(np.meshgrid(x + across * np.arange(columns), y + down * np.arange(rows)))
    return corners * scale + (left, top), np.array([width, height]) * scale


def centre_of(locator, row, column):
    corners, size = cell_boxes(locator)
    return (corners[row, column] + size / 2).tolist()


def outlined_cells(page, locator):
    """The cells of a grid whose centres lie inside a gliding frame."""
    frames = page.locator("[data-glide] .frame").evaluate_all(
        """all => all.map(frame => {
            const box = frame.getBBox(), m = frame.getScreenCTM();
            return [box.x * m.a + m.e, box.y * m.d + m.f, box.width * m.a, box.height * m.d];
        })"""
    )
    corners, size = cell_boxes(locator)
    x, y = (corners + size / 2).transpose(2, 0, 1)
    inside = [
        (x > left) & (x < left + wide) & (y > top) & (y < top + tall) for left, top, wide, tall in frames
    ]
    return {tuple(cell) for cell in np.argwhere(np.any(inside, axis=0)).tolist()}


def marked_cells(page, locator):
    """The cells of a grid that pointing has marked."""
    return {
        tuple(cell)
        for cell in locator.evaluate(
            """grid => {
                const box = grid.dataset.box.split(" ").map(Number);
                const [x, y, across, down, width, height, rows, columns] = box;
                const marks = document.querySelector(".marks"), cells = [];
                for (let row = 0; row < rows; row++) for (let column = 0; column < columns; column++) {
                    const centre = new DOMPoint(x + column * across + width / 2, y + row * down + height / 2);
                    if (marks.isPointInFill(centre)) cells.push([row, column]);
                }
                return cells;
            }"""
        )
    }
