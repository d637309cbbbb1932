"""Random scenes on real screens: no digit is under the least size, and nothing is clipped or overlaps."""

import numpy as np
import pytest

import convlens
from convlens.picture.catalogue import LAYER_VIEWS
from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from tests.support.projector import fitted, page_faults, projector_faults
from tests.support.scenes import random_network, run_of, view_at

pytestmark = pytest.mark.live

PHONE = {"is_mobile": True, "has_touch": True, "user_agent": "Mozilla/5.0 (Linux; Android 14) Mobile"}
# A window's size, its device, its mode, and the least size of a digit in pixels.
SCREENS = {
    "wall": (1920, 1080, {}, "&present=1", 28),
    "old projector": (1024, 768, {}, "", 15),
    "laptop": (1366, 650, {}, "", 12),
    "phone upright": (390, 844, PHONE, "", 12),
    "phone sideways": (844, 390, PHONE, "", 12),
    "laptop at 200%": (683, 325, {"device_scale_factor": 2}, "", 12),
}
_BLOCK = [{"type": "conv", "filters": 20, "kernel": 3, "padding": 1}, {"type": "relu"}]
DEEP = carried_token(read_scene({"input": {"shape": [3, 16, 16], "seed": 1}, "layers": _BLOCK * 20}))
PAGES = (
    "/overview?scene=tiny-vgg&scale=layer",
    "/overview?scene=digits&layer=3",
    f"/overview?scene={DEEP}",
    "/wiring?scene=tiny-vgg",
    f"/wiring?scene={DEEP}&layer=18",
    "/counts?scene=tiny-vgg",
    "/volumes?scene=tiny-vgg",
    "/why?scene=digits",
    "/why?scene=digits&layer=3&cell=2,3,3",
    "/train?task=digits",
    "/practice?topic=landing&seed=4&answer=-14",
    "/practice?topic=channels&seed=11",
    "/draw?sample=7",
    "/workbench?scene=two-filters",
)
FRONT_DOOR = "/?sample=3"


def kinds_on(screen):
    """Every view on every screen. Types that share a view, as activations do, are dealt among the screens."""
    turn = list(SCREENS).index(screen)
    for view in dict.fromkeys(LAYER_VIEWS.values()):
        yield from view.types[turn :: len(SCREENS)] or [view.types[turn % len(view.types)]]


def random_address(rng, kind):
    scene, layer = random_network(rng, kind)
    run = run_of(scene)
    cell = ",".join(map(str, run.cell_at(layer, int(rng.integers(run.values(layer).size)))))
    last = view_at(run, layer).beats - 1
    beat = last if rng.integers(3) else rng.integers(last + 1)
    return scene, f"/?scene={carried_token(read_scene(scene))}&layer={layer}&cell={cell}&beat={beat}"


@pytest.mark.parametrize("screen", SCREENS)
def test_random_scenes_fit(new_page, screen):
    width, height, device, mode, least = SCREENS[screen]
    page = new_page(viewport={"width": width, "height": height}, reduced_motion="reduce", **device)
    rng, found = np.random.default_rng([width, height]), []
    for kind in (*kinds_on(screen), *["conv"] * 3):
        scene, address = random_address(rng, kind)
        page.goto(address + mode)
        fitted(page)
        found += [(scene, fault) for fault in projector_faults(page, least)]
    assert found == []


@pytest.mark.parametrize("screen", SCREENS)
def test_whole_pages_fit(new_page, screen):
    width, height, device, mode, least = SCREENS[screen]
    page = new_page(viewport={"width": width, "height": height}, reduced_motion="reduce", **device)
    found = []
    for address in PAGES if mode else (*PAGES, FRONT_DOOR):
        # A training's board is drawn again once its script has measured it.
        page.goto(address + mode, wait_until="networkidle" if address.startswith("/train") else "load")
        page.wait_for_selector("[aria-busy]", state="detached")
        if page.locator("[data-stage]").count():
            fitted(page)
        found += [f"{address}: {fault}" for fault in page_faults(page, least, least if mode else 12)]
    assert not found, "\n".join(found)


def test_an_offline_file_brings_a_layout_for_each_screen(new_page, tmp_path):
    address = convlens.load("whole-network").save(tmp_path / "walk.html").as_uri()
    for screen, (width, height, device, mode, least) in SCREENS.items():
        page = new_page(viewport={"width": width, "height": height}, offline=True, **device)
        page.goto(address)
        if mode:
            page.keyboard.press("p")
        for layer in (0, 4):
            page.evaluate("layer => (location.hash = `page=${layer}`)", layer)
            page.wait_for_selector(f"[data-stage][data-layer='{layer}']")
            fitted(page)
            assert projector_faults(page, least) == [], (screen, layer)
