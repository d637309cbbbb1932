"""The backward pass in a browser: stepping, pointing, an update, and the workbench."""

import pytest
from playwright.sync_api import expect

from tests.support.axe import violations
from tests.support.stage import at, centre_of, grid, numbers_in, outlined_cells
from tests.support.workbench import settled

WEIGHTS = "/?scene=kernel-gradient&layer=0&gradient=weights"


def value(page):
    return float(page.locator("[data-value]").get_attribute("data-value"))


def test_the_walk_goes_on_to_a_weight_whose_inputs_light_up(new_page):
    page = new_page(reduced_motion="reduce")
    page.goto("/?scene=kernel-gradient&layer=0&cell=0,2,2")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".stop.current")).to_contain_text("Loss")
    assert value(page) == 9
    for key in ("]", "]", "ArrowRight"):
        page.keyboard.press(key)
    at(page, 0, (0, 0, 0, 1))
    assert outlined_cells(page, grid(page, "canvas")) == {
        (row, column) for row in range(3) for column in (1, 2, 3)
    }
    assert sum(numbers_in(grid(page, "products"))) == value(page) == 10
    page.mouse.click(*centre_of(grid(page, "output"), 1, 0))
    page.wait_for_url("**cell=0,0,1,0*")
    page.reload()
    at(page, 0, (0, 0, 1, 0))
    assert (value(page), violations(page)) == (-2, [])
    page.get_by_role("link", name="Nudge").click()
    expect(page.locator("[data-sentence]")).to_contain_text("The gradient is that slope")
    at(page, 0, (0, 0, 1, 0))


@pytest.mark.parametrize(
    ("layer", "field", "start", "end"), [(0, "Filter", "0,0,1,0", (1, 0, 1, 0)), (4, "Unit", "0,5", (1, 5))]
)
def test_a_field_jumps_to_the_same_weight_of_another_filter_or_unit(page, layer, field, start, end):
    page.goto(f"/?scene=backward&layer={layer}&gradient=weights&cell={start}")
    page.get_by_role("spinbutton", name=field).fill("9")
    expect(page.get_by_text(f"There is no such {field.lower()}.")).to_be_visible()
    page.get_by_role("spinbutton", name=field).fill("1")
    at(page, layer, end)


def test_an_update_is_applied_and_back_undoes_it(page):
    page.goto(f"{WEIGHTS}&picture=update")
    sentence = page.locator("[data-sentence]")
    expect(sentence).to_contain_text("falls from 9 to 7.2848")
    page.get_by_role("button", name="Apply").click()
    expect(sentence).to_contain_text("falls from 7.2848 to")
    page.go_back()
    expect(sentence).to_contain_text("falls from 9 to")


@pytest.mark.parametrize("control", ["#apply", "#picture-nudge"])
def test_one_back_undoes_a_double_click(page, control):
    page.goto(f"{WEIGHTS}&picture=update")
    sentence = page.locator("[data-sentence]")
    expect(sentence).to_contain_text("falls from 9 to")
    page.evaluate(
        "() => { window.done = 0; document.addEventListener('htmx:after:history:update', () => done++) }"
    )
    page.locator(control).evaluate("control => { control.click(); control.click() }")
    page.wait_for_function("() => done === 2")
    expect(sentence).not_to_contain_text("falls from 9 to")
    page.go_back()
    expect(sentence).to_contain_text("falls from 9 to")


def test_a_walk_with_no_target_leads_to_where_one_is_set(new_page):
    page = new_page(viewport={"width": 1366, "height": 650})
    page.goto("/?scene=two-channels")
    page.get_by_role("link", name="Set a target").click()
    settled(page)
    expect(page.get_by_label("The right class")).to_be_in_viewport()
    page.get_by_label("The right class").select_option("1")
    expect(page.locator("#learning .shape")).to_contain_text("loss")
    page.get_by_role("link", name="Done").click()
    expect(page.locator(".strip")).to_contain_text("Loss")
    expect(page.get_by_role("link", name="Set a target")).to_have_count(0)


def test_the_workbench_updates_undoes_and_keeps_a_refused_target(new_page):
    page = new_page()
    page.goto(f"{WEIGHTS}&cell=0,0,1,1")
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Update the weights").click()
    expect(page.locator("#learning .shape")).to_have_text("loss 7.2848")
    at(page, 0, (0, 0, 1, 1))
    page.keyboard.press("ControlOrMeta+z")
    expect(page.locator("#learning .shape")).to_have_text("loss 9")
    target = page.locator("#target-numbers")
    target.fill("1 2\n3 4")
    target.blur()
    expect(page.locator("#problem")).to_contain_text("shape is 2×2, but the last layer's is 1×3×3")
    expect(target).to_have_value("1 2\n3 4")
    assert "422" in new_page.faults.pop()
    target.fill("2 8 1\n0 1 6\n6 0 4")
    target.blur()
    settled(page)
    assert value(page) == pytest.approx(2 * 1 * 2)
