"""A photo network's sample photos, camera and map, and the volumes."""

import pytest
from playwright.sync_api import expect

from tests.support.axe import scrolls_sideways, violations
from tests.support.resnet import install_resnet
from tests.support.server import running_server

# A canvas stands in for the device, so that the page gets a real stream.
CAMERA = """navigator.mediaDevices.getUserMedia = async () => {
  if (!window.allowed) throw new DOMException("", "NotAllowedError");
  const paint = document.createElement("canvas").getContext("2d");
  setInterval(() => paint.fillRect(0, 0, 99, 99), 50);
  return (window.stream = paint.canvas.captureStream());
}"""


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    install_resnet(folder := tmp_path_factory.mktemp("fetched"))
    with running_server(folder) as server:
        yield server.url


def test_a_sample_photo_is_run_and_the_map_travels(page, resnet):
    page.goto(f"{resnet}/overview?scene=resnet18")
    page.get_by_role("link", name="A dog").click()
    expect(page.get_by_role("link", name="A dog")).to_have_attribute("aria-current", "true")
    first, later = (page.locator("[data-layers]").nth(at) for at in (0, 5))
    expect(first).to_have_class("in-view")
    later.click()
    expect(later).to_have_class("in-view")
    expect(first).not_to_have_class("in-view")
    expect(page.locator("[data-heading='34']")).to_be_in_viewport()
    assert violations(page) == []


def test_the_camera_takes_a_picture_after_a_refusal_and_is_then_switched_off(page):
    page.add_init_script(CAMERA)
    page.goto("/overview?scene=photo-edges")
    for _ in range(2):
        page.evaluate("window.allowed = false")
        page.get_by_role("button", name="Camera").click()
        expect(page.get_by_text("The camera did not open")).to_be_visible()
        page.evaluate("window.allowed = true")
        page.get_by_role("button", name="Camera").click()
        with page.expect_response("**/overview/picture*") as reply:
            page.get_by_role("button", name="Use this picture").click()
        assert reply.value.ok
        assert page.evaluate("stream.active") is False
    page.wait_for_url(lambda url: "photo-edges" not in url)


def test_a_click_on_a_volume_moves_the_kernel_there(new_page):
    page = new_page(viewport={"width": 390, "height": 844}, is_mobile=True)
    page.goto("/?scene=vgg16", wait_until="networkidle")
    page.locator("[data-opens='4']").click()
    expect(page.locator("[data-stage]")).to_have_attribute("data-layer", "4")
    expect(page.locator("[data-sentence]")).to_contain_text("138,357,544 parameters")
    assert not scrolls_sideways(page)
    assert violations(page) == []
