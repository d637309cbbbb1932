"""Phones either way up, and a laptop at 200% zoom."""

import pytest
from playwright.sync_api import expect

import convlens
from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from tests.support.axe import violations
from tests.support.stage import at

LEAST_STAGE = {(683, 325): (670, 200), (844, 390): (830, 260), (390, 844): (350, 500)}
PAGES = (
    "/?scene=two-channels&cell=0,1,2",
    "/?scene=digits&layer=3",
    "/?scene=tiny-vgg&layer=2&embed=1",
    "/?scene=kernel-gradient&gradient=weights",
    "/course/channels/2",
    "/course/stride-and-padding/2?embed=1",
    "/workbench?scene=two-filters",
    "/overview?layer=3",
    "/wiring?scene=whole-network",
)
# The controls whose middle is off the screen, or under something else.
OUT_OF_REACH = """() => [...document.querySelectorAll(
    ".top > a, .top summary, .actions button, .transport :is(a, button, input, select)"
)].filter((control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    return width && !control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}).map((control) => control.outerHTML)"""


def check_one_screen(page, size):
    for part in ("[data-stage]", ".sentence", ".transport"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    stage = page.locator("[data-stage]").bounding_box()
    assert stage["width"] >= LEAST_STAGE[size][0] and stage["height"] >= LEAST_STAGE[size][1], page.url
    assert page.evaluate(OUT_OF_REACH) == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") == size[0], page.url


@pytest.fixture(params=LEAST_STAGE, ids=str)
def size(request):
    return request.param


@pytest.fixture
def small(new_page, size):
    return new_page(viewport={"width": size[0], "height": size[1]})


def test_the_trail_keeps_its_stage_in_sight_through_a_turn_and_a_reload(new_page):
    phone = new_page(viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True)
    phone.goto("/why?scene=digits&layer=3&cell=2,3,3")
    expect(phone.locator(".stage.tall")).to_be_in_viewport(ratio=0.99)
    phone.set_viewport_size({"width": 844, "height": 390})
    expect(phone.locator(".stage:not(.tall)")).to_be_in_viewport(ratio=0.8)
    phone.wait_for_url("**trail=*cell=2,3,3*")
    phone.reload()
    expect(phone.locator("[data-stage]")).to_have_attribute("data-cell", "2,3,3")


def test_a_landing_its_sentence_and_the_transport_share_one_screen(small, size):
    for address in PAGES:
        small.goto(address)
        check_one_screen(small, size)


def test_the_map_field_is_there(small):
    small.goto("/?scene=tiny-vgg&layer=2")
    small.locator("#map").fill("7")
    at(small, 2, (7, 0, 0))
    assert violations(small) == []


def test_an_offline_file_has_the_same_layouts(small, size, tmp_path):
    small.goto(convlens.load("whole-network").save(tmp_path / "walk.html").as_uri())
    check_one_screen(small, size)
    small.set_viewport_size({"width": 900, "height": 600})
    assert small.evaluate(OUT_OF_REACH) == []


def test_a_phone_shows_the_whole_table_of_counts(new_page):
    page = new_page(viewport={"width": 360, "height": 740})
    page.goto("/counts?scene=tiny-vgg")
    cells = page.locator(".table, .table :is(th, td)")
    assert (
        cells.evaluate_all("cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length") == 0
    )


def test_the_arithmetic_under_the_overview_has_half_a_laptops_screen(new_page):
    page = new_page(viewport={"width": 1366, "height": 650})
    page.goto("/overview?layer=3")
    assert page.locator("[data-stage]").bounding_box()["height"] > 300
    expect(page.locator(".pane")).to_be_visible()


def test_a_move_made_while_the_layout_is_on_its_way_stands(new_page):
    page, held = new_page(viewport={"width": 390, "height": 844}), []
    page.route(
        lambda url: "/?scene=" in url,
        lambda route: held.append(route) if "convlens-space" in route.request.headers else route.continue_(),
    )
    page.goto("/?scene=tiny-vgg&layer=2")
    page.locator("#map").fill("7")
    at(page, 2, (7, 0, 0))
    held.pop().continue_()
    expect(page.locator(".stage.tall")).to_be_visible()
    at(page, 2, (7, 0, 0))


@pytest.mark.parametrize("width", [1366, 1024, 390])
def test_long_labels_stay_readable_beside_the_question(new_page, width):
    page = new_page(viewport={"width": width, "height": 768})
    labels = [f"{name}, with a long list of other names after it" for name in ("goldfish", "tench", "shark")]
    scene = read_scene({"input": [1, 2, 3], "layers": [{"type": "softmax"}], "labels": labels})
    page.goto(f"/why?scene={carried_token(scene)}")
    widths = page.locator(".likeliest a span").evaluate_all("all => all.map(each => each.offsetWidth)")
    assert len(widths) == 3 and min(widths) > 100


def test_each_presets_name_fits_its_button(small):
    small.goto("/workbench?scene=two-filters")
    spare = small.locator(".presets button").evaluate_all(
        "all => all.map(b => b.clientWidth - b.scrollWidth)"
    )
    assert min(spare) == 0
