"""Opening an ONNX file, and setting it up."""

import re

from playwright.sync_api import expect

from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from tests.models.test_faults import split
from tests.support.axe import violations
from tests.support.networks import classifier, photo
from tests.support.stage import at

RECORD_PROGRESS = """new MutationObserver(() => report(document.getElementById("progress-words").textContent))
    .observe(document.getElementById("progress-words"), {childList: true})"""


def drop(page, files):
    page.evaluate(
        """(files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, bytes] of files) {
                const type = name.endsWith(".png") ? "image/png" : "";
                dataTransfer.items.add(new File([new Uint8Array(bytes)], name, {type}));
            }
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        [[name, list(content)] for name, content in files.items()],
    )


def choose(page, name):
    page.locator(f"[data-choice={name}]").click()
    page.wait_for_url(re.compile("/overview"))


def pick(page, name, content):
    page.set_input_files(
        "[name=file]", {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def test_open_a_model_then_give_it_a_picture_a_preset_and_labels(new_page):
    page = new_page()
    page.goto("/models", wait_until="networkidle")
    reports = []
    page.expose_function("report", lambda words: reports.append(words))
    page.evaluate(RECORD_PROGRESS)
    drop(page, {"pets.onnx": classifier().content()})
    expect(page.locator("[data-choice] ol")).to_have_count(5)
    assert reports == ["Sending pets.onnx…", "Reading the files…", "Running the model…"]
    assert violations(page) == []
    choose(page, "unit")
    expect(page.locator("[data-preprocessing]")).to_contain_text("16×16; RGB; values 0 to 1")
    before = page.locator("[data-mosaic^='-1 '] image").get_attribute("href")

    page.get_by_role("link", name="Picture, preprocessing and labels").click()
    page.wait_for_load_state("networkidle")
    page.get_by_role("button", name="ImageNet").click()
    expect(page.get_by_label("Mean")).to_have_value("0.485, 0.456, 0.406")
    drop(page, {"mine.png": photo(size=(40, 30)), "names.json": b'["<b>cat", "dog"]'})
    page.get_by_role("button", name="Run it").click()
    expect(page.get_by_role("alert")).to_contain_text("3 classes, but there are 2 labels")
    assert "422" in new_page.faults.pop()
    expect(page.locator("[name=labels]")).to_have_value('["<b>cat", "dog"]')
    page.locator("[name=labels]").fill('["<b>cat", "dog", "newt"]')
    page.get_by_role("button", name="Run it").click()

    expect(page.locator(".verdict")).to_contain_text("<b>cat")
    assert page.locator("[data-mosaic^='-1 '] image").get_attribute("href") != before
    page.goto(page.url.replace("/overview", "/"))
    expect(page.locator("[data-preprocessing]")).to_contain_text("minus mean 0.485")
    assert violations(page) == []


def test_a_missing_weights_file_can_be_added_on_its_own(new_page, tmp_path):
    graph, weights = split(classifier(), tmp_path)
    page = new_page()
    page.goto("/models", wait_until="networkidle")
    pick(page, "cut.onnx", graph[:100])
    expect(page.get_by_role("alert")).to_contain_text("is damaged")
    pick(page, "model.onnx", graph)
    expect(page.get_by_role("alert")).to_contain_text("model.onnx.data")
    pick(page, "model.onnx.data", weights)
    choose(page, "signed")
    expect(page.locator(".verdict li")).to_have_count(3)
    assert all("422" in new_page.faults.pop() for _ in range(2))


def test_each_refusal_can_be_put_right_without_losing_the_other_files(new_page):
    page, model = new_page(), classifier().content()
    held, alert = page.locator(".held li span"), page.get_by_role("alert")
    page.goto("/models", wait_until="networkidle")
    drop(page, {"cut.onnx": model[:100], "mine.png": photo(), "two.txt": b"a\nb", "<i>notes.yaml": b"a: 1"})
    expect(alert).to_contain_text("is damaged")
    drop(page, {"whole.onnx": model})
    expect(alert).to_contain_text('"<i>notes.yaml" is not')
    expect(held).to_have_text(["mine.png", "two.txt", "<i>notes.yaml", "whole.onnx"])
    assert violations(page) == []
    page.get_by_role("button", name="Remove <i>notes.yaml").dblclick()
    expect(alert).to_contain_text('labels in "two.txt" cannot be used: the model has 3 classes')
    drop(page, {"three.txt": b"ant\nbee\nnewt"})
    expect(page.locator(".lead")).to_contain_text("Here is your picture")
    choose(page, "imagenet")
    expect(page.locator(".verdict")).to_contain_text("newt")
    assert all("422" in new_page.faults.pop() for _ in range(3))


def test_the_choices_take_a_picture_and_labels_and_can_be_gone_back_to(page):
    page.goto("/models", wait_until="networkidle")
    pick(page, "grey.onnx", classifier((1, 1, 28, 28)).content())
    expect(page.locator(".lead")).to_contain_text("Here is a sample")
    page.wait_for_load_state("networkidle")
    drop(page, {"mine.png": photo(), "names.txt": b"ant\nbee\nnewt"})
    expect(page.locator("[data-choice]", has_text="newt")).to_have_count(5)
    choose(page, "mnist")
    page.go_back()
    choose(page, "unit")
    expect(page.locator("[data-preprocessing]")).to_contain_text("cropped and resized to 28×28")


def test_a_photo_for_a_model_that_has_had_only_numbers_leads_to_the_choices(page):
    upload = {"name": "net.onnx", "mimeType": "application/octet-stream", "buffer": classifier().content()}
    model = page.request.post("/api/v1/models", multipart={"file": upload}).json()["id"]
    token = carried_token(read_scene({"model": model, "input": {"shape": [3, 16, 16]}}))
    page.goto(f"/overview?scene={token}", wait_until="networkidle")
    drop(page, {"mine.png": photo()})
    expect(page.locator(".lead")).to_contain_text("Here is your picture")


def test_a_busy_server_is_waited_for_in_sight(new_page):
    page = new_page()
    page.goto("/models", wait_until="networkidle")
    for address in ("**/models", "**/models/choose?*"):
        page.route(address, lambda route: route.fulfill(status=503), times=1)
    pick(page, "pets.onnx", classifier().content())
    expect(page.locator("#progress-words")).to_contain_text("busy")
    page.wait_for_url(re.compile("/models/choose"))
    expect(page.locator("[data-choice]")).to_have_count(5)
    assert all("503" in new_page.faults.pop() for _ in range(2))


def test_the_layers_before_an_unsupported_operator_can_be_explored(page):
    net = classifier()
    net.Sin(net.nodes[-1].output[0], name="wave")
    page.goto("/models", wait_until="networkidle")
    pick(page, "odd.onnx", net.content())
    expect(page.locator(".fault")).to_contain_text(re.compile("Sin.*wave|wave.*Sin"))
    choose(page, "unit")
    page.wait_for_selector(".loupe", state="attached")
    page.locator("[data-heading='1']").click()
    at(page, 1, (0, 0, 0))


def test_a_file_chosen_before_the_script_arrives_is_opened(page):
    held = []
    page.route("**/open-model.js", lambda route: held.append(route))
    with page.expect_request("**/open-model.js"):
        page.goto("/models", wait_until="domcontentloaded")
    pick(page, "pets.onnx", classifier().content())
    held.pop().continue_()
    page.wait_for_url(re.compile("/models/choose"))
